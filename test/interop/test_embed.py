"""`embed` and `export --format dsym`, judged by Apple's and LLVM's tools once the objects are gone."""

import os
import re
import shutil
import struct

import pytest
from macho_layout import SIGNATURE, Image, check_copy
from macho_support import LINKERS, cc, link
from support import APPLE, build, marked_line, need, symbols, tool, xinspect

SOURCES = {
    "main.c": """int puts(const char*), helper(int);
int (*say)(const char*) = puts;
static int calls;
int main(int count, char** words) { // @main
  return say(words[0]) + puts("x") + helper(count + calls++);
}
""",
    "helper.c": "\n\nint helper(int x) { return x * 3; } // @helper\n",
}
ROOM = "-headerpad 0x1000"


def make(folder, linker="lld", flags=ROOM, arch="arm64", output="app"):
    build(folder, SOURCES, f"mkdir -p {arch}", *[cc(f"{name} -o {arch}/{name[0]}.o", arch) for name in SOURCES],
          link(linker, f"{flags} {arch}/m.o {arch}/h.o -o {output}", arch))
    return folder / output


def ship(folder, *arguments, status=0):
    result = xinspect(*arguments, cwd=folder)
    assert result.returncode == status, result.stderr
    return result


def assert_has_lines(binary, original, arch="arm64"):
    addresses = symbols(original, f"--arch={arch}")
    for name, text in SOURCES.items():
        said = tool("llvm-symbolizer-22", f"--default-arch={arch}", "-e", binary, hex(addresses["_" + name[:-2]]))
        assert f"{name}:{marked_line(text, name[:-2])}:" in said


def loader_tables(binary):
    return tool("llvm-objdump-22", "-m", "--no-leading-headers", "--indirect-symbols", "--bind", "--lazy-bind",
                "--rebase",
                "--exports-trie", "--function-starts", "--dyld-info", binary).replace(str(binary), "")


def without_indexes(text):
    return re.sub(r"^(0x\w+) +\d+ ", r"\1 ", text, flags=re.M)


@pytest.mark.parametrize("linker", LINKERS)
@pytest.mark.parametrize("flags, arch", [("-fixup_chains", "arm64"), ("-no_fixup_chains", "arm64"),
                                         ("-dylib -fixup_chains", "x86_64"), ("-bundle -no_fixup_chains", "x86_64")])
def test_other_tools_accept_the_copy(tmp_path, linker, flags, arch):
    app, copy = make(tmp_path, linker, f"{ROOM} {flags}", arch), tmp_path / "copy"
    original = app.read_bytes()
    assert ship(tmp_path, "embed", "app", "-o", "copy").stderr == ""
    shutil.rmtree(tmp_path / arch)
    assert app.read_bytes() == original and os.access(copy, os.X_OK)
    check_copy(original, copy.read_bytes())
    assert_has_lines(copy, app, arch)
    tool("llvm-dwarfdump-22", "--verify", copy)
    assert without_indexes(loader_tables(copy)) == without_indexes(loader_tables(app))
    assert tool("llvm-nm-22", "-am", copy) == tool("llvm-nm-22", "-m", app) and b"/m.o" not in copy.read_bytes()
    assert "helper.c:3" in tool("lldb-22", "-b", "-o", "image lookup -v -n helper", copy)
    assert "__DWARF" in tool(f"{APPLE}otool", "-lIv", copy)
    tool(f"{APPLE}codesign_allocate", "-i", copy, "-a", arch, "8192", "-o", tmp_path / "allocated")
    tool(f"{APPLE}strip", "-x", copy, "-o", tmp_path / "stripped")
    for name in "allocated", "stripped":
        assert_has_lines(tmp_path / name, app, arch)


def test_a_32_bit_image(tmp_path):
    build(tmp_path, SOURCES, *[f"clang-22 --target=i386-apple-macos10.13 -g -c {name}" for name in SOURCES],
          f"{APPLE}ld -Z -arch i386 -platform_version macos 10.13 10.13 -dylib -undefined dynamic_lookup "
          f"{ROOM} main.o helper.o -o app " + link("ld64", "").split()[-1])
    ship(tmp_path, "embed", "app", "-o", "copy")
    assert_has_lines(tmp_path / "copy", tmp_path / "app", "i386")
    before, after = (without_indexes(tool(f"{APPLE}otool", "-Iv", tmp_path / name)).splitlines()[1:]
                     for name in ("app", "copy"))
    assert before == after and any("_puts" in line for line in after)
    tool(f"{APPLE}strip", "-x", tmp_path / "copy", "-o", tmp_path / "stripped")


@pytest.mark.parametrize("command", ["embed", "export --format dsym"])
def test_every_slice_from_objects_that_moved(tmp_path, command):
    for arch in "arm64", "x86_64":
        make(tmp_path, arch=arch, output=f"{arch}.thin")
    build(tmp_path, {}, "llvm-lipo-22 -create arm64.thin x86_64.thin -output app", "mkdir -p kept/deep",
          "mv arm64 x86_64 kept/deep")
    output = "copy" if command == "embed" else "app.dSYM"
    assert "is missing" in ship(tmp_path, *command.split(), "app", "-o", output, status=2).stderr
    assert not (tmp_path / output).exists()
    ship(tmp_path, *command.split(), "app", "-o", output, "--debug-dir", "kept")
    shutil.rmtree(tmp_path / "kept")
    tool("llvm-dwarfdump-22", "--verify", tmp_path / output)
    for arch in "arm64", "x86_64":
        assert_has_lines(tmp_path / ("copy" if command == "embed" else "app"), tmp_path / "app", arch)


def test_from_a_dsym_and_again_from_the_copy(tmp_path):
    app = make(tmp_path)
    build(tmp_path, {}, "dsymutil-22 app", "llvm-strip-22 app -o stripped", "rm -r arm64")
    assert "app.dSYM" in ship(tmp_path, "embed", "stripped", "-o", "copy").stdout
    shutil.rmtree(tmp_path / "app.dSYM")
    ship(tmp_path, "embed", "copy", "-o", "again")
    assert (tmp_path / "again").read_bytes() == (tmp_path / "copy").read_bytes()
    ship(tmp_path, "embed", "copy", "-o", "whole/app")
    ship(tmp_path, "export", "--format", "dsym", "whole/app", "-o", "app.dSYM")
    tool("llvm-dwarfdump-22", "--verify", tmp_path / "app.dSYM")
    assert_has_lines(app, app)
    assert "helper.c:3" in tool("lldb-22", "-b", "-o", f"target symbols add {app}.dSYM/Contents/Resources/DWARF/app",
                                "-o", "image lookup -v -n helper", app)


def test_a_dsym_that_lacks_an_object_is_not_passed_on(tmp_path):
    app = make(tmp_path)
    build(tmp_path, {}, "mv arm64/h.o .h.o", "dsymutil-22 app")
    assert "h.o" in ship(tmp_path, "embed", "app", "-o", "copy", status=2).stderr
    assert "helper" in ship(tmp_path, "embed", "app", "-o", "partial", "--allow-partial").stderr
    build(tmp_path, {}, "mv .h.o arm64/h.o")
    ship(tmp_path, "embed", "app", "-o", "copy")
    assert_has_lines(tmp_path / "copy", app)


def test_members_of_one_name_which_dsymutil_skips(tmp_path):
    build(tmp_path, SOURCES, "mkdir a b", cc("main.c -o a/u.o"), cc("helper.c -o b/u.o"),
          "llvm-ar-22 qcsD --format=bsd lib.a a/u.o b/u.o", link("lld", "-all_load lib.a -o app"))
    ship(tmp_path, "export", "--format", "dsym", "app", "-o", "app.dSYM")
    assert_has_lines(tmp_path / "app", tmp_path / "app")


def test_a_swift_module_that_moved_is_kept(tmp_path):
    build(tmp_path, {"old/m.swiftmodule": "the module's bytes"})
    make(tmp_path, flags=f"{ROOM} -add_ast_path {tmp_path}/old/m.swiftmodule")
    build(tmp_path, {}, "mv old new")
    ship(tmp_path, "embed", "app", "-o", "copy", "--debug-dir", "new")
    assert Image((tmp_path / "copy").read_bytes()).sections["__swift_ast"][1] == b"the module's bytes"


def test_with_no_room_the_advised_headerpad_is_enough(tmp_path):
    make(tmp_path, flags="")
    size = re.search(r"-headerpad,(\w+)", ship(tmp_path, "embed", "app", "-o", "copy", status=2).stderr)[1]
    assert not (tmp_path / "copy").exists()
    make(tmp_path, flags=f"-headerpad {size}")
    ship(tmp_path, "embed", "app", "-o", "copy")


def with_signature(data, flags, entitlements):
    """As codesign leaves it: other flags, and a blob beside the code directory."""
    image = Image(data)
    start, directory = image.table(SIGNATURE)[0], bytearray(image.blobs()[0])
    struct.pack_into(">I", directory, 12, flags)
    signature = struct.pack(">7I", 0xFADE0CC0, 28 + len(directory) + len(entitlements), 2, 0, 28, 5,
                            28 + len(directory))
    signed = bytearray(data[:start] + signature + directory + entitlements)
    struct.pack_into("<I", signed, image.commands[SIGNATURE] + 12, len(signed) - start)
    for size_field in 24, 40:
        struct.pack_into("<Q", signed, data.index(b"__LINKEDIT") + size_field,
                         len(signed) - image.segment("__LINKEDIT").offset)
    return signed


def test_an_ad_hoc_signature_keeps_its_entitlements_and_any_other_goes(tmp_path):
    app = make(tmp_path)
    linked, entitlements = app.read_bytes(), struct.pack(">II", 0xFADE7171, 16) + b"<plist/>"
    app.write_bytes(with_signature(linked, 2, entitlements))
    ship(tmp_path, "embed", "app", "-o", "copy")
    copy = Image((tmp_path / "copy").read_bytes())
    assert copy.signature_holds() and copy.blobs()[5] == entitlements

    app.write_bytes(with_signature(linked, 0, entitlements))
    assert "codesign" in ship(tmp_path, "embed", "app", "-o", "copy").stderr
    assert SIGNATURE not in Image((tmp_path / "copy").read_bytes()).commands
    tool(f"{APPLE}codesign_allocate", "-i", tmp_path / "copy", "-a", "arm64", "8192", "-o", tmp_path / "allocated")


def test_go(tmp_path):
    need("go")
    source = 'package main\n\n//go:noinline\nfunc greet() { println("hello") } // @greet\n\nfunc main() { greet() }\n'
    build(tmp_path, {"main.go": source})
    tool("go", "build", "-o", "app", "main.go", cwd=tmp_path, timeout=600,
         env={**os.environ, "GOOS": "darwin", "GOARCH": "arm64", "CGO_ENABLED": "0"})
    advised = re.search(r"`xinspect (embed .*?)`", xinspect("where-is-dwarf", "app", cwd=tmp_path).stdout)[1].split()
    assert ship(tmp_path, *advised).stderr == ""
    copy = tmp_path / advised[-1]
    check_copy((tmp_path / "app").read_bytes(), copy.read_bytes())
    (address,) = [address for name, address in symbols(copy).items() if name.lstrip("_") == "main.greet"]
    assert f"main.go:{marked_line(source, 'greet')}" in tool("llvm-symbolizer-22", "-e", copy, hex(address))
    tool(f"{APPLE}codesign_allocate", "-i", copy, "-a", "arm64", "65536", "-o", tmp_path / "allocated")
