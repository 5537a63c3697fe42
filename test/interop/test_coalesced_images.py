"""`coalesced` across linked images. For ELF, running the program shows which copies the loader used."""

import pytest

from macho_support import cc, link
from support import build, report, run

LIBRARY = "MARK int limit() { return LIMIT; }\nint NAME() { return limit(); }\n"
MAIN = "int first(), second(); int main() { return first() * 10 + second(); }"
SHAPE = """
struct Shape { virtual ~Shape() {} };
inline int &counter() { static int count; return count; }
static int &own() { static int count; return count; }
inline const char *word() { static const char text[] = "abc"; return text; }
__attribute__((visibility("default"))) Shape *make();
"""
SPLIT = {"l.cpp": SHAPE + "Shape *make() { ++counter(); own() += *word(); return new Shape; }",
         "m.cpp": SHAPE + "int main() { Shape shape; delete make(); own() += *word(); return counter(); }"}


@pytest.mark.parametrize("first, second, order, status, kept, fate", [
    ("-DMARK=inline", "-DMARK=inline", "./libfirst.so ./libsecond.so", 11, "first", "discarded"),
    ("-DMARK=inline", "-DMARK=inline", "./libsecond.so ./libfirst.so", 22, "second", "discarded"),
    ("-DMARK=inline", "-DMARK=", "./libfirst.so ./libsecond.so", 11, "first", "discarded"),
    ("-DMARK=inline", "-DMARK=inline -Wl,-Bsymbolic-functions", "./libfirst.so ./libsecond.so", 12, "first",
     "unshared"),
    ("-DMARK=inline", "-DMARK=inline -fvisibility=protected", "./libfirst.so ./libsecond.so", 12, "first", "unshared"),
    ("-DMARK=inline -Wl,--default-symver", "-DMARK=inline -Wl,--default-symver", "./libfirst.so ./libsecond.so", 12,
     None, None),
], ids=["first", "link-order", "weak-beats-strong", "symbolic", "protected", "versions"])
def test_the_loaders_choice(tmp_path, first, second, order, status, kept, fate):
    build(tmp_path, {"l.cpp": LIBRARY, "m.cpp": MAIN},
          f"g++ -shared -fPIC {first} -DLIMIT=1 -DNAME=first l.cpp -o libfirst.so",
          f"g++ -shared -fPIC {second} -DLIMIT=2 -DNAME=second l.cpp -o libsecond.so", f"g++ m.cpp {order} -o app")
    assert run(tmp_path / "app", cwd=tmp_path).returncode == status
    symbols = report("coalesced", "libfirst.so", "libsecond.so", "app", cwd=tmp_path)["symbols"]
    other = "libsecond.so" if kept == "first" else "libfirst.so"
    assert [(symbol["name"], symbol["kept"], symbol[fate]) for symbol in symbols] == (
        [("_Z5limitv", f"lib{kept}.so", [other])] if kept else [])


def split(document):
    return sorted(problem["text"].split(" should be one")[0] for problem in document["problems"])


@pytest.mark.parametrize("library, program", [("", ""), ("-fvisibility=hidden", ""), ("", "-fvisibility=hidden"),
                                              ("-Wl,-Bsymbolic -fno-gnu-unique", "")])
def test_elf_copies_that_should_be_one(tmp_path, library, program):
    build(tmp_path, SPLIT, f"g++ -shared -fPIC {library} l.cpp -o libl.so", f"g++ {program} m.cpp ./libl.so -o app")
    is_split = run(tmp_path / "app", cwd=tmp_path).returncode == 0
    assert is_split == bool(library or program)
    document = report("coalesced", "app", "libl.so", cwd=tmp_path, status=int(is_split))
    assert split(document) == ["counter()::count", "typeinfo for Shape"] * is_split


@pytest.mark.parametrize("flags", ["", "-fvisibility=hidden"])
@pytest.mark.parametrize("arch, fixups", [("arm64", "-no_fixup_chains"), ("arm64", "-fixup_chains"), ("x86_64", "")])
def test_mach_o_copies_that_should_be_one(tmp_path, flags, arch, fixups):
    build(tmp_path, SPLIT, cc(f"{flags} -frtti l.cpp m.cpp", arch),
          link("lld", f"{fixups} -undefined dynamic_lookup -dylib l.o -o l", arch),
          link("lld", f"{fixups} -undefined dynamic_lookup m.o l -o app", arch))
    document = report("coalesced", "app", "l", cwd=tmp_path, status=int(bool(flags)))
    assert split(document) == ["counter()::count", "typeinfo for Shape"] * bool(flags)
