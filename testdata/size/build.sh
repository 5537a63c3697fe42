#!/bin/sh
# Two builds of some firmware. The newer one has a diagnostic, which brings in two members of a library.
set -eu
cd "$(dirname "$0")"

cc="arm-none-eabi-gcc -mthumb -mcpu=cortex-m3 -O2 -g -ffile-prefix-map=$PWD=. -fno-ident -ffunction-sections -fdata-sections"
$cc -c smooth.c spectrum.c transform.c
rm -f libdsp.a
arm-none-eabi-ar rcsD libdsp.a smooth.o spectrum.o transform.o
rm smooth.o spectrum.o transform.o
for build in old:0 new:1; do
    $cc -DDIAGNOSE="${build#*:}" -c main.c
    arm-none-eabi-ld -n -T board.ld --gc-sections -Map "${build%:*}.map" main.o libdsp.a -o "${build%:*}.elf"
done
