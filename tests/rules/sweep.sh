#!/usr/bin/env bash
# Checks that the rules prove nothing against what the JDK under test compiles for javac and for a
# numeric workload. Usage: sweep.sh SWEEP
set -euo pipefail

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
sweep=$(realpath "$1")
# shellcheck source=tests/jdk.sh
source "$here/../jdk.sh"
# shellcheck source=tests/workloads.sh
source "$here/../workloads.sh"

# Fewer would mean that the runs end at once, and so show nothing.
readonly MIN_INSTRUCTIONS=10000

tests=0

check() {
    local verdict='not ok' output
    if output=$("$sweep" -p "$@" 2>&1) && [[ $output =~ \(([0-9]+)\ instructions\) ]] &&
        ((BASH_REMATCH[1] >= MIN_INSTRUCTIONS)); then
        verdict=ok
    fi
    echo "$verdict $((++tests)) - $(basename "${*: -1}" .txt.gz): no finding is proved"
    echo "# ${output//$'\n'/$'\n# '}"
}

sample=(-n 1 -e 5)
if [[ ${NMREPLAY_LONG:-0} != 0 ]]; then
    sample=(-n 2)
fi
# The long workloads have too many nmethods to run them all, so this is always the short one.
NMREPLAY_LONG=0 print_workloads
for log in "${logs[@]}"; do
    check "${sample[@]}" "$log"
done
echo "1..$tests"
