#!/bin/bash
# Installs what is missing, builds, and runs every test. Arguments go to CMake.
set -euo pipefail
cd "$(dirname "$0")/.."
. tools/packages.sh
install_packages "${build_packages[@]}" "${test_packages[@]}"

cmake -S . -B build -DBUILD_TESTING=ON "$@"
cmake --build build --parallel "$(processors)"
# Verbose, so that a skipped test says why.
ctest --test-dir build --parallel "$(processors)" --verbose --no-tests=error
