"""Reading a log or an archive starts nothing of a stranger's, and no mode changes a file."""

import os

import pytest

from support import build, need, xinspect

MAIN = {"main.c": "int main(void) { return 0; }\n"}


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def folder(tmp_path):
    """Each program in it leaves the file `ran`, and each spec file deletes `mine`."""
    program = f"#!/bin/sh\n: >{tmp_path}/ran\n"
    specs = "*link:\n+ %d%b\n\n*startfile:\n%dmine\n"
    build(tmp_path, {**MAIN, "tc/gcc": program, "tc/ld": program, "tc/ld.lld": program, "gcc": program, "mine": "mine",
                     "tc/specs": specs, "own.specs": specs, "rpath": "-Btc"},
          "chmod +x tc/gcc tc/ld tc/ld.lld gcc", "gcc -c main.c")
    return tmp_path


@pytest.mark.parametrize("command, status", [
    ("./tc/gcc main.o", 2), ("gcc main.o", 0), ("gcc -Btc main.o", 0), ("gcc -B tc main.o", 0),
    ("LIBRARY_PATH=tc COMPILER_PATH=tc gcc main.o", 0), ("gcc -specs=own.specs main.o", 2),
    ("gcc -wrapper tc/gcc main.o", 2), ("gcc @rpath main.o", 2), ("gcc main.c", 2), ("tc/ld.lld -e main main.o", 0),
    ("clang-22 --ld-path=tc/ld main.o", 0), ("clang-22 --config=./rpath main.o", 2),
    ("clang-22 -meabi -Xlinker -MJmine main.o", 0)])
def test_a_log_starts_only_what_is_on_the_path(folder, command, status):
    need("clang-22")
    before = snapshot(folder)
    result = xinspect("gc-sections", "--log", "-", input=command + " -o app\n", cwd=folder,
                      env={**os.environ, "PATH": ".:" + os.environ["PATH"]})
    assert snapshot(folder) == before and result.returncode == status, result.stderr


@pytest.mark.parametrize("options", [
    "-MJ mine", "-MJmine", "--serialize-diagnostics mine", "-fproc-stat-report=mine", "-o mine", "-Wl,-Map=mine"])
def test_no_mode_changes_a_file_that_an_option_names(tmp_path, options):
    command = f"clang-22 main.o {options}"
    build(tmp_path, {**MAIN, "mine": "mine", "build.log": command,
                     "build.ninja": f"rule link\n  command = {command}\nbuild app: link main.o\n"},
          "clang-22 -c main.c")
    before = snapshot(tmp_path)
    for arguments in (["gc-sections", "--log", "build.log"], ["gc-sections", "--verify", "--log", "build.log"],
                      ["gc-sections", "--build", "."], ["gc-sections", "--", command], ["coalesced", "--", command]):
        assert xinspect(*arguments, cwd=tmp_path).returncode == 0
        assert snapshot(tmp_path) == before, arguments
