# shellcheck shell=bash
# Sourced by the TAP tests that need a JDK. Sets `bin`, the prefix of its commands, `version` and
# `feature`. A test that works on a JDK before 17 first sets `oldest`.

home=${NMREPLAY_JDK:-${JAVA_HOME:-}}
bin=${home:+$home/bin/}

# A JDK that was asked for by name must work; without one, the test is optional.
unavailable() {
    if [[ -n ${NMREPLAY_JDK:-} ]]; then
        echo "Bail out! NMREPLAY_JDK=$NMREPLAY_JDK: $1"
        exit 1
    fi
    echo "1..0 # SKIP $1"
    exit 0
}

[[ $(uname -sm) == 'Linux x86_64' ]] || unavailable 'the JVM must run on x86-64 Linux'
version=$("${bin}javac" -version 2>&1) || unavailable 'no JDK was found'
version=${version##*javac }
feature=${version#1.}
feature=${feature%%[!0-9]*}
if ((feature < ${oldest:-17})); then
    echo "1..0 # SKIP JDK $version is older than ${oldest:-17}"
    exit 0
fi

# Meson puts the folder of the tests' own hsdis on the library path, where every JVM would find it.
IFS=: read -ra library_folders <<<"${LD_LIBRARY_PATH:-}"
unset LD_LIBRARY_PATH
for library_folder in "${library_folders[@]}"; do
    if [[ ! -e $library_folder/hsdis-amd64.so ]]; then
        export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$library_folder
    fi
done
