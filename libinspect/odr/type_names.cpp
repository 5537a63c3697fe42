#include "odr/type_names.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace inspect::odr {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool is_in_word(char letter) {
  const auto lower = static_cast<unsigned char>(letter | 0x20);
  return (lower >= 'a' && lower <= 'z') || is_digit(letter) || letter == '_' || letter == '$' || lower >= 0x80;
}

/// Takes an identifier, a number or one other character.
std::string_view take_token(std::string_view& rest) {
  const auto length = static_cast<size_t>(std::ranges::find_if_not(rest, is_in_word) - rest.begin());
  const std::string_view token = rest.substr(0, std::max<size_t>(length, 1));
  rest.remove_prefix(token.size());
  return token;
}

/// The keywords of a built-in type, which may come in any order, and of which `int` may be left out.
class BuiltInType {
 public:
  bool add(std::string_view word) {
    constexpr std::string_view words[] = {"unsigned", "signed", "short", "long", "char", "double", "__int128", "int"};
    const auto* found = std::ranges::find(words, word);
    if (found != std::end(words)) seen_.push_back(found - words);
    return found != std::end(words);
  }

  void flush(std::string& out) {
    constexpr std::ptrdiff_t plain_int = 7;
    if (seen_.empty()) return;
    std::ranges::sort(seen_);
    out += '#';
    for (const std::ptrdiff_t word : seen_) {
      if (word != plain_int) out += static_cast<char>('a' + word);
    }
    seen_.clear();
  }

 private:
  std::vector<std::ptrdiff_t> seen_;
};

}  // namespace

std::string canonical_name(std::string_view name) {
  if (name.find('<') == name.npos) return std::string(name);
  std::string out;
  out.reserve(name.size());
  BuiltInType built_in;
  // For each open bracket: whether a `const` is waiting for the end of the type that it qualifies.
  std::vector<bool> is_const{false};
  while (!name.empty()) {
    std::string_view token = take_token(name);
    if (token == " " || built_in.add(token)) continue;
    if (token == "const") {
      is_const.back() = true;
      continue;
    }
    built_in.flush(out);
    if (is_const.back() && std::string_view("*&([,>)").find(token[0]) != token.npos) {
      out += " const";
      is_const.back() = false;
    }
    if (token == "<") is_const.push_back(false);
    if (token == ">" && is_const.size() > 1) is_const.pop_back();
    if (is_digit(token[0])) token = token.substr(0, token.find_last_not_of("uUlL") + 1);
    out += token;
  }
  return out;
}

bool names_private_type(std::string_view name) {
  // GCC writes a local type as `f(int)::Local`, or as `C::f() const::Local`.
  constexpr std::string_view marks[] = {"(anonymous", "{anonymous}", "(lambda", "<lambda",  "{lambda", "(unnamed",
                                        "<unnamed",   "{unnamed",    ")::",     " const::", "._anon_", "$_"};
  if (name.find_first_of("<({.$") == name.npos) return false;
  return std::ranges::any_of(marks, [&](std::string_view mark) { return name.find(mark) != name.npos; });
}

bool has_argument(std::string_view name, const std::function<bool(std::string_view identifier)>& test) {
  name.remove_prefix(without_arguments(name).size());
  while (!name.empty()) {
    const std::string_view token = take_token(name);
    if (is_in_word(token[0]) && test(token)) return true;
  }
  return false;
}

bool is_reserved_type(std::string_view qualified_name) {
  return qualified_name.starts_with("std::") || qualified_name.starts_with("__");
}

}  // namespace inspect::odr
