// A source file that was edited after the build has other text at each line number, so the file at hand is held to what
// the debug info records of it.
#pragma once

#include <map>
#include <mutex>

#include "base/source_files.h"
#include "inspect/session.h"
#include "support/mapped_file.h"

namespace inspect {

class Module;

/// Safe to use from several threads.
class SourceText {
 public:
  explicit SourceText(const Module& module) : module_(module) {}

  /// The `radius` lines on each side of a frame's place, if they are those that were compiled. `address` is the one
  /// that gave the frame. It never throws Error.
  SourceExcerpt around(ImageAddress address, std::string_view file, u32 line, unsigned radius);

 private:
  /// A SourceRecord that owns its parts.
  struct Version {
    std::string recorded_path;
    DigestKind kind = DigestKind::md5;
    std::string checksum;
    std::string text;
  };

  struct DiskFile {
    FileStamp stamp;
    std::string contents;
    /// By checksum.
    std::map<std::string, bool> verdicts;
  };

  std::vector<Version> versions_of(ImageAddress address, std::string_view file);
  bool read_index();
  DiskFile& read_file(const std::string& path);
  std::string_view compiled_text(const std::vector<Version>& versions, const std::string& path, SourceExcerpt& excerpt);
  const std::string* stored_text(const Version& version);

  const Module& module_;
  std::mutex mutex_;
  std::optional<bool> index_lists_files_;
  /// By their paths after the prefix map.
  std::multimap<std::string, SourceRecord, std::less<>> indexed_;
  std::map<std::string, DiskFile> disk_files_;
  /// By checksum. Nothing if no store or server has the file.
  std::map<std::string, std::optional<std::string>> stored_files_;
  u64 bytes_kept_ = 0;
};

}  // namespace inspect
