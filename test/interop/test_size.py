"""`xinspect size`, against binutils' size and nm, the linkers' own figures, and the sizes in the source text."""

import gzip
import re

import pytest

from macho_support import LINKERS, cc, link
from support import TESTDATA, build, report, run, tool, xinspect

GROUPINGS = ["section", "symbol", "unit", "object", "library"]
SCRIPT = """
RESERVED = 4K;
MEMORY { FLASH (rx) : ORIGIN = 0, LENGTH = 68K - RESERVED
         RAM (rw) : org = 1 << 29, l = LENGTH(FLASH) / 2 }
ENTRY(reset)
SECTIONS {
  .text : { KEEP(*(.isr_vector)) *(.text*) *(.rodata*) } >FLASH
  .data : { *(.data*) } >RAM AT>FLASH
  .bss : { *(.bss*) } >RAM
}
"""
FIRMWARE = {
    "board.ld": SCRIPT,
    "main.c": """void reset(void); int filter(int);
        __attribute__((section(".isr_vector"), used)) void *const vectors[4] = {0, reset};
        volatile int gains[25] = {1}; volatile char samples[3000];
        void reset(void) { for (;;) samples[gains[0]] = filter(gains[1]); }""",
    "filter.c": "int sine(int); int filter(int n) { return sine(n) + 1; }",
    "sine.c": "static const char table[SIZE] = {1, 2}; int sine(int n) { return table[n]; }",
    "dead.c": "int unused[900] = {1}; int dropped(int n) { __asm__(\".rept 300\\nnop\\n.endr\"); return unused[n]; }",
}
ARM = "arm-none-eabi-gcc -mthumb -mcpu=cortex-m3 -O1 -g -ffunction-sections -fdata-sections -nostdlib"
SHOP = {
    "main.c": "int price(int); int orders[500] = {1}; int main(int n, char **v) { return price(n) + orders[n]; }",
    "till/till.c": "static int prices[1000] = {1}; char receipts[7000];\n"
                   "int price(int n) { return prices[n]++ + receipts[n]; }",
}


def size(*arguments, **options):
    """The report, after checking that its rows count every byte once."""
    document = report("size", *arguments, **options)
    for total in "file", "memory", "flash", "ram":
        if document["totals"][total] is not None:
            assert sum(row[f"{total}_size"] for row in document["rows"]) == document["totals"][total]
    return document


def rows(by, *arguments, key="memory_size", **options):
    return {row["name"]: row[key] for row in size("--by", by, *arguments, **options)["rows"]}


def named(table, ending):
    (value,) = [value for name, value in table.items() if name.endswith(ending)]
    return value


def nm_sizes(path):
    lines = tool("llvm-nm-22", "-S", "--defined-only", path).splitlines()
    return {words[3]: int(words[1], 16) for words in map(str.split, lines) if len(words) == 4}


@pytest.fixture(scope="module")
def firmware(tmp_path_factory):
    folder = tmp_path_factory.mktemp("firmware")
    for name, table in ("old", 4), ("new", 6000):
        build(folder / name, FIRMWARE, f"{ARM} -DSIZE={table} -c main.c filter.c sine.c dead.c",
              "arm-none-eabi-ar rc libdsp.a filter.o sine.o",
              f"{ARM} -Tboard.ld -Wl,--gc-sections,-Map=gnu.map dead.o main.o libdsp.a -o fw.elf",
              "ld.lld-22 -Tboard.ld --gc-sections -Map=lld.map dead.o main.o libdsp.a -o lld.elf")
    return folder


@pytest.mark.parametrize("path", [TESTDATA / "hello/hello-linux", TESTDATA / "hello/hello-windows.exe", "/bin/ls",
                                  TESTDATA / "formats/elf-zlib", TESTDATA / "link/start.o"])
def test_totals_are_those_of_binutils(path):
    text, data, bss = map(int, tool("size", path).splitlines()[1].split()[:3])
    for by in GROUPINGS:
        totals = size("--by", by, path)["totals"]
        assert (totals["text"], totals["data"], totals["bss"]) == (text, data, bss)
        assert (totals["memory"], totals["flash"], totals["ram"]) == (text + data + bss, text + data, data + bss)
    assert totals["file"] == len(open(path, "rb").read())


@pytest.mark.parametrize("regions", [["--script", "board.ld"], ["--map", "gnu.map"]])
def test_regions_are_what_the_linker_prints(firmware, regions):
    usage = tool(*f"{ARM} -Tboard.ld -Wl,--gc-sections,--print-memory-usage dead.o main.o libdsp.a -o again".split(),
                 cwd=firmware / "new")
    theirs = {name: (int(used), int(kb) * 1024) for name, used, kb in re.findall(r"(\w+): +(\d+) B +(\d+) KB", usage)}
    ours = size("fw.elf", *regions, cwd=firmware / "new")["regions"]
    assert len(theirs) == 2 and {region["name"]: (region["used"], region["size"]) for region in ours} == theirs


@pytest.mark.parametrize("image", ["fw.elf", "lld.elf"])
def test_dropped_code_at_zero_is_nobodys(firmware, image):
    sizes = nm_sizes(firmware / "new" / image)
    symbols = rows("symbol", firmware / "new" / image)
    assert all(symbols[name] == sizes[name] for name in ("vectors", "reset", "table", "gains", "samples"))
    units = rows("unit", firmware / "new" / image)
    assert units["main.c"] == 16 + 100 + 3000 + sizes["reset"]
    assert (units["sine.c"], units.get("dead.c", 0)) == (6000 + sizes["sine"], 0)


@pytest.mark.parametrize("name, image", [("gnu.map", "fw.elf"), ("lld.map", "lld.elf")])
def test_a_map_alone_gives_objects_and_libraries(firmware, name, image):
    folder = firmware / "new"
    sizes = nm_sizes(folder / image)
    objects = rows("object", name, cwd=folder)
    assert objects["libdsp.a(sine.o)"] == 6000 + sizes["sine"] and objects.get("dead.o", 0) == 0
    assert rows("library", "--map", name, cwd=folder)["libdsp.a"] == 6000 + sizes["sine"] + sizes["filter"]
    assert rows("symbol", name, cwd=folder)["table"] == 6000
    alone, linked = size(name, cwd=folder)["totals"], size(image, cwd=folder)["totals"]
    assert (alone["flash"], alone["ram"], alone["file"]) == (linked["flash"], linked["ram"], None)


@pytest.mark.parametrize("encode", [
    str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"), lambda text: text.encode("utf-16"),
    lambda text: gzip.compress(b"[3/3] Linking\n" + text.encode())])
def test_a_map_says_why_each_member_came_in(firmware, tmp_path, encode):
    (tmp_path / "saved.map").write_bytes(encode((firmware / "new/gnu.map").read_text()))
    members = size(tmp_path / "saved.map")["members"]
    assert [(member["name"], member["symbol"], member["needed_by"]) for member in members] == [
        ("libdsp.a(sine.o)", "sine", "libdsp.a(filter.o)"), ("libdsp.a(filter.o)", "filter", "main.o")]
    assert "for filter, needed by main.o" in xinspect("size", "--by", "library", tmp_path / "saved.map").stdout


def test_what_grew_comes_first_and_is_explained(firmware):
    arguments = "new/fw.elf", "--map", "new/gnu.map", "--base", "old/fw.elf", "--base-map", "old/gnu.map"
    for by, name in ("symbol", "table"), ("unit", "sine.c"), ("object", "libdsp.a(sine.o)"), ("library", "libdsp.a"):
        first = size("--by", by, *arguments, cwd=firmware)["rows"][0]
        assert (first["name"], first["change"], first["flash_change"], first["ram_change"]) == (name, 5996, 5996, 0)
    text = xinspect("size", *arguments, cwd=firmware).stdout
    assert "libdsp.a(sine.o): for sine, needed by libdsp.a(filter.o)" in text


@pytest.mark.parametrize("budget, status", [
    ("flash=4096", 1), ("flash=8K", 0), ("RAM=3099", 1), ("RAM=3100", 0), ("FLASH=9%", 1), ("FLASH=10%", 0),
    ("flash=+5995", 1), ("flash=+5996", 0), ("rom=1M", 2), ("flash=lots", 2), ("file=50%", 2)])
def test_a_budget_is_a_gate(firmware, budget, status):
    result = xinspect("size", "new/fw.elf", "--base", "old/fw.elf", "--script", "new/board.ld", "--budget", budget,
                      cwd=firmware)
    assert result.returncode == status, result.stderr


def test_files_that_do_not_belong_together_are_refused(firmware, tmp_path):
    (tmp_path / "cut.map").write_text((firmware / "new/gnu.map").read_text().split("\n.data ")[0])
    (tmp_path / "other.ld").write_text("MEMORY { FLASH : ORIGIN = 0x8000000, LENGTH = 1M }")
    (tmp_path / "open.ld").write_text("MEMORY {\n FLASH : ORIGIN = 0, LENGTH = SLOT_SIZE }")
    for arguments, cause in [(["new/fw.elf", "--map", "old/gnu.map"], "is not the map of"),
                             ([tmp_path / "cut.map"], "cut off"),
                             (["new/fw.elf", "--script", tmp_path / "other.ld"], "no region holds .text"),
                             (["new/fw.elf", "--script", tmp_path / "open.ld"], "open.ld:2: the length of FLASH"),
                             (["new/fw.elf", "--map", "new/gnu.map", "--base", "old/fw.elf", "--by=unit"], "base-map"),
                             (["new/fw.elf", "--html", "new/fw.elf"], "one of the inputs")]:
        result = xinspect("size", *arguments, cwd=firmware)
        assert result.returncode == 2 and cause in result.stderr


def test_a_map_shows_what_is_not_loaded(tmp_path):
    source = "".join(f'__attribute__((section("{section}"))) char {section[1:]}_[{length}] = {{1}};\n'
                     for section, length in [(".dma", 400), (".fast", 80), (".log", 900), (".keep", 40)])
    script = """MEMORY { F (rx) : ORIGIN = 0x8000, LENGTH = 4K  R (rw) : ORIGIN = 0x20000, LENGTH = 4K }
        SECTIONS { .text : { *(.text) } >F  .keep (NOLOAD) : { *(.keep) } >R  .data : { *(.data) } >R AT>F
                   .dma (NOLOAD) : { *(.dma) } >R  .fast : { *(.fast) } >R AT>F  .log 0 (INFO) : { *(.log) } }"""
    build(tmp_path, {"f.c": source + "int n = 1; int f(void) { return n; }", "f.ld": script}, f"{ARM} -g0 -c f.c",
          "arm-none-eabi-ld -T f.ld -e f -Map f.map f.o -o f")
    text, data, bss = map(int, tool("arm-none-eabi-size", tmp_path / "f").splitlines()[1].split()[:3])
    totals = size(tmp_path / "f.map")["totals"]
    assert (totals["flash"], totals["ram"]) == (text + data, data + bss) and bss == 440


def test_a_program_that_gains_its_first_static_function_is_compared(tmp_path):
    for name, storage in ("old", ""), ("new", "static"):
        build(tmp_path, {"m.c": f"{storage} int f(void) {{ return 1; }} int main(void) {{ return f(); }}"},
              cc("-g0 m.c"), link("lld", f"m.o -o {name}"))
    assert size("--base", "old", "new", cwd=tmp_path)["notes"] == []


def test_the_map_of_a_link_that_overflowed(firmware, tmp_path):
    (tmp_path / "small.ld").write_text(SCRIPT.replace("68K", "8K").replace("LENGTH(FLASH) / 2", "32K"))
    failed = run(*ARM.split(), f"-T{tmp_path}/small.ld", f"-Wl,-Map={tmp_path}/m", "main.o",
                 "libdsp.a", "-o", tmp_path / "never", cwd=firmware / "new")
    flash = size(tmp_path / "m", status=1)["regions"][0]
    assert f"overflowed by {flash['used'] - flash['size']} bytes" in failed.stderr


@pytest.mark.parametrize("commands", [
    ["gcc -g -O1 main.c till/till.c -o app"],
    ["gcc -g -O1 main.c till/till.c -o app", "objcopy --only-keep-debug app app.debug",
     "objcopy --strip-all --add-gnu-debuglink=app.debug app"],
    ["gcc -g -gsplit-dwarf -O1 main.c till/till.c -o app"],
    ["gcc -g -O1 -flto -fno-inline -rdynamic main.c till/till.c -o app"],
    ["clang-22 -g -O1 main.c till/till.c -o app", "strip --strip-all --keep-section=.debug_* app"],
    [cc("-O1 main.c till/till.c"), link("lld", "main.o till.o -o app")],
    [cc("-O1 main.c till/till.c"), link("lld", "main.o till.o -o app"), "dsymutil-22 app", "llvm-strip-22 app"],
    ["x86_64-w64-mingw32-gcc -g -O1 main.c till/till.c -o app.exe", "mv app.exe app"],
    ["clang-22 --target=x86_64-windows-msvc -g -gcodeview -O1 -c main.c till/till.c",
     "lld-link-22 /debug /entry:main /subsystem:console main.o till.o /out:app"],
], ids=["embedded", "debuglink", "split", "lto", "no-symbols", "debug-map", "dsym", "mingw", "pdb"])
def test_each_home_names_symbols_and_units(tmp_path, commands):
    build(tmp_path, SHOP, *commands)
    symbols = rows("symbol", tmp_path / "app")
    # Where a format records no sizes, a variable takes the padding after it.
    for name, length in ("orders", 2000), ("prices", 4000), ("receipts", 7000):
        assert length <= symbols[name] < length + 32
    assert 0 < symbols["price"] < 100
    units = {re.sub(r".*[/\\]|\.[co]$", "", name): value for name, value in rows("unit", tmp_path / "app").items()}
    assert 11000 < units["till"] < 11200 and 2000 < units["main"] < 2200


@pytest.mark.parametrize("linker", LINKERS)
def test_mach_o_maps_and_debug_maps_give_libraries(tmp_path, linker):
    build(tmp_path, SHOP, cc("-O1 main.c till/till.c"), "llvm-ar-22 rcs --format=darwin libtill.a till.o",
          link(linker, "main.o libtill.a -map app.map -o app"))
    for inputs in ["app"], ["app.map"], ["app", "--map", "app.map"]:
        assert 11000 < named(rows("library", *inputs, cwd=tmp_path), "libtill.a") < 11200
    assert rows("symbol", tmp_path / "app.map")["prices"] == 4000
    sections = re.findall(r"Section (\w+): (\d+)", tool("llvm-size-22", "-m", tmp_path / "app"))
    assert size(tmp_path / "app")["totals"]["memory"] == sum(int(length) for _, length in sections)


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
def test_each_elf_linkers_map(tmp_path, linker):
    build(tmp_path, SHOP, "gcc -O1 -fno-asynchronous-unwind-tables -c main.c till/till.c", "ar rc libtill.a till.o",
          f"gcc -fuse-ld={linker} main.o libtill.a -Wl,-Map=app.map -o app")
    for inputs in ["app.map"], ["app", "--map", "app.map"]:
        assert rows("library", *inputs, cwd=tmp_path)["libtill.a"] == 11000 + nm_sizes(tmp_path / "app")["price"]
    alone, linked = size(tmp_path / "app.map")["totals"], size(tmp_path / "app")["totals"]
    assert (alone["flash"], alone["ram"]) == (linked["flash"], linked["ram"])


def test_clones_and_moved_sources_are_matched(tmp_path):
    def source(suffix, length):
        return f'void work(void) __asm__("_Z4worki{suffix}"); void work(void) {{ __asm__(".skip {length}"); }}'

    for name, text in ("old", source(".constprop.0.isra.0", 100)), ("new", source(".lto_priv.1.llvm.4711", 130)):
        build(tmp_path, {f"{name}/w.c": text}, f"gcc -g -O1 -shared -nostdlib {tmp_path}/{name}/w.c -o {name}.so")
    for by, name in ("symbol", "work(int)"), ("unit", f"{tmp_path}/new/w.c"):
        changes = rows(by, "--base", "old.so", "new.so", key="change", cwd=tmp_path)
        assert {key: value for key, value in changes.items() if not key.startswith("[")} == {name: 30}


def test_overlays_and_thread_data_share_addresses_and_not_bytes(tmp_path):
    source = ('__attribute__((section(".one"))) char first[300] = {1};\n'
              '__attribute__((section(".two"))) char second[200] = {1};\n'
              "__thread char own[70]; __thread char seeded[30] = {1}; char after[50] = {1};")
    script = ("SECTIONS { .tdata 0x1000 : { *(.tdata) } .tbss : { *(.tbss) } .data : { *(.data) }\n"
              "OVERLAY 0x8000 : { .one { *(.one) } .two { *(.two) } } }")
    build(tmp_path, {"o.c": source, "o.ld": script}, "gcc -c o.c", "ld.bfd -T o.ld -e 0 o.o -o o")
    symbols = rows("symbol", tmp_path / "o")
    assert [symbols[name] for name in ("first", "second", "own", "seeded", "after")] == [300, 200, 70, 30, 50]


def test_a_stripped_go_program_has_its_functions(tmp_path):
    build(tmp_path, {"main.go": "package main\nfunc main() { println(1) }\n", "go.mod": "module m\n"},
          "go build -o whole .", "go build '-ldflags=-s -w' -o bare .")
    length = nm_sizes(tmp_path / "whole")["runtime.mallocgc"]
    assert length <= rows("symbol", tmp_path / "bare")["runtime.mallocgc"] < length + 64


def test_with_no_names_it_says_so_and_still_counts(tmp_path):
    build(tmp_path, SHOP, "gcc -s main.c till/till.c -o app")
    document = size("--by", "unit", tmp_path / "app")
    assert not any(row["attributed"] for row in document["rows"]) and "units are not known" in document["notes"][0]
