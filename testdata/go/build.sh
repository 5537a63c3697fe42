#!/bin/sh
# Rebuilds the binary in this folder. Needs clang-22 and lld-22.
set -eu
cd "$(dirname "$0")"

clang-22 --target=x86_64-linux-gnu -c tiny.s -o tiny.o
ld.lld-22 --strip-all --entry=0x10000 --image-base=0 -Ttext=0x10000 -z max-page-size=16 tiny.o -o tiny
rm tiny.o
