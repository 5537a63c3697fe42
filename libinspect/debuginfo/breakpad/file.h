// Breakpad's symbol files (`.sym`): names, lines, inlined calls and unwind rules, as text. Every address is an offset
// from the image's base. One pass notes where each record is.
#pragma once

#include <array>
#include <unordered_map>

#include "base/line_source.h"
#include "base/range_index.h"
#include "support/lazy.h"

namespace inspect::breakpad {

/// The MODULE record, and the INFO CODE_ID record after it.
struct Header {
  /// "Linux", "mac" or "windows".
  std::string_view system;
  std::string_view arch;
  /// A GUID and an age, in hex.
  std::string_view debug_id;
  std::string_view name;
  /// The whole build ID of an ELF file, or the timestamp and size of a PE file. May be empty.
  std::string_view code_id;
};

/// A FUNC or PUBLIC record.
struct Function {
  std::string_view name;
  /// The bytes of arguments that 32-bit Windows passes on the stack.
  u32 parameter_size = 0;
  bool is_public = false;
  /// The line and INLINE records that follow a FUNC record.
  std::string_view body;
};

class File {
 public:
  using Functions = RangeIndex<Function>;

  static bool matches(Bytes bytes);

  /// Reads only the first lines.
  explicit File(Bytes bytes);

  const Header& header() const { return header_; }

  /// A PUBLIC record has no size, so its range ends where anything shows that other code begins.
  const Functions& functions() const { return records().functions; }

  /// What the FILE or INLINE_ORIGIN record of that number names. Empty if there is none.
  std::string_view file_name(i64 number) const;
  std::string_view inline_origin(i64 number) const;

  Abilities abilities() const { return records().abilities; }

  /// Says which lines could not be read. Empty if all could.
  const std::string& damage() const { return records().damage; }

  /// The text from each STACK CFI INIT record onwards.
  const RangeIndex<std::string_view>& call_frames() const { return records().call_frames; }
  bool has_call_frame_rules() const { return !records().call_frames.entries().empty(); }

  /// The fields after `STACK WIN` of the innermost record that covers `offset`. Empty if none does.
  std::string_view windows_frame(u64 offset) const;
  /// All of those records, of the newer kind and of the older.
  std::array<const RangeIndex<std::string_view>*, 2> windows_frames() const {
    return {&records().frame_data, &records().fpo_data};
  }

 private:
  class Scanner;

  struct Records {
    Functions functions;
    std::unordered_map<i64, std::string_view> files;
    std::unordered_map<i64, std::string_view> inline_origins;
    /// The text from each STACK CFI INIT record onwards.
    RangeIndex<std::string_view> call_frames;
    /// STACK WIN records of the newer and of the older kind.
    RangeIndex<std::string_view> frame_data;
    RangeIndex<std::string_view> fpo_data;
    Abilities abilities;
    std::string damage;
  };

  const Records& records() const;

  std::string_view text_;
  Header header_;
  Lazy<Records> records_;
};

}  // namespace inspect::breakpad
