#!/bin/bash
# Installs the tools that Debian lacks, Apple's ld64 and a new Go, from conda-forge. Needs micromamba.
# Prints the folder to put on PATH:   PATH=$(tools/conda-tools.sh):$PATH tools/test.sh
# The compiler for macOS goes in `zig`, beside that folder.
set -euo pipefail
prefix=${XDG_CACHE_HOME:-$HOME/.cache}/xinspect-tools

if [[ ! -e $prefix/bin/go ]]; then
    micromamba create -q -y -p "$prefix/apple" -c conda-forge ld64_osx-arm64 cctools_osx-arm64 >&2
    micromamba create -q -y -p "$prefix/go" -c conda-forge 'go-nocgo=1.26' >&2
    mkdir -p "$prefix/bin"
    ln -sf "$prefix"/apple/bin/arm64-apple-darwin* "$prefix/go/bin/go" "$prefix/bin/"
fi
# Neither Debian nor conda-forge has Breakpad's tools, so they come from Electron's package, where there is npm.
if [[ ! -e $prefix/bin/minidump_stackwalk && $(uname -sm) == "Linux x86_64" ]] && command -v npm >/dev/null; then
    npm install --silent --ignore-scripts --prefix "$prefix/breakpad" minidump@0.26.0 >&2
    install "$prefix"/breakpad/node_modules/minidump/bin/linux-x64/{dump_syms,minidump_stackwalk} "$prefix/bin/"
fi
[[ -e $prefix/zig/bin/zig ]] || micromamba create -q -y -p "$prefix/zig" -c conda-forge 'zig=0.15' >&2
echo "$prefix/bin"
