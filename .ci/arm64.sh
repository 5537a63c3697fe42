# shellcheck shell=bash
# Sourced by .ci/run: builds for arm64 Linux, and runs test/cli under QEMU.

arm64_packages=(libstdc++-12-dev zlib1g-dev libdeflate-dev libzstd-dev liblzma-dev libyaml-dev libssl-dev libdwarf-dev
    liblz4-dev libiberty-dev libarchive-dev libcurl4-openssl-dev libcapstone4)

# Unpacks Debian's arm64 packages into the folder $1. apt gets a state of its own, so the system's does not change.
make_arm64_root() {
    local root=$1 state=$1/apt package
    local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User=root
        -o Dir::State="$state" -o Dir::State::status="$state/status" -o Dir::Cache="$state")
    rm -rf "$root"
    mkdir -p "$state/lists/partial" "$state/archives/partial"
    : >"$state/status"
    "${apt[@]}" update
    "${apt[@]}" install --download-only --no-install-recommends --yes "${arm64_packages[@]}"
    for package in "$state"/archives/*.deb; do dpkg-deb --extract "$package" "$root"; done
    (cd "$state" && "${apt[@]}" download llvm-22-dev)
    dpkg-deb --fsys-tarfile "$state"/llvm-22-dev_*.deb | tar -x -C "$root" ./usr/lib/llvm-22/lib/libLLVMDemangle.a
    # Some links to libraries are absolute, and would lead out of the folder.
    find "$root" -lname '/*' -print0 | while IFS= read -r -d '' link; do
        ln -sfn "$root$(readlink "$link")" "$link"
    done
    rm -r "$state"
    echo "${arm64_packages[*]}" >"$root/ready"
}

# Headers that have no library, and so suit every architecture, are this system's. This build is optimised, because
# QEMU's time goes on translating each instruction that runs.
stage_arm64() {
    local root=${XDG_CACHE_HOME:-$HOME/.cache}/xinspect-tools/arm64 target=aarch64-linux-gnu
    grep -qsxF "${arm64_packages[*]}" "$root/ready" || make_arm64_root "$root"
    link_headers "$root/usr/include" CLI capstone fmt nlohmann
    configure_with_clang build-arm64 -O1 -DBUILD_TESTING=OFF -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 \
        -DCMAKE_SYSROOT="$root" -DCMAKE_C_COMPILER_TARGET=$target -DCMAKE_CXX_COMPILER_TARGET=$target \
        -DLLVM_DEMANGLE_LIBRARY="$root/usr/lib/llvm-22/lib/libLLVMDemangle.a" -DLLVM_INCLUDE_DIR=/usr/lib/llvm-22/include \
        -DXINSPECT_STATIC_RUNTIME=ON
    build build-arm64 xinspect
    mkdir -p build-arm64/emulated
    clang-22 -Wall -Werror .ci/launcher.c -DROOT="\"$root\"" -DPROGRAM="\"$PWD/build-arm64/bin/xinspect\"" \
        -o build-arm64/emulated/xinspect
    XINSPECT=build-arm64/emulated/xinspect XINSPECT_EMULATOR=1 XINSPECT_DAMAGED_COPIES=1 \
        pytest-3 --numprocesses auto test/cli
}
