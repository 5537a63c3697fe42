// GNU ld's map is laid out for people. A name that is too long for its column takes a line of its own, and the script's
// statements stand between the sections.
#include <algorithm>
#include <utility>

#include "link/maps/map_text.h"

namespace inspect::link {
namespace {

class GnuMapReader {
 public:
  GnuMapReader(std::string_view text, LinkerMap& map) : rest_(text), map_(map) {}

  bool read() {
    while (!rest_.empty() && block_ != Block::cross_references) {
      const std::string_view line = take_map_line(rest_);
      if (line.empty() || enter_block(line)) continue;
      if (block_ == Block::members) read_member(line);
      if (block_ == Block::regions) read_region(line);
      if (block_ == Block::layout) read_layout(line);
    }
    if (!is_map_) return false;
    if (!is_whole_) map_.problems.emplace_back("the map is cut off");
    for (LinkerMap::Section& section : map_.sections) shorten_merged_pieces(section);
    return true;
  }

 private:
  enum class Block : u8 { other, members, regions, layout, cross_references };

  bool enter_block(std::string_view line) {
    if (line.starts_with("Archive member included ")) {
      block_ = Block::members;
    } else if (line == "Memory Configuration") {
      block_ = Block::regions;
    } else if (line == "Linker script and memory map" || line == "Memory map") {
      block_ = Block::layout;
      // gold's map has no line that marks its end.
      is_whole_ = line == "Memory map";
    } else if (line == "Cross Reference Table") {
      block_ = Block::cross_references;
      return true;
    } else {
      const bool is_heading = line.starts_with("As-needed library included") || line == "Allocating common symbols" ||
                              line == "Discarded input sections" || line == "Merging program properties" ||
                              line.starts_with("There are no discarded");
      if (is_heading) block_ = Block::other;
      return is_heading;
    }
    is_map_ = true;
    return true;
  }

  /// `lib.a(x.o)   main.o (symbol)`, where the reason starts in column 30 of this line or the next.
  void read_member(std::string_view line) {
    constexpr size_t reason_column = 30;
    if (line[0] != ' ') {
      const size_t gap = line.rfind("  ", reason_column - 2);
      const bool has_reason = gap == reason_column - 2 && line.size() > reason_column;
      member_ = has_reason ? trim(line.substr(0, reason_column)) : line;
      if (!has_reason) return;
      line.remove_prefix(reason_column);
    }
    if (member_.empty()) return;
    LinkerMap::Extraction extraction{std::exchange(member_, {}), {}, trim(line)};
    // A demangled symbol has brackets of its own, and so may a folder's name, so they are matched from the end.
    std::string_view& reason = extraction.symbol;
    size_t depth = 0;
    for (size_t place = reason.size(); reason.ends_with(')') && place-- > 0;) {
      depth += reason[place] == ')' ? 1 : 0;
      if (reason[place] != '(' || --depth != 0) continue;
      extraction.referrer = trim(reason.substr(0, place));
      reason = reason.substr(place + 1, reason.size() - place - 2);
      break;
    }
    map_.extractions.push_back(extraction);
  }

  void read_region(std::string_view line) {
    constexpr size_t most_regions = 1024;
    const std::string_view name = take_map_word(line);
    const auto origin = take_map_number(line);
    const auto length = take_map_number(line);
    if (!length || name == "*default*" || map_.regions.size() == most_regions) return;
    const bool is_writable = line.substr(0, line.find('!')).find('w') != line.npos;
    map_.regions.push_back({std::string(name), *origin, *length, is_writable});
  }

  void read_layout(std::string_view line) {
    is_whole_ |= line.starts_with("OUTPUT(");
    const size_t indent = line.find_first_not_of(' ');
    if (indent > 1) return read_symbol(line);
    // gold's own pieces have names of several words: ` ** merge strings`.
    const std::string_view name = line.starts_with(" **") ? take_until_number(line) : take_map_word(line);
    std::string_view after = rest_;
    const bool is_wrapped = line.empty();
    if (is_wrapped) line = take_map_line(after);
    const auto address = take_map_number(line);
    const auto size = take_map_number(line);
    if (!size) {
      is_in_piece_ = false;
      return;
    }
    if (is_wrapped) rest_ = after;
    line = trim(line);
    is_in_piece_ = indent == 1 && name != "*fill*" && name != "** fill" && !map_.sections.empty();
    if (is_in_piece_) {
      const bool is_from_object = !name.starts_with("**") && line != "linker stubs" && !is_made_by_linker(name);
      map_.sections.back().pieces.push_back({name, is_from_object ? line : "", *address, *size, {}});
    } else if (indent == 0) {
      constexpr std::string_view loaded_at = "load address";
      line.remove_prefix(line.starts_with(loaded_at) ? loaded_at.size() : line.size());
      map_.sections.push_back({std::string(name), *address, take_map_number(line).value_or(*address), *size, {}});
    }
  }

  static std::string_view take_until_number(std::string_view& line) {
    const std::string_view words = line.substr(0, line.find(" 0x"));
    line.remove_prefix(words.size());
    return trim(words);
  }

  /// GNU ld credits the tables that it makes to the first object of the link.
  static bool is_made_by_linker(std::string_view section) {
    constexpr std::string_view names[] = {".interp", ".dynsym",       ".dynstr",   ".dynamic",
                                          ".hash",   ".eh_frame_hdr", ".dynbss",   ".iplt",
                                          ".plt",    ".got",          ".gnu.hash", ".note.gnu.build-id"};
    constexpr std::string_view prefixes[] = {".rel.", ".rela.", ".relr.", ".plt.", ".got.", ".igot.", ".gnu.version"};
    return std::ranges::count(names, section) != 0 ||
           std::ranges::any_of(prefixes, [&](std::string_view prefix) { return section.starts_with(prefix); });
  }

  /// An address and a name. The script's assignments, and its `LONG(1)` and the like, are indented as far.
  void read_symbol(std::string_view line) {
    const auto address = take_map_number(line);
    if (!address || !is_in_piece_ || take_map_number(line)) return;
    const std::string_view name = trim(line);
    const bool is_statement = name.find(" = ") != name.npos || name.starts_with("ASSERT (") ||
                              name.starts_with("PROVIDE (") || name == "(size before relaxing)";
    if (!name.empty() && !is_statement) map_.sections.back().pieces.back().symbols.push_back({name, *address, 0});
  }

  /// A piece whose strings were all merged into others is listed with its old size, at the address of the next piece.
  static void shorten_merged_pieces(LinkerMap::Section& section) {
    u64 next = section.address + section.size;
    for (size_t index = section.pieces.size(); index-- > 0;) {
      LinkerMap::Piece& piece = section.pieces[index];
      if (piece.size == 0 || piece.address > next) continue;
      piece.size = std::min(piece.size, next - piece.address);
      next = piece.address;
    }
  }

  std::string_view rest_;
  LinkerMap& map_;
  Block block_ = Block::other;
  bool is_map_ = false;
  bool is_whole_ = false;
  bool is_in_piece_ = false;
  /// A member whose reason is on the next line.
  std::string_view member_;
};

}  // namespace

bool read_gnu_map(std::string_view text, LinkerMap& map) {
  map.layout = LinkerMap::Layout::gnu;
  return GnuMapReader(text, map).read();
}

}  // namespace inspect::link
