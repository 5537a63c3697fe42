"""Verifying, merging, labelling, pruning and removing the builds of a store."""

import json
import os
import shutil
import time
import zlib

import pytest

from homes import HOMES, INLINED
from stores import add, alone, code_addresses, real_files
from support import (TESTDATA, UNPRIVILEGED, WINDOWS, XINSPECT, frames, need_permissions, not_on_windows, report, run,
                     symbolize, xinspect)

LINKED, SHARED, SPLIT = HOMES / "linked", HOMES / "shared", HOMES / "split"
TILL = TESTDATA / "pdb/till.exe"
EVERY_KIND = [LINKED, SHARED, SPLIT, HOMES / "embedded", HOMES / "greet", TILL, TESTDATA / "dumps/oven.sym"]


def store(action, *arguments, status=0):
    result = xinspect("store", action, "--json", *arguments)
    assert result.returncode == status, result.stderr
    return json.loads(result.stdout)


def fault_kinds(root):
    document = store("verify", root, status=1)
    return {fault["kind"] for holder in [document, *document["builds"]] for fault in holder["faults"]}


def identity(binary):
    return report("info", binary)["files"][0]["id"]


def all_paths(root):
    return sorted(os.path.relpath(os.path.join(folder, name), root)
                  for folder, _, names in os.walk(root) for name in names)


def has_inlined_call(binary, *flags):
    return INLINED in map(frames, symbolize(binary, code_addresses(binary), *flags))


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    root = tmp_path_factory.mktemp("full") / "store"
    add(root, "--label", "1.0", *EVERY_KIND)
    return root


@pytest.mark.parametrize("has_links", [True, False], ids=["links", "copies"])
def test_no_file_can_be_damaged_or_lost_unnoticed(has_links, tmp_path):
    add(tmp_path / "original", SHARED, TILL)
    root = shutil.copytree(tmp_path / "original", tmp_path / "store", symlinks=has_links)
    store("verify", root)
    for path in (root / name for name in all_paths(root) if name != "xinspect-store"):
        if path.name != "manifest":
            path.rename(tmp_path / "aside")
            assert xinspect("store", "verify", root).returncode == 1, path
            (tmp_path / "aside").rename(path)
        if not path.is_symlink():
            contents = path.read_bytes()
            path.write_bytes(contents[:20] + bytes([contents[20] ^ 1]) + contents[21:])
            assert xinspect("store", "verify", root).returncode == 1, path
            path.write_bytes(contents)
    store("verify", root)


def test_adding_again_mends_whatever_is_wrong(full, tmp_path):
    root = shutil.copytree(full, tmp_path / "store")
    for number, name in enumerate(name for name in all_paths(root) if name != "xinspect-store"):
        (root / name).write_bytes(b"noise") if number % 2 else (root / name).unlink()
    add(root, *EVERY_KIND)
    store("verify", root)


def test_a_file_that_comes_later_is_recorded_too(tmp_path):
    add(tmp_path, "--index-only", LINKED)
    add(tmp_path, LINKED)
    store("verify", tmp_path)
    (path,) = tmp_path.glob("buildid/*/executable")
    path.write_bytes(path.read_bytes() + b"\0")
    assert fault_kinds(tmp_path) == {"damaged"}


@pytest.mark.parametrize("place", ["buildid/{id}/executable", ".build-id/00/1122", "till.exe/0011/till.exe", "new/a"])
def test_a_file_that_was_put_there_by_hand_is_no_evidence(place, tmp_path):
    add(tmp_path, "--index-only", LINKED)
    (tmp_path / "README").write_text("Our symbols.\n")
    store("verify", tmp_path)
    path = tmp_path / place.format(id=identity(LINKED))
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(LINKED, path)
    assert fault_kinds(tmp_path) == {"unrecorded"}
    add(tmp_path, path, "--debug-file", HOMES / "linked.debug")
    store("verify", tmp_path)


@pytest.mark.parametrize("flags", [[], ["--index-only"]])
def test_a_build_whose_folder_is_gone_is_lost_until_it_is_removed(flags, tmp_path):
    add(tmp_path, *flags, LINKED, TILL)
    shutil.rmtree(tmp_path / "buildid")
    assert [build["faults"][0]["kind"] for build in store("verify", tmp_path, status=1)["builds"]] == ["lost"] * 2
    store("remove", tmp_path, identity(LINKED), identity(TILL))
    assert os.listdir(tmp_path) == ["xinspect-store"]


def test_a_build_with_no_index_is_unfinished(tmp_path):
    add(tmp_path, LINKED)
    for name in "index", "manifest":
        (tmp_path / "buildid" / identity(LINKED) / name).unlink()
    assert "unfinished" in fault_kinds(tmp_path)


@pytest.mark.parametrize("has_links", [True, False], ids=["links", "copies"])
@pytest.mark.parametrize("original", ["version-1", "version-1-parts", None])
def test_remove_leaves_nothing(original, has_links, full, tmp_path):
    # Wine cannot remove a Unix link.
    has_links &= not WINDOWS
    root = shutil.copytree(TESTDATA / "store" / original if original else full, tmp_path / "store", symlinks=has_links)
    store("verify", root)
    store("remove", root, *(build["id"] for build in store("list", root)["builds"]))
    assert os.listdir(root) == ["xinspect-store"]


def test_remove_names_a_copy_that_is_not_the_stores_own(tmp_path):
    copy = alone(HOMES / "embedded", tmp_path)
    add(tmp_path, copy)
    result = xinspect("store", "remove", tmp_path, identity(copy))
    assert result.returncode == 1 and f"{copy}: it holds this build too" in result.stderr and copy.exists()


def rewrite_manifest(path, change):
    text = change(path.read_text().rpartition("end\t")[0])
    path.write_text(f"{text}end\t{zlib.crc32(text.encode()):08x}\n")


@pytest.mark.parametrize("target", ["../precious", "buildid/00/../../../precious"])
def test_a_manifest_cannot_have_a_file_outside_removed(target, tmp_path):
    add(tmp_path / "store", LINKED)
    (tmp_path / "precious").write_text("mine")
    rewrite_manifest(*tmp_path.glob("store/buildid/*/manifest"), lambda text: f"{text}file\tpdb\t{target}\t4\t0\n")
    assert "no place of this build" in xinspect("store", "verify", tmp_path / "store").stdout
    store("remove", tmp_path / "store", identity(LINKED))
    assert (tmp_path / "precious").exists()


def test_text_files_with_the_line_ends_of_windows(full, tmp_path):
    root = shutil.copytree(full, tmp_path / "store", symlinks=True)
    for path in [*root.glob("buildid/*/manifest"), *root.glob("xinspect-names/*"), root / "xinspect-store"]:
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert store("verify", root)["builds"] == store("verify", full)["builds"]


@pytest.mark.parametrize("has_links", [True, False], ids=["links", "copies"])
def test_one_store_is_added_to_another(has_links, full, tmp_path):
    job = shutil.copytree(full, tmp_path / "jobs/1", symlinks=has_links)
    add(job, "--index-only", TESTDATA / "debugmap/shapes")
    add(tmp_path / "all", tmp_path / "jobs")

    def outline(root):
        return [(build["id"], build["name"], build["labels"], [file["part"] for file in build["files"]])
                for build in store("verify", root)["builds"]]
    assert outline(tmp_path / "all") == outline(job)
    assert {build["status"] for build in add(tmp_path / "all", job)} == {"present"}


def test_damage_is_not_carried_into_another_store(tmp_path):
    add(tmp_path / "job", LINKED)
    (path,) = tmp_path.glob("job/buildid/*/executable")
    path.write_bytes(path.read_bytes() + b"\0")
    result = xinspect("store", "add", tmp_path / "all", tmp_path / "job")
    assert result.returncode == 2 and "has changed since it was stored" in result.stderr
    assert not list(tmp_path.glob("all/buildid/*/executable"))


def test_the_most_complete_store_answers(tmp_path):
    shipped = alone(LINKED, tmp_path / "bin")
    add(tmp_path / "poor", "--index-only", shipped, status=1)
    add(tmp_path / "good", "--index-only", LINKED)
    places = ["--debug-dir", tmp_path / "poor", "--debug-dir", tmp_path / "good"]
    assert has_inlined_call(shipped, *places)
    address = symbolize(LINKED, ["greet"])[0]["address"]
    log = f"    #0 0x1000  (/opt/linked+{address}) (BuildId: {identity(LINKED)})\n"
    assert "greet.c" in xinspect("symbolize", "--log", "-", *places, input=log).stdout


@not_on_windows("Windows has no permission bits")
def test_an_unreadable_build_stops_nothing_else(tmp_path):
    add(tmp_path, LINKED, TILL)
    folder = tmp_path / "buildid" / identity(LINKED)
    need_permissions(folder)
    folder.chmod(0)
    try:
        for action, status in ("list", 2), ("verify", 1):
            result = run(*UNPRIVILEGED, XINSPECT, "store", action, "--json", tmp_path)
            builds = json.loads(result.stdout)["builds"]
            faults = {build["name"]: [fault["kind"] for fault in build["faults"]] for build in builds}
            assert result.returncode == status and faults == {"till.exe": [], None: ["unreadable"]}
        log = f"    #0 0x1000  (/opt/linked+0x10c) (BuildId: {identity(LINKED)})\n"
        for flag in "--debug-dir", "--symbol-server":
            result = run(*UNPRIVILEGED, XINSPECT, "symbolize", "--log", "-", flag, tmp_path, input=log)
            assert "Permission denied" in result.stderr
    finally:
        folder.chmod(0o755)


@pytest.mark.parametrize("binary", [SHARED, SPLIT, HOMES / "greet"], ids=lambda path: path.name)
def test_every_part_of_a_store_of_the_first_release_is_still_read(binary, tmp_path):
    root = shutil.copytree(TESTDATA / "store/version-1-parts", tmp_path / "store", symlinks=True)
    before = real_files(root)
    shipped = alone(binary, tmp_path / "bin")
    for flags in [], ["--no-index"]:
        assert has_inlined_call(shipped, "--debug-dir", root, *flags)
    assert [build["status"] for build in add(root, "--label", "old", binary)] == ["present"]
    assert before.items() <= real_files(root).items()
    assert len(store("verify", root)["builds"]) == 5


def release(root, number, days_ago, *labels):
    """A build of the program `app`, which differs from the others in its identity."""
    key = f"{number:040x}"
    (root.parent / "app").write_bytes((HOMES / "embedded").read_bytes().replace(
        bytes.fromhex(identity(HOMES / "embedded")), bytes.fromhex(key)))
    add(root, root.parent / "app", *(f"--label={label}" for label in labels))
    date = int(time.time()) - days_ago * 86400
    rewrite_manifest(root / "buildid" / key / "manifest", lambda text: "".join(
        f"added\t{date}\n" if line.startswith("added") else line for line in text.splitlines(True)))


@pytest.fixture(scope="module")
def releases(tmp_path_factory):
    root = tmp_path_factory.mktemp("releases") / "store"
    for number, days_ago, *labels in (1, 100, "nightly"), (2, 50, "nightly", "1.0"), (3, 20, "nightly"), (4, 10), (
            5, 1, "nightly"):
        release(root, number, days_ago, *labels)
    return root


def numbers(document):
    return [int(build["id"], 16) for build in document["builds"]]


def test_list_shows_dates_and_labels(releases):
    date = time.strftime("%Y-%m-%d", time.gmtime(int((releases / f"buildid/{2:040x}/manifest").read_text()
                                                     .split("added\t")[1].split()[0])))
    line = xinspect("store", "list", releases).stdout.splitlines()[1]
    assert line.split()[:2] == [f"{2:040x}", date] and line.endswith("[nightly, 1.0]")
    assert numbers(store("list", releases, "--label", "1.0")) == [2]
    assert xinspect("store", "add", releases, LINKED, "--label", "a\nfile\tx").returncode == 2


@pytest.mark.parametrize("rule, going", [
    ("--older-than 30d", [1, 2]), ("--older-than 2w", [1, 2, 3]), ("--label nightly", [1, 3, 5]), ("--label 1.0", []),
    ("--label nightly --label 1.0", [1, 2, 3, 5]), ("--keep 2", [1, 2, 3]), ("--label nightly --keep 2", [1]),
    ("--keep 1 --older-than 15", [1, 2, 3])])
def test_prune_shows_what_it_will_remove(rule, going, releases, tmp_path):
    root = shutil.copytree(releases, tmp_path / "store", symlinks=True)
    assert numbers(store("prune", root, *rule.split())) == going and all_paths(root) == all_paths(releases)
    assert numbers(store("prune", root, "--yes", *rule.split())) == going
    assert numbers(store("verify", root)) == [number for number in range(1, 6) if number not in going]


@pytest.mark.parametrize("rule", ["", "--older-than soon", "--older-than=-1d", "--keep 0", "--keep 1 0123"])
def test_prune_refuses_an_unclear_rule(rule, releases):
    assert xinspect("store", "prune", "--yes", releases, *rule.split()).returncode == 2


def test_a_build_that_ships_again_is_not_old(tmp_path):
    release(tmp_path / "store", 1, 100)
    add(tmp_path / "store", tmp_path / "app")
    assert store("prune", tmp_path / "store", "--older-than", "2d")["builds"] == []


def test_a_dwz_file_goes_with_the_last_program_that_needs_it(tmp_path):
    add(tmp_path, "--label", "old", SHARED)
    assert store("prune", tmp_path, "--keep", "1", "--yes")["builds"] == []
    assert len(store("prune", tmp_path, "--label", "old", "--yes")["builds"]) == 2
    assert os.listdir(tmp_path) == ["xinspect-store"]
