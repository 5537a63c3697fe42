"""Damaged files, odd files and odd outputs, through every subcommand that reads a binary."""

import json
import os
import random
import shutil
import struct
import signal
import subprocess
from pathlib import Path

import pytest

from support import (EMULATOR, SANITIZED, SLOWDOWN, TESTDATA, WINDOWS, XINSPECT, frames, need, not_on_windows, report,
                     run, symbolize, xinspect)

LINUX = TESTDATA / "hello/hello-linux"
MAGICS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xce\xfa\xed\xfe", b"\xca\xfe\xba", b"MZ", b"!<arch>", b"Microsoft C",
          b"\x4c\x01", b"\x64\x86")
BINARIES = sorted(path for path in TESTDATA.rglob("*") if path.is_file() and path.read_bytes().startswith(MAGICS))
REPORTS = [["info", "--symbols"], ["where-is-dwarf"], ["stabs"], ["debugmap", "--symbols"], ["coalesced"],
           ["start-stop"]]
REQUESTS = ["0", "10", "1010", "2011c4", "100003f90", "140001004", "main+4", "greet+4"]
COPIES = int(os.environ.get("XINSPECT_DAMAGED_COPIES", 4))
# Setting the limit from Python would make it fork, which takes longer than the run.
LIMITED = [] if EMULATOR or SANITIZED or not shutil.which("prlimit") else ["prlimit", f"--as={2_000_000 * 1024}"]


@pytest.mark.skipif(bool(EMULATOR or SANITIZED), reason="an emulator or a sanitizer needs more address space")
def test_memory_is_limited():
    need("prlimit")
    assert run(*LIMITED, "sh", "-c", "ulimit -v").stdout.strip() == "2000000"


def survives(*arguments):
    """The program ends by itself, and if it gives up, it is the input file that it blames."""
    result = run(*LIMITED, XINSPECT, *arguments, timeout=5 * SLOWDOWN, text=False)
    assert result.returncode in (0, 1, 2), arguments
    assert b"--help" not in result.stderr, arguments
    if result.returncode == 2:
        (path,) = [word for word in arguments if isinstance(word, Path)]
        assert os.fsencode(path.parent) in result.stdout + result.stderr, arguments
    assert b"\x1b" not in result.stdout + result.stderr and b"out of memory" not in result.stderr, arguments
    return result.stdout.decode()


def through_every_subcommand(path):
    """Returns all that was printed."""
    text = ""
    for command in *REPORTS, ["dwarf", "--lines", "--verify"]:
        text += survives(*command, path)
        if document := survives(*command, "--json", path):
            json.loads(document)
    for flags in [], ["--data"]:
        text += survives("symbolize", *flags, path, *REQUESTS)
        for line in survives("symbolize", "--json", *flags, path, *REQUESTS).splitlines():
            json.loads(line)
    text += survives("addr2line", "-Cfie", path, *REQUESTS) + survives("atos", "-i", "-o", path, *REQUESTS)
    text += survives("llvm-symbolizer", "-e", path, "0x2011c4", "0x10")
    return text + survives("gc-sections", "--linker", "lld", "--all", "--", "ld.lld", "--gc-sections", path)


@pytest.mark.parametrize("words", [["info", "--no-such-flag"], ["no-such-subcommand"], ["addr2line", "-Z", "-e"]])
def test_a_usage_error_does_not_count_as_surviving(words):
    with pytest.raises(AssertionError):
        survives(*words, LINUX)


def damaged(original, generator):
    data = bytearray(original)
    if generator.random() < 0.25:
        return data[:generator.randrange(len(data))]
    # Zeros are mostly padding, so damage goes where there is something to read.
    places = [index for index, byte in enumerate(data) if byte]
    for place in generator.sample(places, generator.choice([1, 4, 16])):
        replacement = generator.choice([b"\0", b"\xff", b"\x80", b"\xff\xff\xff\x7f", generator.randbytes(1)])
        data[place:place + len(replacement)] = replacement
    return data


@pytest.mark.parametrize("path", BINARIES, ids=lambda path: str(path.relative_to(TESTDATA)))
def test_damaged_copies_end_cleanly(path, tmp_path):
    generator = random.Random(path.name)
    for number in range(COPIES):
        (tmp_path / f"copy{number}").write_bytes(damaged(path.read_bytes(), generator))
        through_every_subcommand(tmp_path / f"copy{number}")


@pytest.mark.parametrize("name", ["hello/hello-linux", "hello/hello-windows.exe", "formats/macho64.o"])
def test_names_stay_text(tmp_path, name):
    hostile = (TESTDATA / name).read_bytes().replace(b"twice", b'"\n\x1b\xff\\').replace(b"util.h", b"\x1b[2J\r'")
    # No file's name can hold the first 32 characters on Windows.
    path = tmp_path / ("a\x9b1m" if WINDOWS else "a\x1b[1m\n")
    path.write_bytes(hostile.replace(b"greetings", b"\x1b]0;x\x07\n\xc2\x9b"))
    text = through_every_subcommand(path)
    assert '"\\x0a\\x1b\\xff\\' in text and not set(text) & set("\r\x07\x9b")
    assert frames(symbolize(path, ["greet+4"])[0])[0][0] == '"\n\x1b\ufffd\\'


def test_ordinary_paths(tmp_path):
    shutil.copy(LINUX, tmp_path / "größe 日本")
    (tmp_path / "link").symlink_to("größe 日本")
    for name in "größe 日本", "link":
        assert frames(symbolize(tmp_path / name, ["greet+4"])[0])[0][0] == "twice"


def test_a_name_in_brackets_is_one_word(tmp_path):
    shutil.copy(LINUX, tmp_path / "[a,b]")
    assert [item["path"] for item in report("info", "[a,b]", cwd=tmp_path)["files"]] == ["[a,b]"]
    assert "twice" in xinspect("symbolize", "-e", "[a,b]", "greet+4", cwd=tmp_path).stdout


@not_on_windows("Windows has no /dev/stdin")
def test_a_binary_piped_to_standard_input():
    assert b"twice" in xinspect("symbolize", "/dev/stdin", "greet+4", input=LINUX.read_bytes(), text=False).stdout


@pytest.mark.parametrize("path, cause", [("/dev/zero", "not a regular file"), (TESTDATA, "folder")])
def test_what_is_no_file_is_refused(path, cause):
    result = xinspect("symbolize", path, "0", timeout=5)
    assert result.returncode == 2 and cause in result.stderr


def test_a_recorded_path_that_names_a_fifo_does_not_block(tmp_path):
    shutil.copy(TESTDATA / "formats/thin.a", tmp_path)
    shutil.copy(TESTDATA / "formats/riscv.o", tmp_path)
    os.mkfifo(tmp_path / "elf32-big.o")
    os.mkfifo(tmp_path / "util.h")
    assert [item["arch"] for item in report("info", tmp_path / "thin.a", status=2, timeout=5)["files"]] == ["riscv64"]
    result = xinspect("symbolize", "--source", "1", "--prefix-map", f"/src={tmp_path}", LINUX, "greet+4", timeout=5)
    assert "not a regular file" in result.stdout


def test_a_slice_beyond_four_gigabytes(tmp_path):
    offset = 5 << 30
    content = (TESTDATA / "formats/macho64.o").read_bytes()
    with open(tmp_path / "large", "wb") as file:
        file.write(bytes.fromhex(f"cafebabf 00000001 01000007 00000003 {offset:016x} {len(content):016x} {0:016x}"))
        file.seek(offset)
        file.write(content)
    assert frames(symbolize(tmp_path / "large", ["greet+4"])[0])[0][0] == "twice"


@pytest.mark.parametrize("command", [
    ["info", LINUX], ["symbolize", LINUX, "main"], ["dwarf", LINUX], ["where-is-dwarf", "--strict", LINUX], ["--help"],
    ["addr2line", "-e", LINUX, "0"], ["llvm-symbolizer", "-e", LINUX, "0"], ["atos", "-o", LINUX, "0x0"],
], ids=lambda command: command[0])
def test_a_closed_pipe_ends_us_as_it_does_other_tools(command):
    reader, writer = os.pipe()
    os.close(reader)
    killed = subprocess.run([XINSPECT, *command], stdout=writer, stderr=subprocess.PIPE)
    # Python ignores SIGPIPE, and so does a child whose signals it does not restore.
    ignoring = subprocess.run([XINSPECT, *command], stdout=writer, stderr=subprocess.PIPE, restore_signals=False)
    os.close(writer)
    # Windows has no signals. The status there is the one that a shell shows for this one.
    assert (killed.returncode, killed.stderr) == (141 if WINDOWS else -signal.SIGPIPE, b"")
    assert WINDOWS or (ignoring.returncode == 2 and b"Broken pipe" in ignoring.stderr)


@pytest.mark.parametrize("command", [["info", LINUX], ["symbolize", LINUX, *["main"] * 5000], ["dwarf", LINUX]],
                         ids=lambda command: command[0])
def test_a_full_disk_is_an_error(command):
    with open("/dev/full", "w") as full:
        result = subprocess.run([XINSPECT, *command], stdout=full, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 2 and "No space left" in result.stderr


def test_a_file_that_shrinks_gives_a_message(tmp_path):
    copy = shutil.copy(LINUX, tmp_path)
    with subprocess.Popen([XINSPECT, "symbolize", copy], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE, text=True) as process:
        print("0x1", file=process.stdin, flush=True)
        assert "outside the image" in process.stdout.readline()
        os.truncate(copy, 0)
        reply, _ = process.communicate("greet+4\n")
    assert process.returncode == 1 and f"{copy} was overwritten" in reply


def test_a_name_that_would_demangle_to_terabytes_is_left_alone(tmp_path):
    # Each parameter is a pair of the one before.
    digits = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"
    name = "_Z1f1pIiiE" + "".join(f"S_IS{digit}_S{digit}_E" for digit in digits)
    (tmp_path / "bomb").write_bytes(with_function_named(name))
    for command in ["symbolize"], ["addr2line", "-Cfe"]:
        assert name in survives(*command, tmp_path / "bomb", "0")
    (tmp_path / "small").write_bytes(with_function_named(name[:20]))
    assert "f(p<int, int>, p<p<int, int>, p<int, int>" in survives("symbolize", tmp_path / "small", "0")


def with_function_named(name):
    """A Mach-O object with four bytes of code and one symbol."""
    names = b"\0_" + name.encode() + b"\0"
    return (struct.pack("<8I", 0xfeedfacf, 0x1000007, 3, 1, 2, 176, 0, 0)
            + struct.pack("<II16s4Q4I", 0x19, 152, b"", 0, 4, 208, 4, 7, 7, 1, 0)
            + struct.pack("<16s16s2Q8I", b"__text", b"__TEXT", 0, 4, 208, 0, 0, 0, 0x80000400, 0, 0, 0)
            + struct.pack("<6I", 2, 24, 212, 1, 228, len(names)) + b"\xc3" * 4
            + struct.pack("<IBBHQ", 1, 0xf, 1, 0, 0) + names)
