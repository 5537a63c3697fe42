"""Every form that real tools make of one build is that build, in whatever order the store gets them."""

import itertools
import json

import pytest

from homes import INLINED, SOURCE, where
from stores import add
from support import build, frames, symbolize, symbols, xinspect

LINK = "gcc -g -O1 -Wl,--build-id=0x00112233445566778899aabbccddeeff00112233"
FORMS = ["full", "stripped", "names", "debug", "packed", "dwz", "installed"]


@pytest.fixture(scope="module")
def forms(tmp_path_factory):
    """Each is alone in a folder of its name. `moved` and `other` have the identity, and are not the build."""
    folder = tmp_path_factory.mktemp("forms")
    build(folder, {"greet.c": SOURCE}, f"mkdir {' '.join(FORMS)} moved other lesser",
          f"{LINK} -Wl,-rpath,/build/tree greet.c -o full/app", "objcopy -S full/app stripped/app",
          "objcopy -g full/app names/app", "objcopy --only-keep-debug full/app debug/app",
          "objcopy --compress-debug-sections=zlib debug/app packed/app", "dwz full/app -o dwz/app",
          f"{LINK} -g1 -Wl,-rpath,/build/tree greet.c -o lesser/app",
          f"{LINK} -s -O0 -Wl,-rpath,/build/tree greet.c -o other/app")
    # This is what CMake's install step does.
    installed = (folder / "full/app").read_bytes().replace(b"/build/tree", b"$ORIGIN\0\0\0\0")
    (folder / "installed/app").write_bytes(installed)
    build(folder, {"greet.c": "\n\n" + SOURCE}, f"{LINK} -Wl,-rpath,/build/tree greet.c -o moved/app")
    return folder


def statuses(root, *arguments):
    result = xinspect("store", "add", "--json", root, *arguments)
    assert result.returncode in (0, 1), result.stderr
    return [item["status"] for item in json.loads(result.stdout)["builds"]]


def assert_whole(root, forms):
    assert xinspect("store", "verify", root).returncode == 0
    start, shipped = symbols(forms / "full/app")["greet"], forms / "stripped/app"
    for flags in [], ["--no-index"]:
        assert INLINED in map(frames, symbolize(shipped, range(start, start + 16), "--debug-dir", root, *flags))
    assert frames(symbolize(shipped, ["sink"], "--data", "--debug-dir", root)[0]) == [("sink", "greet.c", 2)]
    assert [home["status"] for home in where(shipped, "--debug-dir", root)["homes"] if home["kind"] == "index"] == [
        "found"]


@pytest.mark.parametrize("pair", [pair for pair in itertools.permutations([*FORMS, "lesser"], 2)
                                  if not set(pair) <= {"stripped", "names", "lesser"}], ids=" then ".join)
def test_two_forms_in_either_order(pair, forms, tmp_path):
    for form in pair:
        assert "conflict" not in statuses(tmp_path, forms / form / "app")
    assert_whole(tmp_path, forms)


@pytest.mark.parametrize("flags", [[], ["--index-only"]])
def test_every_form_at_once(flags, forms, tmp_path):
    add(tmp_path, *flags, *(forms / form for form in FORMS))
    add(tmp_path, forms / "packed")
    assert_whole(tmp_path, forms)


@pytest.mark.parametrize("flags", [[], ["--index-only"]])
@pytest.mark.parametrize("order", [["stripped", "names"], ["names", "stripped"]], ids=" then ".join)
def test_the_form_with_symbols_is_kept(order, flags, forms, tmp_path):
    for form in order:
        add(tmp_path, *flags, forms / form / "app", status=1)
    start = symbols(forms / "full/app")["greet"]
    assert frames(symbolize(forms / "stripped/app", [start], "--debug-dir", tmp_path)[0])[0][0] == "greet"


@pytest.mark.parametrize("first, second, said", [("packed", "moved", "other lines"), ("full", "other", "other code")])
def test_what_really_differs_is_a_conflict(first, second, said, forms, tmp_path):
    add(tmp_path, forms / first / "app")
    (item,) = add(tmp_path, forms / second / "app", status=1)
    assert item["status"] == "conflict" and said in item["problem"]
    assert_whole(tmp_path, forms)
