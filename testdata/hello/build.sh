#!/bin/bash
# One program for Linux, macOS and Windows. It uses no library, so the binaries hold only our own code.
set -euo pipefail
cd "$(dirname "$0")"
apple=arm64-apple-darwin20.0.0-
compile() { clang-22 -gdwarf -O1 -ffreestanding -fomit-frame-pointer -ffile-prefix-map="$PWD"=/src -c "$PWD/hello.c" "$@"; }

compile --target=x86_64-linux-gnu -fno-pic -o hello.o
ld.lld-22 --build-id -e main hello.o -o hello-linux

compile --target=x86_64-pc-windows-msvc -o hello.o
lld-link-22 /nodefaultlib /subsystem:console /entry:main /debug:dwarf /timestamp:0 hello.o /out:hello-windows.exe

# Linked by Apple's ld64 and then shipped as Xcode would: the debug map stripped, and a dSYM beside it.
compile --target=arm64-apple-macos11 -o hello.o
${apple}ld -Z -arch arm64 -platform_version macos 11.0 11.0 -reproducible hello.o libSystem.tbd -o hello-macos
rm -rf hello-macos.dSYM
dsymutil-22 hello-macos
rm -r hello-macos.dSYM/Contents/Resources/Relocations
${apple}strip -S hello-macos
rm hello.o
