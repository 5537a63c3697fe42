#include "triage/function_names.h"

#include <algorithm>
#include <vector>

#include "demangle/demangle.h"
#include "support/name_set.h"
#include "support/text.h"

namespace inspect {
namespace {

/// The length of the operator's name that `text` starts with, or 0. Its brackets open nothing.
size_t operator_length(std::string_view text) {
  constexpr std::string_view word = "operator";
  if (!text.starts_with(word)) return 0;
  const std::string_view rest = text.substr(word.size());
  if (rest.starts_with("()") || rest.starts_with("[]")) return word.size() + 2;
  if (rest.starts_with(' ')) return std::min(text.find_first_of("(<"), text.size());
  const size_t signs = std::min(rest.find_first_not_of("<>=!+-*/%&|^~,"), rest.size());
  return signs == 0 ? 0 : word.size() + signs;
}

/// The parts between `::`, without what lies in their brackets. A word before a space is a return type or a qualifier.
std::vector<std::string> scopes_of(std::string_view name) {
  std::vector<std::string> scopes(1);
  size_t depth = 0;
  bool has_parameters = false;
  for (size_t index = 0; index < name.size(); ++index) {
    const char character = name[index];
    if (const size_t length = depth == 0 && scopes.back().empty() ? operator_length(name.substr(index)) : 0) {
      scopes.back() = name.substr(index, length);
      index += length - 1;
    } else if (character == '(' || character == '<' || character == '[') {
      has_parameters |= depth++ == 0 && character == '(' && !scopes.back().empty();
    } else if (character == ')' || character == '>' || character == ']') {
      depth -= depth > 0 && (index == 0 || name[index - 1] != '-') ? 1 : 0;
    } else if (depth == 0 && name.substr(index).starts_with("::")) {
      scopes.emplace_back();
      has_parameters = false;
      ++index;
    } else if (depth == 0 && !has_parameters) {
      if (character == ' ' && index + 1 < name.size() && name[index + 1] != '(' && name[index + 1] != '<')
        scopes = {""};
      if (character != ' ') scopes.back() += character;
    }
  }
  return scopes;
}

bool is_rust_hash(std::string_view scope) {
  return scope.size() == 17 && scope[0] == 'h' && parse_hex(scope.substr(1));
}

}  // namespace

std::string plain_function_name(std::string_view name) {
  std::string readable = demangle(name).value_or(std::string(name));
  // MSVC's name for this scope has a space in it, as if it followed a return type.
  constexpr std::string_view unnamed = "`anonymous namespace'::";
  for (size_t place = 0; (place = readable.find(unnamed, place)) != std::string::npos;)
    readable.erase(place, unnamed.size());
  name = readable;
  // Objective-C's brackets are its name, and Go's `(*Till).ring` has no parameters.
  if (name.find("-[") != std::string_view::npos || name.find("+[") != std::string_view::npos ||
      name.find(".(") != std::string_view::npos)
    return readable;
  for (const std::string_view suffix :
       {".cold", ".isra", ".part", ".constprop", ".lto_priv", ".llvm.", ".__uniq", ".localalias", "@"})
    name = name.substr(0, name.find(suffix, 1));
  std::vector<std::string> kept;
  // Rust's `<Till as Drop>::drop` has its type in brackets.
  if (const size_t as = name.find(" as "); name.starts_with('<')) {
    kept = scopes_of(name.substr(1, std::min(as, name.find(">::")) - 1));
  }
  for (std::string& scope : scopes_of(name)) {
    const bool is_closure = is_among(
        scope, {starting("{lambda"), starting("'lambda"), starting("$_"), starting("{{closure"), starting("{closure")});
    if (scope.empty() || is_rust_hash(scope) || scope.starts_with('`') ||
        (scope == "operator()" && !kept.empty() && kept.back() == "lambda"))
      continue;
    kept.push_back(is_closure ? "lambda" : std::move(scope));
  }
  return kept.empty() ? readable : join(kept, "::");
}

}  // namespace inspect
