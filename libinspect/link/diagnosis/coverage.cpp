#include "link/diagnosis/coverage.h"

#include <algorithm>
#include <map>

#include "link/collection/failures.h"
#include "link/inputs/toolchain.h"
#include "link/tables/lookup_tables.h"
#include "support/error.h"
#include "support/text.h"

namespace inspect::link {
namespace {

std::string tables_of_kind(const Collection& collection, TableKind kind, std::string_view description) {
  Names names;
  for (const Table& table : collection.tables) {
    if (table.kind == kind) names.push_back(table.name);
  }
  return fmt::format("{}: {}", description, names.empty() ? "none" : in_words(names));
}

std::string members_left_out(const Graph& graph) {
  std::map<std::string_view, size_t> counts;
  for (const LinkedFile& file : graph.files) {
    if (!file.is_loaded() && !file.member.empty()) ++counts[file.path];
  }
  std::erase_if(counts, [](const auto& archive) { return is_toolchain_file(archive.first); });
  size_t members = 0;
  for (const auto& [path, count] : counts) members += count;
  if (members == 0) return "archive members that are left out, apart from the toolchain's: none";
  return fmt::format("{} left out of {}, for registrations", count_of(members, "member"),
                     count_of(counts.size(), "archive"));
}

Sentences what_was_checked(const Collection& collection) {
  const Link& link = collection.link;
  const bool is_macho = link.format() == Format::macho;
  Sentences checked{
      tables_of_kind(collection, TableKind::section_bounds,
                     is_macho ? "tables with section$start or segment$start" : "tables with __start_ or __stop_")};
  if (link.options.output == OutputKind::relocatable) return checked;
  if (link.script.has_layout)
    checked.push_back(tables_of_kind(collection, TableKind::script_symbols, "tables between script symbols"));
  if (link.script.has_layout || link.format() == Format::coff) {
    checked.push_back(tables_of_kind(collection, TableKind::markers, "tables between marker variables"));
  }
  if (is_macho) checked.push_back(tables_of_kind(collection, TableKind::lookup, "tables that getsectiondata finds"));
  checked.push_back(tables_of_kind(collection, TableKind::implicit, "vectors, boot headers and constructors"));
  checked.push_back(members_left_out(link.graph));
  checked.emplace_back(
      "the image: its entry point, vectors, handlers, constructors, and what is used with no relocation");
  return checked;
}

}  // namespace

void describe_coverage(const Collection& collection, AtomNames& names, Diagnosis& diagnosis) {
  const Link& link = collection.link;
  diagnosis.checked = what_was_checked(collection);
  for (const u32 function : unresolved_lookups(link)) {
    if (!collection.marks.atoms[function].is_live()) continue;
    diagnosis.unchecked.push_back(
        fmt::format("{} in {} looks up a section, and its constant strings name none in this link",
                    names.name(function), link.graph.file_of(function).name()));
  }
  if (link.has_gcc_bitcode && std::ranges::count(collection.tables, TableKind::markers, &Table::kind) != 0) {
    diagnosis.unchecked.emplace_back("entries between marker variables that GCC's LTO drops, as not marked used");
  }
  if (diagnosis.verdict.by != Witness::model) return;
  if (knows_every_definition(link)) diagnosis.checked.emplace_back("undefined and duplicate symbols");
  diagnosis.unchecked.emplace_back(
      "what only a linker finds: full regions, relocations, mixed ABIs, and undefined names that it might define "
      "itself");
  if (link.options.warnings.are_fatal) {
    diagnosis.unchecked.emplace_back("warnings about layout and options, which this command makes errors");
  }
  if (!link.unread_libraries.empty()) {
    diagnosis.unchecked.push_back(fmt::format("undefined symbols, and whatever is in {}, which this machine lacks",
                                              in_words(link.unread_libraries)));
  }
}

}  // namespace inspect::link
