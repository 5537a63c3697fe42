#include "link/diagnosis/class_members.h"

#include <algorithm>
#include <cctype>
#include <optional>
#include <span>

#include "support/name_set.h"

namespace inspect::link {
namespace {

using SourceTokens = std::span<const std::string_view>;

bool is_name_letter(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; }

bool is_named_like_macro(std::string_view token) {
  const auto is_lower = [](unsigned char letter) { return std::islower(letter) != 0; };
  return token.size() > 2 && is_name_letter(token[0]) && std::ranges::none_of(token, is_lower);
}

/// Takes the comment, directive, literal, word or single character that `text` starts with.
std::string_view take_source_token(std::string_view& text) {
  size_t end = 1;
  if (text.starts_with("/*")) {
    end = std::min(text.find("*/", 2), text.size()) + 2;
  } else if (text.starts_with("//") || text[0] == '#') {
    while (end < text.size() && text[end] != '\n')
      end += text[end] != '\\' ? 1 : text.substr(end + 1).starts_with('\r') ? 3 : 2;
  } else if (text[0] == '"' || text[0] == '\'') {
    while (end < text.size() && text[end] != text[0] && text[end] != '\n') end += text[end] == '\\' ? 2 : 1;
    ++end;
  } else if (is_name_letter(text[0])) {
    while (end < text.size() && is_name_letter(text[end])) ++end;
  }
  const std::string_view token = text.substr(0, end);
  text.remove_prefix(token.size());
  return token;
}

/// Of the directives only the conditional ones are kept, each as `#`.
std::vector<std::string_view> source_tokens(std::string_view text) {
  std::vector<std::string_view> tokens;
  while (!text.empty()) {
    const std::string_view token = take_source_token(text);
    if (token[0] == '#') {
      if (token.substr(std::min(token.find_first_not_of("# \t"), token.size())).starts_with("if"))
        tokens.emplace_back("#");
    } else if (std::isspace(static_cast<unsigned char>(token[0])) == 0 && (token[0] != '/' || token.size() == 1)) {
      tokens.push_back(token);
    }
  }
  return tokens;
}

/// Takes the bracket that `tokens` start with, and all up to the one that closes it.
void skip_brackets(SourceTokens& tokens, std::string_view close) {
  const std::string_view open = tokens[0];
  size_t depth = 0;
  do {
    depth += tokens[0] == open ? 1 : 0;
    depth -= tokens[0] == close ? 1 : 0;
    tokens = tokens.subspan(1);
  } while (depth != 0 && !tokens.empty());
}

/// Takes one member's declaration. Nothing unless it is of a function that may be virtual and is defined elsewhere.
std::optional<DeclaredFunction> take_member(SourceTokens& tokens, ClassMembers& members) {
  DeclaredFunction function;
  bool is_excluded = false;
  std::string_view previous;
  while (!tokens.empty() && tokens[0] != "}") {
    const std::string_view token = tokens[0];
    const bool is_named = !function.name.empty();
    if (token == "{") {
      skip_brackets(tokens, "}");
      return std::nullopt;
    }
    if (token == "(" || token == "[" || (token == "<" && !is_named)) {
      const bool is_decoration =
          is_named_like_macro(previous) || is_among(previous, {starting("__"), "alignas", "decltype"});
      const bool is_pointer = tokens.size() > 1 && tokens[1] == "*";
      if (token == "(" && !is_named && !is_decoration) function.name = previous;
      is_excluded |= token == "(" && !is_named && is_pointer;
      skip_brackets(tokens, token == "(" ? ")" : token == "[" ? "]" : ">");
      continue;
    }
    tokens = tokens.subspan(1);
    if (token == ";") break;
    if (token == "Q_OBJECT") return DeclaredFunction{token, false, true};
    if (token == "operator" && !tokens.empty()) {
      // The first bracket of `operator()` is a part of its name.
      const auto open = std::ranges::find(tokens.subspan(1), std::string_view("("));
      if (open == tokens.end()) break;
      function.name = std::string_view(token.begin(), open->begin());
      tokens = {open, tokens.end()};
    }
    members.is_conditional |=
        token == "#" && std::ranges::none_of(members.functions, &DeclaredFunction::is_marked_virtual);
    function.is_destructor |= token == "~" && !is_named;
    function.is_marked_virtual |= is_among(token, {"virtual", "override", "final", "Q_DECL_OVERRIDE"});
    is_excluded |= is_among(
        token, {"=", "static", "inline", "constexpr", "friend", "using", "typedef", "template", "static_assert"});
    previous = token;
  }
  return is_excluded || function.name.empty() ? std::nullopt : std::optional(function);
}

ClassMembers take_members_of_class(SourceTokens& tokens, std::string_view name, bool has_bases) {
  ClassMembers members;
  while (!tokens.empty() && tokens[0] != "}") {
    const std::optional<DeclaredFunction> function = take_member(tokens, members);
    const bool is_constructor = function && function->name == name && !function->is_destructor;
    if (function && !is_constructor && (has_bases || function->is_marked_virtual))
      members.functions.push_back(*function);
  }
  return members;
}

}  // namespace

std::vector<ClassMembers> find_class_members(std::string_view source, std::string_view name) {
  std::vector<ClassMembers> found;
  if (source.find(name) == source.npos) return found;
  const std::vector<std::string_view> all = source_tokens(source);
  bool follows_keyword = false;
  for (SourceTokens tokens = all; tokens.size() > 1;) {
    const std::string_view token = tokens[0];
    tokens = tokens.subspan(1);
    // Macros and attributes may stand between the keyword and the name.
    if (is_among(token, {"class", "struct", ";", "{", "}", ",", ">"})) follows_keyword = is_name_letter(token[0]);
    const bool is_scope = tokens.size() > 1 && tokens[0] == ":" && tokens[1] == ":";
    if (!follows_keyword || token != name || is_scope || !is_among(tokens[0], {"{", ":", "final"})) continue;
    bool has_bases = false;
    for (; !tokens.empty() && !is_among(tokens[0], {"{", ";"}); tokens = tokens.subspan(1))
      has_bases |= tokens[0] == ":";
    if (tokens.empty() || tokens[0] != "{") continue;
    tokens = tokens.subspan(1);
    found.push_back(take_members_of_class(tokens, name, has_bases));
  }
  return found;
}

}  // namespace inspect::link
