#include "support/words.h"

#include <cctype>
#include <optional>

#include "support/error.h"
#include "support/input_limits.h"
#include "support/mapped_file.h"
#include "support/name_set.h"
#include "support/text.h"
#include "support/text_input.h"

namespace inspect {
namespace {

bool is_space(char letter) { return std::isspace(static_cast<unsigned char>(letter)) != 0; }

/// Mach-O's run-path prefixes are values, though they start as a response file's name does.
bool names_response_file(std::string_view word) {
  return word.size() > 1 && word[0] == '@' &&
         !is_among(word, {starting("@rpath"), starting("@loader_path"), starting("@executable_path")});
}

struct Expansion {
  const TextSource& read;
  UnreadResponseFile unread;
  Words words;
  unsigned files_read = 0;

  std::optional<std::string> text_of(const std::string& word) const {
    if (!names_response_file(word)) return std::nullopt;
    try {
      return read(word.substr(1));
    } catch (const Error&) {
      if (unread == UnreadResponseFile::fails) throw;
      return std::nullopt;
    }
  }

  void add(const Words& more, unsigned depth) {
    for (const std::string& word : more) {
      const std::optional<std::string> text = text_of(word);
      if (!text) {
        words.push_back(word);
      } else if (depth == limits::include_depth || ++files_read > limits::included_files) {
        fail(ReasonCode::over_limit, "{}: response files are nested too deeply; does one name itself?", word.substr(1));
      } else {
        add(split_words(*text), depth + 1);
      }
    }
  }
};

}  // namespace

std::string read_text_file(const std::string& path) {
  return with_context(path,
                      [&] { return decoded_text(as_text(MappedFile::open(path, PathOrigin::recorded)->bytes())); });
}

Words split_words(std::string_view text) {
  text = without_bom(text);
  Words words;
  bool is_in_word = false;
  char quote = 0;
  for (size_t place = 0; place < text.size(); ++place) {
    const char letter = text[place];
    const bool continues_line =
        letter == '\\' && place + 1 < text.size() && (text[place + 1] == '\n' || text[place + 1] == '\r');
    if (quote == 0 && (is_space(letter) || continues_line)) {
      is_in_word = false;
      continue;
    }
    if (!is_in_word) words.emplace_back();
    is_in_word = true;
    if (letter == '\\' && place + 1 < text.size()) {
      words.back() += text[++place];
    } else if (quote == 0 && (letter == '"' || letter == '\'')) {
      quote = letter;
    } else if (quote != 0 && letter == quote) {
      quote = 0;
    } else {
      words.back() += letter;
    }
  }
  return words;
}

Words split_lines(std::string_view text) {
  Words lines;
  for (text = without_bom(text); !text.empty();) {
    const std::string_view line = text.substr(0, text.find('\n'));
    if (!trim(line).empty()) lines.emplace_back(trim(line));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return lines;
}

bool is_variable_setting(std::string_view word) {
  const size_t end = word.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_0123456789");
  return end != 0 && end != word.npos && word[end] == '=';
}

Words expand_response_files(const Words& words, const TextSource& read, UnreadResponseFile unread) {
  Expansion expansion{read, unread};
  expansion.add(words, 0);
  return std::move(expansion.words);
}

std::string as_response_file(const Words& words) {
  std::string text;
  for (const std::string& word : words) {
    text += '"';
    for (const char letter : word) {
      if (letter == '"' || letter == '\\') text += '\\';
      text += letter;
    }
    text += "\"\n";
  }
  return text;
}

}  // namespace inspect
