"""`--source` shows the text that was compiled, or says why it cannot."""

import os
import shutil

import pytest

from macho_support import cc, link
from support import build, symbolize, symbols, tool, xinspect

SOURCE = "int start(int x) {\n  return x + 1;\n}\n"
EDITED = "// a new first line\n" + SOURCE
ELF = "clang-22 -gdwarf-5 -nostdlib -Wl,-e,start,--build-id a.c -o a"
PDB = "clang-22 --target=x86_64-pc-windows-msvc -g -gcodeview -c a.c -o a.o -Xclang -gsrc-hash="
LINK_PDB = "lld-link-22 /nodefaultlib /subsystem:console /entry:start /debug a.o /out:a"
BUILDS = {
    "dwarf": [ELF],
    "split dwarf": [ELF + " -gsplit-dwarf"],
    "gnu assembler": [ELF + " -fno-integrated-as"],
    "debug map": [cc("-gdwarf-5 a.c"), link("lld", "-e _start a.o -o a")],
    **{f"pdb {kind}": [PDB + kind, LINK_PDB] for kind in ("md5", "sha1", "sha256")},
}


def frame_of(binary, *flags, address="start"):
    return symbolize(binary, [address], "--source", "0", *flags)[0]["frames"][0]


def shown(frame):
    return frame["context"] and frame["context"]["lines"], frame.get("context_match")


FIRST_LINE = SOURCE.splitlines()[:1]


@pytest.mark.parametrize("name", BUILDS)
def test_a_checksum_tells_an_edit_from_a_checkout(tmp_path, name):
    build(tmp_path, {"a.c": SOURCE}, *BUILDS[name])
    binary = tmp_path / "a"
    assert shown(frame_of(binary)) == (FIRST_LINE, "proven")
    (tmp_path / "a.c").write_bytes(SOURCE.replace("\n", "\r\n").encode())
    assert shown(frame_of(binary)) == (FIRST_LINE, "proven")
    (tmp_path / "a.c").write_text(EDITED)
    frame = frame_of(binary)
    assert shown(frame) == (None, None) and frame["context_reason_code"] == "other-build"
    text = xinspect("symbolize", binary, "start", "--source", "2").stdout
    assert "has changed since the build" in text and "new first line" not in text


def test_embedded_text_needs_no_file(tmp_path):
    build(tmp_path, {"a.c": SOURCE}, ELF + " -gembed-source")
    (tmp_path / "a.c").write_text(EDITED)
    assert shown(frame_of(tmp_path / "a")) == (FIRST_LINE, "proven")
    (tmp_path / "a.c").unlink()
    arguments = ["--print-source-context-lines=2", "-e", tmp_path / "a", hex(symbols(tmp_path / "a")["start"])]
    assert xinspect("llvm-symbolizer", *arguments).stdout == tool("llvm-symbolizer-22", *arguments)


def test_each_unit_has_its_own_revision_of_a_header(tmp_path):
    header = "static int NAME(void) { return 1; }\n"
    files = {f"{name}.c": f'#define NAME in_{name}\n#include "h.h"\nint {name}(void) {{ return NAME(); }}\n'
             for name in ("old", "new")}
    build(tmp_path, {**files, "h.h": "\n" + header}, "clang-22 -gdwarf-5 -c old.c")
    build(tmp_path, {"h.h": header + "\n"}, "clang-22 -gdwarf-5 -nostdlib -Wl,-e,new old.o new.c -o a")
    assert shown(frame_of(tmp_path / "a", address="in_new")) == ([header.strip()], "proven")
    assert shown(frame_of(tmp_path / "a", address="in_old")) == (None, None)


def test_with_no_checksum_only_a_later_date_in_place_is_a_doubt(tmp_path):
    build(tmp_path, {"a.c": SOURCE}, ELF + " -gdwarf-4")
    assert shown(frame_of(tmp_path / "a")) == (FIRST_LINE, "unverified")
    later = os.stat(tmp_path / "a").st_mtime + 5
    os.utime(tmp_path / "a.c", (later, later))
    assert shown(frame_of(tmp_path / "a")) == (FIRST_LINE, "doubtful")
    (tmp_path / "checkout").mkdir()
    shutil.copy2(tmp_path / "a.c", tmp_path / "checkout")
    assert shown(frame_of(tmp_path / "a", "--prefix-map", f"{tmp_path}={tmp_path}/checkout"))[1] == "unverified"


def test_a_log_shows_no_edited_line(tmp_path):
    build(tmp_path, {"a.c": SOURCE}, ELF)
    log = f"    #0 0x7f0000001000  ({tmp_path}/a+{symbols(tmp_path / 'a')['start']:#x})\n"
    assert FIRST_LINE[0] in xinspect("symbolize", "--log", "-", "--source", "0", input=log).stdout
    (tmp_path / "a.c").write_text(EDITED)
    text = xinspect("symbolize", "--log", "-", "--source", "0", input=log).stdout
    assert "has changed since the build" in text and "new first line" not in text


@pytest.mark.parametrize("flag, after_edit", [("", (None, None)), ("-gembed-source", (FIRST_LINE, "proven"))])
def test_an_index_keeps_checksums_and_text(tmp_path, flag, after_edit):
    build(tmp_path, {"a.c": SOURCE}, f"{ELF} {flag}")
    assert xinspect("store", "add", tmp_path / "store", tmp_path / "a").returncode == 0
    (index,) = (tmp_path / "store").rglob("index")
    alone = shutil.copy(index, tmp_path / "alone")
    shutil.rmtree(tmp_path / "store")
    (tmp_path / "a").unlink()
    assert shown(frame_of(alone)) == (FIRST_LINE, "proven")
    (tmp_path / "a.c").write_text(EDITED)
    assert shown(frame_of(alone)) == after_edit
