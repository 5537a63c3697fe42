# shellcheck shell=bash
# Sourced by .ci/run: makes the Linux tarball and the wheel, and tests them away from the checkout. Their build is also
# the one that has Clang's optimiser, and conda-forge's newest CLI11, fmt and libdwarf.

stage_packages() {
    local cache=${XDG_CACHE_HOME:-$HOME/.cache}/xinspect-tools unpacked
    install_packages bubblewrap openssl bzip2 lz4 zstd
    [[ -e $cache/old-python/bin/pip ]] || micromamba create -q -y -p "$cache/old-python" -c conda-forge python=3.9 pip
    rm -f dist/*{.tar.gz,.whl}
    tools/package.sh linux wheel
    unpacked=$(mktemp -d)
    tar -x --strip-components=1 -C "$unpacked" -f dist/*.tar.gz
    XINSPECT_DIST=dist XINSPECT_SYSROOT=$cache/linux/x86_64-conda-linux-gnu/sysroot \
        XINSPECT_OLD_PYTHON=$cache/old-python XINSPECT=$unpacked/bin/xinspect XINSPECT_DAMAGED_COPIES=1 \
        pytest-3 --numprocesses auto --dist loadfile test/distribution test/cli test/interop/test_libdwarf_agreement.py
    rm -r "$unpacked"
}
