# shellcheck shell=bash
# Sourced by .ci/run: compiles every source for arm64 macOS, and links the program and the shared library. The result
# cannot be run here.

# No third-party library is on offer for macOS, so empty archives stand for them and these symbols may stay undefined.
third_party_symbols='^_(libdeflate_|_ZN(4|12inspect_)llvm)'

# Prints what $1 needs from neither libSystem nor libc++. Linux's libc++ has the same symbols as Apple's.
undefined_symbols() {
    llvm-nm-22 -m "$1" | awk '/dynamically looked up/ { print $(NF - 3) }' |
        grep -vxFf <(llvm-nm-22 -Dj --defined-only /usr/lib/llvm-22/lib/libc++{,abi}.so.1 | sed 's/^/_/')
}

stage_macos() {
    local prefix=$PWD/build-macos/prefix name binary undefined
    link_headers "$prefix/include" CLI capstone fmt nlohmann libdwarf archive.h archive_entry.h libdeflate.h lzma lzma.h yaml.h \
        lz4frame.h zconf.h zlib.h zstd.h zstd_errors.h
    # Debian keeps these in the folder of its own architecture, though they suit any.
    ln -sfn /usr/include/*/curl "$prefix/include/curl"
    mkdir -p "$prefix/lib"
    for name in deflate dwarf lz4 lzma z zstd LLVMDemangle; do printf '!<arch>\n' >"$prefix/lib/lib$name.a"; done
    cmake -S . -B build-macos -G Ninja --log-level=WARNING -DCMAKE_SYSTEM_NAME=Darwin -DCMAKE_SYSTEM_PROCESSOR=arm64 \
        -DCMAKE_{C,CXX}_COMPILER="$PWD/.ci/macos-compiler.sh" -DCMAKE_BUILD_TYPE=None -DBUILD_TESTING=OFF \
        -DCMAKE_AR=/usr/bin/llvm-ar-22 -DCMAKE_RANLIB=/usr/bin/llvm-ranlib-22 \
        -DCMAKE_INSTALL_NAME_TOOL=/usr/bin/llvm-install-name-tool-22 -DXINSPECT_WERROR=ON \
        -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON -DCMAKE_FIND_ROOT_PATH="$prefix" -DCMAKE_PREFIX_PATH=/ \
        -DCMAKE_FIND_ROOT_PATH_MODE_{INCLUDE,LIBRARY}=ONLY -DLLVM_INCLUDE_DIR=/usr/lib/llvm-22/include
    build build-macos all
    for binary in build-macos/bin/xinspect build-macos/libinspect/libinspect.dylib; do
        undefined=$(undefined_symbols "$binary")
        if grep -Ev "$third_party_symbols" <<<"$undefined"; then
            echo "$binary needs the symbols above, which macOS lacks" >&2
            return 1
        fi
    done
}
