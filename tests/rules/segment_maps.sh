#!/bin/sh
# Removes each part of the poll's oop map from segment-loop.txt in $NMREPLAY_SHARED/reference, and
# expects the rule to prove it on the path that returns. Skips without the listing.
set -eu

listing=${NMREPLAY_SHARED:-}/reference/segment-loop.txt
if [ ! -f "$listing" ]; then
    echo "skipped: NMREPLAY_SHARED does not lead to reference/segment-loop.txt"
    exit 77
fi
nmreplay=$1

# check MAP STATUS PATTERN
check() {
    status=0
    output=$(sed "s/r10=Oop rbp=Oop/$1/g" "$listing" | "$nmreplay" run - --gc-at-polls -a \
        '{segment=NativeMemorySegmentImpl{length=2, min=native byte[]{1, 2}, scope={state=0, @20=null}}}') ||
        status=$?
    if [ "$status" -ne "$2" ] || ! echo "$output" | grep -q 'doAccess returned' ||
        ! echo "$output" | grep -q "$3"; then
        echo "with the map {$1}, expected status $2 and '$3', not status $status and: $output"
        exit 1
    fi
}

check 'r10=Oop rbp=Oop' 0 '3 safepoints'
check 'rbp=Oop' 1 'proved.*r10 holds this,'
check 'r10=Oop' 1 'proved.*rbp holds this.segment,'
check '' 1 'oop-map.*proved'
