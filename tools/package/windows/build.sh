# shellcheck shell=bash
# Sourced by tools/package/windows.sh and by CI: fetches and builds what the Windows build needs, and configures it.
. tools/packages.sh
. tools/package/sources.sh

# shellcheck disable=SC2034
windows_packages=(cmake ninja-build clang-22 lld-22 llvm-22 llvm-22-dev g++-mingw-w64-x86-64-posix libcli11-dev libfmt-dev
    nlohmann-json3-dev librust-symbolic-demangle-dev dpkg-dev debian-archive-keyring xz-utils zip python3)
windows_sources=(capstone curl dwarfutils libarchive libdeflate libiberty)
# Each of conda-forge's packages, with the DLL that is shipped from it.
# shellcheck disable=SC2034
declare -A windows_conda_dlls=([bzip2]=libbz2.dll [liblzma]=liblzma.dll [libzlib]=zlib.dll [lz4-c]=lz4.dll [yaml]=yaml.dll
    [zstd]=zstd.dll [vc14_runtime]=vcruntime140.dll)

# shellcheck disable=SC2034
declare -A windows_built_dlls=([capstone]=libcapstone.dll [curl]=libcurl.dll [dwarfutils]=libdwarf.dll
    [libarchive]=archive.dll)

windows_cache=${XDG_CACHE_HOME:-$HOME/.cache}/xinspect-tools/windows
windows_recipes=$PWD/tools/package/windows

# Prints the folder of LLVM's demangler. The whole source would unpack to 2 GB.
llvm_demangler_source() {
    local folder=$windows_cache/llvm-$XINSPECT_LLVM
    if [[ ! -e $folder/ready ]]; then
        mkdir -p "$folder"
        (cd "$folder" && apt_for_sources source --only-source --download-only "llvm-toolchain-$XINSPECT_LLVM" &&
            tar -xf ./*.orig.tar.xz -I 'xz -T0' --strip-components=2 --wildcards '*/llvm/lib/Demangle/*' &&
            rm ./*.tar.xz && touch ready) >&2 || return
    fi
    echo "$folder"
}

# Fills $windows_cache/conda and $windows_cache/built.
build_windows_libraries() {
    local conda=$windows_cache/conda built=$windows_cache/built name source settings=()
    [[ -e $conda/Library/include/lz4frame.h ]] ||
        micromamba create -q -y -p "$conda" --platform win-64 -c conda-forge bzip2 liblzma-devel lz4-c yaml zlib zstd >&2
    for name in "${windows_sources[@]}"; do
        source=$(debian_source "$name")
        settings+=("-D${name^^}_SOURCE=$source")
    done
    source=$(llvm_demangler_source)
    cmake -S "$windows_recipes" -B build-windows/libraries -G Ninja --log-level=WARNING "${settings[@]}" \
        --toolchain "$windows_recipes/toolchain.cmake" -DLLVM_SOURCE="$source" -DCONDA="$conda/Library" \
        -DLLVM_INCLUDE_DIR="/usr/lib/llvm-$XINSPECT_LLVM/include" -DCMAKE_INSTALL_PREFIX="$built" \
        -DCMAKE_INSTALL_MESSAGE=NEVER
    ninja -C build-windows/libraries -j "$(processors)" -k 0 --quiet install
    # These are only headers, and suit any system.
    for name in CLI fmt nlohmann; do ln -sfn "/usr/include/$name" "$built/include/$name"; done
}

# configure_for_windows FOLDER [CMAKE ARGUMENT...]
configure_for_windows() {
    cmake -S . -B "$1" -G Ninja --log-level=WARNING --toolchain "$windows_recipes/toolchain.cmake" -DBUILD_TESTING=OFF \
        -DCMAKE_FIND_ROOT_PATH="$windows_cache/built;$windows_cache/conda/Library" -DCMAKE_PREFIX_PATH=/ \
        -DLLVM_INCLUDE_DIR="/usr/lib/llvm-$XINSPECT_LLVM/include" "${@:2}"
}
