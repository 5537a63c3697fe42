#!/bin/bash
# Installs the benchmark's inputs, builds xinspect, and times it beside the peers that are present.
# An argument keeps the workloads whose names hold it. docs/performance.md gives the method.
set -euo pipefail
cd "$(dirname "$0")/.."
. tools/packages.sh
install_packages "${build_packages[@]}" python3 time binutils clang-22 lld-22 llvm-22 librados2-dbg python3.11 python3.11-dbg \
    gdb elfutils libc6-dbg

if [[ -z ${XINSPECT-} ]]; then
    cmake -S . -B build -DBUILD_TESTING=OFF >&2
    cmake --build build --parallel "$(processors)" >&2
fi
# Breakpad's tools are here if tools/conda-tools.sh has been run.
PATH=$PATH:${XDG_CACHE_HOME:-$HOME/.cache}/xinspect-tools/bin
exec python3 -B tools/benchmark/main.py "${XINSPECT:-build/bin/xinspect}" "$@"
