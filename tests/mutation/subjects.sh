# shellcheck shell=bash
# shellcheck disable=SC2154 # tests/jdk.sh sets `bin`, `version` and `feature`.
# Sourced after jdk.sh. `print_subjects PLUGIN` fills `logs` with files, named as in c2-g1.txt, that
# hold the subjects as C1 and C2 compile them for each collector of the JDK under test. They are
# kept in the user's cache, under a checksum of the JVM, the subjects and this file.

subjects_home=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)

# Each is a name, which starts with the collector's, and the options that choose it.
collector_settings() {
    echo 'serial -XX:+UseSerialGC'
    echo 'parallel -XX:+UseParallelGC -XX:+UseCondCardMark'
    echo 'g1 -XX:+UseG1GC'
    if ((feature < 14)); then
        echo 'cms -XX:+UseConcMarkSweepGC'
    fi
    if ((feature >= 17)); then
        echo 'shenandoah -XX:+UseShenandoahGC'
    fi
    if ((feature >= 17 && feature <= 22)); then
        echo 'z -XX:+UseZGC'
    fi
    if ((feature >= 21)); then
        echo 'z-generational -XX:+UseZGC -XX:+IgnoreUnrecognizedVMOptions -XX:+ZGenerational'
    fi
    if ((feature >= 25)); then
        echo 'shenandoah-generational -XX:+UseShenandoahGC -XX:ShenandoahGCMode=generational'
    fi
}

# print_setting FOLDER NAME OPTION... fails only if the JVM has the collector and cannot print.
print_setting() {
    local folder=$1 name=$2 compiler options=("${@:3}" -Xmx256m -XX:-UsePerfData)
    "${bin}java" "${options[@]}" -version >/dev/null 2>&1 || return 0
    local -A compilers=([c1]='-XX:TieredStopAtLevel=1' [c2]='-XX:-TieredCompilation')
    for compiler in c1 c2; do
        "${bin}java" "${options[@]}" "${compilers[$compiler]}" -XX:+UnlockDiagnosticVMOptions \
            -Xbatch -XX:CompileThreshold=500 -XX:-UseOnStackReplacement -XX:CompileCommand=quiet \
            '-XX:CompileCommand=dontinline,subjects.Cell::elsewhere' \
            '-XX:CompileCommand=dontinline,subjects.Cell::publish' \
            -XX:CompileCommand=print,subjects.{Stores,Loads,Omissions,Ranges,Loops,Live}::\* \
            -Dsun.reflect.inflationThreshold=2147483647 -Djdk.reflect.useNativeAccessorOnly=true \
            -cp "$folder/classes" subjects.Main >"$folder/$compiler-$name.txt" 2>"$folder/errors" ||
            { cat "$folder/errors" >&2 && return 1; }
    done
}

print_subjects() {
    local key folder scratch setting
    key=$({ "${bin}java" -Xinternalversion; cat "$subjects_home"/{subjects.sh,subjects/*}; } |
        cksum | cut -d ' ' -f 1)
    folder=${XDG_CACHE_HOME:-$HOME/.cache}/nmreplay/subjects/$version-$key
    if [[ ! -d $folder ]]; then
        scratch=$folder.$$
        mkdir -p "$scratch/classes"
        "${bin}javac" -J-XX:TieredStopAtLevel=1 -d "$scratch/classes" "$subjects_home"/subjects/*
        if ((feature < 17)); then
            local -x LD_LIBRARY_PATH=${1%/*}
        fi
        while read -ra setting; do
            print_setting "$scratch" "${setting[@]}"
        done < <(collector_settings)
        rm -rf "$scratch/classes" "$scratch/errors"
        mv -T "$scratch" "$folder" 2>/dev/null || rm -r "$scratch"
    fi
    # shellcheck disable=SC2034 # It is the caller's.
    logs=("$folder"/*.txt)
}
