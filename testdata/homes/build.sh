#!/bin/sh
# Builds one small program with its debug info in each of the usual homes.
set -eu
cd "$(dirname "$0")"
rm -rf greet.dSYM

elf() {
    gcc -g -O1 -ffile-prefix-map="$PWD"=. -fno-asynchronous-unwind-tables -nostdlib -static -e main \
        -Wl,--build-id,-n,--no-warn-rwx-segments "$@"
}

elf greet.c -o embedded
objcopy --only-keep-debug --compress-debug-sections=zlib embedded linked.debug
objcopy --strip-all --add-gnu-debuglink=linked.debug embedded linked

elf -DANOTHER_BUILD greet.c -o another.debug
objcopy --only-keep-debug another.debug

objcopy --only-keep-debug embedded names
objcopy --strip-debug names
xz --force names
objcopy --strip-all --add-section .gnu_debugdata=names.xz embedded mini
rm names.xz

cp embedded shared
cp embedded twin
dwz -m shared.dwz -M shared.dwz shared twin
rm twin

elf -gsplit-dwarf -c greet.c -o split.o
elf split.o -o split
rm split.o

clang-22 --target=x86_64-apple-macos11 -g -O1 -fdebug-compilation-dir=. -fno-asynchronous-unwind-tables -c greet.c
ld64.lld-22 -arch x86_64 -platform_version macos 11.0 11.0 -oso_prefix . greet.o -o greet
dsymutil-22 greet
llvm-strip-22 -S greet
rm -r greet.o greet.dSYM/Contents/Resources/Relocations
