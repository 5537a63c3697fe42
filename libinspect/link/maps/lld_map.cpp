// lld's map is one table. After a row's numbers, its indent says whether it is an output section, an input section or
// a symbol.
#include <algorithm>

#include "link/maps/map_text.h"

namespace inspect::link {
namespace {

/// A map that went to standard output may follow other text.
constexpr int most_lines_before_heading = 1000;

struct LldRow {
  u64 address = 0;
  u64 load_address = 0;
  u64 size = 0;
  size_t indent = 0;
  std::string_view text;
};

/// mold has no column of load addresses, and writes sizes in decimal.
std::optional<LldRow> read_lld_row(std::string_view line, bool is_molds) {
  const auto address = parse_hex(take_map_word(line));
  const auto load_address = is_molds ? address : parse_hex(take_map_word(line));
  const auto size = (is_molds ? parse_decimal : parse_hex)(take_map_word(line));
  if (!address || !load_address || !size || !parse_decimal(take_map_word(line))) return std::nullopt;
  return LldRow{*address, *load_address, *size, line.find_first_not_of(' '), trim(line)};
}

}  // namespace

bool read_lld_map(std::string_view text, LinkerMap& map) {
  std::string_view heading;
  for (int count = 0; !heading.ends_with("Align Out     In      Symbol") || !heading.starts_with("VMA"); ++count) {
    if (count == most_lines_before_heading) return false;
    heading = trim(take_map_line(text));
  }
  map.layout = LinkerMap::Layout::lld;
  const bool is_molds = heading.find("LMA") == heading.npos;
  constexpr size_t piece_indent = 9, symbol_indent = 17;
  bool is_in_piece = false;
  while (!text.empty()) {
    const std::optional<LldRow> row = read_lld_row(take_map_line(text), is_molds);
    if (!row || row->text.empty()) continue;
    if (row->indent >= symbol_indent) {
      if (is_in_piece) map.sections.back().pieces.back().symbols.push_back({row->text, row->address, row->size});
      continue;
    }
    const size_t colon = row->text.rfind(":(");
    is_in_piece = row->indent >= piece_indent && colon != std::string_view::npos && !map.sections.empty();
    if (is_in_piece) {
      const std::string_view object = row->text.substr(0, colon);
      const std::string_view section = row->text.substr(colon + 2);
      map.sections.back().pieces.push_back({section.substr(0, section.find_first_of("+)")),
                                            object == "<internal>" ? "" : object,
                                            row->address,
                                            row->size,
                                            {}});
    } else if (row->indent < piece_indent && row->text.find('=') == std::string_view::npos) {
      const bool is_header = is_molds && (row->text == "EHDR" || row->text == "PHDR" || row->text == "SHDR");
      if (!is_header) map.sections.push_back({std::string(row->text), row->address, row->load_address, row->size, {}});
    }
  }
  // The table of section names is always there, and only the symbols' names come after it.
  const auto is_last = [](const LinkerMap::Section& section) { return section.name == ".shstrtab"; };
  if (std::ranges::none_of(map.sections, is_last)) map.problems.emplace_back("the map is cut off");
  return true;
}

}  // namespace inspect::link
