#!/bin/sh
# Runs segment-loop.lua on the listing in $NMREPLAY_SHARED/reference, and skips without it.
set -eu

reference=${NMREPLAY_SHARED:-}/reference
if [ ! -f "$reference/segment-loop.txt" ]; then
    echo "skipped: NMREPLAY_SHARED does not lead to reference/segment-loop.txt"
    exit 77
fi
exec "$1" test --define "reference=$(cd "$reference" && pwd)" "$(dirname "$0")/segment-loop.lua"
