#!/usr/bin/env bash
# Checks the oop-map rule and the moving collector on all that the JDK under test compiles for
# javac and for a numeric workload. Usage: oop_maps.sh SURVEY MOVED
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# shellcheck source=tests/jdk.sh
source "$here/../jdk.sh"
# shellcheck source=tests/tap.sh
source "$here/../tap.sh"
# shellcheck source=tests/workloads.sh
source "$here/../workloads.sh"

print_workloads
check 'no safepoint lacks a map, or omits a reference that is used' "$1" "${logs[@]}"
check 'each method ends the same, moved or not' "$2" "${logs[0]}"
echo "1..$tests"
