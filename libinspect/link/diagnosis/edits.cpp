#include "link/diagnosis/edits.h"

#include <algorithm>
#include <cctype>

#include "link/tables/regions.h"
#include "support/error.h"
#include "support/text.h"

namespace inspect::link {
namespace {

/// 100 times the major number plus the minor, of the version that follows the last `mark`. 0 if there is none.
u64 version_after(std::string_view comment, std::string_view mark) {
  const size_t place = comment.rfind(mark);
  if (place == comment.npos) return 0;
  const std::string_view version = comment.substr(place + mark.size());
  const std::string_view rest = version.substr(version.find('.') + 1);
  return parse_decimal(version.substr(0, version.find('.'))).value_or(0) * 100 +
         parse_decimal(rest.substr(0, rest.find('.'))).value_or(0);
}

/// Whether an assembler or a script takes the name with no quotes. Both allow letters, digits, `_`, `.` and `$`.
bool needs_no_quotes(std::string_view name) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '.' || letter == '$';
  };
  return !name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) == 0 && std::ranges::all_of(name, is_plain);
}

std::string in_assembly(std::string_view name) {
  return needs_no_quotes(name) ? std::string(name) : '"' + in_c_string(name) + '"';
}

/// A script has no way to escape a quote, so a wildcard stands for one.
std::string in_script(std::string_view name) {
  std::string text(name);
  if (needs_no_quotes(name)) return text;
  std::ranges::replace(text, '"', '?');
  return '"' + text + '"';
}

SymbolNames entry_names(AtomNames& names, const Graph& graph, const std::vector<u32>& atoms) {
  SymbolNames all;
  for (const u32 atom : atoms) {
    for (const std::string_view symbol : names.symbols(atom)) all.push_back(readable(symbol));
    if (names.symbols(atom).empty()) all.push_back("the entry in " + graph.file_of(atom).name());
  }
  return all;
}

Edit c_retention_edit(const Link& link, AtomNames& names, const std::vector<u32>& entries) {
  if (link.format() != Format::coff) {
    return {Change::mark, entry_names(names, link.graph, entries),
            link.format() == Format::macho ? "__attribute__((used))" : "__attribute__((used, retain))"};
  }
  const std::string_view symbol = link.graph.global_name_of(entries[0]);
  Edit edit(Change::include_by_pragma, readable(symbol), in_c_string(symbol));
  edit.is_for_each_entry = entries.size() > 1;
  return edit;
}

}  // namespace

bool is_rust(const Graph& graph, u32 atom) { return graph.file_of(atom).object->read_producer().is_rust; }

bool needs_retain_attribute(const Link& link, const std::vector<u32>& entries) {
  return link.format() == Format::elf &&
         !std::ranges::all_of(entries, [&](u32 entry) { return is_rust(link.graph, entry); });
}

bool can_mark_retained(const Link& link, u32 entry) {
  if (link.format() == Format::macho) return true;
  const Producer producer = link.graph.file_of(entry).object->read_producer();
  // /INCLUDE takes a global symbol.
  if (link.format() == Format::coff) return !link.graph.global_name_of(entry).empty();
  // Before 1.89, `#[used]` bound only the compiler. Those that record no version are older still.
  if (producer.is_rust) return version_after(producer.comment, "rustc version ") >= 189;
  if (const u64 clang = version_after(producer.comment, "clang version "); clang != 0) return clang >= 1300;
  // GCC ignores `retain` for a target with no operating system unless it was configured for it, and Debian's is not.
  return !producer.comment.starts_with("GCC: ") ||
         (version_after(producer.comment, ") ") >= 1100 && !producer.is_bare_metal);
}

Edits retention_edit(const Link& link, AtomNames& names, const std::vector<u32>& entries) {
  std::vector<u32> in_rust;
  std::vector<u32> in_c;
  for (const u32 entry : entries) (is_rust(link.graph, entry) ? in_rust : in_c).push_back(entry);
  Edits edits;
  if (!in_c.empty()) edits.push_back(c_retention_edit(link, names, in_c));
  if (!in_rust.empty()) edits.emplace_back(Change::mark, entry_names(names, link.graph, in_rust), "#[used]");
  return edits;
}

Edits relocation_edit(const Collection& collection, AtomNames& names, const std::vector<u32>& entries) {
  const Graph& graph = collection.link.graph;
  if (std::ranges::any_of(entries, [&](u32 entry) { return is_rust(graph, entry); })) return {};
  const u32 first = entries[0];
  const std::string_view target = names.symbols(first).empty() ? graph.atoms[first].section : names.symbols(first)[0];
  const std::string directive =
      in_c_string(fmt::format(".reloc ., {}, {}", graph.file_of(first).object->no_op_relocation, in_assembly(target)));
  const bool can_use_list =
      is_root_name(collection.link, collection.rules, ".init_array") && !collection.rules.crashes_on_no_op_initializer;
  Edit edit(can_use_list ? Change::relocate_beside : Change::relocate_in_function, readable(target), directive);
  edit.is_for_each_entry = entries.size() > 1;
  return {edit};
}

Edits keep_edit(const Link& link, const Table& table, const std::vector<u32>& entries) {
  std::set<u32> own_rules;
  std::vector<u32> without_rule;
  for (const u32 entry : entries) {
    const u32 placement = link.graph.atoms[entry].placement;
    // KEEP around `*(.text*)` would keep the whole program.
    if (placement != none && !gathers_ordinary_sections(link.script.placements[placement])) {
      own_rules.insert(placement);
    } else {
      without_rule.push_back(entry);
    }
  }
  Edits edits;
  for (const u32 index : own_rules) {
    const Placement& rule = link.script.placements[index];
    edits.emplace_back(Change::wrap_in_keep, rule.text, "", rule.place);
  }
  if (without_rule.empty()) return edits;
  const std::string rule = keep_rule_for(link.graph, without_rule);
  if (const u32 shared = link.graph.atoms[without_rule[0]].placement; shared != none) {
    edits.emplace_back(Change::add_rule_before, rule, "", link.script.placements[shared].place);
  } else {
    const std::string_view output = table.kind == TableKind::implicit ? table.name : table.output;
    edits.emplace_back(Change::add_output_section, rule, in_script(output));
  }
  return edits;
}

std::string keep_rule_for(const Graph& graph, const std::vector<u32>& entries) {
  std::set<std::string> sections;
  for (const u32 entry : entries) sections.insert(in_script(graph.atoms[entry].section));
  return fmt::format("KEEP(*({}))", join(sections, " "));
}

std::string in_c_string(std::string_view text) {
  std::string escaped;
  for (const unsigned char letter : text) {
    if (letter == '"' || letter == '\\') escaped += '\\';
    escaped += letter < ' ' ? fmt::format("\\{:03o}", letter) : std::string(1, static_cast<char>(letter));
  }
  return escaped;
}

}  // namespace inspect::link
