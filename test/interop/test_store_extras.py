"""What a store holds only when asked, sources and Breakpad files; and the keys by which its builds are found."""

import os
import re
import shutil
import struct

import pytest

from dump_samples import AFTER_SELF, AFTER_TURN, TURN, oven_minidump, under_bake
from homes import INLINED, SOURCE, readers, where
from stores import add, alone, real_files
from support import TESTDATA, build, frames, run, symbolize, symbols, tool, xinspect
from web_servers import running_server, serve_store

SOURCES = {"src/greet.c": '#include "../extra.h"\n' + SOURCE,
           "extra.h": "int extra(int x) { return x * 3; }\n"}
TOOLCHAINS = {
    "elf": ["clang-22 -gdwarf-5 -O1 -Wl,--build-id src/greet.c -o app"],
    "pdb": ["clang-22 --target=x86_64-pc-windows-msvc -g -gcodeview -O1 -c src/greet.c -o greet.obj",
            "lld-link-22 /debug /entry:main /subsystem:console /nodefaultlib /opt:noref greet.obj /out:app"]}

pytestmark = pytest.mark.usefixtures("cache")


@pytest.fixture(params=["--debug-dir", "folder server", "web server"])
def place_of(request):
    """Gives the flags that lead to a store."""
    with running_server() as server:
        def flags(store):
            serve_store(server, store)
            return {"--debug-dir": ["--debug-dir", store], "folder server": ["--symbol-server", store],
                    "web server": ["--symbol-server", server.url]}[request.param]
        yield flags


def stored_sources(store):
    return {os.path.basename(path) for path in real_files(store) if "/source/" in path}


@pytest.mark.parametrize("flags", [[], ["--index-only"]])
@pytest.mark.parametrize("toolchain", TOOLCHAINS)
def test_stored_sources_are_shown_on_another_machine(toolchain, flags, place_of, tmp_path):
    build(tmp_path / "work", SOURCES, *TOOLCHAINS[toolchain])
    add(tmp_path / "job", *flags, tmp_path / "work/app")
    assert stored_sources(tmp_path / "job") == set()
    add(tmp_path / "job", "--sources", *flags, tmp_path / "work/app")
    add(tmp_path / "store", tmp_path / "job")
    assert stored_sources(tmp_path / "store") == {"greet.c", "extra.h"}
    assert xinspect("store", "verify", tmp_path / "store").returncode == 0

    shipped = alone(tmp_path / "work/app", tmp_path / "bin")
    shutil.rmtree(tmp_path / "work")
    place = place_of(tmp_path / "store")
    assert "return x * 3;" in xinspect("symbolize", shipped, "extra", "--source", "1", *place).stdout
    build(tmp_path / "work", {"extra.h": "int extra(int x) { return x * 4; }\n", "src/empty": ""})
    assert "return x * 3;" in xinspect("symbolize", shipped, "extra", "--source", "1", *place).stdout


def test_only_sources_that_match_are_stored_or_shown(tmp_path):
    build(tmp_path, SOURCES, *TOOLCHAINS["elf"], "gcc -g -Wl,--build-id src/greet.c -o unchecked")
    (tmp_path / "src/greet.c").write_text("edited\n")
    result = xinspect("store", "add", "--sources", tmp_path / "store", tmp_path / "app")
    assert stored_sources(tmp_path / "store") == {"extra.h"} and "changed since the build" in result.stderr
    result = xinspect("store", "add", "--sources", tmp_path / "other", tmp_path / "unchecked")
    assert result.returncode == 1 and "no checksum" in result.stderr and stored_sources(tmp_path / "other") == set()

    (tmp_path / "extra.h").unlink()
    next((tmp_path / "store").rglob("extra.h")).write_text("forged\n")
    said = xinspect("symbolize", tmp_path / "app", "extra", "--source", "1", "--debug-dir", tmp_path / "store").stdout
    assert "extra.h" in said and "forged" not in said
    assert xinspect("store", "verify", tmp_path / "store").returncode == 1


def test_debuginfods_client_finds_a_stored_source(tmp_path):
    build(tmp_path, SOURCES, *TOOLCHAINS["elf"])
    add(tmp_path / "store", "--sources", tmp_path / "app")
    with running_server() as server:
        serve_store(server, tmp_path / "store")
        fetched = tool("debuginfod-find", "source", tmp_path / "app", tmp_path / "extra.h",
                       env=dict(os.environ, DEBUGINFOD_URLS=server.url))
    assert open(fetched.strip()).read() == SOURCES["extra.h"]


def test_breakpads_processor_reads_the_store(tmp_path):
    oven, store = TESTDATA / "dumps/oven", tmp_path / "store"
    for status in "added", "present":
        assert [item["status"] for item in add(store, "--breakpad", "--index-only", oven)] == [status]
    assert xinspect("store", "verify", store).returncode == 0
    dump = bytearray(oven_minidump(under_bake(TURN, AFTER_SELF, AFTER_TURN)))
    # Breakpad reads a context only if its flags name the processor. They lie 0xc8 bytes before rip.
    for rip in re.finditer(re.escape(struct.pack("<Q", TURN)), bytes(dump)):
        struct.pack_into("<I", dump, rip.start() - 0xc8, 0x100003)
    (tmp_path / "dump").write_bytes(dump)
    rows = [line.split("|") for line in tool("minidump_stackwalk", "-m", tmp_path / "dump", store).splitlines()]
    assert [row[3] for row in rows if row[0] == "0"][:3] == ["turn", "turn", "bake"]


def test_a_program_with_no_build_id_is_found_by_breakpads_hash(place_of, tmp_path):
    build(tmp_path / "work", {"greet.c": SOURCE}, "gcc -g -O1 -Wl,--build-id=none greet.c -o app")
    add(tmp_path / "store", "--breakpad", tmp_path / "work/app")
    (symbol_file,) = (tmp_path / "store").glob("app/*/app.sym")
    log = (f"Thread 0 (crashed)\n 0  app + {symbols(tmp_path / 'work/app')['greet']:#x}\n\nLoaded modules:\n"
           f"0x00400000 - 0x00404fff  app  ???  (main)  (WARNING: No symbols, app, {symbol_file.parent.name})\n")
    shutil.rmtree(tmp_path / "work")
    assert "greet.c" in xinspect("symbolize", "--log", "-", *place_of(tmp_path / "store"), input=log).stdout


@pytest.mark.parametrize("name", ["libgreet.so.1.2", "libgreet.so.1"], ids=["name", "soname"])
def test_a_name_finds_the_only_build_that_has_it(name, place_of, tmp_path):
    link = "gcc -g -O1 -shared -fPIC -Wl,--build-id,-soname,libgreet.so.1 greet.c -o libgreet.so.1.2"
    build(tmp_path / "work", {"greet.c": SOURCE}, link)
    code = tool("objdump", "--disassemble=main", "--no-show-raw-insn", tmp_path / "work/libgreet.so.1.2")
    after_call = re.search(r"call.*\n *(\w+):", code)[1]
    log = f"/opt/gone/{name}(+0x{after_call})[0x7f000000{after_call}]\n"
    add(tmp_path / "store", tmp_path / "work/libgreet.so.1.2")
    result = xinspect("symbolize", "--log", "-", "--json", *place_of(tmp_path / "store"), input=log)
    assert "greet.c" in result.stdout and '"unverified"' in result.stdout

    build(tmp_path / "work", {"greet.c": "\n" + SOURCE}, link)
    add(tmp_path / "store", tmp_path / "work/libgreet.so.1.2")
    result = xinspect("symbolize", "--log", "-", *place_of(tmp_path / "store"), input=log)
    assert result.returncode == 1 and "greet.c" not in result.stdout
    assert re.search("2 builds|several files", result.stderr)


@pytest.mark.parametrize("steps", [[], ["llvm-dwp-22 greet.dwo -o app.dwp", "rm greet.dwo"]], ids=["dwo", "dwp"])
def test_gdb_is_named_as_a_reader_only_if_it_finds_the_split_dwarf(steps, tmp_path):
    build(tmp_path / "work", {"greet.c": SOURCE}, "gcc -gdwarf-4 -gsplit-dwarf -O1 -c greet.c",
          "gcc -Wl,--build-id greet.o -o app", *steps, "objcopy -S app ../shipped")
    start = symbols(tmp_path / "work/app")["greet"]
    add(tmp_path / "store", tmp_path / "work/app")
    shutil.rmtree(tmp_path / "work")
    place = ["--debug-dir", tmp_path / "store", "--no-index"]
    assert INLINED in map(frames, symbolize(tmp_path / "shipped", range(start, start + 16), *place))
    said = run("gdb", "-nx", "-batch", "-iex", f"set debug-file-directory {tmp_path}/store", "-ex", "whatis sink",
               tmp_path / "shipped").stdout
    assert readers(where(tmp_path / "shipped", *place))["gdb"] == ("volatile int" in said)
