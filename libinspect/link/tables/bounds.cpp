#include "link/tables/bounds.h"

#include <algorithm>
#include <cctype>

#include "support/name_set.h"
#include "support/text.h"
#include "support/words.h"

namespace inspect::link {
namespace {

bool is_word_character(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; }

bool take_prefix(std::string_view& text, std::string_view prefix) {
  const bool is_there = text.starts_with(prefix);
  if (is_there) text.remove_prefix(prefix.size());
  return is_there;
}

std::string simplified(std::string_view name) {
  name.remove_prefix(std::min(name.find_first_not_of("._"), name.size()));
  return to_lower(name.substr(0, name.find_last_not_of('_') + 1));
}

/// Splits at each character that is no letter or digit, and before a capital that follows a small letter.
Names words_in(std::string_view name) {
  Names words(1);
  unsigned char previous = 0;
  for (const unsigned char letter : name) {
    const bool is_part = std::isalnum(letter) != 0;
    const bool starts_word = !is_part || (std::isupper(letter) != 0 && std::islower(previous) != 0);
    if (starts_word && !words.back().empty()) words.emplace_back();
    if (is_part) words.back() += static_cast<char>(std::tolower(letter));
    previous = letter;
  }
  return words;
}

/// A slip drops, adds or changes one letter, or swaps two.
bool is_within(std::string_view first, std::string_view second, unsigned slips) {
  const auto same = static_cast<size_t>(std::ranges::mismatch(first, second).in1 - first.begin());
  first.remove_prefix(same);
  second.remove_prefix(same);
  if (first.empty() || second.empty()) return first.size() + second.size() <= slips;
  if (slips-- == 0) return false;
  const bool is_swap = first.size() > 1 && second.size() > 1 && first[0] == second[1] && first[1] == second[0];
  return is_within(first.substr(1), second, slips) || is_within(first, second.substr(1), slips) ||
         is_within(first.substr(1), second.substr(1), slips) ||
         (is_swap && is_within(first.substr(2), second.substr(2), slips));
}

}  // namespace

std::optional<BoundName> parse_bound(std::string_view symbol, Format format) {
  if (format != Format::macho) {
    // 32-bit Windows puts one more underscore before every C name.
    if (format != Format::elf && symbol.starts_with("___")) symbol.remove_prefix(1);
    const bool is_start = take_prefix(symbol, "__start_");
    if ((!is_start && !take_prefix(symbol, "__stop_")) || symbol.empty()) return std::nullopt;
    return BoundName{std::string(symbol), is_start};
  }
  const bool is_segment = take_prefix(symbol, "segment$");
  if (!is_segment && !take_prefix(symbol, "section$")) return std::nullopt;
  const bool is_start = take_prefix(symbol, "start$");
  if (!is_start && !take_prefix(symbol, "end$")) return std::nullopt;
  std::string name(symbol);
  if (const size_t dollar = name.find('$'); dollar != name.npos && !is_segment) name[dollar] = ',';
  return BoundName{std::move(name), is_start, is_segment};
}

SidedName parse_side(std::string_view name) {
  Names words = words_in(name);
  // The last such word counts, since `__stop_handlers_start` is a start.
  for (auto word = words.rbegin(); word != words.rend(); ++word) {
    const bool is_start = is_among(*word, {"start", "begin", "first", "base", "head"});
    if (!is_start && !is_among(*word, {"end", "stop", "last", "limit", "tail"})) continue;
    word->clear();
    return {is_start ? Side::start : Side::end, join(words, "")};
  }
  return {Side::neither, join(words, "")};
}

bool is_identifier(std::string_view name, bool may_start_with_digit) {
  return !name.empty() && std::ranges::all_of(name, is_word_character) &&
         (may_start_with_digit || std::isdigit(static_cast<unsigned char>(name[0])) == 0);
}

bool is_compilers_section(std::string_view name) {
  if (const size_t comma = name.find(','); comma != name.npos) {
    return is_among(name.substr(comma + 1), {starting("__apple_"),
                                             starting("__auth_"),
                                             "__bss",
                                             "__cfstring",
                                             "__common",
                                             "__compact_unwind",
                                             "__const",
                                             "__cstring",
                                             "__data",
                                             starting("__debug_"),
                                             "__eh_frame",
                                             "__gcc_except_tab",
                                             "__got",
                                             "__init_offsets",
                                             "__la_symbol_ptr",
                                             starting("__literal"),
                                             starting("__mod_"),
                                             "__nl_symbol_ptr",
                                             starting("__objc_"),
                                             "__StaticInit",
                                             starting("__stub"),
                                             starting("__swift"),
                                             "__text",
                                             starting("__thread_"),
                                             "__unwind_info",
                                             "__ustring"});
  }
  // The commonest come first, since a large link asks about each of its sections.
  return is_among(name.substr(0, name.find('.', 1)), {".text",    starting(".debug"),
                                                      ".rodata",  ".data",
                                                      ".bss",     ".ARM",
                                                      ".buildid", ".comment",
                                                      ".ctors",   ".dtors",
                                                      ".edata",   ".eh_frame",
                                                      ".fini",    ".gcc_except_table",
                                                      ".gnu",     ".got",
                                                      ".idata",   ".init",
                                                      ".note",    ".pdata",
                                                      ".rdata",   ".reloc",
                                                      ".rsrc",    ".sbss",
                                                      ".sdata",   ".tbss",
                                                      ".tdata",   ".xdata",
                                                      "COMMON"});
}

std::string as_identifier(std::string_view name) {
  take_prefix(name, ".");
  std::string identifier(name);
  std::ranges::replace_if(identifier, [](char letter) { return !is_word_character(letter); }, '_');
  return identifier;
}

std::string_view unscoped_function_name(std::string_view symbol) {
  if (!take_prefix(symbol, "_Z") && !take_prefix(symbol, "__Z")) return "";
  take_prefix(symbol, "L");
  const size_t digits = std::min(symbol.find_first_not_of("0123456789"), symbol.size());
  return symbol.substr(digits, parse_decimal(symbol.substr(0, digits)).value_or(0));
}

bool is_near(std::string_view first, std::string_view second) {
  // In Mach-O the segment may be what is wrong, and must not count towards the length.
  const std::string one = simplified(first.substr(first.find(',') + 1));
  const std::string other = simplified(second.substr(second.find(',') + 1));
  return is_within(one, other, one.size() >= 8 ? 2 : one.size() >= 3 ? 1 : 0);
}

}  // namespace inspect::link
