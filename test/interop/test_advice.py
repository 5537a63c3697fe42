"""Each kind of advice from where-is-dwarf is followed, and must help. A sound program gets none."""

import re
import shlex
import shutil

import pytest
from homes import ELF, KEEP, LINK, MACHO, SOURCE, answers_in_greet, has_inlined_call, make, readers, split, where
from macho_support import cc, link
from support import APPLE, XINSPECT, build, frames, symbolize, tool, xinspect

# Debian's plain names are for an older LLVM.
PROGRAMS = {"dsymutil": "dsymutil-22", "llvm-dwp": "llvm-dwp-22", "xinspect": XINSPECT}


def advice(folder, *flags, status=0, name="prog"):
    return "\n".join(where(name, *flags, status=status, cwd=folder)["fixes"])


def follow(folder, text):
    commands = [shlex.split(command) for command in re.findall(r"`(.*?)`", text)]
    assert commands, text
    for program, *arguments in commands:
        tool(PROGRAMS.get(program, program), *arguments, cwd=folder)


@pytest.mark.parametrize("commands, needless", [([*MACHO, "cp full prog"], "greet.o"), (split("gcc", 4), "greet.dwo")],
                         ids=["dsymutil", "llvm-dwp"])
def test_gathering_the_pieces(tmp_path, commands, needless):
    start = make(tmp_path, commands)
    follow(tmp_path, advice(tmp_path))
    (tmp_path / needless).unlink()
    assert has_inlined_call(answers_in_greet(tmp_path / "prog", start)) and not advice(tmp_path)


def test_unpacking_zdebug_sections(tmp_path):
    make(tmp_path, [ELF, "objcopy --compress-debug-sections=zlib-gnu full prog"])
    assert not readers(where(tmp_path / "prog"))["llvm-symbolizer"]
    follow(tmp_path, advice(tmp_path))
    assert "greet.c" in tool("llvm-symbolizer-22", "-e", tmp_path / "prog", "greet") and not advice(tmp_path)


def test_renewing_a_crc(tmp_path):
    start = make(tmp_path, [ELF, KEEP, LINK, "objcopy --compress-debug-sections prog.debug"])
    assert "greet.c" not in tool("addr2line", "-e", tmp_path / "prog", hex(start))
    follow(tmp_path, advice(tmp_path))
    assert "greet.c" in tool("addr2line", "-e", tmp_path / "prog", hex(start)) and not advice(tmp_path)


@pytest.mark.parametrize("commands, moved", [
    ([ELF, KEEP, LINK], "prog.debug"), (split("gcc", 5), "greet.dwo"), ([*MACHO, "cp full prog"], "greet.o"),
    ([ELF, "cp full prog", "cp full twin", "dwz -m common prog twin"], "common")])
def test_a_flag_finds_what_moved_and_is_then_not_advised(tmp_path, commands, moved):
    start = make(tmp_path, commands)
    for name in "kept", "empty":
        (tmp_path / name).mkdir()
    shutil.move(tmp_path / moved, tmp_path / "kept")
    assert "--debug-dir" in advice(tmp_path, "--strict", status=1)
    assert "--debug-dir" not in advice(tmp_path, "--strict", "--debug-dir", "empty", status=1)
    assert has_inlined_call(answers_in_greet(tmp_path / "prog", start, "--debug-dir", tmp_path / "kept"))


def test_keeping_the_object_of_lto(tmp_path):
    commands = [cc("-O1 -flto greet.c"), link("lld", "-export_dynamic greet.o -o prog")]
    build(tmp_path, {"greet.c": SOURCE}, *commands)
    flag = re.search(r"-Wl,(\S+)", advice(tmp_path, status=1))[1]
    build(tmp_path, {}, f"{commands[1]} {flag.replace(',', ' ')}")
    assert where(tmp_path / "prog")["usable"]


@pytest.mark.parametrize("command, said, flags", [("gcc", "with -g", "-g"), ("gcc-12 -gstabs", "-g in place of", "-g"),
                                                  ("gcc -g -s", "do not link with -s", "-g")])
def test_building_again(tmp_path, command, said, flags):
    build(tmp_path, {"greet.c": SOURCE}, f"{command} greet.c -o prog")
    assert said in advice(tmp_path, status=0 if "stabs" in command else 1)
    build(tmp_path, {}, f"gcc {flags} greet.c -o prog")
    assert not advice(tmp_path, "--strict")


def test_minidebuginfo_over_its_ceiling(tmp_path):
    start = make(tmp_path, [ELF, "objcopy --only-keep-debug full names", "objcopy -g names", "truncate -s 300M names",
                            "xz -0 names", "objcopy -S --add-section .gnu_debugdata=names.xz full prog"])
    text = advice(tmp_path, status=1)
    assert "with -g" not in text
    follow(tmp_path, text)
    copy = tmp_path / re.search(r"--debug-file (\S+)$", text)[1]
    assert frames(symbolize(tmp_path / "prog", [start], "--debug-file", copy)[0]) == [("greet", None, 0)]


def test_dsymutil_is_not_advised_for_an_archive(tmp_path):
    build(tmp_path, {"greet.c": SOURCE}, cc("greet.c"),
          f"{APPLE}ld -r -arch arm64 -platform_version macos 11.0 11.0 greet.o -o all.o", "llvm-ar-22 rc lib.a all.o")
    text = advice(tmp_path, name="lib.a")
    assert "until the final link" in text and "`" not in text


def test_a_module_reference_is_no_lost_split_unit(tmp_path):
    files = {"module.modulemap": 'module M { header "m.h" }\n', "m.h": "struct P { int x; };\n",
             "a.c": '#include "m.h"\nint main(void) { struct P p = {0}; return p.x; }\n'}
    build(tmp_path, files, "clang-22 -g -fmodules -gmodules -fmodules-cache-path=cache -I. a.c -o prog", "rm -r cache")
    assert ".pcm" in tool("llvm-dwarfdump-22", tmp_path / "prog")
    assert not advice(tmp_path, "--strict") and not xinspect("symbolize", tmp_path / "prog", "main").stderr
