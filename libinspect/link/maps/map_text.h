// What the readers of each linker's map share.
#pragma once

#include "link/maps/linker_map.h"
#include "support/text.h"

namespace inspect::link {

/// Takes the next line from `rest`, without its end or trailing space.
inline std::string_view take_map_line(std::string_view& rest) {
  const size_t length = std::min(rest.find('\n'), rest.size());
  const std::string_view line = rest.substr(0, length);
  rest.remove_prefix(std::min(length + 1, rest.size()));
  return line.substr(0, line.find_last_not_of(" \t\r") + 1);
}

/// Takes the next word from `rest`, and leaves the space after it.
inline std::string_view take_map_word(std::string_view& rest) {
  rest.remove_prefix(std::min(rest.find_first_not_of(" \t"), rest.size()));
  const std::string_view word = rest.substr(0, rest.find_first_of(" \t"));
  rest.remove_prefix(word.size());
  return word;
}

/// Takes the next word if it is a number that starts with `0x`.
inline std::optional<u64> take_map_number(std::string_view& rest) {
  std::string_view after = rest;
  const std::string_view word = take_map_word(after);
  const std::optional<u64> number = word.starts_with("0x") ? parse_hex(word) : std::nullopt;
  if (number) rest = after;
  return number;
}

// Each returns false, and adds nothing, if the text is not of its layout.
bool read_gnu_map(std::string_view text, LinkerMap& map);
bool read_lld_map(std::string_view text, LinkerMap& map);
bool read_ld64_map(std::string_view text, LinkerMap& map);

}  // namespace inspect::link
