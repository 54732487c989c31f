#!/bin/bash
# usage: run.sh SOURCE_DIRECTORY SECONDS JOBS [PARSER]...
# Builds the fuzz target in ./fuzz and runs it for each parser. Its seeds are the files that the tests write.
set -euo pipefail
source=$(realpath "$1") seconds=$2 jobs=$3
shift 3
[[ $# -gt 0 ]] || set -- reply stream xplane riegeli json nsys trace table tfprof summary hlo hlo-text saved snapshot pprof log

mkdir -p fuzz/{build,found} && cd fuzz
if [[ ! -d seeds ]]; then
    env -u XPVIEW_CORPUS XPVIEW="$PWD/../xpview" pytest-3 -q -n 3 -p no:cacheprovider --basetemp written \
        -m 'not stress' "$source/tests"
    "$source/tests/fuzz/seeds.py" seeds written "$source/tests/captures" "$source/tests/fuzz/found"
    rm -r written
fi
[[ -f build/Makefile ]] || (cd build && "$source/configure" --quiet CC=clang \
    CPPFLAGS=-DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION \
    CFLAGS='-O1 -g -DTHOROUGH -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all')
make -s -C build sources
make -s -C build -j"$(nproc)" tests/fuzz/fuzzer

fuzz() {
    mkdir -p "inputs/$1"
    XPVIEW_FUZZ=$1 build/tests/fuzz/fuzzer -max_total_time="$seconds" -max_len=30000 -timeout=60 -rss_limit_mb=2000 \
        -artifact_prefix="found/$1-" "inputs/$1" seeds >"$1.log" 2>&1 ||
        { echo "$1: a fault; see fuzz/$1.log, and keep its input in tests/fuzz/found" && return 1; }
    echo "$1: $(grep DONE "$1.log")"
}
export -f fuzz
export seconds LSAN_OPTIONS="suppressions=$source/tests/leaks.supp:print_suppressions=0"
# shellcheck disable=SC2016
printf '%s\n' "$@" | xargs -P"$jobs" -I{} bash -c 'fuzz "$0"' {}
