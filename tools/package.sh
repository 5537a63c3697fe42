#!/bin/bash
# tools/package.sh [linux] [windows] [wheel] [-DOPTION=VALUE...]: makes those packages, by default all, in dist.
# The options go to CMake for the Linux build. docs/packages.md describes the packages.
set -euo pipefail
cd "$(dirname "$0")/.."
. tools/packages.sh
. tools/package/linux.sh

wanted=() options=()
for argument in "$@"; do
    case $argument in
    linux | wheel | windows) wanted+=("$argument") ;;
    -D*) options+=("$argument") ;;
    *) echo "usage: tools/package.sh [linux] [windows] [wheel] [-DOPTION=VALUE...]" >&2 && exit 2 ;;
    esac
done
((${#wanted[@]})) || wanted=(linux windows wheel)
wants() { [[ " ${wanted[*]} " == *" $1 "* ]]; }

version=$(sed -n 's/^project(xinspect VERSION \([0-9.]*\) .*/\1/p' CMakeLists.txt)
name=xinspect-$version-linux-x86_64
stage=$PWD/build-packages/stage
dist=$PWD/dist
mkdir -p "$dist"
umask 022

if wants linux || wants wheel; then install_for_linux "$stage/$name" "${options[@]}"; fi
if wants linux; then
    tar -c -C "$stage" --sort=name --owner=0 --group=0 --numeric-owner --mode=go-w "$name" | gzip -n >"$dist/$name.tar.gz"
fi
if wants wheel; then python3 -B tools/package/make_wheel.py "$stage/$name" "$version" "$dist"; fi
if wants windows; then tools/package/windows.sh "$dist" "$version"; fi
du -h --apparent-size "$dist"/*
