#!/bin/sh
# How version-1 was made. Never run it again: the sample stands for the stores that users already have. A new version of
# the format gets a folder beside it. The copies keep the path of this checkout out of the indexes.
set -eu
cd "$(dirname "$0")"
store=$PWD/version-1
mkdir /tmp/release
cp -r ../homes ../pdb ../debugmap /tmp/release
xinspect store add "$store" /tmp/release/homes/linked /tmp/release/pdb/till.exe
xinspect store add --index-only "$store" /tmp/release/debugmap/shapes
rm -r /tmp/release

# version-1-parts has the parts that version-1 lacks. Both were written by release 0.1.0, which kept no manifests.
store=$PWD/version-1-parts
mkdir /tmp/release
cp -r ../homes ../dumps /tmp/release
xinspect store add "$store" /tmp/release/homes/shared /tmp/release/homes/split /tmp/release/homes/greet \
    /tmp/release/dumps/oven.sym
rm -r /tmp/release
