# shellcheck shell=bash
# shellcheck disable=SC2154 # tests/jdk.sh sets `bin` and `version`.
# Sourced after jdk.sh. `print_workloads` fills `logs` with files that hold all that the JDK under
# test compiles for javac and for a numeric program.
#
# Printing takes far longer than any test of the result, so the logs are kept in the user's cache,
# under a checksum of the JVM, its options and the numeric program.

workload_tests=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
workload_cache=${XDG_CACHE_HOME:-$HOME/.cache}/nmreplay/logs
logs=()

# print_workload NAME JAVA-ARGUMENT... uses the caller's `options`, `key` and `scratch`.
print_workload() {
    local log=$workload_cache/$version-$key/$1.txt.gz
    if [[ ! -f $log ]]; then
        mkdir -p "${log%/*}"
        "${bin}java" -Xmx512m -Xbatch -XX:+UnlockDiagnosticVMOptions -XX:+PrintAssembly \
            "${options[@]}" "${@:2}" >"$scratch/log" 2>"$scratch/errors" ||
            { cat "$scratch/errors" >&2 && return 1; }
        gzip -1 <"$scratch/log" >"$log.$$"
        mv "$log.$$" "$log"
    fi
    logs+=("$log")
}

print_workloads() {
    local numeric=$workload_tests/census/Numeric.java rounds=300
    local sources=("$numeric") settings=(Parallel:0 G1:2) setting name options key scratch
    # C1 takes only the hotter methods, and C2 follows soon after.
    local thresholds=(-XX:Tier3InvocationThreshold=8000 -XX:Tier3MinInvocationThreshold=2000
        -XX:Tier3CompileThreshold=40000 -XX:Tier4InvocationThreshold=8000
        -XX:Tier4MinInvocationThreshold=2000 -XX:Tier4CompileThreshold=40000
        -XX:CompileCommand=quiet '-XX:CompileCommand=CompileThresholdScaling,Numeric::*,0.01')
    if [[ ${NMREPLAY_LONG:-0} != 0 ]]; then
        sources+=("$workload_tests"/jvm/{harness,subjects}/*.java "$workload_tests"/pairing/*.java)
        rounds=6000
        thresholds=()
    fi
    if grep -qw avx512f /proc/cpuinfo; then
        settings+=(G1:3)
    fi
    key=$({ "${bin}java" -Xinternalversion; echo "$rounds" "${thresholds[@]}"; cat "$numeric"; } |
        cksum | cut -d ' ' -f 1)
    scratch=$(mktemp -d)
    for setting in "${settings[@]}"; do
        name=${setting%:*}-avx${setting#*:}
        options=("-XX:+Use${setting%:*}GC" "-XX:UseAVX=${setting#*:}" "${thresholds[@]}")
        print_workload "javac-$name" \
            -m jdk.compiler/com.sun.tools.javac.Main -d "$scratch" "${sources[@]}"
        if [[ ! -f $scratch/Numeric.class && ! -f ${logs[-1]%/*}/numeric-$name.txt.gz ]]; then
            "${bin}javac" -d "$scratch" "$numeric"
        fi
        print_workload "numeric-$name" -cp "$scratch" Numeric "$rounds"
    done
    rm -r "$scratch"
}
