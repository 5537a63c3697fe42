// The input is tried as a linker script, a version script, a response file, a .def file, a text stub, C++ source and
// each kind of object.
#include "link/command/options.h"
#include "link/diagnosis/class_members.h"
#include "link/inputs/bitcode.h"
#include "link/inputs/pe_driver.h"
#include "link/inputs/placement.h"
#include "link/inputs/resolver.h"
#include "link/inputs/text_stub.h"
#include "support/error.h"

using namespace inspect;
using namespace inspect::link;

namespace {

void resolve(const ObjectPtr& object) {
  if (object->kind == ObjectKind::library) return;
  Graph graph;
  const Rules rules;
  Resolver resolver(graph, rules);
  resolver.load(resolver.add({.object = object}));
  resolver.load(resolver.add({.object = object}));
  resolver.finish();
  object->read_labels();
  object->read_uncompiled_sections();
}

void place(const Script& script) {
  Graph graph;
  graph.files.push_back({.path = "lib.a", .member = "x.o"});
  graph.atoms = {{.section = ".text.main", .file = 0}, {.section = "meta", .file = 0}};
  place_sections(script, Rules(), graph);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const u8* data, size_t size) {
  const Bytes bytes(data, size);
  const std::string_view text = as_text(bytes);
  // Any file that the text names holds its start, so that cycles are reached but stay small.
  const TextSource read = [&](const std::string& /*path*/) { return std::string(text.substr(0, 200)); };
  Problems problems;
  attempt(problems, [&] {
    Script script;
    script.read(text, "input", read);
    place(script);
  });
  attempt(problems, [&] {
    VersionScript versions;
    Scanner in(text, "input");
    versions.read(in);
    versions.hides("_ZN4tree4growEv");
  });
  const std::string_view line = text.substr(0, 4096);
  attempt(problems, [&] { parse_gnu_options(expand_response_files(split_words(line), read)); });
  attempt(problems, [&] { parse_apple_options(split_words(line), read); });
  attempt(problems, [&] { parse_microsoft_options(split_windows_words(line)); });
  find_class_members(text, "Oven");
  attempt(problems, [&] { read_module_exports(text); });
  attempt(problems, [&] { read_text_stub(text, "arm64"); });
  attempt(problems, [&] { resolve(read_llvm_bitcode(bytes)); });
  attempt(problems, [&] { resolve(read_elf_object(bytes, true)); });
  attempt(problems, [&] { resolve(read_macho_object(bytes)); });
  attempt(problems, [&] { resolve(read_coff_object(bytes)); });
  return 0;
}
