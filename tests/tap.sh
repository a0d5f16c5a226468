# shellcheck shell=bash
# Sourced by TAP tests in which each case is a command that must succeed.

tests=0

# check NAME COMMAND...
check() {
    local verdict=ok output
    output=$("${@:2}" 2>&1) || verdict='not ok'
    echo "$verdict $((++tests)) - $1"
    echo "# ${output//$'\n'/$'\n# '}"
}
