// The readers of linker scripts, options and text stubs. Random scripts are written from values, and must read back as
// those.
#include <doctest/doctest.h>
#include <fnmatch.h>

#include <random>

#include "link/inputs/text_stub.h"
#include "link/script/script.h"
#include "support/error.h"

using namespace inspect;
using namespace inspect::link;

namespace {

Script script_of(const std::string& text) {
  Script script;
  script.read(text, "board.ld",
              [](const std::string& name) { return name == "self.ld" ? "INCLUDE self.ld" : "*(.included)"; });
  return script;
}

Options gnu_options(const char* line) { return parse_gnu_options(split_words(line)); }

}  // namespace

TEST_CASE("a script gives its entry, rules, regions and assignments") {
  const Script script = script_of(R"(ENTRY(reset) REGION_ALIAS("ROM", FLASH)
MEMORY { FLASH (rx) : ORIGIN = 0, LENGTH = 16K }
SECTIONS {
  .text : { KEEP(*(.vectors)) *(EXCLUDE_FILE(*crt.o) .text*) INCLUDE more.ld } >ROM
  .data : { start = .; lib.a:x.o(SORT(.data.*)) PROVIDE(end = start + 4); } > RAM AT> FLASH :data =0xff
  .heap (NOLOAD) : { *(.heap) }
})");
  CHECK(script.entry == "reset");
  REQUIRE(script.placements.size() == 5);
  CHECK((script.placements[0].is_kept && script.placements[0].place == "board.ld:4"));
  CHECK(script.placements[1].sections[0].excluded_files == Globs{"*crt.o"});
  CHECK(script.placements[2].place == "more.ld:1");
  CHECK((script.placements[3].file == "lib.a:x.o" && script.placements[3].is_sorted));
  CHECK(script.placements[4].is_unloaded);
  CHECK(script.output_sections.at(".text").region == "FLASH");
  CHECK((script.output_sections.at(".data").region == "RAM" &&
         script.output_sections.at(".data").load_region == "FLASH"));
  REQUIRE(script.assignments.size() == 2);
  CHECK(script.assignments[0].position == 3U);
  CHECK((script.assignments[1].is_provided && script.assignments[1].reads == SymbolNames{"start"}));
}

TEST_CASE("a damaged script is an error that gives its line") {
  CHECK_THROWS_WITH(script_of("SECTIONS {\n.text : { *(.text }\n}"), doctest::Contains("board.ld:2"));
  CHECK_THROWS_WITH(script_of("/* open"), doctest::Contains("a comment has no end"));
  CHECK_THROWS_WITH(script_of("INCLUDE self.ld"), doctest::Contains("nested too deeply"));
}

TEST_CASE(
    "a random script reads back as it was written, however it is spaced, and no part of it is taken for the whole") {
  std::mt19937 random(21);
  const std::vector<std::string> spaces{" ", "\n", "\r\n\t", " /* } ; */ "};
  const auto space = [&] { return spaces[random() % spaces.size()]; };
  for (int round = 0; round < 60; ++round) {
    std::vector<std::tuple<std::string, std::string, bool, std::string>> written;
    std::string text = "SECTIONS" + space() + "{" + space();
    for (unsigned section = 1 + random() % 4; section > 0; --section) {
      const std::string output = ".out" + std::to_string(section);
      text += output + space() + (random() % 2 == 0 ? "0x100 " : "") + ":" + space() + "{" + space();
      for (unsigned rule = random() % 4; rule > 0; --rule) {
        const std::string glob = ".in" + std::to_string(random() % 9) + (random() % 2 == 0 ? "*" : "");
        const bool is_kept = random() % 2 == 0;
        const std::string plain = "*(" + (random() % 2 == 0 ? glob : "SORT_BY_NAME(" + space() + glob + ")") + ")";
        const std::string spelt = is_kept ? "KEEP" + space() + "(" + plain + ")" : plain;
        written.emplace_back(output, glob, is_kept, spelt);
        text += (random() % 3 == 0 ? ". = ALIGN(4);" + space() : "") + spelt + space();
      }
      text += "}" + space() + (random() % 2 == 0 ? ">RAM" + space() : "");
    }
    text += "}";
    decltype(written) read;
    for (const Placement& rule : script_of(text).placements) {
      read.emplace_back(rule.output, rule.sections.at(0).glob, rule.is_kept,
                        text.substr(text.size() - rule.start.from_end, rule.start.from_end - rule.end.from_end));
    }
    CHECK_MESSAGE(read == written, text);
    CHECK_THROWS_AS(script_of(text.substr(0, 1 + random() % (text.size() - 1))), Error);
  }
}

TEST_CASE("matches_glob agrees with the C library's fnmatch") {
  std::mt19937 random(24);
  const std::vector<std::string> pieces{"a", "b", ".", "*", "?", "[ab]", "[!a]", "[a-c]", "[\\]a]", "[]b-]", "\\*"};
  for (int round = 0; round < 3000; ++round) {
    std::string pattern;
    std::string text;
    for (unsigned left = random() % 5; left > 0; --left) pattern += pieces[random() % pieces.size()];
    for (unsigned left = random() % 6; left > 0; --left) text += "abc.*"[random() % 5];
    CHECK_MESSAGE(matches_glob(pattern, text) == (fnmatch(pattern.c_str(), text.c_str(), 0) == 0), pattern, " ", text);
  }
}

TEST_CASE("a later option undoes an earlier one") {
  CHECK(gnu_options("--error-unresolved-symbols --warn-unresolved-symbols").allows_undefined == true);
  CHECK(!gnu_options("--warn-unresolved-symbols --error-unresolved-symbols").allows_undefined.value_or(false));
  CHECK(!gnu_options("--allow-multiple-definition --no-allow-multiple-definition").allows_duplicates);
  CHECK(!gnu_options("--gc-keep-exported --no-gc-keep-exported").keeps_exportable);
  CHECK(!gnu_options("-pie --no-pic-executable").is_position_independent);
}

TEST_CASE("an option may be cut short while it stays unambiguous") {
  CHECK(gnu_options("--gc-section").collects);
  CHECK(!gnu_options("--gc-sections --no-gc-sec").collects);
  CHECK(gnu_options("--version-scr v.map").version_scripts == FilePaths{"v.map"});
  CHECK(gnu_options("--gc").unknown == Words{"--gc"});
}

TEST_CASE("a text stub gives the symbols of its target, and the libraries that it does not inline") {
  const ObjectPtr stub = read_text_stub(R"(--- !tapi-tbd
tbd-version: 4
install-name: '/usr/lib/libkit.dylib'
reexported-libraries:
  - targets: [ arm64-macos ]
    libraries: [ /usr/lib/libinner.dylib, /usr/lib/libouter.dylib ]
exports:
  - targets: [ x86_64-macos ]
    symbols: [ _old ]
  - symbols:
      - '_it''s'  # a list need not be in brackets
    targets: [ arm64e-macos ]
--- !tapi-tbd
install-name: /usr/lib/libinner.dylib
exports: [ { targets: [ arm64-macos ], objc-eh-types: [ Kit ] } ]
...
)",
                                        "arm64");
  REQUIRE(stub->symbols.size() == 2);
  CHECK((stub->symbols[0].name == "_it's" && stub->symbols[1].name == "_OBJC_EHTYPE_$_Kit"));
  CHECK((stub->reexports.size() == 1 && stub->reexports[0] == "/usr/lib/libouter.dylib"));
  CHECK_THROWS_WITH(read_text_stub("---\nexports: [ a\n", "arm64"), doctest::Contains("line 3"));
  CHECK_THROWS_WITH(read_text_stub(std::string(500, '['), "arm64"), doctest::Contains("too deeply"));
}
