"""Tables that a linker script lays out, or that hardware reads. Every fix is applied, and the link is then made."""

import re

import pytest

from random_links import explain
from support import build, need, symbols, tool

CC = "clang-22 --target=thumbv7m-none-eabi -Os -ffunction-sections -fdata-sections -c"
LINKERS = ["ld.lld-22", "arm-none-eabi-ld"]


def entry(name, section):
    return f'__attribute__((used, section("{section}"))) const int {name} = 1;\n'


def reader(*names):
    return "".join(f"extern char {name}[];\n" for name in names) + \
        "long reset(void) { return " + " ^ ".join(f"(long){name}" for name in names) + "; }\n"


def firmware(folder, linker, layout, source, compiler=CC):
    need(linker)
    script = f"ENTRY(reset)\nSECTIONS {{\n.text : {{ *(.text*) }}\n{layout}\n.rodata : {{ *(.rodata*) }}\n}}\n"
    build(folder, {"fw.ld": script, "main.c": source}, f"{compiler} main.c")
    return [linker, "--gc-sections", "-T", "fw.ld", "main.o"]


def linked_symbols(command, folder):
    tool(*command, "-o", "fw.elf", cwd=folder)
    return symbols(folder / "fw.elf")


def apply_to_script(fix, folder):
    lines = (folder / "fw.ld").read_text().split("\n")
    for new, old, line in re.findall(r"write (.*?) in place of (.*?) at fw.ld:(\d+)", fix["text"]):
        lines[int(line) - 1] = lines[int(line) - 1].replace(old, new)
    lines[2:2] = re.findall(r"add `(.*?)` to the script's SECTIONS", fix["text"])
    (folder / "fw.ld").write_text("\n".join(lines))


U_BOOT = """
#define MARK(name) ({ static char mark[0] __attribute__((section(".list_2_" name))); (long)mark; })
long reset(void) { return (MARK("cmd_3") ^ MARK("cmd_1")) + (MARK("env_3") ^ MARK("env_1")); }
""" + entry("lost", ".list_2_cmd_2_help") + entry("unread", ".list_2_disk_2_ide")

LOSSES = {
    "named pair": (".t : { _foo_list_start = .; *(SORT_BY_NAME(._foo.static.*)) _foo_list_end = .; }",
                   reader("_foo_list_start", "_foo_list_end") + entry("lost", "._foo.static.a")),
    "one bound read": (".t : { _scmds = .; *(.cmds .cmds.*) _ecmds = .; }", reader("_scmds") + entry("lost", ".cmds")),
    "any names": (".t : { alpha = .; *(.cmds) omega = .; }", reader("alpha", "omega") + entry("lost", ".cmds")),
    "address and size": (".t : { *(.cmds) } cmds = ADDR(.t); cmds_size = SIZEOF(.t);",
                         reader("cmds", "cmds_size") + entry("lost", ".cmds")),
    "derived count": (".t : { t_begin = .; *(.cmds) t_end = .; } count = (t_end - t_begin) / 4;",
                      reader("count") + entry("lost", ".cmds")),
    "levels": (".t : { level0_start = .; *(.init0) level1_start = .; *(.init1) levels_end = .; }",
               reader("level0_start", "level1_start", "levels_end") + entry("lost", ".init0")),
    "half a linker's pair": (".t : { __start_cmds = .; *(.cmds) __end_cmds = .; }",
                             reader("__start_cmds", "__end_cmds") + entry("lost", ".cmds")),
    "u-boot": (".t : { *(SORT(.list_*)) }", U_BOOT),
    "rt-thread": (".t : { *(SORT(.rti_fn*)) }",
                  entry("rti_start", ".rti_fn.0") + entry("lost", ".rti_fn.3") + entry("rti_end", ".rti_fn.6.end") +
                  "long reset(void) { return (long)&rti_start ^ (long)&rti_end; }"),
    "markers in the script's order": (".t : { *(.t.begin) *(.t.items) *(.t.end) }",
                                      entry("a", ".t.begin") + entry("lost", ".t.items") + entry("z", ".t.end") +
                                      "long reset(void) { return (long)&a ^ (long)&z; }"),
    "vectors": (".v : { *(.isr_vector) }", "void reset(void) {}\n" + entry("lost", ".isr_vector")),
    "vectors with no rule": ("", "void reset(void) {}\n" + entry("lost", ".vectors")),
    "vectors of any name": (".v : { *(.boot) }",
                            'void reset(void) {}\n__attribute__((section(".boot"))) void (*const lost)(void) = reset;'),
}


@pytest.mark.parametrize("linker", LINKERS)
@pytest.mark.parametrize("name", LOSSES)
def test_a_lost_entry_is_found_and_keep_brings_it_back(name, linker, tmp_path):
    command = firmware(tmp_path, linker, *LOSSES[name])
    document, status = explain(tmp_path, command, "--verify")
    (table,) = [table for table in document["sections"] if table["problem"]]
    assert (status, [entry["name"] for entry in table["inputs"] if entry["lost"]]) == (1, ["lost"])
    assert "lost" not in linked_symbols(command, tmp_path)
    apply_to_script(table["fixes"][0], tmp_path)
    assert "lost" in linked_symbols(command, tmp_path)
    # The script has the code first, which is wrong for a table that holds the entry point.
    document, status = explain(tmp_path, command)
    kinds = [finding["kind"] for finding in document["image"]]
    is_misplaced = name == "vectors of any name" and kinds == ["vectors-misplaced"]
    assert status == is_misplaced and not any(table["problem"] for table in document["sections"])


REGIONS = {
    "data": (".data : { _sdata = .; *(.special) *(.data*) _edata = .; }", reader("_sdata", "_edata")),
    "copied from rom": (".ccm : AT(0x9000) { _sccm = .; *(.special) _eccm = .; } _siccm = LOADADDR(.ccm);",
                        reader("_sccm", "_eccm", "_siccm")),
    "not loaded": (".dma (NOLOAD) : { dma_start = .; *(.special) dma_end = .; }", reader("dma_start", "dma_end")),
    "between two tables": (".a : { a_start = .; *(.a) a_end = .; } .s : { *(.special) } "
                           ".b : { b_start = .; *(.b) b_end = .; }", reader("a_start", "a_end", "b_start", "b_end")),
    "nothing reads it": (".t : { t_start = .; *(.special) t_end = .; } size = t_end - t_start;", "void reset(void) {}"),
    "code in ram": (".ram : { ram_start = .; *(.special .ramfunc) ram_end = .; }",
                    reader("ram_start", "ram_end") + '__attribute__((section(".ramfunc"))) void idle(void) {}'),
}


@pytest.mark.parametrize("name", REGIONS)
def test_an_unused_variable_in_a_region_raises_no_alarm(name, tmp_path):
    layout, source = REGIONS[name]
    command = firmware(tmp_path, "ld.lld-22", layout, source + entry("unused", ".special"))
    document, status = explain(tmp_path, command)
    assert (status, document["sections"]) == (0, []) and "unused" not in linked_symbols(command, tmp_path)


def test_an_earlier_rule_takes_the_entries(tmp_path):
    table_rule = ".t : { t_start = .; KEEP(*(.rodata.cmds)) t_end = .; }"
    source = reader("t_start", "t_end") + entry("lost", ".rodata.cmds")
    command = firmware(tmp_path, "ld.lld-22", ".r : { *(.rodata*) }\n" + table_rule, source)
    (table,) = explain(tmp_path, command, "--verify")[0]["sections"]
    assert (table["cause"], table["kept_bytes"]) == ("renamed-by-script", 0)
    assert "ahead of the rule at fw.ld:4" in table["fixes"][0]["text"]
    found = linked_symbols(firmware(tmp_path, "ld.lld-22", table_rule, source), tmp_path)
    assert found["t_end"] - found["t_start"] == 4


@pytest.mark.parametrize("layout, source", [
    (".i : { __init_array_start = .; *(.init_array*) __init_array_end = .; }",
     reader("__init_array_start", "__init_array_end")),
    ("", "void reset(void) {}")])
def test_constructors_and_a_compiler_that_ignores_retain(layout, source, tmp_path):
    source += "volatile int ready;\n__attribute__((constructor)) void setup(void) { ready = 1; }\n"
    command = firmware(tmp_path, "arm-none-eabi-ld", layout, source, "arm-none-eabi-gcc -ffunction-sections -c")
    (table,) = explain(tmp_path, command)[0]["sections"]
    assert "setup" not in linked_symbols(command, tmp_path) and not any("retain" in f["text"] for f in table["fixes"])
    apply_to_script(table["fixes"][0], tmp_path)
    assert "setup" in linked_symbols(command, tmp_path)


@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_a_fragment_that_is_inserted_into_the_default_script(linker, tmp_path):
    need("ld." + linker)
    build(tmp_path, {
        "fw.ld": "\nSECTIONS { .tests : { tests_begin = .; *(.tests) tests_end = .; } } INSERT AFTER .data;\n",
        "main.c": reader("tests_begin", "tests_end").replace("long reset", "int main") + entry("lost", ".tests"),
    }, "gcc -c main.c")
    command = ["gcc", f"-fuse-ld={linker}", "-Wl,--gc-sections,-T,fw.ld", "main.o"]
    (table,) = explain(tmp_path, command)[0]["sections"]
    assert (table["name"], table["problem"]) == ("tests_begin..tests_end", True)
    apply_to_script(table["fixes"][0], tmp_path)
    assert "lost" in linked_symbols(command, tmp_path)
