"""Reading a log or an archive starts nothing of a stranger's, and no mode changes a file."""

import json
import os

import pytest

from support import build, need, run, xinspect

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


# GNU ld, with four options of its own: three that write what they name, and one that takes only the word `fast`.
NEWER_LINKER = """#!/bin/sh
for word; do
  shift
  case $last in --log) : >"$word"; last=; continue;; esac
  last=$word
  case $word in
    --log|--mode=fast) ;;
    --notes=*) echo notes >"${word##*[=:]}";;
    --cache=*) : >"${word#*=}/entry";;
    --mode=*) echo "ld: bad value in $word"; exit 1;;
    *) set -- "$@" "$word";;
  esac
done
exec ld.bfd "$@"
"""


@pytest.mark.parametrize("options, links", [
    ("--notes=fresh", True), ("--notes=mine", True), ("--notes=json:fresh", True), ("--notes=../fresh", True),
    ("--log,fresh", True), ("--log,mine", True), ("--cache=tc", True), ("--cache=.", True), ("--mode=fast", True),
    ("--mode=fast,--notes=fresh", True), ("--notes=fresh,--mode=fast", True), ("--mode=slow,--notes=fresh", False),
    ("--notes=fresh,-labsent", False)])
def test_an_unknown_option_writes_nothing_and_keeps_its_meaning(tmp_path, options, links):
    work = tmp_path / "work"
    build(work, {**MAIN, "tc/ld": NEWER_LINKER, "mine": "mine"}, "gcc -c main.c", "chmod +x tc/ld")
    before = snapshot(tmp_path)
    command = ["gcc", "-Btc", "main.o", "-Wl," + options]
    result = xinspect("gc-sections", "--json", "--", *command, cwd=work)
    assert snapshot(tmp_path) == before and "xinspect-" not in result.stdout
    assert json.loads(result.stdout)["verdict"] == {"links": links, "by": "linker"}
    assert (run(*command, cwd=work).returncode == 0) == links


@pytest.mark.parametrize("linker", ["bfd", "gold", "mold"])
def test_gccs_lto_writes_nothing_beside_an_object_with_debug_info(tmp_path, linker):
    need("ld." + linker)
    build(tmp_path, MAIN, "gcc -g -flto -c main.c")
    before = snapshot(tmp_path)
    result = xinspect("gc-sections", "--", "gcc", "-g", "-flto", "-fuse-ld=" + linker, "main.o", cwd=tmp_path)
    assert result.returncode == 0 and snapshot(tmp_path) == before


@pytest.mark.parametrize("setting, option", [
    ("LLD_REPRODUCE=fresh", "-O1"), ("A=1", "-Wl,-mllvm,-time-passes,-mllvm,-info-output-file=fresh"),
    ("A=1", "-Wl,-plugin-opt=-time-passes,-plugin-opt=-info-output-file=fresh")])
def test_what_llvm_and_the_environment_would_write(tmp_path, setting, option):
    need("ld.lld-22")
    build(tmp_path, MAIN, "clang-22 -flto -c main.c")
    before = snapshot(tmp_path)
    command = [setting, "clang-22", "-flto", "-fuse-ld=lld", "main.o", option]
    assert xinspect("gc-sections", "--", *command, cwd=tmp_path).returncode == 0 and snapshot(tmp_path) == before
    assert run("env", *command, cwd=tmp_path).returncode == 0 and (tmp_path / "fresh").exists()
