"""`coalesced --types`. Each clash is written into the source under -DB, and the rest must be quiet."""

import pytest

from macho_support import cc, link
from support import build, marked_line, report, xinspect

CLASHES = """
struct One { int one; }; struct Two { int two; };
#ifndef B
namespace shop { struct Order { int total; }; }  // @plain
struct Swapped { int x, y; };
struct Retyped { int value; };
struct Bits { unsigned low : 3, high : 5; };
struct Derived : One, Two {};
struct Slots { virtual void open() {} virtual void close() {} };
enum class Colour { red, green };
typedef struct { char text[8]; } Label;
struct Inner { union { int a; short b; }; };
struct Aligned { int a; };
template <class T, unsigned N> struct Box { T items[N]; };
#else
namespace shop { struct Order { long stamp; int total; }; }  // @audited
struct Swapped { int y, x; };
struct Retyped { float value; };
struct Bits { unsigned low : 4, high : 4; };
struct Derived : Two, One {};
struct Slots { virtual void close() {} virtual void open() {} };
enum class Colour { red, green = -2 };
typedef struct { char text[9]; } Label;
struct Inner { union { int a; char b; }; };
struct alignas(16) Aligned { int a; };
template <class T, unsigned N> struct Box { T items[N + 1]; };
#endif
struct All { shop::Order a; Swapped b; Retyped c; Bits d; Derived e; Slots f; Colour g; Label h; Inner i; Aligned j;
             Box<const unsigned long *, 2> k; };
All NAME;
"""
EXPECTED = {"shop::Order": "member", "Swapped": "member", "Retyped": "member", "Bits": "member", "Derived": "base",
            "Slots": "virtual-function", "Colour": "enumerator", "Label": "member", "Inner": "member",
            "Aligned": "size", "Box": "member", "All": "member"}
INNOCENT = """
#include <cstdarg>
#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>
#ifdef B
typedef long Number;
struct Opaque;
struct [[gnu::abi_tag("v2")]] Tagged { long value; long get() { return value; } };
#else
typedef char Number;
struct Opaque { int inside; };
struct Tagged { char value; long get() { return value; } };
#endif
struct Base { virtual ~Base() {} virtual operator unsigned long() { return 1; } int base; };
struct Left : virtual Base { virtual Left *copy() { return this; } };
struct Right { virtual void turn() {} };
enum Wide : long long { low = -1, high = 1LL << 40 }; enum Small : signed char { minus = -3 };
struct Shared : Left, Right {
  Shared *copy() override { return this; } void turn() override {}
  static int count; static const int limit = 3;
  unsigned flag : 1, : 0, whole : 32; long long far : 40; char16_t letter; wchar_t wide; bool truth;
  struct { int x, y; } point; union { float f; char bytes[4]; };
  void (Base::*method)(); int Base::*field; Opaque *opaque; int grid[2][3]; std::max_align_t aligned; va_list list;
  Wide w; Small s; std::map<std::string, std::vector<short>> table; decltype(nullptr) none; char rest[0];
};
struct __attribute__((packed)) Packed { char first; int across : 30; };
template <class T> struct Holder { T held; struct Nested { T again; } nested; };
template <auto V> struct Constant { decltype(V) value = V; };
namespace { struct Scratch { Number value; }; }
static Holder<Scratch> scratch;
long NAME(Number n) {
  struct Local { Number value; };
  static Holder<Holder<Local>> local; static Constant<Number(1)> constant; static Packed packed;
  auto lambda = [n] { return n; };
  static Holder<decltype(lambda) *> closure; std::function<long()> call = lambda;
  auto shared = std::make_shared<Shared>();
  return (long)&scratch + (long)&local + (long)&constant + (long)&closure + (long)&packed + call() + *shared +
         Tagged().get();
}
"""


def clashes(*inputs, status=1, **options):
    found = report("coalesced", "--types", *inputs, status=status, **options)["types"]
    return {clash["name"].split("<")[0]: clash["definitions"] for clash in found}


@pytest.mark.parametrize("first, second", [
    ("g++ -O2 -g -c", "g++ -O0 -gdwarf-2 -c"), ("g++ -O2 -g -c", "clang-22 -O2 -g -fstandalone-debug -c"),
    ("g++ -gdwarf-4 -fdebug-types-section -c", "clang-22 -g -fdebug-types-section -fstandalone-debug -c"),
    ("g++ -g -gsplit-dwarf -c", "g++ -g -fdebug-types-section -c"), (cc("-O2"), cc("-O0"))])
def test_each_kind_of_clash(tmp_path, first, second):
    build(tmp_path, {"t.cpp": CLASHES}, f"{first} -DNAME=a t.cpp -o a.o", f"{second} -DNAME=b -DB t.cpp -o b.o")
    found = clashes("a.o", "b.o", cwd=tmp_path)
    assert {name: definitions[1]["difference"]["kind"] for name, definitions in found.items()} == EXPECTED
    assert [(entry["file"].rsplit("/")[-1], entry["line"], entry["size"], entry["objects"])
            for entry in found["shop::Order"]] == [("t.cpp", marked_line(CLASHES, "plain"), 4, ["a.o"]),
                                                   ("t.cpp", marked_line(CLASHES, "audited"), 16, ["b.o"])]
    text = found["shop::Order"][1]["difference"]["text"]
    assert "stamp at offset 0, where the first has int total at offset 0" in text


@pytest.mark.parametrize("compiler, commands", [
    ("g++ -O2 -g -c", ["ar rc out a.o b.o"]),
    ("g++ -O2 -g -fPIC -c", ["g++ -shared a.o b.o -o out"]),
    ("g++ -O2 -g -fPIC -c", ["g++ -shared a.o b.o -o out", "objcopy --only-keep-debug out out.debug",
                             "objcopy -S --add-gnu-debuglink=out.debug out"]),
    ("g++ -O2 -gdwarf-4 -fPIC -c", ["g++ -shared a.o b.o -o out", "cp out twin", "dwz -m common out twin"]),
    ("g++ -O2 -g -flto -fPIC -c", ["g++ -flto -shared a.o b.o -o out"]),
    (cc("-O2"), [link("lld", "-dylib a.o b.o -o out")]),
    (cc("-O2"), [link("lld", "-dylib a.o b.o -o out"), "dsymutil-22 out", "rm a.o b.o"]),
], ids=["archive", "image", "debuglink", "dwz", "lto", "debug-map", "dsym"])
def test_archives_and_linked_images(tmp_path, compiler, commands):
    build(tmp_path, {"a.cpp": CLASHES, "b.cpp": CLASHES}, f"{compiler} -DNAME=a a.cpp",
          f"{compiler} -DNAME=b -DB b.cpp", *commands)
    found = clashes("out", cwd=tmp_path)
    assert set(found) == set(EXPECTED) and [entry["size"] for entry in found["shop::Order"]] == [4, 16]


def test_no_false_alarm(tmp_path):
    compilers = ["g++ -std=c++17 -O2 -g", "g++ -std=c++20 -O0 -gdwarf-3 -DB", "clang-22 -std=c++20 -O1 -g -DB",
                 "clang-22 -std=c++17 -O0 -gdwarf-4 -fstandalone-debug"]
    build(tmp_path, {"t.cpp": INNOCENT, "c.c": "struct Base { char other[99]; } base;"}, "gcc -g -c c.c",
          *[f"{compiler} -c -DNAME=f{number} t.cpp -o {number}.o" for number, compiler in enumerate(compilers)])
    document = report("coalesced", "--types", "c.o", "0.o", "1.o", "2.o", "3.o", cwd=tmp_path)
    assert document["types"] == [] and document["compared_count"] > 100
    assert report("coalesced", "--types", "0.o", "3.o", cwd=tmp_path)["compared_count"] > 100


@pytest.mark.parametrize("flags, cause", [("", "no DWARF"), ("-g1", "only lines")])
def test_what_cannot_be_compared_is_no_all_clear(tmp_path, flags, cause):
    build(tmp_path, {"t.cpp": CLASHES}, "g++ -g -DNAME=a -c t.cpp -o a.o", f"g++ {flags} -DNAME=b -DB -c t.cpp -o b.o")
    result = xinspect("coalesced", "--types", "a.o", "b.o", cwd=tmp_path)
    assert result.returncode == 2 and "b.o: not all" in result.stderr and cause in result.stderr


def test_a_link_command_compares_only_what_it_takes(tmp_path):
    build(tmp_path, {"t.cpp": CLASHES}, "g++ -g -fPIC -DNAME=a -c t.cpp -o a.o",
          "g++ -g -fPIC -DNAME=b -DB -c t.cpp -o b.o", "ar rc libb.a b.o")
    assert clashes("--", "ld.bfd", "-shared", "a.o", "libb.a", status=0, cwd=tmp_path) == {}
    assert "shop::Order" in clashes("--", "ld.bfd", "-shared", "a.o", "-u", "b", "libb.a", cwd=tmp_path)
