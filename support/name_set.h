// Sets of names that are known at compile time, such as a language's keywords or a linker's options.
#pragma once

#include <algorithm>
#include <array>
#include <initializer_list>
#include <span>
#include <string_view>

namespace inspect {

/// One name, or every name that starts with some text.
class NamePattern {
 public:
  constexpr NamePattern(const char* name) : text_(name) {}

  static constexpr NamePattern prefix(const char* start) {
    NamePattern pattern(start);
    pattern.is_prefix_ = true;
    return pattern;
  }

  constexpr bool matches(std::string_view name) const { return is_prefix_ ? name.starts_with(text_) : name == text_; }

  /// The name, or the prefix.
  constexpr std::string_view text() const { return text_; }

 private:
  std::string_view text_;
  bool is_prefix_ = false;
};

constexpr NamePattern starting(const char* prefix) { return NamePattern::prefix(prefix); }

/// A view of what name_set() returns.
using NameSet = std::span<const NamePattern>;

/// `constexpr auto sorts = name_set("SORT", starting("SORT_BY_"));`
template <typename... Patterns>
constexpr std::array<NamePattern, sizeof...(Patterns)> name_set(const Patterns&... patterns) {
  return {NamePattern(patterns)...};
}

constexpr bool is_among(std::string_view name, NameSet set) {
  return std::ranges::any_of(set, [name](const NamePattern& pattern) { return pattern.matches(name); });
}

constexpr bool is_among(std::string_view name, std::initializer_list<NamePattern> set) {
  return is_among(name, NameSet(set.begin(), set.size()));
}

}  // namespace inspect
