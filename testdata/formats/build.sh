#!/bin/bash
# ../hello/hello.c in the other layouts that the readers know.
set -euo pipefail
cd "$(dirname "$0")"
sources=$(realpath ../hello)
compile() {
    clang-22 -g -O1 -ffreestanding -fomit-frame-pointer -fdebug-compilation-dir=/src -ffile-prefix-map="$sources"=/src \
        -c "$sources/hello.c" "$@"
}

compile --target=powerpc-linux-gnu -gdwarf-2 -o elf32-big.o
compile --target=powerpc64-linux-gnu -gdwarf-3 -o elf64-big.o
compile --target=riscv64-linux-gnu -mrelax -ffunction-sections -o riscv.o
compile --target=i386-apple-macos10.6 -o macho32.o
compile --target=x86_64-apple-macos15 -o macho64.o
compile --target=i686-w64-windows-gnu -o coff32.o

llvm-objcopy-22 --compress-debug-sections=zlib ../hello/hello-linux elf-zlib
llvm-objcopy-22 --compress-debug-sections=zstd ../hello/hello-linux elf-zstd
objcopy --compress-debug-sections=zlib-gnu ../hello/hello-linux elf-zdebug
llvm-lipo-22 -create macho32.o macho64.o -output universal.o
llvm-lipo-22 -create -fat64 macho32.o macho64.o -output universal64.o

rm -f ./*.a ./*.lib
cp riscv.o a-member-with-a-long-name.o
llvm-ar-22 rcs --format=gnu gnu.a elf32-big.o a-member-with-a-long-name.o
llvm-ar-22 rcs --format=coff coff.lib coff32.o a-member-with-a-long-name.o
llvm-ar-22 rcs --format=darwin bsd32.a macho32.o
llvm-ar-22 rcs --format=darwin bsd.a macho64.o
llvm-ar-22 rcsT thin.a elf32-big.o riscv.o
llvm-lipo-22 -create bsd32.a bsd.a -output universal.a
rm a-member-with-a-long-name.o bsd32.a
