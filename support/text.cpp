#include "support/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

namespace inspect {
namespace {

/// The length of the valid multi-byte UTF-8 sequence that `text` starts with, or 0 (Unicode, table 3-7).
size_t utf8_sequence_length(std::string_view text) {
  const Bytes bytes = as_bytes(text);
  const u8 lead = bytes[0];
  const size_t length = lead < 0xc2 ? 0 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : lead < 0xf5 ? 4 : 0;
  if (length == 0 || length > bytes.size()) return 0;
  const u8 lowest = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  const u8 highest = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
  if (bytes[1] < lowest || bytes[1] > highest) return 0;
  for (size_t i = 2; i < length; ++i) {
    if ((bytes[i] & 0xc0) != 0x80) return 0;
  }
  return length;
}

/// For a valid sequence of two or more bytes.
u32 code_point_of(std::string_view sequence) {
  u32 code = static_cast<u8>(sequence[0]) & (0x7fU >> sequence.size());
  for (const char next : sequence.substr(1)) code = code << 6 | (static_cast<u8>(next) & 0x3fU);
  return code;
}

/// Characters beyond ASCII that act on the text around them, or that YAML forbids in a document.
bool is_unsafe_to_show(u32 code) {
  const bool is_c1_control = code < 0xa0;
  const bool breaks_line = code == 0x2028 || code == 0x2029;
  const bool changes_direction = code == 0x061c || code == 0x200e || code == 0x200f ||
                                 (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  const bool is_bom_or_noncharacter = code == 0xfeff || code == 0xfffe || code == 0xffff;
  return is_c1_control || breaks_line || changes_direction || is_bom_or_noncharacter;
}

bool is_plain(char character) { return static_cast<u8>(character - 0x20) < 0x5f; }
bool is_plain_in_json(char character) { return is_plain(character) && character != '"' && character != '\\'; }

/// Nearly every name is plain ASCII, and this proves it sixteen bytes at a time. The last block overlaps the one
/// before. `keep` is given each part as it is read, with its offset.
template <bool in_json, typename Keep>
bool all_plain(std::string_view text, const Keep& keep) {
  using Block = signed char __attribute__((vector_size(16)));
  const auto copy_of = [&]<typename Part>(size_t offset, Part part) {
    std::memcpy(&part, text.data() + offset, sizeof part);
    keep(offset, part);
    return part;
  };
  if (text.size() < sizeof(u64)) {
    for (size_t offset = 0; offset < text.size(); ++offset) {
      if (!(in_json ? is_plain_in_json : is_plain)(copy_of(offset, char{}))) return false;
    }
    return true;
  }
  Block rejected{};
  const auto check = [&](Block block) {
    rejected |= (block < 0x20) | (block == 0x7f);
    if constexpr (in_json) rejected |= (block == '"') | (block == '\\');
  };
  for (size_t offset = 0; offset + sizeof(Block) < text.size(); offset += sizeof(Block))
    check(copy_of(offset, Block{}));
  using Halves = u64 __attribute__((vector_size(16)));
  const size_t last_half = text.size() - sizeof(u64);
  check(std::bit_cast<Block>(
      Halves{copy_of(last_half - std::min(last_half, sizeof(u64)), u64{}), copy_of(last_half, u64{})}));
  const auto halves = std::bit_cast<std::array<u64, 2>>(rejected);
  return (halves[0] | halves[1]) == 0;
}

template <bool in_json>
bool all_plain(std::string_view text) {
  return all_plain<in_json>(text, [](size_t /*offset*/, auto /*part*/) {});
}

/// The base is a constant, so that the library's loop for it is inlined.
template <int base>
std::optional<u64> parse_number(std::string_view text) {
  u64 value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.begin(), end, value, base);
  return error == std::errc() && stop == end ? std::optional(value) : std::nullopt;
}

template <int base>
void append_number(std::string& out, u64 value) {
  std::array<char, 20> digits{};
  const char* end = std::to_chars(digits.begin(), digits.end(), value, base).ptr;
  out.append(digits.data(), static_cast<size_t>(end - digits.data()));
}

std::string map_characters(std::string_view text, int (*change)(int)) {
  std::string changed(text);
  for (char& character : changed) character = static_cast<char>(change(static_cast<u8>(character)));
  return changed;
}

}  // namespace

bool copy_if_plain(std::string_view text, char* place) {
  return all_plain<false>(text, [=](size_t offset, auto part) { std::memcpy(place + offset, &part, sizeof part); });
}

void append_printable(std::string& out, std::string_view text) {
  if (all_plain<false>(text)) {
    out += text;
    return;
  }
  while (!text.empty()) {
    size_t length = is_plain(text[0]) ? 1 : utf8_sequence_length(text);
    if (length == 0 || (length > 1 && is_unsafe_to_show(code_point_of(text.substr(0, length))))) {
      length = 1;
      out += fmt::format("\\x{:02x}", static_cast<u8>(text[0]));
    } else {
      out += text.substr(0, length);
    }
    text.remove_prefix(length);
  }
}

std::string printable(std::string_view text) {
  std::string out;
  append_printable(out, text);
  return out;
}

void append_json_string(std::string& out, std::string_view text) {
  out += '"';
  if (all_plain<true>(text)) {
    out += text;
    text = {};
  }
  while (!text.empty()) {
    const auto first = static_cast<u8>(text[0]);
    const size_t length = first < 0x80 ? 1 : utf8_sequence_length(text);
    if (length == 0) {
      out += "\\ufffd";
    } else if (first == '\n' || first == '\t') {
      out += first == '\n' ? "\\n" : "\\t";
    } else if (length == 1 && !is_plain(text[0])) {
      out += fmt::format("\\u{:04x}", first);
    } else if (length > 1 && is_unsafe_to_show(code_point_of(text.substr(0, length)))) {
      out += fmt::format("\\u{:04x}", code_point_of(text.substr(0, length)));
    } else {
      if (first == '"' || first == '\\') out += '\\';
      out += text.substr(0, length);
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  out += '"';
}

std::string posix_quote(std::string_view word) {
  const auto is_safe = [](char character) {
    return std::isalnum(static_cast<u8>(character)) != 0 ||
           std::string_view("%+,-./:=@_").find(character) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_safe)) return std::string(word);

  // Only $'…' can spell a control character in a form that is safe to show.
  const bool needs_escapes = printable(word) != word;
  std::string quoted;
  for (const char character : word) {
    if (needs_escapes && (character == '\'' || character == '\\')) quoted += '\\';
    if (!needs_escapes && character == '\'') quoted += "'\\'";
    quoted += character;
  }
  return needs_escapes ? "$'" + printable(quoted) + "'" : "'" + quoted + "'";
}

void append_decimal(std::string& out, u64 value) { append_number<10>(out, value); }

void append_hex(std::string& out, u64 value) {
  out += "0x";
  append_number<16>(out, value);
}

std::string hex_digits(Bytes bytes) {
  std::string digits;
  for (const u8 byte : bytes) digits += fmt::format("{:02x}", byte);
  return digits;
}

std::optional<u64> parse_hex(std::string_view text) {
  if (text.starts_with("0x") || text.starts_with("0X")) text.remove_prefix(2);
  return parse_number<16>(text);
}

std::optional<u64> parse_decimal(std::string_view text) { return parse_number<10>(text); }

std::string to_lower(std::string_view text) { return map_characters(text, std::tolower); }

std::string to_upper(std::string_view text) { return map_characters(text, std::toupper); }

void replace_everywhere(std::string& text, std::string_view old_text, std::string_view new_text) {
  std::string replaced;
  std::string_view rest = text;
  for (size_t place = 0; (place = rest.find(old_text)) != rest.npos; rest.remove_prefix(place + old_text.size())) {
    replaced.append(rest.substr(0, place)).append(new_text);
  }
  text = replaced.append(rest);
}

std::string count_of(u64 count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace inspect
