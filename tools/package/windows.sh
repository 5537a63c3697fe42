#!/bin/bash
# Started by tools/package.sh with a folder and the version: cross-compiles for Windows x86-64 in build-windows, and writes
# the zip to that folder.
set -euo pipefail
dist=$(realpath "$1")
cd "$(dirname "$0")/../.."
. tools/package/windows/build.sh

install_packages "${windows_packages[@]}"
XINSPECT_LLVM=$(llvm_release)
export XINSPECT_LLVM
echo "Fetching into $windows_cache, from conda-forge: ${!windows_conda_dlls[*]}" >&2
echo "Building from Debian's sources: ${windows_sources[*]}, and LLVM's demangler" >&2
build_windows_libraries

name=xinspect-$2-windows-x86_64
prefix=$PWD/build-windows/stage/$name
configure_for_windows build-windows/xinspect -DCMAKE_INSTALL_MESSAGE=NEVER
ninja -C build-windows/xinspect -j "$(processors)" -k 0 --quiet
rm -rf build-windows/stage "$dist/$name.zip"
cmake --install build-windows/xinspect --prefix "$prefix" --strip
# The static library needs this build's own archives and compiler. Windows has no use for the others.
rm -r "$prefix"/lib/{libinspect.a,cmake,pkgconfig} "$prefix"/share/{bash-completion,zsh}

notice() { python3 -B tools/package/notices.py "$prefix" "$@"; }
for package in "${!windows_conda_dlls[@]}"; do
    cp "$windows_cache/conda/Library/bin/${windows_conda_dlls[$package]}" "$prefix/bin"
    notice conda "$windows_cache/conda" "$package" "${windows_conda_dlls[$package]}"
done
for package in "${windows_sources[@]}"; do
    dll=${windows_built_dlls[$package]:-}
    [[ -z $dll ]] || cp "$windows_cache/built/bin/$dll" "$prefix/bin"
    notice source "$package" "$(debian_source "$package")" ${dll:+"$dll"}
done
# libdwarf is LGPL, so its source and the recipe go with it.
cp "$debian_sources"/dwarfutils/*.{dsc,tar.*} tools/package/windows/CMakeLists.txt \
    "$prefix/share/doc/xinspect/licenses/dwarfutils"
for package in libcli11-dev libfmt-dev nlohmann-json3-dev librust-symbolic-demangle-dev "llvm-$XINSPECT_LLVM-dev" \
    gcc-mingw-w64-base mingw-w64-common; do
    notice debian "$package"
done
notice check
(cd build-windows/stage && zip -qrX "$dist/$name.zip" "$name")
