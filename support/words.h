// Command lines as text: what a build log prints, what `-###` prints and what a response file holds.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace inspect {

using Words = std::vector<std::string>;

/// The text of a file that a command or script names. Throws an Error that names the file.
using TextSource = std::function<std::string(const std::string& path)>;

/// The TextSource that reads the disk. A file that a byte-order mark shows to be UTF-16 comes as UTF-8.
std::string read_text_file(const std::string& path);

/// Splits at white space, honouring both kinds of quote and the backslash. Nothing is expanded.
Words split_words(std::string_view text);

/// The lines that are not blank, trimmed.
Words split_lines(std::string_view text);

/// Whether the word is `NAME=value`, as a shell takes it before a command.
bool is_variable_setting(std::string_view word);

/// What becomes of `@file` if the file cannot be read. GNU's tools leave it as a word.
enum class UnreadResponseFile { fails, stays };

/// Replaces each `@file` with the words in it, which may name further files.
Words expand_response_files(const Words& words, const TextSource& read,
                            UnreadResponseFile unread = UnreadResponseFile::fails);

/// The text of a response file that holds `words`.
std::string as_response_file(const Words& words);

}  // namespace inspect
