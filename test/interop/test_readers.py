"""The format readers and the symbol fallback, on files that are made or altered at test time."""

import re
import struct

import pytest

from support import APPLE, PAD, TESTDATA, build, frames, report, symbolize, symbols, tool

LIBRARY = f"""#ifdef _WIN32
#define EXPORT __declspec(dllexport)
#else
#define EXPORT
#endif
static void hidden(void), hidden_leaf(void);
EXPORT void exported(void) {{ {PAD} hidden(); }}
static void hidden(void) {{ {PAD} hidden_leaf(); }}
EXPORT void exported_leaf(void) {{ {PAD} }}
static void hidden_leaf(void) {{ {PAD} }}
"""


def assert_only_exports_are_named(stripped, full):
    addresses = {name.lstrip("_"): address for name, address in symbols(full).items()}
    for name in "exported", "exported_leaf", "hidden", "hidden_leaf":
        (answer,) = symbolize(stripped, [addresses[name] + 40])
        assert frames(answer) == ([(name, None, 0)] if name.startswith("exported") else []), name
        assert answer["reason"]


@pytest.mark.parametrize("name", ["hello/hello-linux", "hello/hello-macos", "hello/hello-windows.exe",
                                  "formats/elf32-big.o", "formats/macho32.o", "formats/coff32.o", "formats/riscv.o"])
def test_sections_and_symbols_agree_with_llvm(name):
    (item,) = report("info", "--symbols", TESTDATA / name)["files"]
    rows = re.findall(r"^ +\d+ (\S+) +(\w{8,}) (\w{8,})", tool("llvm-objdump-22", "-h", TESTDATA / name), re.M)
    assert [(s["name"], s["size"], int(s["address"], 16)) for s in item["sections"]] == [
        (section, int(size, 16), int(address, 16)) for section, size, address in rows]
    ours = {symbol["name"]: int(symbol["address"], 16) for symbol in item["symbols"] if symbol["address"]}
    assert symbols(TESTDATA / name).items() <= ours.items()


def test_identities_agree_with_llvm():
    linux, macos = report("info", TESTDATA / "hello/hello-linux", TESTDATA / "hello/hello-macos")["files"]
    assert f"Build ID: {linux['id']}\n" in tool("llvm-readelf-22", "-n", linux["path"])
    assert f"UUID: {macos['id']} " in tool("llvm-dwarfdump-22", "-u", macos["path"])


@pytest.mark.parametrize("style", ["gnu", "sysv"])
def test_elf_with_no_section_table(tmp_path, style):
    build(tmp_path, {"lib.c": LIBRARY}, f"gcc -shared -fPIC -Wl,--build-id,--hash-style={style} lib.c -o full.so",
          "llvm-objcopy-22 --strip-sections full.so lib.so")
    bare, full = report("info", tmp_path / "lib.so", tmp_path / "full.so")["files"]
    assert bare["sections"] == [] and bare["id"] == full["id"] is not None
    assert_only_exports_are_named(tmp_path / "lib.so", tmp_path / "full.so")


def test_more_sections_than_sixteen_bits_count(tmp_path):
    source = "".join(f'.section .text.f{n},"ax"\n.type f{n},@function\nf{n}: ret\n.size f{n},1\n' for n in range(66000))
    build(tmp_path, {"many.s": source}, "clang-22 -c many.s")
    assert frames(symbolize(tmp_path / "many.o", [0], "--section", ".text.f65999")[0]) == [("f65999", None, 0)]


@pytest.mark.parametrize("target", ["x86_64", "i686", "aarch64"])
def test_pe_exports_stop_short_of_their_neighbours(tmp_path, target):
    link = "lld-link-22 /dll /noentry /nodefaultlib /safeseh:no lib.obj"
    build(tmp_path, {"lib.c": LIBRARY}, f"clang-22 --target={target}-pc-windows-msvc -c lib.c -o lib.obj",
          f"{link} /out:bare.dll", f"{link} /debug:symtab /out:full.dll")
    assert_only_exports_are_named(tmp_path / "bare.dll", tmp_path / "full.dll")


@pytest.mark.parametrize("flags", ["", "-no_function_starts"])
@pytest.mark.parametrize("arch", ["arm64", "x86_64"])
def test_mach_o_exports_stop_short_of_their_neighbours(tmp_path, arch, flags):
    build(tmp_path, {"lib.c": LIBRARY}, f"clang-22 --target={arch}-apple-macos11 -c lib.c",
          f"{APPLE}ld -Z -dylib -arch {arch} -platform_version macos 11.0 11.0 {flags} lib.o "
          f"{TESTDATA}/hello/libSystem.tbd -o full.dylib", f"{APPLE}strip -x full.dylib -o lib.dylib")
    assert_only_exports_are_named(tmp_path / "lib.dylib", tmp_path / "full.dylib")


@pytest.mark.parametrize("is_64", [False, True])
def test_big_endian_mach_o(tmp_path, is_64):
    """No current toolchain writes PowerPC Mach-O, so the object is put together here and checked by llvm-nm."""
    word = "Q" if is_64 else "I"
    header_size, segment_size, padding = (32, 152, b"\0" * 4) if is_64 else (28, 124, b"")
    code = header_size + segment_size + 24
    table = b"".join(struct.pack(f">IBBH{word}", name, 0xf, 1, 0, value) for name, value in ((1, 0), (6, 8)))
    (tmp_path / "ppc.o").write_bytes(
        struct.pack(">7I", 0xfeedface + is_64, 18 | is_64 << 24, 0, 1, 2, code - header_size, 0) + padding
        + struct.pack(f">II16s4{word}4I", 0x19 if is_64 else 1, segment_size, b"", 0, 16, code, 16, 7, 7, 1, 0)
        + struct.pack(f">16s16s2{word}7I", b"__text", b"__TEXT", 0, 16, code, 2, 0, 0, 0x80000400, 0, 0) + padding
        + struct.pack(">6I", 2, 24, code + 16, 2, code + 16 + len(table), 12)
        + b"\x60\0\0\0" * 4 + table + b"\0_one\0_two\0\0")
    assert symbols(tmp_path / "ppc.o") == {"_one": 0, "_two": 8}
    assert report("info", tmp_path / "ppc.o")["files"][0]["arch"] == ("ppc64" if is_64 else "ppc")
    assert list(map(frames, symbolize(tmp_path / "ppc.o", [4, 12]))) == [[("one", None, 0)], [("two", None, 0)]]


def test_an_import_library(tmp_path):
    build(tmp_path, {"lib.def": "LIBRARY lib.dll\nEXPORTS\nring\n"},
          "llvm-dlltool-22 -m i386:x86-64 -d lib.def -l lib.lib")
    assert "import stub" in [item["kind"] for item in report("info", tmp_path / "lib.lib")["files"]]
