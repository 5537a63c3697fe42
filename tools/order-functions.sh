#!/bin/bash
# tools/order-functions.sh: rewrites the program's order file from the functions that single lookups call in
# build/bin/xinspect, which should be GCC's Release build. A function that the file lacks costs only time.
set -euo pipefail
cd "$(dirname "$0")/.."
. tools/packages.sh
install_packages valgrind binutils
program=build/bin/xinspect
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

# trace BINARY SYMBOL [OPTION...]
trace() {
    local address
    address=$("$program" symbolize --json "$@" | grep -om1 '0x[0-9a-f]*')
    for format in text addr2line; do
        valgrind -q --tool=callgrind --demangle=no --compress-strings=no --callgrind-out-file="$work/calls.%p" \
            "$program" symbolize --format $format "$1" "${@:3}" <<<"$address" >/dev/null
    done
}

"$program" store add --index-only "$work/store" testdata/homes/linked >/dev/null
trace testdata/homes/linked greet+4
trace testdata/homes/linked greet+4 --debug-dir "$work/store"
trace testdata/homes/greet greet+4
trace testdata/pdb/till.exe start+4
trace testdata/debugmap/shapes main+4

# A constructor has two names, and its section has only one of them.
sed -n "s/^fn=\([^']*\).*/\1/p" "$work"/calls.* |
    awk 'NR == FNR { called[$1]; next } { names[$1] = names[$1] $3 "\n" } $3 in called { wanted[$1] }
         END { for (address in wanted) printf "%s", names[address] }' - <(nm --defined-only "$program" | grep -i ' [tw] ') |
    LC_ALL=C sort -u >tools/xinspect/startup.order
