#!/bin/bash
# Installs what is missing, builds build/bin/xinspect, and looks up an address in each format.
set -euo pipefail
cd "$(dirname "$0")/.."
. tools/packages.sh
install_packages "${build_packages[@]}"

cmake -S . -B build -DBUILD_TESTING=OFF
cmake --build build --parallel "$(processors)"

for binary in hello-linux hello-macos hello-windows.exe; do
    printf '\n$ build/bin/xinspect symbolize testdata/hello/%s greet+4\n' "$binary"
    build/bin/xinspect symbolize "testdata/hello/$binary" greet+4
done
