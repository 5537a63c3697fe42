// ld64's map numbers the objects, lists the sections, and then gives each atom with its object's number.
#include <algorithm>
#include <map>

#include "link/maps/map_text.h"

namespace inspect::link {
namespace {

/// Takes `[ 12]` from the start of the line.
std::optional<u64> take_object_number(std::string_view& line) {
  line = trim(line);
  const size_t close = line.find(']');
  if (!line.starts_with('[') || close == line.npos) return std::nullopt;
  const std::optional<u64> number = parse_decimal(trim(line.substr(1, close - 1)));
  line = trim(line.substr(close + 1));
  return number;
}

/// Linkers describe a literal or an unwind entry where a symbol's name would be.
bool is_atom_description(std::string_view name) {
  if (name.starts_with("-[") || name.starts_with("+[")) return false;
  return name.find_first_of(" -") != name.npos || name.starts_with("ltmp") || name == "anon" || name == "CIE";
}

}  // namespace

bool read_ld64_map(std::string_view text, LinkerMap& map) {
  const size_t start = text.find("# Object files:");
  if (start == text.npos) return false;
  map.layout = LinkerMap::Layout::ld64;
  std::map<u64, std::string_view> objects;
  std::map<u64, size_t> section_at;
  bool has_atoms = false;
  std::string_view block;
  for (text.remove_prefix(start); !text.empty();) {
    std::string_view line = take_map_line(text);
    if (line.starts_with("# ") && line.ends_with(':')) {
      block = line;
      has_atoms |= block == "# Symbols:";
    } else if (block == "# Object files:") {
      if (const auto number = take_object_number(line)) objects[*number] = line == "linker synthesized" ? "" : line;
    }
    const auto address = take_map_number(line);
    const auto size = take_map_number(line);
    if (!size) continue;
    if (block == "# Sections:") {
      const std::string_view segment = take_map_word(line);
      if (*size != 0) section_at[*address] = map.sections.size();
      map.sections.push_back({fmt::format("{},{}", segment, trim(line)), *address, *address, *size, {}});
    } else if (const auto number = take_object_number(line); number && block == "# Symbols:") {
      const auto after = section_at.upper_bound(*address);
      if (after == section_at.begin()) continue;
      std::vector<LinkerMap::Piece>& pieces = map.sections[std::prev(after)->second].pieces;
      // Of several names for one atom, only one is given its size.
      if (pieces.empty() || pieces.back().address != *address) pieces.push_back({.address = *address});
      LinkerMap::Piece& piece = pieces.back();
      if (*size >= piece.size) piece.object = objects[*number];
      piece.size = std::max(piece.size, *size);
      if (!is_atom_description(line)) piece.symbols.push_back({line, *address, *size});
    }
  }
  if (!has_atoms) map.problems.emplace_back("the map is cut off");
  return true;
}

}  // namespace inspect::link
