"""What `info` says that a binary needs and offers, against llvm-readobj and llvm-objdump."""

import json
import re
from pathlib import Path

import pytest

from macho_support import LINKERS, cc, link
from support import XINSPECT, build, report, tool, xinspect

SYSTEM = [path for path in map(Path, ["/bin/ls", "/bin/bash", "/usr/lib/x86_64-linux-gnu/libc.so.6",
                                      "/usr/lib/x86_64-linux-gnu/libstdc++.so.6"]) if path.exists()]
TILL = "int price(void) { return 3; }\n__attribute__((weak)) int tax(void) { return 1; }\nint stock = 7;\n"
MAIN = "int price(void); int main(void) { return price(); }\n"


def info(*arguments):
    return report("info", *arguments)["files"][0]


def needed(path):
    return tool("llvm-readobj-22", "--needed-libs", path).split("NeededLibraries [")[1].split("]")[0].split()


@pytest.mark.parametrize("path", [*SYSTEM, Path(XINSPECT)], ids=lambda path: path.name)
def test_elf_agrees_with_llvm_readobj(path):
    (theirs,) = json.loads(tool("llvm-readobj-22", "--elf-output-style=JSON", "-h", "-S", "--dyn-syms", path))
    ours = info(path)
    assert int(ours["entry"] or "0", 16) == theirs["ElfHeader"]["Entry"]
    assert sorted(library["name"] for library in ours["dependencies"]) == needed(path)
    for section, entry in zip(ours["sections"], theirs["Sections"][1:], strict=True):
        flags = {flag["Name"] for flag in entry["Section"]["Flags"]["Flags"]}
        assert section["offset"] == entry["Section"]["Offset"]
        for name, flag in ("alloc", "ALLOC"), ("write", "WRITE"), ("execute", "EXECINSTR"), ("tls", "TLS"):
            assert (name in section["flags"]) == (f"SHF_{flag}" in flags)
    symbols = [entry["Symbol"] for entry in theirs["DynamicSymbols"] if entry["Symbol"]["Binding"]["Name"] != "Local"]

    def spelt(entry):
        mark = "@@" if entry.get("default_version") else "@"
        return entry["name"] + (mark + entry["version"] if entry["version"] else "")

    defined = {(symbol["Name"]["Name"], symbol["Value"]) for symbol in symbols if symbol["Section"]["Value"]}
    assert {(spelt(entry), int(entry["address"], 16)) for entry in ours["exports"]} == defined
    undefined = {symbol["Name"]["Name"] for symbol in symbols if not symbol["Section"]["Value"]}
    assert undefined and undefined <= set(map(spelt, ours["imports"])) <= undefined | {name for name, _ in defined}


def test_elf_names_and_versions(tmp_path):
    build(tmp_path, {"till.c": TILL, "m.c": MAIN, "till.map": "TILL_2 { global: *; };"},
          "gcc -shared -fPIC till.c -Wl,-soname,libtill.so.2,--version-script,till.map -o libtill.so",
          "gcc m.c -L. -ltill -Wl,--enable-new-dtags,-rpath,/opt/shop:$ORIGIN/lib -o app")
    assert info(tmp_path / "libtill.so")["library_name"] == "libtill.so.2"
    app = info(tmp_path / "app")
    assert {"name": "libtill.so.2", "kind": "needed", "versions": ["TILL_2"]} in app["dependencies"]
    assert (app["search_paths"], app["runpath"]) == (["/opt/shop", "$ORIGIN/lib"], True)
    assert {"name": "price", "library": "libtill.so.2", "version": "TILL_2", "weak": False} in app["imports"]
    assert app["minimum_os"]["platform"] == "Linux" and "ld-" in app["interpreter"]


@pytest.mark.parametrize("linker", LINKERS)
def test_mach_o_agrees_with_llvm(tmp_path, linker):
    build(tmp_path, {"till.c": TILL, "m.c": MAIN}, cc("till.c m.c"),
          link(linker, "-dylib -install_name @rpath/libtill.dylib till.o -o libtill.dylib"),
          link(linker, "-rpath /opt/shop m.o -weak_library libtill.dylib -o app"))
    library, app = info(tmp_path / "libtill.dylib"), info("--symbols", tmp_path / "app")
    trie = re.findall(r"^(0x\w+) +(\S+)( \[weak_def\])?", tool(
        "llvm-objdump-22", "--macho", "--exports-trie", tmp_path / "libtill.dylib"), re.M)
    assert len(trie) == 3 and {(int(address, 16), name, bool(weak)) for address, name, weak in trie} == {
        (int(entry["address"], 16), entry["name"], entry["weak"]) for entry in library["exports"]}
    assert library["library_name"] == "@rpath/libtill.dylib"
    assert sorted(entry["name"] for entry in app["dependencies"]) == sorted(needed(tmp_path / "app"))
    assert (app["dependencies"][0]["kind"], app["search_paths"]) == ("weak", ["/opt/shop"])
    assert {"name": "_price", "library": "@rpath/libtill.dylib", "version": None, "weak": True} in app["imports"]
    assert app["minimum_os"] == {"platform": "macOS", "version": "11.0", "sdk": "11.0"}
    assert [app["entry"]] == [symbol["address"] for symbol in app["symbols"] if symbol["name"] == "_main"]


def test_pe_agrees_with_llvm_readobj(tmp_path):
    exports = "LIBRARY till.dll\nEXPORTS\nprice @4\nhidden @9 NONAME\nnap = kernel32.Sleep\n"
    build(tmp_path, {"till.c": "int price(void) { return 3; } int hidden(void) { return 1; }", "till.def": exports,
                     "m.c": "int price(void), hidden(void); int main(void) { return price() + hidden(); }\n"
                            "void *__delayLoadHelper2(void) { return 0; }"},
          "clang-22 --target=x86_64-windows-msvc -c till.c m.c",
          "lld-link-22 /dll /noentry /def:till.def till.o /out:till.dll",
          "lld-link-22 /entry:main /subsystem:console,6.2 m.o till.lib /out:app.exe",
          "lld-link-22 /entry:main /subsystem:console m.o till.lib /delayload:till.dll /out:late.exe",
          "x86_64-w64-mingw32-gcc -s -shared till.c -o mingw.dll")
    dll = info(tmp_path / "till.dll")
    assert {(entry["name"], entry.get("forwarded_to")) for entry in dll["exports"]} == {
        ("price", None), (None, None), ("nap", "kernel32.Sleep")}
    theirs = re.findall(r"Ordinal: (\d+)\n.*\n *RVA: (\w+)", tool("llvm-readobj-22", "--coff-exports", dll["path"]))
    assert {(int(ordinal), int(rva, 16)) for ordinal, rva in theirs if rva != "0x0"} == {
        (entry["ordinal"], int(entry["address"], 16) - int(dll["image_base"], 16))
        for entry in dll["exports"] if entry["address"]}
    for name, kind in ("app.exe", "needed"), ("late.exe", "delay-loaded"):
        app = info(tmp_path / name)
        assert [(entry["name"], entry["kind"]) for entry in app["dependencies"]] == [("till.dll", kind)]
        assert {entry["name"] or entry["ordinal"] for entry in app["imports"]} == {"price", 9}
    assert info(tmp_path / "app.exe")["minimum_os"]["version"] == "6.2"
    listing = tool("llvm-readobj-22", "--coff-imports", tmp_path / "mingw.dll")
    imports = [(re.search(r"Name: (\S+)", block)[1], name) for block in listing.split("Import {")[1:]
               for name in re.findall(r"Symbol: (\S+)", block)]
    ours = [(entry["library"], entry["name"]) for entry in info(tmp_path / "mingw.dll")["imports"]]
    assert imports and imports == ours
    assert imports[0][1] in xinspect("info", "--symbols", tmp_path / "mingw.dll").stdout


def test_firmware_has_load_addresses_and_no_mapping_symbols(tmp_path):
    script = ("MEMORY { F : ORIGIN = 0x8000, LENGTH = 4K  R : ORIGIN = 0x20000000, LENGTH = 4K }\n"
              "SECTIONS { .text : { *(.text*) } >F .data : { *(.data*) } >R AT>F }")
    source = "int small = 1, large[9] = {1}; namespace shop { int till(int n) { return large[n] + small; } }"
    build(tmp_path, {"f.cpp": source, "f.ld": script}, "clang-22 --target=thumbv7m-none-eabi -fno-exceptions -c f.cpp",
          "ld.lld-22 -T f.ld -e 0 f.o -o f")
    listing = tool("llvm-objdump-22", "-h", tmp_path / "f")
    theirs = re.findall(r"^ +\d+ (\.\S+) +\w+ \w+ (\w+) (?:TEXT|DATA)", listing, re.M)
    ours = {section["name"]: int(section["load_address"], 16) for section in info(tmp_path / "f")["sections"]}
    assert len(theirs) >= 2 and all(ours[name] == int(address, 16) for name, address in theirs)
    assert "$t" in tool("llvm-readobj-22", "--syms", tmp_path / "f")
    symbols = info("--symbols", "--sort", "size", tmp_path / "f")["symbols"]
    assert symbols[0]["name"] == "large" and not any(symbol["name"].startswith("$") for symbol in symbols)
    for pattern in "shop::till", "shop::*(int)":
        (symbol,) = info("-C", "--filter", pattern, tmp_path / "f")["symbols"]
        assert (symbol["name"], symbol["demangled"]) == ("_ZN4shop4tillEi", "shop::till(int)")
