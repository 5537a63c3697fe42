#include "link/script/patterns.h"

#include <algorithm>

#include <optional>
#include "demangle/demangle.h"

namespace inspect::link {
namespace {

/// For a pattern that starts with `[`: its length, and whether it has the letter. Nothing if it has no `]`.
std::optional<std::pair<size_t, bool>> match_class(std::string_view pattern, char letter) {
  const bool is_negated = pattern.starts_with("[!") || pattern.starts_with("[^");
  const size_t first = is_negated ? 2 : 1;
  bool is_member = false;
  for (size_t place = first; place < pattern.size();) {
    if (pattern[place] == ']' && place != first) return std::pair(place + 1, is_member != is_negated);
    const auto take = [&] {
      if (pattern[place] == '\\' && place + 1 < pattern.size()) ++place;
      return pattern[place++];
    };
    const char lowest = take();
    const bool is_range = place + 1 < pattern.size() && pattern[place] == '-' && pattern[place + 1] != ']';
    if (is_range) ++place;
    const char highest = is_range ? take() : lowest;
    is_member |= lowest <= letter && letter <= highest;
  }
  return std::nullopt;
}

/// The length of the element at the start of `pattern` if it matches `letter`, and otherwise 0.
size_t match_element(std::string_view pattern, char letter) {
  if (pattern.empty()) return 0;
  if (pattern[0] == '\\' && pattern.size() > 1) return pattern[1] == letter ? 2 : 0;
  if (const auto members = pattern[0] == '[' ? match_class(pattern, letter) : std::nullopt) {
    return members->second ? members->first : 0;
  }
  return pattern[0] == '?' || pattern[0] == letter ? 1 : 0;
}

}  // namespace

bool matches_glob(std::string_view pattern, std::string_view text) {
  // Only the latest star ever needs to take more, so no recursion is needed.
  size_t after_star = pattern.npos;
  size_t star_took_until = 0;
  size_t next = 0;
  for (size_t place = 0; place < text.size();) {
    if (next < pattern.size() && pattern[next] == '*') {
      after_star = ++next;
      star_took_until = place;
      if (next == pattern.size()) return true;
    } else if (const size_t length = match_element(pattern.substr(next), text[place])) {
      next += length;
      ++place;
    } else if (after_star != pattern.npos) {
      next = after_star;
      place = ++star_took_until;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', next) == pattern.npos;
}

bool has_wildcard(std::string_view pattern) { return pattern.find_first_of("*?[") != pattern.npos; }

void SymbolList::add(std::string_view pattern, bool is_literal, bool is_cpp) {
  Patterns& patterns = is_cpp ? cpp_ : plain_;
  if (is_literal || !has_wildcard(pattern)) {
    patterns.literals.emplace(pattern);
  } else {
    patterns.globs.emplace_back(pattern);
  }
}

Closeness SymbolList::Patterns::find(std::string_view name) const {
  if (literals.contains(name)) return Closeness::exact;
  Closeness closest = Closeness::unlisted;
  for (const std::string& glob : globs) {
    if (glob == "*") {
      closest = Closeness::catch_all;
    } else if (matches_glob(glob, name)) {
      return Closeness::wildcard;
    }
  }
  return closest;
}

Closeness SymbolList::find(std::string_view symbol) const {
  if (cpp_.empty()) return plain_.find(symbol);
  return std::max(plain_.find(symbol), cpp_.find(demangle(symbol).value_or(std::string(symbol))));
}

}  // namespace inspect::link
