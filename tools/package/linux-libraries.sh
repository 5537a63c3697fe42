# shellcheck shell=bash
# Sourced by tools/package/linux.sh: makes a prefix with glibc 2.28 and with every library that the Linux packages hold.
. tools/package/sources.sh

linux_prefix=${XDG_CACHE_HOME:-$HOME/.cache}/xinspect-tools/linux
linux_sysroot=$linux_prefix/x86_64-conda-linux-gnu/sysroot

linux_conda_packages=(sysroot_linux-64=2.28 libstdcxx-devel_linux-64=15 libgcc-devel_linux-64=15 libgcc=15 cli11 fmt
    nlohmann_json libdwarf-dev libcapstone yaml openssl=3 zstd liblzma-devel zlib bzip2 lz4-c)

# conda-forge's libcurl and libarchive bring ICU, Kerberos, libxml2 and libiconv, which would double the packages. It has
# no libiberty.
linux_debian_sources=(curl libarchive libiberty)

# Clang reads these options from a file, so every build here, and every probe of CMake's, gets the same ones.
write_clang_options() {
    local gcc=("$linux_prefix"/lib/gcc/*/*) option
    for option in "--sysroot=$linux_sysroot" "--gcc-install-dir=${gcc[0]}" -fuse-ld=lld -ffunction-sections -fdata-sections \
        -Wl,--gc-sections,--as-needed,--build-id,-z,relro -fstack-protector-strong \
        "-ffile-prefix-map=$linux_prefix/=" "-ffile-prefix-map=$debian_sources/=" \
        "-stdlib++-isystem${gcc[0]}"/include/c++{,/x86_64-conda-linux-gnu,/backward}; do
        printf '"%s"\n' "$option"
    done >"$linux_prefix/clang.cfg"
}

# configure_for_old_glibc SOURCE FOLDER [CMAKE ARGUMENT...]
configure_for_old_glibc() {
    local release
    release=$(llvm_release)
    # A second run would find a bare compiler name at another path, and CMake would then forget every option here.
    # pkg-config is given no folder, since it would answer with this system's libraries.
    PKG_CONFIG_LIBDIR=/nonexistent PKG_CONFIG_PATH='' \
        cmake -S "$1" -B "$2" -G Ninja --log-level=ERROR --no-warn-unused-cli -Wno-dev -DCMAKE_BUILD_TYPE=Release \
        -DCMAKE_C_COMPILER="/usr/bin/clang-$release" -DCMAKE_CXX_COMPILER="/usr/bin/clang++-$release" \
        -DCMAKE_{C,CXX}_FLAGS="--config=$linux_prefix/clang.cfg" -DCMAKE_SYSROOT="$linux_sysroot" \
        -DCMAKE_FIND_ROOT_PATH="$linux_prefix" -DCMAKE_PREFIX_PATH=/ -DCMAKE_FIND_ROOT_PATH_MODE_{INCLUDE,LIBRARY,PACKAGE}=ONLY \
        -DPKG_CONFIG_USE_CMAKE_PREFIX_PATH=OFF -DCMAKE_SKIP_RPATH=ON -DCMAKE_INSTALL_LIBDIR=lib \
        -DBUILD_TESTING=OFF "${@:3}"
}

# build_library NAME [CMAKE ARGUMENT...]
build_library() {
    local folder=$linux_prefix/build/$1
    configure_for_old_glibc "$(debian_source "$1")" "$folder" -DCMAKE_INSTALL_PREFIX="$linux_prefix" \
        -DCMAKE_C_FLAGS_RELEASE="-O2 -DNDEBUG -w" "${@:2}" >/dev/null
    ninja -C "$folder" -j "$(processors)" --quiet
    cmake --install "$folder" >/dev/null
}

# It knows no file of certificates, since each distribution has its own. support/http.cpp finds the host's.
build_curl() {
    build_library curl -DCMAKE_UNITY_BUILD=ON -DHTTP_ONLY=ON -DCURL_USE_OPENSSL=ON -DCURL_CA_{BUNDLE,PATH}=none \
        -DCURL_DISABLE_{ALTSVC,COOKIES,DOH,HSTS,MIME,OPENSSL_AUTO_LOAD_CONFIG,WEBSOCKETS}=ON \
        -DCURL_{BROTLI,USE_LIBPSL,USE_LIBSSH2,USE_PKGCONFIG}=OFF -DUSE_{LIBIDN2,NGHTTP2}=OFF \
        -DBUILD_{CURL_EXE,EXAMPLES,LIBCURL_DOCS,MISC_DOCS}=OFF -D{ENABLE_CURL_MANUAL,PICKY_COMPILER}=OFF
}

build_libarchive() {
    build_library libarchive -DENABLE_{ACL,CAT,CPIO,EXPAT,LIBB2,LIBXML2,OPENSSL,PCREPOSIX,PCRE2POSIX,TAR,TEST,WERROR,XATTR}=OFF
    # Its CMake files count the soname differently from its configure script, which distributions use.
    patchelf --set-soname libarchive.so.13 --output "$linux_prefix"/lib/libarchive.so{.13,}
    ln -sf libarchive.so.13 "$linux_prefix/lib/libarchive.so"
}

# Only the files whose licence allows them to be linked into any program. With the others, which are plain LGPL, a
# package would have to come with its object files. The link drops the functions that call the rest of libiberty.
build_libiberty() {
    local source folder=$linux_prefix/build/libiberty name options
    source=$(debian_source libiberty)
    mkdir -p "$folder" "$linux_prefix/include/libiberty"
    for name in cp-demangle cplus-dem d-demangle; do
        grep -q 'unlimited permission' "$source/libiberty/$name.c" ||
            { echo "libiberty's $name.c has lost its linking exception" >&2 && return 1; }
        # The meter of libinspect/demangle takes the place of d-demangle's allocator.
        [[ $name == d-demangle ]] && options=() || options=(-Dxmalloc=malloc)
        "clang-$(llvm_release)" --config="$linux_prefix/clang.cfg" -O2 -fPIC -fvisibility=hidden "${options[@]}" \
            -DHAVE_{ALLOCA,LIMITS,STDLIB,STRING}_H -Itools/package -I"$source/include" \
            -c "$source/libiberty/$name.c" -o "$folder/$name.o"
    done
    ar rcs "$linux_prefix/lib/libiberty.a" "$folder"/*.o
    cp "$source"/include/{ansidecl,demangle,libiberty}.h "$linux_prefix/include/libiberty"
}

# The prefix is made again when the files that describe it change.
make_linux_prefix() {
    local recipe name job jobs=()
    recipe=$(cat tools/package/{linux-libraries.sh,safe-ctype.h} | sha256sum)
    grep -qsxF "$recipe" "$linux_prefix/ready" && return
    echo "Installing from conda-forge into $linux_prefix: ${linux_conda_packages[*]}" >&2
    echo "Building there from Debian 13's sources: ${linux_debian_sources[*]}" >&2
    rm -rf "$linux_prefix"
    # OpenSSL looks for its settings and modules under its prefix, which must be nobody's folder on a user's machine.
    micromamba create -q -y -p "$linux_prefix" --relocate-prefix /nonexistent -c conda-forge "${linux_conda_packages[@]}" >&2
    write_clang_options
    for name in "${linux_debian_sources[@]}"; do debian_source "$name" >/dev/null; done
    # Most of the time goes on CMake's probes, which use one processor.
    for name in "${linux_debian_sources[@]}"; do
        "build_$name" &
        jobs+=($!)
    done
    for job in "${jobs[@]}"; do wait "$job"; done
    rm -r "$linux_prefix/build"
    echo "$recipe" >"$linux_prefix/ready"
}
