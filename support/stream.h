// The standard streams without stdio's buffering, for a program that must answer each request before the next.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "support/bytes.h"

namespace inspect {

enum class Stream { input, output, errors };

/// macOS refuses to write 2 GiB at once.
inline constexpr size_t longest_write = size_t{1} << 30;

/// Whether a person is there, at a terminal that obeys control sequences.
bool is_terminal(Stream stream);

/// Throws Error if results cannot be written. A failure to write a diagnostic has nowhere to go, and is ignored.
void write_all(Stream stream, std::string_view text);

/// A file that is read from start to end. It is not mapped, because it may be a pipe that never ends.
class StreamedFile {
 public:
  /// Standard input.
  StreamedFile() = default;
  /// Throws an Error that names the file.
  explicit StreamedFile(const std::string& path);
  StreamedFile(const StreamedFile&) = delete;
  StreamedFile& operator=(const StreamedFile&) = delete;
  ~StreamedFile();

  int descriptor() const { return descriptor_; }

  /// Seconds since 1970. Nothing unless it is a regular file.
  std::optional<i64> modified() const;

 private:
  int descriptor_ = 0;
  bool is_ours_ = false;
};

/// Waits until `descriptor` has something, and reads what fits. Returns 0 at the end.
size_t read_some(int descriptor, std::span<char> buffer);

/// Whether read_some() would return at once, after waiting up to `milliseconds` for that.
bool has_input_ready(int descriptor, int milliseconds = 0);

}  // namespace inspect
