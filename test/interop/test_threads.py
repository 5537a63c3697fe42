"""A batch on several threads gives what a client gets that asks for one address at a time."""

import random
import subprocess

import pytest

from support import TESTDATA, XINSPECT, hex_lines, missing, report, xinspect

LIBC = "/usr/lib/x86_64-linux-gnu/libc.so.6"


def sample_code(binary, count):
    (item,) = report("info", binary)["files"]
    code = next(section for section in item["sections"] if section["name"] in (".text", "__text"))
    generator = random.Random(1)
    return [int(code["address"], 16) + generator.randrange(code["size"]) for _ in range(count)]


def one_at_a_time(command, addresses):
    with subprocess.Popen([XINSPECT, *command], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        for address in addresses:
            print(hex(address), file=process.stdin, flush=True)
            yield process.stdout.readline()


@pytest.mark.parametrize("count", [40, 6000])
@pytest.mark.parametrize("binary", [LIBC, *(TESTDATA / name for name in (
    "debugmap/shapes", "debugmap/stabs-linux", "pdb/till.exe", "go/tiny", "homes/split", "homes/shared"))], ids=str)
def test_a_batch_equals_single_lookups(binary, count):
    if binary == LIBC and xinspect("where-is-dwarf", LIBC).returncode != 0:
        missing("libc6-dbg is not installed")
    addresses = sample_code(binary, count)
    command = ["symbolize", "--json", "-j", "4", binary]
    batch = xinspect(*command, input=hex_lines(addresses))
    assert batch.returncode in (0, 1), batch.stderr
    assert batch.stdout.count('"line":0') < batch.stdout.count('"line":')
    assert batch.stdout.splitlines(keepends=True) == list(one_at_a_time(command, addresses))


def test_a_stand_in_answers_a_batch_as_one_thread_does():
    requests = hex_lines(sample_code(LIBC, 6000))
    ours = xinspect("symbolize", "--format", "addr2line", "-j", "1", LIBC, input=requests)
    stand_in = xinspect("addr2line", "-fi", "-e", LIBC, input=requests)
    assert stand_in.returncode == 0, stand_in.stderr
    assert stand_in.stdout.count("\n") == ours.stdout.count("\n") >= 12000
