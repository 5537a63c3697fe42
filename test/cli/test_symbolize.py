"""`xinspect symbolize` on the committed binaries: its flags, its layouts and its handling of requests."""

import shutil
import subprocess

import pytest

from support import TESTDATA, XINSPECT, frames, marked_line, report, symbolize, xinspect

HELLO = TESTDATA / "hello"
FORMATS = TESTDATA / "formats"
LINUX = HELLO / "hello-linux"
TWICE = ("twice", "util.h", marked_line(HELLO / "util.h", "twice"))
GREET = ("greet", "hello.c", marked_line(HELLO / "hello.c", "greet"))


def address_of(name, binary=LINUX):
    (item,) = report("info", "--symbols", binary)["files"]
    return next(int(symbol["address"], 16) for symbol in item["symbols"] if symbol["name"].lstrip("_") == name)


@pytest.mark.parametrize("path, flags", [
    (LINUX, []), (HELLO / "hello-macos.dSYM", []), (HELLO / "hello-windows.exe", []),
    (FORMATS / "elf-zlib", []), (FORMATS / "elf-zstd", []), (FORMATS / "elf-zdebug", []),
    (FORMATS / "elf32-big.o", []), (FORMATS / "elf64-big.o", []), (FORMATS / "riscv.o", []), (FORMATS / "coff32.o", []),
    (FORMATS / "macho32.o", []), (FORMATS / "bsd.a", []), (FORMATS / "gnu.a(elf32-big.o)", []),
    (FORMATS / "universal.o", ["--arch", "i386"]), (FORMATS / "universal64.o", ["--arch", "x86_64"]),
])
def test_the_inline_chain_in_every_layout(path, flags):
    answers = symbolize(path, [f"greet+{offset}" for offset in range(48)], *flags)
    assert [TWICE, GREET] in map(frames, answers)
    assert answers[0]["source"] == "dwarf" and answers[0]["frames"][-1]["function"] == "greet"


@pytest.mark.parametrize("path, hint", [("universal.o", "i386, x86_64; choose one with --arch"),
                                        ("gnu.a", "gnu.a(elf32-big.o)")])
def test_a_lookup_needs_one_binary(path, hint):
    result = xinspect("symbolize", FORMATS / path, "0")
    assert result.returncode == 2 and hint in result.stderr


@pytest.mark.parametrize("binary, base", [(LINUX, 0x200000), (HELLO / "hello-macos.dSYM", 0x100000000),
                                          (HELLO / "hello-windows.exe", 0x140000000)])
def test_each_kind_of_address(binary, base):
    address = address_of("greet", binary) + 4
    for flags, asked in [([], address), ([], f"{address:X}"), (["--offset"], address - base),
                         (["--slide", "5000"], address + 0x5000),
                         (["--load-address", "0x7f0000000000"], address - base + 0x7f0000000000),
                         (["--return-address"], address + 1)]:
        assert frames(symbolize(binary, [asked], *flags)[0]) == [TWICE, GREET], flags


def test_a_return_address_at_a_functions_start_belongs_to_the_code_before():
    (answer,) = symbolize(HELLO / "hello-macos", ["main"], "--return-address")
    assert answer["frames"][-1]["function"] == "greet"


def test_an_objects_section_is_never_guessed():
    (answer,) = symbolize(FORMATS / "riscv.o", [4])
    assert answer["frames"] == [] and "--section" in answer["reason"]
    for name in "greet", "main":
        (answer,) = symbolize(FORMATS / "riscv.o", [4], "--section", f".text.{name}")
        assert answer["frames"][-1]["function"] == name


def test_no_inlines_keeps_the_function_with_its_own_line():
    assert frames(symbolize(LINUX, ["greet+4"], "--no-inlines")[0]) == [GREET]


@pytest.mark.parametrize("binary", [LINUX, HELLO / "hello-macos.dSYM", HELLO / "hello-windows.exe"])
def test_data(binary):
    (answer,) = symbolize(binary, ["greetings+2"], "--data")
    assert frames(answer) == [("greetings", "hello.c", marked_line(HELLO / "hello.c", "greetings"))]
    assert (int(answer["start"], 16), answer["size"]) == (address_of("greetings", binary), 4)


def test_each_unknown_has_its_reason_and_the_rest_go_on():
    requests = ["0x7f0000001000", "no such thing", "greetings", "greet+4"]
    outside, nonsense, variable, good = symbolize(LINUX, requests)
    assert "--load-address" in outside["reason"] and outside["source"] is None
    assert (nonsense["address"], nonsense["input"]) == (None, "no such thing")
    assert "--data" in variable["reason"]
    assert frames(good) == [TWICE, GREET] and "reason" not in good
    assert xinspect("symbolize", LINUX, *requests).returncode == 1
    assert xinspect("symbolize", "-e", LINUX, "greet").returncode == 0


def test_pasted_input_gives_the_same_answers():
    address = address_of("greet") + 4
    clean = xinspect("symbolize", LINUX, input=f"{address:#x}\nmain\n")
    pasted = xinspect("symbolize", LINUX, input=f"\ufeff 0X{address:X} \r\n\r\n\tmain")
    assert (pasted.stdout, pasted.returncode) == (clean.stdout, 0) and "twice" in clean.stdout


def test_an_endless_line_gets_one_reply():
    long_line, good = symbolize(LINUX, ["0" * 3_000_000 + "z", "greet+4"])
    assert long_line["address"] is None and frames(good) == [TWICE, GREET]


def test_layouts():
    def output(layout):
        return xinspect("symbolize", "--format", layout, LINUX, "greet+4", "1").stdout

    assert output("addr2line") == f"twice\n/src/util.h:{TWICE[2]}\ngreet\n/src/hello.c:{GREET[2]}\n??\n??:0\n"
    assert output("llvm") == f"twice\n/src/util.h:{TWICE[2]}:10\ngreet\n/src/hello.c:{GREET[2]}:3\n\n??\n??:0:0\n\n"
    assert f"greet (in hello-linux) (hello.c:{GREET[2]})\n" in output("atos")
    assert output("text").split()[1:4] == ["twice", f"/src/util.h:{TWICE[2]}:10", "(inlined)"]


def test_source_context_follows_the_prefix_map():
    (answer,) = symbolize(LINUX, ["greet+4"], "--source", "1", "--prefix-map", f"/src={HELLO}")
    assert answer["frames"][0]["context"] == {"first_line": 1, "lines": (HELLO / "util.h").read_text().splitlines()}
    text = xinspect("symbolize", "--source", "0", "--prefix-map", f"/src={HELLO}", LINUX, "greet+4").stdout
    assert "@twice" in text and "@greet" in text and "static inline" not in text


def test_each_reply_comes_before_the_next_request():
    with subprocess.Popen([XINSPECT, "symbolize", "--json", LINUX], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True) as process:
        for name in "greet", "main", "greet":
            print(name, file=process.stdin, flush=True)
            assert f'"function":"{name}"' in process.stdout.readline()


def test_order_does_not_depend_on_threads():
    start = address_of("greet")
    addresses = [start + index * 7 % 40 for index in range(5000)]
    alone = symbolize(LINUX, addresses, "-j", "1")
    assert [int(answer["address"], 16) for answer in alone] == addresses
    assert symbolize(LINUX, addresses, "-j", "8") == alone


@pytest.mark.parametrize("binary, name", [(LINUX, "greet"), (TESTDATA / "debugmap/shapes", "main"),
                                          (TESTDATA / "pdb/till.exe", None)])
def test_a_large_batch_answers_as_a_few_lookups_do(binary, name):
    """The two take different ways through a PDB and a debug map, and a batch of this size is listed on threads."""
    start = address_of(name, binary) if name else 0x140001000
    places = list(range(start - 8, start + 312, 8))
    few = [answer for first in range(0, len(places), 4) for answer in symbolize(binary, places[first:first + 4])]
    assert len({answer["frames"][-1]["function"] for answer in few if answer["frames"]}) > 1
    order = [index * 7 % len(places) for index in range(33_000)]
    assert symbolize(binary, [places[index] for index in order], "-j", "3") == [few[index] for index in order]


def test_a_name_with_no_line_says_why(tmp_path):
    shutil.copy(HELLO / "hello-macos", tmp_path)
    (answer,) = symbolize(tmp_path / "hello-macos", ["greet+4"])
    assert (answer["source"], frames(answer)) == ("symbols", [("greet", None, 0)]) and answer["reason"]


@pytest.mark.parametrize("arguments", [[], ["--offset", "--slide", "1", LINUX], ["-l", "zz", LINUX], ["-j", "0", LINUX],
                                       ["--format", "xml", LINUX], ["--prefix-map", "a", LINUX], ["/no/such/file"]])
def test_bad_usage(arguments):
    result = xinspect("symbolize", *arguments)
    assert (result.returncode, result.stdout) == (2, "") and result.stderr.startswith("xinspect: ")
