# shellcheck shell=bash
# Sourced by .ci/run: makes the zip for Windows, unpacks it away from the checkout, and tests it under Wine.
. tools/package/windows/build.sh

# test_under_wine PREFIX [PYTEST ARGUMENT...]. The stores of the other system are those of build/bin/xinspect.
test_under_wine() (
    local python=$windows_cache/python wine=/usr/lib/wine/wine64 server=/usr/lib/wine/wineserver
    export WINEPREFIX=$windows_cache/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe='
    [[ -e $python/python.exe ]] || micromamba create -q -y -p "$python" --platform win-64 -c conda-forge python=3.11 >&2
    mkdir -p "$WINEPREFIX" build-windows/launcher
    clang-22 -Wall -Werror .ci/wine-launcher.c -DFOLDER="\"$1/bin\"" -DPREFIX="\"$WINEPREFIX\"" -DWINE="\"$wine\"" \
        -o build-windows/launcher/xinspect
    # Otherwise each start would boot Wine anew, and its services would hold the tests' pipes open.
    trap '"$server" --kill' EXIT
    "$server" --persistent
    # Debian's Wine has no preloader to reserve Windows' page at 0x7ffe0000. Once in some thousand starts Linux puts a
    # randomized heap there, and Wine exits with status 1 before the program runs. `setarch -R` keeps the heap away.
    setarch -R "$wine" wineboot </dev/null &>/dev/null
    XINSPECT=build-windows/launcher/xinspect XINSPECT_EMULATOR=wine XINSPECT_DAMAGED_COPIES=1 XINSPECT_WINDOWS_PREFIX=$1 \
        XINSPECT_WINDOWS_PYTHON=$python/python.exe setarch -R pytest-3 --numprocesses auto "${@:2}"
)

stage_windows() {
    local away
    install_packages unzip bzip2
    rm -f dist/*.zip
    tools/package.sh windows
    away=$(mktemp -d)
    unzip -q dist/xinspect-*-windows-x86_64.zip -d "$away"
    test_under_wine "$away"/xinspect-* test/cli test/windows
    rm -r "$away"
    # The other sources are the same on every system.
    printf '%s\0' build-windows/xinspect/libinspect/CMakeFiles/inspect.dir/Unity/unity_windows_cxx.cxx \
        support/windows/stand_in.c |
        xargs -0 -n 1 -P "$(processors)" clang-tidy-22 --quiet -p build-windows/xinspect \
            --extra-arg=-Wno-ignored-gch --extra-arg=-Wno-unused-command-line-argument
}
