#!/bin/sh
# Rebuilds the binaries in this folder. Needs clang-22, lld-22 and Python.
set -eu
cd "$(dirname "$0")"

clang-22 --target=x86_64-pc-windows-msvc -O1 -g -gcodeview -gno-codeview-command-line -fdebug-compilation-dir=. \
    -c till.cpp -o till.obj
lld-link-22 /nodefaultlib /subsystem:console /entry:start /debug /Brepro '/pdbsourcepath:C:\shop' \
    '/pdbaltpath:C:\shop\out\till.pdb' till.obj /out:till.exe
rm till.obj

# The records that only Microsoft's tools write.
python3 -B ../../test/pdb_writer.py rearranged.pdb
