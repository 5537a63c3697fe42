"""A batch on several threads gives what a client gets that asks for one address at a time."""

import random
import subprocess

import pytest

from support import TESTDATA, XINSPECT, build, hex_lines, missing, need, report, xinspect

LIBC = "/usr/lib/x86_64-linux-gnu/libc.so.6"


def need_libc_debug_info():
    if xinspect("where-is-dwarf", LIBC).returncode != 0:
        missing("libc6-dbg is not installed")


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
    if binary == LIBC:
        need_libc_debug_info()
    addresses = sample_code(binary, count)
    command = ["symbolize", "--json", "-j", "4", binary]
    batch = xinspect(*command, input=hex_lines(addresses))
    assert batch.returncode in (0, 1), batch.stderr
    assert batch.stdout.count('"line":0') < batch.stdout.count('"line":')
    assert batch.stdout.splitlines(keepends=True) == list(one_at_a_time(command, addresses))


@pytest.mark.parametrize("flags", [[], ["--section", "nowhere"]], ids=str)
def test_a_batch_that_is_large_enough_to_warm_up_a_pdb(flags, tmp_path):
    command = ["symbolize", "--json", "-j", "4", *flags, TESTDATA / "pdb/till.exe"]
    addresses = sample_code(command[-1], 400)
    # A pipe would bring it in smaller batches.
    (tmp_path / "requests").write_text(hex_lines(addresses * 100))
    with open(tmp_path / "requests") as requests:
        batch = xinspect(*command, stdin=requests)
    assert batch.stdout.splitlines(keepends=True) == list(one_at_a_time(command, addresses)) * 100


@pytest.mark.parametrize("command", [["addr2line", "-fpe"], ["llvm-symbolizer", "--output-style=JSON", "-e"],
                                     ["atos", "-o"]], ids=lambda command: command[0])
def test_a_stand_in_answers_a_batch_as_it_does_single_requests(command):
    need_libc_debug_info()
    addresses = sample_code(LIBC, 6000)
    batch = xinspect(*command, LIBC, input=hex_lines(addresses))
    assert batch.returncode == 0, batch.stderr
    assert batch.stdout.count(".c") > len(addresses) / 2
    assert batch.stdout.splitlines(keepends=True) == list(one_at_a_time([*command, LIBC], addresses))


# g++ gives the cold parts one line sequence and a range each, and gives a thunk rows but no function.
KITCHEN = """
#include <cstdio>
#include <string>
#include <vector>
namespace kitchen {
struct Lid { virtual ~Lid(); };
struct Pot { virtual ~Pot(); int (*stir)(int) = [](int turns) { return printf("%d", turns); }; };
struct Pan : Lid, Pot { ~Pan() override; std::vector<std::string> food; };
Lid::~Lid() { puts("lid"); }
Pot::~Pot() { puts("pot"); }
Pan::~Pan() { puts("pan"); }
[[gnu::noinline]] void fill(Pan& pan, int count) { while (count--) pan.food.push_back(std::to_string(count)); }
[[gnu::noinline]] int serve(const Pan& pan) {
  const auto taste = [](const std::string& food) __attribute__((noinline)) { return puts((food + "!").c_str()); };
  return taste(pan.food.at(1) + pan.food.at(2));
}
}
int main(int count, char**) { kitchen::Pan pan; fill(pan, count); return serve(pan) + pan.stir(count); }
"""


@pytest.mark.parametrize("flags", ["", "-flto", "-ffunction-sections"])
def test_a_sparse_batch_loses_nothing_by_what_it_skips(tmp_path, flags):
    need("g++")
    build(tmp_path, {"kitchen.cpp": KITCHEN}, f"g++ -O2 -g {flags} kitchen.cpp -o kitchen")
    addresses = sample_code(tmp_path / "kitchen", 600)
    command = ["symbolize", "--json", tmp_path / "kitchen"]
    expected = list(one_at_a_time(command, [0, *addresses]))[1:]
    assert all(any(name in line for line in expected) for name in ("kitchen::fill", "kitchen::serve", "lambda"))
    for start in range(0, len(addresses), 12):
        batch = xinspect(*command, input=hex_lines(addresses[start:start + 12]))
        assert batch.stdout.splitlines(keepends=True) == expected[start:start + 12]
