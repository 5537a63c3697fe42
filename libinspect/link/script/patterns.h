// Wildcards, as scripts and export lists use them.
#pragma once

#include <set>

#include "link/text_lists.h"

namespace inspect::link {

/// `*`, `?`, `[a-z]`, `[!a-z]` and the backslash. A `*` also matches `/`.
bool matches_glob(std::string_view pattern, std::string_view text);

bool has_wildcard(std::string_view pattern);

/// How closely a list names a symbol. The closer of a version script's `global` and `local` wins.
enum class Closeness { unlisted, catch_all, wildcard, exact };

class SymbolList {
 public:
  /// A C++ pattern is matched against the demangled name.
  void add(std::string_view pattern, bool is_literal = false, bool is_cpp = false);

  Closeness find(std::string_view symbol) const;

  bool empty() const { return plain_.empty() && cpp_.empty(); }

 private:
  struct Patterns {
    std::set<std::string, std::less<>> literals;
    std::vector<std::string> globs;

    bool empty() const { return literals.empty() && globs.empty(); }
    Closeness find(std::string_view name) const;
  };

  Patterns plain_;
  Patterns cpp_;
};

}  // namespace inspect::link
