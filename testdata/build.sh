#!/bin/bash
# Rebuilds every binary under testdata from the sources beside it.
# Needs the test packages (tools/test.sh installs them) and Apple's ld64 (tools/conda-tools.sh).
set -euo pipefail
cd "$(dirname "$0")"
for script in */build.sh; do
    echo "$script"
    (cd "$(dirname "$script")" && bash build.sh)
done
