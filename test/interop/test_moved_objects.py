"""A debug map's objects after the link: moved, copied, and compiled again. Dates are set, so no test waits."""

import os
import shutil
import time

import pytest
from macho_support import LINKERS, cc, link, statuses
from support import build, frames, marked_line, report, symbolize, xinspect

SOURCES = {"value.h": "static inline int value(int x) { return x + 1; } // @value\n",
           "a.c": '#include "value.h"\nint other(void);\nint main(void) { return value(other()); } // @main\n',
           "b.c": "int other(void) { return 2; }\n"}
MAIN = [("main", "a.c", marked_line(SOURCES["a.c"], "main"))]
HOUR = 3600


def set_age(folder, seconds, pattern="*"):
    then = time.time() - seconds
    for path in folder.rglob(pattern):
        os.utime(path, (then, then))


def make(folder, linker="lld", inputs="a.o b.o", *steps):
    build(folder, SOURCES, cc("a.c b.c"))
    set_age(folder, 2 * HOUR)
    build(folder, {}, *steps, link(linker, f"{inputs} -o app"))
    for name in "app", "lib.a":
        set_age(folder, HOUR, name)
    return folder / "app"


def edit(folder, name="a.c"):
    build(folder, {name: "\n" * 9 + SOURCES[name]}, cc("a.c"))


def assert_is_trusted(app, *flags, match="proven"):
    result = xinspect("symbolize", app, "main", *flags)
    assert (result.returncode, result.stderr) == (0, "")
    (answer,) = symbolize(app, ["main"], *flags)
    assert frames(answer) == MAIN and answer["match"] == match


@pytest.mark.parametrize("linker", LINKERS)
@pytest.mark.parametrize("edited", ["a.c", "value.h"])
def test_the_frames_of_a_recompiled_object_are_marked(tmp_path, linker, edited):
    app = make(tmp_path, linker)
    edit(tmp_path, edited)
    assert [answer["match"] for answer in symbolize(app, ["value", "other"])] == ["doubtful", "proven"]
    result = xinspect("symbolize", app, "value")
    assert result.returncode == 1 and "compiled again" in result.stdout
    assert statuses(app, status=1) == ["stale", "ok"]
    assert "link again" in report("where-is-dwarf", app, status=1)["files"][0]["fixes"][0]
    for output in "dsym", "sym":
        result = xinspect("export", "--format", output, app, "-o", tmp_path / "out")
        assert result.returncode == 2 and "compiled again" in result.stderr


def test_a_recompiled_member_of_an_archive_with_no_dates(tmp_path):
    app = make(tmp_path, "lld", "b.o lib.a", "llvm-ar-22 rcsD lib.a a.o")
    assert_is_trusted(app)
    edit(tmp_path)
    build(tmp_path, {}, "llvm-ar-22 rcsD lib.a a.o")
    assert symbolize(app, ["main"])[0]["match"] == "doubtful"


def test_with_no_source_at_hand_the_other_objects_give_it_away(tmp_path):
    app = make(tmp_path)
    edit(tmp_path)
    build(tmp_path, {}, "rm a.c value.h")
    assert symbolize(app, ["main"])[0]["match"] == "doubtful"


def test_ld64s_dates_show_it_after_the_binary_was_signed(tmp_path):
    app = make(tmp_path, "ld64")
    edit(tmp_path)
    set_age(tmp_path, -60, "app")
    assert symbolize(app, ["main"])[0]["match"] == "doubtful"


def test_an_untouched_source_shows_it_when_every_object_was_compiled_again(tmp_path):
    app = make(tmp_path, "ld64")
    edit(tmp_path, "value.h")
    build(tmp_path, {}, cc("b.c"))
    set_age(tmp_path, -60, "app")
    assert [answer["match"] for answer in symbolize(app, ["value", "other"])] == ["doubtful", "unverified"]


def test_what_dates_cannot_settle_is_not_called_proven(tmp_path):
    app = make(tmp_path, "ld64")
    build(tmp_path, {name: "\n" + text for name, text in SOURCES.items()}, cc("a.c b.c"))
    set_age(tmp_path, -60, "app")
    assert {answer["match"] for answer in symbolize(app, ["main", "other"] * 200)} == {"unverified"}


@pytest.mark.parametrize("linker", LINKERS)
def test_copies_and_checkouts_raise_no_alarm(tmp_path, linker):
    app = make(tmp_path / "tree", linker)
    match = "unverified" if linker == "ld64" else "proven"
    set_age(tmp_path, 0, "a.o")
    assert_is_trusted(app, match=match)
    shutil.copytree(tmp_path / "tree", tmp_path / "copy", copy_function=shutil.copy)
    set_age(tmp_path / "tree", 0)
    assert_is_trusted(app, match=match)
    shutil.rmtree(tmp_path / "tree")
    set_age(tmp_path, HOUR, "app")
    assert_is_trusted(tmp_path / "copy/app", f"--prefix-map={tmp_path}/tree={tmp_path}/copy", match=match)
    assert xinspect("debugmap", tmp_path / "copy/app", "--debug-dir", tmp_path / "copy").stderr == ""


@pytest.mark.parametrize("kept_as", ["index", "dSYM", "copy"])
def test_what_was_kept_outranks_a_recompiled_object(tmp_path, kept_as):
    app, kept = make(tmp_path / "tree"), tmp_path / "kept"
    kept.mkdir()
    if kept_as == "copy":
        shutil.copy2(tmp_path / "tree/a.o", kept)
    else:
        command = ["store", "add", "--index-only", kept] if kept_as == "index" else ["export", "--format", "dsym", "-o",
                                                                                     kept / "app.dSYM"]
        assert xinspect(*command, app).returncode == 0
    edit(tmp_path / "tree")
    assert_is_trusted(app, "--debug-dir", kept)


def test_moved_lines_are_not_stored(tmp_path):
    app = make(tmp_path / "tree")
    edit(tmp_path / "tree")
    assert xinspect("store", "add", "--index-only", tmp_path / "store", app).returncode == 1
    build(tmp_path / "tree", {}, "rm a.o b.o")
    main, other = symbolize(app, ["main", "other"], "--debug-dir", tmp_path / "store")
    assert frames(main) == [("main", None, 0)] and frames(other) == [("other", "b.c", 1)]


@pytest.mark.parametrize("place, folder",
                         [("kept/bazel-out/bin", "kept"), ("kept/x/y", "kept"), ("cache/bin", "workspace")])
def test_objects_of_one_name_are_found_by_their_endings_and_code(tmp_path, place, folder):
    sandbox = "sandbox/7/execroot/bazel-out/bin"
    build(tmp_path, SOURCES, f"mkdir -p {sandbox}/a {sandbox}/b {place} workspace kept/stranger",
          "ln -s ../cache workspace/bazel-out",
          cc(f"a.c -o {sandbox}/a/u.o"), cc(f"b.c -o {sandbox}/b/u.o"), cc("-O2 a.c -o kept/stranger/u.o"),
          link("lld", f"{sandbox}/a/u.o {sandbox}/b/u.o -o app"), f"mv {sandbox}/a {sandbox}/b {place}")
    objects = report("debugmap", "app", "--debug-dir", folder, cwd=tmp_path)["files"][0]["objects"]
    assert [entry["found_at"][-5:] for entry in objects] == ["a/u.o", "b/u.o"]
    assert_is_trusted(tmp_path / "app", "--debug-dir", tmp_path / folder)
