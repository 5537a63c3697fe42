# shellcheck shell=bash
# Sourced by the other scripts: the Debian packages that each job needs, and a way to install the missing ones.
# shellcheck disable=SC2034

build_packages=(g++ cmake make libcli11-dev libfmt-dev nlohmann-json3-dev zlib1g-dev libdeflate-dev libzstd-dev
    liblzma-dev liblz4-dev libyaml-dev libssl-dev libarchive-dev libdwarf-dev libiberty-dev llvm-22-dev librust-symbolic-demangle-dev
    libcurl4-openssl-dev libcapstone-dev)

# The interop tests build their inputs with real toolchains, and run real clients and servers. These are the small ones.
test_packages=(doctest-dev python3-pytest python3-pytest-xdist python3-yaml iproute2 pkgconf mandoc file dpkg-dev
    clang-22 lld-22 llvm-22 libclang-rt-22-dev mold binutils binutils-gold libtool-bin ninja-build meson dwz elfutils
    debuginfod libc6-dbg gdb nginx-light xz-utils zstd lz4 patchelf)

# For `tools/test.sh --all`. A test that needs one of these skips without it.
large_test_packages=(clang lld clang-tools-22 lldb-22 gcc-mingw-w64-x86-64 golang-go rustc cargo linux-perf valgrind zsh
    python3-unicorn libgoogle-glog-dev libabsl-dev libboost-dev
    gcc-arm-none-eabi libnewlib-arm-none-eabi g++-aarch64-linux-gnu qemu-user gdb-multiarch wine wine64
    default-jdk-headless nodejs
    qemu-system-arm gcc-arm-linux-gnueabihf libc6-dev-armhf-cross gcc-riscv64-linux-gnu libc6-dev-riscv64-cross
    gcc-powerpc64le-linux-gnu libc6-dev-ppc64el-cross gcc-s390x-linux-gnu libc6-dev-s390x-cross
    chromium libc++-22-dev libc++abi-22-dev)

homebrew_packages=(capstone cmake cli11 fmt nlohmann-json libdeflate zstd xz lz4 libarchive libyaml dwarfutils llvm)

# The lists name release 22 of LLVM. This gives the newest one that apt offers, unless XINSPECT_LLVM chooses one.
llvm_release() {
    echo "${XINSPECT_LLVM:-$(apt-cache pkgnames clang- | sed -n 's/^clang-\([0-9]\+\)$/\1/p' | sort -n | tail -n 1)}"
}

# Prints those of the packages that are not installed, under that name or through a package that provides it.
missing_packages() {
    local package installed release
    installed=$(dpkg-query -W -f '${db:Status-Status} ${Package} ${Provides}\n' | grep ^installed | tr -s ' ,' '\n')
    release=$(llvm_release)
    for package in "${@/-22/-${release:-22}}"; do
        grep -qxF "$package" <<<"$installed" || echo "$package"
    done
}

install_with_apt() {
    [[ $(missing_packages "$@") ]] || return 0
    local package offered wanted=() as_root=()
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    offered=$(apt-cache pkgnames --all-names)
    for package in $(missing_packages "$@"); do
        if grep -qxF "$package" <<<"$offered"; then
            wanted+=("$package")
        else
            echo "apt does not offer $package, so what needs it is left out" >&2
        fi
    done
    ((${#wanted[@]})) || return 0
    echo "About to install: ${wanted[*]}" >&2
    # Told to answer no, apt prints the sizes and fails.
    { LC_ALL=C "${as_root[@]}" apt-get install --assume-no --no-install-recommends "${wanted[@]}" || true; } |
        sed -n '/^Need to get\|^After this operation/p' >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${wanted[@]}" >&2
}

install_packages() {
    if [[ $(uname) == Darwin ]] && command -v brew >/dev/null; then
        echo "About to install those that are missing of: ${homebrew_packages[*]}" >&2
        brew install --quiet "${homebrew_packages[@]}" >&2
    elif command -v apt-get >/dev/null; then
        install_with_apt "$@"
    else
        echo "There is no apt or Homebrew. If the build fails, install your system's equivalents of: $*" >&2
    fi
}

processors() { getconf _NPROCESSORS_ONLN; }
