#!/bin/bash
# tools/test.sh [--all | --rest] [CMAKE ARGUMENT...]: installs what is missing, builds, and runs the tests. A test that
# needs a large package skips without it. --all installs those too, and with micromamba then runs the tests that need
# conda-forge's. --rest is --all without the tests that the last run did not skip.
set -euo pipefail
cd "$(dirname "$0")/.."
. tools/packages.sh

packages=("${build_packages[@]}" "${test_packages[@]}") mode=default chosen=()
if [[ ${1-} == --all || ${1-} == --rest ]]; then
    packages+=("${large_test_packages[@]}") mode=${1#--}
    shift
fi
if [[ $(uname) == Darwin ]]; then
    echo "The tests of the program need Linux's toolchains, so only those of the library will run" >&2
    homebrew_packages+=(doctest) chosen=(--label-regex library) mode=default
fi
install_packages "${packages[@]}"

cmake -S . -B build -DBUILD_TESTING=ON "$@"
cmake --build build --parallel "$(processors)"

skipped=$PWD/build/skipped-tests.txt
run_pytest() (cd test && PYTHONDONTWRITEBYTECODE=1 pytest-3 --numprocesses auto --dist loadfile "$@")
if [[ $mode == rest && -s $skipped ]]; then
    mapfile -t tests <"$skipped"
    XINSPECT_NO_SKIPS='' XINSPECT_SKIP_LIST=$skipped run_pytest "${tests[@]}"
else
    # Verbose, so that a skipped test says why.
    XINSPECT_NO_SKIPS='' ctest --test-dir build --parallel "$(processors)" --verbose --no-tests=error ${chosen[@]+"${chosen[@]}"}
fi

[[ $mode != default ]] || exit 0
if ! command -v micromamba >/dev/null; then
    echo "There is no micromamba, so the tests that need Apple's ld64, a new Go or Breakpad's tools stay skipped" >&2
    exit 0
fi
PATH=$(tools/conda-tools.sh):$PATH
# Those that skipped, and those that Debian's older Go has already served.
mapfile -t tests < <(cd test && grep -rlE '"go"' --include='test_*.py' .)
mapfile -t -O "${#tests[@]}" tests < <(grep -vFf <(printf '%s::\n' "${tests[@]#./}") "$skipped")
run_pytest "${tests[@]}"
