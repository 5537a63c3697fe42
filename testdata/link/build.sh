#!/bin/sh
# A freestanding link that loses an entry: `apple` is marked retain, and `pear` is only marked used.
set -eu
cd "$(dirname "$0")"

for name in start apple pear; do
    clang-22 -target x86_64-linux-gnu -O0 -fno-ident -fno-pie -fno-asynchronous-unwind-tables \
        -ffunction-sections -fdata-sections -c "$name.c" -o "$name.o"
done
rm -f libfruit.a
llvm-ar-22 rcsD libfruit.a apple.o pear.o
