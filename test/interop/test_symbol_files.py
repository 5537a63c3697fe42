"""`export --format sym`: lookups in the file equal those in its source, and Breakpad's own walker reads it."""

import random
import re
import shutil

import dump_writer
import pytest
from macho_support import cc, link
from support import TESTDATA, build, frames, need, report, run, symbolize, tool, xinspect

PROGRAM = """template <int N> inline int mix(int x) { return x & N ? mix<N - 1>(x * 3 + N) : x ^ N; }
template <> inline int mix<0>(int x) { return x; }
volatile int sink;
__attribute__((cold, noinline)) void rare(int x) { sink = x; }
namespace kitchen {
struct Whisk {
  int turns;
  int beat(int x) {
    for (int i = 0; i < turns; ++i) sink = mix<5>(sink + x) + [&] { return mix<2>(i); }();
    if (x == 77) rare(mix<3>(sink));
    return sink;
  }
};
__attribute__((noinline)) static int stir(int x) { return Whisk{x}.beat(x) + Whisk{sink}.beat(2); }
}
extern "C" int main(int count, char**) { return kitchen::stir(count) + mix<4>(sink); }
"""
LAYOUTS = {
    "GCC": ["g++ -g -O2 a.cpp -o app"],
    "split DWARF": ["clang++-22 -g -gsplit-dwarf -O2 -c a.cpp", "clang++-22 a.o -no-pie -o app"],
    "symbols alone": ["g++ -O2 -shared -fPIC -s a.cpp -o app"],
    "debug map": [cc("-O2 a.cpp"), link("lld", "a.o -o app")],
    "MinGW": ["clang++-22 --target=x86_64-w64-mingw32 -g -O2 -fno-exceptions -c a.cpp",
              "x86_64-w64-mingw32-gcc a.o -o app.exe",
              "mv app.exe app"],
    "PDB": ["clang-22 --target=i386-pc-windows-msvc -g -gcodeview -O2 -c a.cpp -o a.o",
            "lld-link-22 /debug /entry:main /subsystem:console /nodefaultlib a.o /out:app"],
}


def export(binary, output, *flags):
    result = xinspect("export", "--format", "sym", binary, "-o", output, *flags)
    assert result.returncode in (0, 1), result.stderr
    return output


def assert_same_lookups(binary, symbol_file, count):
    (info,) = report("info", binary)["files"]
    code = [range(start := int(section["address"], 16), start + section["size"]) for section in info["sections"]
            if section["name"] in (".text", "__text", ".plt", ".init")]
    addresses = [address for part in code for address in part]
    addresses = random.Random(0).sample(addresses, min(count, len(addresses)))
    offsets = [address - int(info["image_base"], 16) for address in addresses]

    def places(answers):
        return [[(frame["function"], frame["file"], frame["line"] or 0) for frame in answer["frames"]]
                for answer in answers]

    expected = places(symbolize(binary, addresses))
    assert any(expected) and places(symbolize(symbol_file, offsets)) == expected
    return expected


@pytest.mark.parametrize("layout", LAYOUTS)
def test_lookups_equal_those_in_the_source(tmp_path, layout):
    build(tmp_path, {"a.cpp": PROGRAM}, *LAYOUTS[layout], "mkdir out")
    first = export(tmp_path / "app", tmp_path / "out/1.sym", "-j", "1")
    assert first.read_bytes() == export(tmp_path / "app", tmp_path / "out/3.sym", "-j", "3").read_bytes()
    depth = max(map(len, assert_same_lookups(tmp_path / "app", first, 5000)))
    assert ("\nPUBLIC " in first.read_text()) if layout == "symbols alone" else depth > 4


@pytest.mark.parametrize("name", ["go/tiny", "debugmap/stabs-linux", "pdb/till.exe"])
def test_the_other_line_sources(tmp_path, name):
    expected = assert_same_lookups(TESTDATA / name, export(TESTDATA / name, tmp_path / "out.sym"), 5000)
    assert any(line for answer in expected for *_, line in answer)


@pytest.mark.parametrize("flags", ["-Wl,--build-id", "-Wl,--build-id=none", "-Wl,--build-id=0x0102030405060708",
                                   "-shared -fPIC -Wl,-soname,libk.so.1"])
def test_the_module_record_is_that_of_dump_syms(tmp_path, flags):
    build(tmp_path, {"a.cpp": PROGRAM}, f"g++ -g {flags} a.cpp -o app")
    ours = xinspect("export", "--format", "sym", tmp_path / "app").stdout
    assert ours.splitlines()[0] == tool("dump_syms", tmp_path / "app").splitlines()[0]


def walk(dump, symbol_file):
    """Each thread's [(function, file's base name, line)], by minidump_stackwalk."""
    need("minidump_stackwalk")
    _, _, _, identity, name = symbol_file.read_text().partition("\n")[0].split(" ", 4)
    folder = dump.parent / "symbols" / name / identity
    folder.mkdir(parents=True)
    shutil.move(symbol_file, folder / (name.removesuffix(".pdb") + ".sym"))
    result = run("minidump_stackwalk", "-m", dump, dump.parent / "symbols")
    assert result.returncode == 0 and not re.search("basic_source_line_resolver.*ERROR", result.stderr), result.stderr
    threads = {}
    for thread, _, _, function, file, line, _ in (row.split("|") for row in result.stdout.splitlines()
                                                  if re.match(r"\d+\|", row)):
        threads.setdefault(int(thread),
                           []).append((function or None, re.split(r"[/\\]", file)[-1] or None, int(line or 0)))
    return list(threads.values())


def test_breakpad_finds_the_same_inlined_calls(tmp_path):
    """Each instruction is a thread's program counter. test_unwind_info.py has Breakpad follow the STACK records."""
    build(tmp_path, {"a.cpp": PROGRAM}, "clang++-22 --target=aarch64-linux-gnu -g -O2 -c a.cpp",
          "ld.lld-22 --build-id -e main a.o -o app")
    (info,) = report("info", tmp_path / "app")["files"]
    (text,) = [section for section in info["sections"] if section["name"] == ".text"]
    addresses = range(start := int(text["address"], 16), start + text["size"], 4)
    threads = [dump_writer.Thread(address, {"pc": address, "sp": 0x1000}, 0x1000, bytes(64)) for address in addresses]
    module = dump_writer.Module("app", int(info["image_base"], 16), 0x100000, dump_writer.build_id_record(info["id"]))
    (tmp_path / "dump").write_bytes(dump_writer.minidump("arm64", "linux", threads, [module]))
    expected = [[(function, file, line or 0) for function, file, line in frames(answer)]
                for answer in symbolize(tmp_path / "app", addresses)]
    assert walk(tmp_path / "dump", export(tmp_path / "app", tmp_path / "out.sym")) == expected
    assert max(map(len, expected)) > 4
