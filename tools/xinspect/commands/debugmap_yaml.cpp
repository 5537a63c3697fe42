#include "commands/debugmap_yaml.h"

#include <algorithm>

#include "cli/output.h"
#include "support/text.h"

namespace xinspect::debugmap_command {
namespace {

using namespace inspect;

/// Quotes as dsymutil does, and falls back on JSON's escapes, which are YAML's too.
std::string scalar(std::string_view text) {
  const auto is_word = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_' || letter == '.'; };
  if (text.starts_with('_') && std::ranges::all_of(text, is_word)) return std::string(text);
  if (text.find('\'') == std::string_view::npos && printable(text) == text) return fmt::format("'{}'", text);
  std::string quoted;
  append_json_string(quoted, text);
  return quoted;
}

struct Row {
  std::string_view name;
  std::optional<u64> object_address;
  u64 address = 0;
  u64 size = 0;
};

std::vector<Row> rows_of(const DebugMapObjects& objects, size_t index) {
  const std::vector<stabs::MapSymbol>& symbols = objects.map().objects()[index].symbols;
  const ObjectVerdict& verdict = objects.verdict(index);
  std::vector<Row> rows;
  for (size_t position = 0; position < symbols.size(); ++position) {
    const stabs::MapSymbol& symbol = symbols[position];
    const std::optional<u64> address = objects.address_of(symbol);
    const macho::Atom* atom = verdict.object != nullptr ? verdict.atoms[position] : nullptr;
    if (address && atom != nullptr) rows.push_back({atom->symbol.name(), atom->symbol.value, *address, symbol.size});
    if (address && verdict.object == nullptr) rows.push_back({symbol.name(), std::nullopt, *address, symbol.size});
  }
  // The map lists a common symbol once, but each object that declares it has DWARF for it.
  if (verdict.object != nullptr) {
    for (const auto& [name, placeholder] : verdict.object->commons()) {
      if (const auto address = objects.global_address(name)) rows.push_back({name, {}, *address});
    }
  }
  std::ranges::stable_sort(rows, {}, &Row::name);
  return rows;
}

void print_entry(std::string_view path, u64 timestamp, u8 type, const std::vector<Row>& rows) {
  print("  - filename:        {}", scalar(path));
  print("    timestamp:       {}", timestamp);
  print("    type:            {}", type);
  print("    symbols:{}", rows.empty() ? "         []" : "");
  for (const Row& row : rows) {
    print("      - {{ sym: {}, {}binAddr: 0x{:X}, size: 0x{:X} }}", scalar(row.name),
          row.object_address ? fmt::format("objAddr: 0x{:X}, ", *row.object_address) : "", row.address, row.size);
  }
}

}  // namespace

void print_dsymutil_yaml(const Search& search, const DebugMapObjects& objects) {
  const stabs::DebugMap& map = objects.map();
  print("---");
  print("triple:          {}", scalar(search.binary().arch().name() + "-apple-darwin"));
  print("binary-path:     {}", scalar(search.binary().path()));
  if (!map.objects().empty() || !map.swift_modules().empty()) print("objects:");
  for (const stabs::MapObject& module : map.swift_modules()) {
    print_entry(objects.find_file(module.path).value_or(search.remap(module.path)), module.timestamp, stabs::n::ast,
                {});
  }
  for (size_t index = 0; index < map.objects().size(); ++index) {
    const ObjectVerdict& verdict = objects.verdict(index);
    if (verdict.is_library_dsym()) {
      warn(fmt::format("{} is left out, as a map cannot name a dSYM; run `dsymutil -D` on the binary",
                       verdict.home.path));
      continue;
    }
    // dsymutil tells members of one name apart by their dates alone, which lld does not record.
    const u64 timestamp = verdict.has_namesakes ? static_cast<u64>(verdict.object->binary().origin().modified)
                                                : map.objects()[index].timestamp;
    const bool is_withheld =
        verdict.is_shadowed || (verdict.home.status == HomeStatus::mismatch && !search.options().allow_mismatch);
    if (verdict.is_shadowed) {
      warn(fmt::format(
          "{} from {} is left out, as dsymutil would take another member of that name and date for it; rename one",
          verdict.home.path, map.objects()[index].source()));
    }
    print_entry(verdict.home.path, timestamp, stabs::n::oso,
                is_withheld ? std::vector<Row>() : rows_of(objects, index));
  }
  print("...");
}

}  // namespace xinspect::debugmap_command
