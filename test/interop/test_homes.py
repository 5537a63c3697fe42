"""Builds each home of DWARF, and checks it whole, with its file deleted, and with a file from another build."""

import os
import shutil
from pathlib import Path

import pytest
from homes import (DSYM, ELF, KEEP, LAYOUTS, LINK, MACHO, MINGW, SOURCE, answers_in_greet, has_inlined_call, home, make,
                   readers, split, verdicts, where)
from support import build, missing, report, symbolize, symbols, tool


def remove(path):
    (shutil.rmtree if path.is_dir() else os.remove)(path)


@pytest.mark.parametrize("name", LAYOUTS)
def test_found_deleted_and_stale(tmp_path, name):
    kind, file, commands = LAYOUTS[name]
    right, other = tmp_path / "right", tmp_path / "other"
    start = make(right, commands)
    make(other, commands, is_another_build=True)
    assert verdicts(where(right / "prog", "--strict"), kind)[-1] == "found"
    assert has_inlined_call(answers_in_greet(right / "prog", start))
    assert report("dwarf", "--verify", right / "prog")["files"][0]["comparisons"] > 0

    remove(right / file)
    assert set(verdicts(where(right / "prog", "--strict", status=1), kind)) == {"missing"}
    answers = answers_in_greet(right / "prog", start)
    assert not has_inlined_call(answers) and any(answer.get("reason") for answer in answers)

    shutil.move(other / file, right / file)
    detail = home(where(right / "prog", "--strict", status=1), kind, "mismatch")["detail"]
    assert "it has " in detail and ", not " in detail
    answers = answers_in_greet(right / "prog", start)
    assert not has_inlined_call(answers) and any("another build" in answer.get("reason", "") for answer in answers)


def build_id(binary):
    return tool("llvm-readelf-22", "-n", binary).split("Build ID: ")[1].split()[0]


def test_build_id_folder(tmp_path):
    start = make(tmp_path, [ELF, KEEP, "objcopy -S full prog"])
    make(tmp_path / "other", [ELF, KEEP], is_another_build=True)
    identity = build_id(tmp_path / "prog")
    place = tmp_path / "store/.build-id" / identity[:2] / f"{identity[2:]}.debug"
    place.parent.mkdir(parents=True)
    flags = ("--debug-dir", tmp_path / "store")
    shutil.move(tmp_path / "prog.debug", place)
    assert home(where(tmp_path / "prog", *flags), "build-id", "found")["path"] == str(place)
    assert has_inlined_call(answers_in_greet(tmp_path / "prog", start, *flags))
    place.unlink()
    assert set(verdicts(where(tmp_path / "prog", *flags, status=1), "build-id")) == {"missing"}
    shutil.move(tmp_path / "other/prog.debug", place)
    detail = home(where(tmp_path / "prog", *flags, status=1), "build-id", "mismatch")["detail"]
    assert identity in detail and build_id(place) in detail


def test_minidebuginfo_of_another_build_is_not_used(tmp_path):
    mini = [ELF, KEEP, "objcopy -g prog.debug", "xz prog.debug"]
    start = make(tmp_path, mini)
    make(tmp_path / "other", mini, is_another_build=True)
    for folder, status, names in ((".", "found", ["greet"]), ("other", "mismatch", [])):
        build(tmp_path, {}, f"objcopy -S --add-section .gnu_debugdata={folder}/prog.debug.xz full prog")
        assert verdicts(where(tmp_path / "prog", status=1), "minidebuginfo") == [status]
        assert [frame["function"] for frame in symbolize(tmp_path / "prog", [start])[0]["frames"]] == names


def test_a_debug_file_without_dwarf_still_gives_names(tmp_path):
    start = make(tmp_path, [ELF + " -g0", KEEP, LINK])
    (answer,) = symbolize(tmp_path / "prog", [start])
    assert answer["frames"][0]["function"] == "greet" and "without -g" in answer["reason"]


def test_moved_dwo_files(tmp_path):
    start = make(tmp_path / "old", split("gcc", 5))
    binary = shutil.move(tmp_path / "old/prog", tmp_path)
    shutil.move(tmp_path / "old", tmp_path / "new")
    for flags in (["--prefix-map", f"{tmp_path}/old={tmp_path}/new"], ["--debug-dir", tmp_path]):
        assert has_inlined_call(answers_in_greet(binary, start, *flags))
    shutil.move(tmp_path / "new/greet.dwo", tmp_path)
    assert verdicts(where(binary, "--strict"), "dwo") == ["missing", "found"]


@pytest.mark.parametrize("binary, dsym", [
    ("Renamed", "Original.dSYM"),
    ("Demo.app/Contents/MacOS/Demo", "Demo.app.dSYM"),
    ("Kit.framework/Versions/A/Kit", "Kit.framework.dSYM"),
    ("Demo.app/Frameworks/Kit.framework/Kit", "Kit.framework.dSYM"),
    ("Demo.xcarchive/Products/Applications/Demo.app/Demo", "Demo.xcarchive/dSYMs/Demo.app.dSYM"),
])
def test_a_dsym_is_matched_by_uuid(tmp_path, binary, dsym):
    start = make(tmp_path / "build", DSYM)
    os.renames(tmp_path / "build/prog", tmp_path / binary)
    os.renames(tmp_path / "build/prog.dSYM", tmp_path / dsym)
    inside = tmp_path / dsym / "Contents/Resources/DWARF"
    (inside / "full").rename(inside / "renamed")
    (inside / "decoy").write_text("not a binary")
    assert has_inlined_call(answers_in_greet(Path(binary).name, start, cwd=(tmp_path / binary).parent))


def test_each_slice_gets_its_own_part_of_a_universal_dsym(tmp_path):
    for arch in ("x86_64", "arm64"):
        make(tmp_path / arch, [command.replace("x86_64", arch) for command in DSYM])
    inside = "prog.dSYM/Contents/Resources/DWARF"
    (tmp_path / inside).mkdir(parents=True)
    build(tmp_path, {}, "llvm-lipo-22 -create x86_64/prog arm64/prog -output prog",
          f"llvm-lipo-22 -create x86_64/{inside}/full arm64/{inside}/full -output {inside}/prog")
    items = report("where-is-dwarf", tmp_path / "prog")["files"]
    assert [verdicts(item, "dsym") for item in items] == [["found"], ["found"]]


def test_debug_map(tmp_path):
    make(tmp_path, MACHO)
    item = where("full", cwd=tmp_path)
    assert verdicts(item, "debug-map") == ["found"] and not item["travels"]
    assert [name for name in ("lldb", "atos", "dwarfdump") if readers(item)[name]] == ["lldb", "atos"]
    assert "`dsymutil full`" in item["fixes"][0]
    assert report("dwarf", "--verify", tmp_path / "full")["files"][0]["comparisons"] > 0
    build(tmp_path, {}, MACHO[0].format(flags="-DANOTHER_BUILD"))
    assert verdicts(where(tmp_path / "full", status=1), "debug-map") == ["mismatch"]
    (tmp_path / "greet.o").unlink()
    assert verdicts(where(tmp_path / "full", status=1), "debug-map") == ["missing"]


def test_a_vanished_lto_object(tmp_path):
    make(tmp_path, [MACHO[0] + " -flto", MACHO[1] + " -export_dynamic"])
    assert "-object_path_lto" in where(tmp_path / "full", status=1)["fixes"][0]


def test_the_runtimes_dwarf_does_not_pass_for_the_programs(tmp_path):
    build(tmp_path, {"greet.c": SOURCE}, f"{MINGW}gcc greet.c -o prog.exe")
    assert "no lines for main" in where(tmp_path / "prog.exe", "--strict", status=1)["summary"]


@pytest.mark.parametrize("system, flags, blind", [
    ("darwin", "", {"lldb", "atos", "dwarfdump"}),
    ("darwin", "-compressdwarf=false", set()),
    ("windows", "", {"lldb", "atos", "dwarfdump"}),
])
def test_go(tmp_path, system, flags, blind):
    (tmp_path / "main.go").write_text("package main\n\nfunc main() { println(1) }\n")
    tool("go", "build", f"-ldflags={flags}", "-o", "prog", "main.go", cwd=tmp_path,
         env=dict(os.environ, GOOS=system, GOARCH="arm64" if system == "darwin" else "amd64", CGO_ENABLED="0"))
    item = where(tmp_path / "prog")
    assert {name for name in ("lldb", "atos", "dwarfdump", "delve") if not readers(item)[name]} == blind
    assert not readers(item)["windbg"] and item["travels"]
    advice = [] if flags else ["-ldflags=-compressdwarf=false", *(["xinspect embed"] if system == "darwin" else [])]
    assert len(item["fixes"]) == len(advice) and all(words in fix for words, fix in zip(advice, item["fixes"]))
    if system == "darwin":
        assert item["dwarf_segment"] == {"no_access": True, "before_linkedit": True, "signed": True}
    units = report("dwarf", "--verify", tmp_path / "prog")["files"][0]["units"]
    assert ("main", "Go") in [(unit["name"], unit["language"]) for unit in units]


def test_the_systems_libc():
    libc = os.path.realpath(tool("gcc", "-print-file-name=libc.so.6").strip())
    identity = build_id(libc)
    if not Path(f"/usr/lib/debug/.build-id/{identity[:2]}/{identity[2:]}.debug").exists():
        missing("libc6-dbg is not installed")
    (start,) = {address for name, address in symbols(libc, "-D").items() if name.startswith("qsort_r@")}
    (answer,) = symbolize(libc, [start])
    assert answer["frames"][-1]["file"].endswith("sort.c") and answer["frames"][-1]["line"] > 0
    (item,) = report("dwarf", "--verify", libc)["files"]
    assert item["problems"] == [] and item["comparisons"] > 100_000
