// Text as it arrives: compressed by a log rotator, or saved as UTF-16 by PowerShell. Only a compressor's magic number
// and a byte-order mark are believed. No encoding is guessed.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "support/packed.h"

namespace inspect {

/// U+FFFD stands for half of a surrogate pair, which Windows lets into its strings, and for a last character that is
/// cut off.
std::string utf8_from_utf16(Bytes bytes, ByteOrder order);

bool has_utf16_mark(std::string_view text);

/// `text` in UTF-8 if a byte-order mark says that it is UTF-16; otherwise as it is.
std::string decoded_text(std::string_view text);

/// Reads a stream of text, unpacked and in UTF-8. It never waits for more than a whole line.
class TextInput {
 public:
  static constexpr int standard_input = 0;

  /// The caller keeps the descriptor open.
  explicit TextInput(int descriptor);
  /// Bytes that never keep a reader waiting. They must outlive this.
  explicit TextInput(Bytes bytes);
  TextInput(const TextInput&) = delete;
  ~TextInput();

  /// Waits until there is something, and reads what fits. Returns 0 at the end.
  size_t read(std::span<char> buffer);

  /// Whether read() would return at once, after waiting up to `milliseconds` for that.
  bool is_ready(int milliseconds = 0) const;

  /// All that is left. Throws if that is over `limit` bytes, which is a whole number of mebibytes.
  std::string read_all(u64 limit);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace inspect
