"""Tables that are read, filled or bounded in unusual ways. Each program's exit status is the size that it saw."""

import shlex

import pytest
from macho_support import LINKERS, cc, link
from random_links import explain, linked_bytes
from support import build, need, run

ENTRY = '__attribute__((section("{}"), used{})) {};\n'
READER = "extern char __start_meta[] WEAK, __stop_meta[] WEAK;\nint size(void) { return __stop_meta - __start_meta; }\n"
SOURCES = {
    "reader.c": READER.replace("WEAK", ""),
    "weak.c": READER.replace("WEAK", "__attribute__((weak))"),
    "main.c": "int size(void);\nint main(void) { return size(); }\n",
    "apple.c": ENTRY.format("meta", ", retain", "static long apple"),
    "pear.c": ENTRY.format("meta", "", "static long pear"),
}


@pytest.fixture
def folder(tmp_path):
    build(tmp_path, SOURCES, f"gcc -fPIC -c {' '.join(SOURCES)}")
    return tmp_path


def seen_by_program(command, folder):
    """Nothing if it does not link or does not load."""
    if run(*command, "-o", "program", cwd=folder).returncode:
        return None
    status = run(folder / "program", cwd=folder).returncode
    return None if status == 127 else status


def only_table(folder, command, *flags):
    (table,) = explain(folder, command, *flags)[0]["sections"]
    return table


@pytest.mark.parametrize("reader", ["reader", "weak"])
@pytest.mark.parametrize("linker", ["lld", "bfd", "bfd -Wl,-z,start-stop-gc", "gold", "mold"])
def test_bounds_that_only_a_shared_library_reads(folder, linker, reader):
    need("ld." + linker.split()[0])
    build(folder, {}, f"gcc -shared {reader}.o -o libreader.so")
    for inputs in ("-Wl,--gc-sections pear.o", "-Wl,--gc-sections apple.o pear.o", "apple.o pear.o"):
        command = f"gcc -fuse-ld={linker} main.o {inputs} ./libreader.so".split()
        table = only_table(folder, command)
        assert table["readers"][0]["file"] == "./libreader.so"
        assert table["links"] == (linked_bytes(command, "meta", folder) is not None)
        assert table["problem"] == (seen_by_program(command, folder) != 8 * len(table["inputs"])), inputs


@pytest.mark.parametrize("member, archive, is_lost", [
    ("int main(void) { return 0; }\nint other;\n", "libfruit.a", True),
    ("int main(void) { return 0; }\n", "libfruit.a", False),
    ("", "libgccfruit.a", True),
    ("", "libc.a", True)])
def test_a_member_is_excused_only_if_it_is_replaced(folder, member, archive, is_lost):
    build(folder, {"member.c": SOURCES["pear.c"] + member}, "gcc -c member.c", f"ar rcs {archive} member.o")
    table = only_table(folder, ["gcc", "-Wl,--gc-sections", "main.o", "reader.o", "apple.o", archive])
    assert table["cause"] == ("archive-member-not-extracted" if is_lost else "none")


@pytest.mark.parametrize("linker", ["lld", "bfd", "gold", "mold"])
def test_a_library_for_another_processor(folder, linker):
    need("ld." + linker)
    build(folder, {"32/reader.c": "int size(void) { return 0; }\n"}, "gcc -m32 -c 32/reader.c -o 32/reader.o",
          "ar rcs 32/libreader.a 32/reader.o", "ar rcs libreader.a reader.o")
    command = f"gcc -fuse-ld={linker} -Wl,--gc-sections main.o apple.o -L32 -L. -lreader".split()
    document, _ = explain(folder, command)
    if seen_by_program(command, folder) is None:
        assert "another processor" in document["unknown"][0]
    else:
        assert (document["unknown"], document["sections"][0]["kept_bytes"]) == ([], 8)


@pytest.mark.parametrize("layout, is_worked_out", [
    ("meta : { __start_meta = .; KEEP(*(meta)) __stop_meta = .; }", True),
    ("meta : { KEEP(*(meta)) __start_meta = .; }", True),
    ("meta : { *apple.o(meta) __stop_meta = .; KEEP(*(meta)) }", True),
    ("all : { KEEP(*(meta)) } __start_meta = ADDR(all); __stop_meta = ADDR(all) + SIZEOF(all);", True),
    ("all : { KEEP(*(meta)) } __start_meta = ADDR(all); __stop_meta = __start_meta + SIZEOF(all);", True),
    ("all : { KEEP(*(meta)) } __start_meta = ADDR(all); __stop_meta = ADDR(all);", True),
    ("a : { *apple.o(meta) } b : { KEEP(*(meta)) } __start_meta = ADDR(a); __stop_meta = ADDR(b) + SIZEOF(b);", True),
    ("all : { __start_meta = ALIGN(8); KEEP(*(meta)) } __stop_meta = ADDR(all) + SIZEOF(all);", True),
    ("meta : { __start_meta = . + 8; KEEP(*(meta)) __stop_meta = .; }", False),
    ("meta : { KEEP(*(meta)) } __start_meta = ADDR(meta); __stop_meta = ADDR(meta) + SIZEOF(meta) / 2;", False)])
def test_bounds_that_a_script_assigns(folder, layout, is_worked_out):
    build(folder, {"table.ld": f"SECTIONS {{ {layout} }} INSERT AFTER .data;\n"})
    command = "gcc -no-pie -Wl,--gc-sections,-T,table.ld main.o reader.o apple.o pear.o".split()
    table = only_table(folder, command)
    if is_worked_out:
        seen = seen_by_program(command, folder)
        assert (table["kept_bytes"], table["problem"]) == (seen, seen != 16)
    else:
        assert table["cause"] == "unknown"


@pytest.mark.parametrize("linker", LINKERS)
def test_the_bounds_of_a_segment(tmp_path, linker):
    source = 'extern char first __asm__("segment$start$__FRUIT"), data __asm__("segment$start$__DATA");\n' \
             '__attribute__((section("__FRUIT,__pear"))) long pear = 1;\nint main(void) { return &first - &data; }\n' \
             + ENTRY.format("__FRUIT,__apple", "", "long apple = 1")
    build(tmp_path, {"main.c": source}, cc("main.c", "arm64"))
    command = shlex.split(link(linker, "-dead_strip main.o", "arm64"))
    need(command[0])
    table = only_table(tmp_path, command, "--verify")
    assert (table["name"], table["cause"]) == ("__FRUIT", "partially-collected")
    assert [entry["name"] for entry in table["inputs"] if entry["lost"]] == ["_pear"]
    assert (linked_bytes(command, "__apple", tmp_path), linked_bytes(command, "__pear", tmp_path)) == (8, 0)


@pytest.mark.parametrize("option", ["--M=old", "--dependency-f=old"])
def test_the_real_link_writes_no_file_that_an_abbreviated_option_names(folder, option):
    """GNU ld takes any abbreviation."""
    build(folder, {"old": "old"})
    document, _ = explain(folder, ["gcc", "main.o", "reader.o", "apple.o", "-Wl," + option])
    assert document["verdict"] == {"links": True, "by": "linker"}
    assert (folder / "old").read_text() == "old"


@pytest.mark.parametrize("switch", ["--as-needed", "--no-as-needed"])
@pytest.mark.parametrize("linker", ["lld", "bfd", "gold", "mold"])
def test_a_member_that_only_a_shared_library_needs(folder, linker, switch):
    need("ld." + linker)
    files = {"plum.c": ENTRY.format("meta", "", "long plum = 1"),
             "user.c": "extern long plum;\nlong use(void) { return plum; }\n",
             "caller.c": "long use(void);\nlong call(void) { return use(); }\n"}
    build(folder, files, f"gcc -fPIC -c {' '.join(files)}", "ar rcs plum.a plum.o", "gcc -shared user.o -o user.so",
          "gcc -shared plum.o -o plum.so", f"gcc -shared user.o {folder}/plum.so -o whole.so")
    for caller in "", "caller.o":
        for inputs in "./user.so plum.a", "plum.a ./user.so", "plum.a ./whole.so":
            command = f"gcc -fuse-ld={linker} -Wl,--gc-sections,{switch} main.o reader.o apple.o {caller} {inputs}"
            table = only_table(folder, command.split())
            expected = linked_bytes(command.split(), "meta", folder)
            assert (table["links"], table["kept_bytes"]) == (expected is not None, expected or 0), command
            if expected is None:
                assert table["others"] == [], "lld goes back for the member"
