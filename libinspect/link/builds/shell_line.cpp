#include "link/builds/shell_line.h"

#include <algorithm>
#include <span>
#include <utility>

#include "link/builds/limits.h"
#include "support/name_set.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect::link {
namespace {

struct Token {
  enum class Kind { word, separator, redirection };

  Kind kind = Kind::word;
  std::string text;
  bool needs_shell = false;
};

class Tokenizer {
 public:
  explicit Tokenizer(std::string_view line) : rest_(without_bom(line)) {}

  std::vector<Token> run() {
    while (!rest_.empty()) {
      if (skip("\\\n") || skip("\\\r\n") || skip(" ") || skip("\t") || skip("\r") || skip("\n")) {
        is_in_word_ = false;
      } else if (!read_operator()) {
        read_word_part();
      }
    }
    return std::move(tokens_);
  }

 private:
  bool skip(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  /// Takes up to `end`, which it drops.
  std::string_view take_until(char end) {
    const std::string_view text = rest_.substr(0, rest_.find(end));
    rest_.remove_prefix(std::min(text.size() + 1, rest_.size()));
    return text;
  }

  bool add_operator(Token::Kind kind) {
    tokens_.push_back({kind});
    is_in_word_ = false;
    return true;
  }

  bool read_operator() {
    if (skip("&>") || skip(">>") || skip(">&") || skip(">") || skip("<")) {
      const bool follows_descriptor = is_in_word_ && is_among(tokens_.back().text, {"1", "2"});
      if (follows_descriptor) tokens_.pop_back();
      return add_operator(Token::Kind::redirection);
    }
    if (skip("&") || skip("|") || skip(";")) return add_operator(Token::Kind::separator);
    // Elsewhere a bracket is part of a word, as in the `-Wl,-(` of a log that has lost its quotes.
    const bool starts_command = tokens_.empty() || tokens_.back().kind == Token::Kind::separator;
    if (starts_command && skip("(")) {
      ++open_brackets_;
      return true;
    }
    if (open_brackets_ == 0 || !skip(")")) return false;
    --open_brackets_;
    return add_operator(Token::Kind::separator);
  }

  void read_word_part() {
    if (!std::exchange(is_in_word_, true)) tokens_.emplace_back();
    Token& word = tokens_.back();
    if (skip("'")) {
      word.text += take_until('\'');
    } else if (skip("\"")) {
      while (!rest_.empty() && !skip("\"")) read_letter(word, true);
    } else {
      word.needs_shell |= rest_[0] == '*' && !word.text.starts_with('-');
      read_letter(word, false);
    }
  }

  /// The length of the `$(…)` or the backquoted command that the text starts with, or 0.
  size_t substitution_length() const {
    if (rest_.starts_with('`')) return std::min(rest_.find('`', 1), rest_.size() - 1) + 1;
    if (!rest_.starts_with("$(")) return 0;
    size_t depth = 0;
    char quote = 0;
    for (size_t place = 1; place < rest_.size(); ++place) {
      const char letter = rest_[place];
      if (letter == '\\' && quote != '\'') {
        ++place;
      } else if (quote != 0) {
        quote = letter == quote ? '\0' : quote;
      } else if (letter == '"' || letter == '\'') {
        quote = letter;
      } else if (letter == '(') {
        ++depth;
      } else if (letter == ')' && --depth == 0) {
        return place + 1;
      }
    }
    return rest_.size();
  }

  void read_letter(Token& word, bool is_quoted) {
    if (const size_t length = substitution_length()) {
      word.text += rest_.substr(0, length);
      word.needs_shell = true;
      rest_.remove_prefix(length);
      return;
    }
    // Between double quotes, a backslash escapes only the characters that are special there.
    const bool is_escape = rest_.size() > 1 && rest_[0] == '\\' &&
                           (!is_quoted || std::string_view("\"\\$`").find(rest_[1]) != std::string_view::npos);
    if (is_escape) rest_.remove_prefix(1);
    word.text += rest_[0];
    rest_.remove_prefix(1);
  }

  std::string_view rest_;
  std::vector<Token> tokens_;
  bool is_in_word_ = false;
  size_t open_brackets_ = 0;
};

/// How many of the leading words only start the program that follows them.
size_t wrapper_length(std::span<const Token> words) {
  const std::string_view name = base_name(words[0].text);
  // `libtool: link:` and rustc's `= note:` are labels, and come along when a line is pasted.
  if (is_among(name, {"exec", "time", "nice", "xcrun", "ccache", "sccache", "distcc", "icecc", "libtool:", "link:", "=",
                      "note:"}))
    return 1;
  if (name == "env") {
    size_t length = 1;
    while (length < words.size() && words[length].text.starts_with('-')) length += words[length].text == "-u" ? 2 : 1;
    return std::min(length, words.size());
  }
  if (name == "cmake" && words.size() > 3 && words[1].text == "-E" && is_among(words[2].text, {"env", "time"})) {
    return words[3].text == "--" ? 4 : 3;
  }
  // CMake's vs_link_exe, CTest's launcher, GN's gcc_link_wrapper.py and Bazel's sandboxes put the real command after
  // `--`.
  if (!is_among(name, {"cmake", "ctest", starting("python"), "linux-sandbox", "process-wrapper"})) return 0;
  const auto dashes = std::ranges::find(words, "--", &Token::text);
  return dashes == words.end() ? 0 : dashes - words.begin() + 1;
}

ShellCommand command_of(std::span<const Token> words) {
  ShellCommand command;
  while (!words.empty()) {
    const bool is_setting = is_variable_setting(words[0].text);
    const size_t length = is_setting ? 1 : wrapper_length(words);
    if (length == 0) break;
    if (is_setting) command.settings.push_back(words[0].text);
    words = words.subspan(length);
  }
  for (const Token& word : words) {
    if (word.needs_shell) command.unexpanded.push_back(command.words.size());
    command.words.push_back(word.text);
  }
  return command;
}

std::vector<ShellCommand> commands_of(std::vector<Token> tokens) {
  tokens.push_back({Token::Kind::separator});
  std::vector<ShellCommand> commands;
  std::vector<Token> words;
  std::string folder;
  bool is_redirected = false;
  for (Token& token : tokens) {
    const bool names_stream = std::exchange(is_redirected, token.kind == Token::Kind::redirection);
    const Token::Kind kind = token.kind;
    if (kind == Token::Kind::word && !names_stream) words.push_back(std::move(token));
    if (kind != Token::Kind::separator) continue;
    ShellCommand command = command_of(std::exchange(words, {}));
    if (command.words.empty() || command.words[0] == ":") continue;
    if (command.words.size() > 1 && command.words[0] == "cd") {
      folder = join_path(folder, command.words.back()).substr(0, max_folder_length);
    }
    command.folder = folder;
    commands.push_back(std::move(command));
  }
  return commands;
}

}  // namespace

std::vector<ShellCommand> read_shell_line(std::string_view line) { return commands_of(Tokenizer(line).run()); }

std::vector<ShellCommand> read_shell_words(const Words& words) {
  std::vector<Token> tokens;
  tokens.reserve(words.size() + 1);
  for (const std::string& word : words) {
    tokens.push_back({is_among(word, {"&&", "||", ";"}) ? Token::Kind::separator : Token::Kind::word, word});
  }
  return commands_of(std::move(tokens));
}

}  // namespace inspect::link
