// A minidump is a directory of streams. Windows defines the format, and Breakpad, Crashpad and lldb add streams to it.
#pragma once

#include <string>
#include <vector>

#include "base/reader.h"

namespace inspect::minidump {

enum class StreamType : u32 {
  threads = 3,
  modules = 4,
  memory = 5,
  exception = 6,
  system_info = 7,
  memory64 = 9,
  unloaded_modules = 14,
  misc_info = 15,
  memory_info = 16,
  thread_names = 24,
  crashpad_info = 0x43500001,
  breakpad_info = 0x47670001,
  assertion = 0x47670002,
  linux_status = 0x47670004,
  linux_command_line = 0x47670006,
  linux_auxiliary_vector = 0x47670008,
  linux_maps = 0x47670009,
  linux_loader_list = 0x4767000a,
};

class File {
 public:
  static bool matches(Bytes bytes) { return as_text(bytes).starts_with("MDMP\x93\xa7"); }

  /// Throws if the directory is unreadable.
  explicit File(Bytes bytes);

  /// Each stream of the type. lldb writes an exception for each thread that has one.
  std::vector<Reader> streams(StreamType type, const char* place) const;

  /// Empty if there is none.
  Reader first_stream(StreamType type, const char* place) const;

  /// The records of a stream that starts with their count. None if there is no such stream.
  Reader list(StreamType type, u64 record_size, const char* place) const;

  /// Consumes a size and an offset, and gives the bytes there. Throws if they lie outside the file.
  Reader follow_location(Reader& in, const char* place) const;

  /// As many of the bytes as the file holds.
  Bytes stored_part(u64 offset, u64 size) const;

  /// A counted UTF-16 string, as UTF-8.
  std::string string_at(u64 offset) const;

  /// Counted bytes, as Crashpad stores its UTF-8 strings. A long one is cut short.
  std::string_view bytes_at(u64 offset) const;

 private:
  Bytes bytes_;
  Reader directory_;
};

}  // namespace inspect::minidump
