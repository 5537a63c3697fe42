# shellcheck shell=bash
# Sourced by tools/package.sh: builds for glibc 2.28. The tarball and the wheel are both made from the result.
. tools/package/linux-libraries.sh

linux_debian_packages=(cmake ninja-build clang-22 lld-22 llvm-22-dev libdeflate-dev librust-symbolic-demangle-dev binutils
    patchelf python3 dpkg-dev debian-archive-keyring xz-utils)

# install_for_linux PREFIX [CMAKE ARGUMENT...]
install_for_linux() {
    local prefix=$1 folder=build-packages/linux llvm
    if [[ $(uname -sm) != "Linux x86_64" ]] || ! command -v apt-get >/dev/null || ! command -v micromamba >/dev/null; then
        echo "The Linux packages are made on Debian for x86-64, with micromamba on PATH" >&2
        return 1
    fi
    install_packages "${linux_debian_packages[@]}"
    make_linux_prefix
    # Debian's archives of libdeflate and of LLVM's demangler were compiled for its own glibc. The links fail if they
    # call anything that 2.28 lacks.
    llvm=/usr/lib/llvm-$(llvm_release)
    mkdir -p "$folder/include"
    ln -sf /usr/include/libdeflate.h "$folder/include"
    configure_for_old_glibc . "$folder" -DXINSPECT_BUNDLED=ON \
        -DDEFLATE_LIBRARY=/usr/lib/x86_64-linux-gnu/libdeflate.a -DDEFLATE_INCLUDE_DIR="$PWD/$folder/include" \
        -DLLVM_DEMANGLE_LIBRARY="$llvm/lib/libLLVMDemangle.a" -DLLVM_INCLUDE_DIR="$llvm/include" \
        -DCMAKE_SHARED_LINKER_FLAGS="-static-libstdc++ -Wl,-z,defs,-rpath,'\$ORIGIN/../libexec/xinspect/lib' \
            '-Wl,--version-script=$PWD/tools/package/shared-runtime.map'" "${@:2}" >&2
    ninja -C "$folder" -j "$(processors)" -k 0 --quiet >&2
    rm -rf "$prefix"
    cmake --install "$folder" --strip --prefix "$prefix" >/dev/null
    python3 -B tools/package/bundle.py "$prefix" "$linux_prefix" "$debian_sources" "$(llvm_release)"
}
