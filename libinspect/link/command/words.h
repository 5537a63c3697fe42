// Command lines as text: what a build log prints, what `-###` prints and what a response file holds.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace inspect::gc {

using Words = std::vector<std::string>;

/// The text of a file that a command or script names. Throws an Error that names the file.
using TextSource = std::function<std::string(const std::string& path)>;

/// The TextSource that reads the disk.
std::string read_text_file(const std::string& path);

/// Splits at white space, honouring both kinds of quote and the backslash. Nothing is expanded.
Words split_words(std::string_view text);

/// The lines that are not blank, trimmed.
Words split_lines(std::string_view text);

/// Replaces each `@file` with the words in it, to any depth.
Words expand_response_files(const Words& words, const TextSource& read);

/// The text of a response file that holds `words`.
std::string as_response_file(const Words& words);

/// Whether `word` is in `list`, whose entries are separated by spaces. An entry that ends with `*` is a prefix.
bool is_listed(std::string_view word, std::string_view list);

}  // namespace inspect::gc
