// What a script's words are depends on where they stand, so the parser asks for each kind in turn.
#pragma once

#include <string>
#include <string_view>

namespace inspect::link {

class Scanner {
 public:
  /// `text` must outlive the scanner and its copies, which serve to look ahead.
  Scanner(std::string_view text, std::string_view file);

  /// The next character that is not space or comment, or 0 at the end.
  char peek();
  bool at_end() { return peek() == 0 && rest_.empty(); }

  /// Consumes `sign` if it is next.
  bool accept(std::string_view sign);
  void expect(std::string_view sign);

  /// A quoted string without its quotes, or all up to a space, a bracket, `;`, `,` or one of `stops`. Never empty.
  std::string_view word(std::string_view stops = "");

  /// A quoted string, or a name or number as an expression spells it. Empty if neither is next.
  std::string_view symbol();

  void skip_character() { advance(1); }

  /// Consumes `open`, and all up to the `close` that balances it.
  void skip_balanced(char open, char close);

  /// All that has yet to be read.
  std::string_view rest() const { return rest_; }

  std::string_view file() const { return file_; }

  /// "layout.ld:7".
  std::string place() const;

  [[noreturn]] void fail_here(std::string_view cause) const;

 private:
  std::string_view advance(size_t length);
  std::string_view quoted();

  std::string_view rest_;
  std::string_view file_;
  size_t line_ = 1;
};

}  // namespace inspect::link
