#!/bin/bash
# `shapes`, linked by Apple's ld64, with its DWARF left in the objects beside it; and files with true stabs.
set -euo pipefail
cd "$(dirname "$0")"
apple=arm64-apple-darwin20.0.0-
export ZERO_AR_DATE=1 # a checkout changes every timestamp

for name in main area scale; do
    clang-22 --target=arm64-apple-macos11 -g -O1 -fno-exceptions -ffile-prefix-map="$PWD"=/src -c "$PWD/$name.cpp"
done
${apple}libtool -static scale.o -o libscale.a
rm scale.o
${apple}ld -Z -arch arm64 -platform_version macos 11.0 11.0 -oso_prefix . \
    main.o area.o libscale.a libSystem.tbd -o shapes
clang-22 --target=arm64-apple-macos11 -c malformed.s

# GCC 12 is the last that writes stabs. They hold 32-bit addresses, so the Windows image is based low.
flags=(-gstabs -w -nostdlib -fno-asynchronous-unwind-tables -fno-ident)
gcc-12 "${flags[@]}" -static -Wl,-e,main,-n,--build-id=none stabs.c -o stabs-linux
x86_64-w64-mingw32-gcc "${flags[@]}" -Dmain=start -Wl,-e,start,--image-base=0x400000,--no-insert-timestamp \
    stabs.c -o stabs-windows.exe
