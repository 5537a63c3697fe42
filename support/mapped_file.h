// Files are mapped, never read whole, so a lookup pays only for the pages that it touches.
#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "support/bytes.h"

namespace inspect {

/// Who chose a path. A user may name a pipe; a path found inside a file must never make us wait on one.
enum class PathOrigin { user, recorded };

/// Tells one state of one regular file from another.
struct FileStamp {
  u64 device = 0;
  u64 inode = 0;
  u64 size = 0;
  i64 modified_nanoseconds = 0;

  /// Empty if no regular file is there.
  static FileStamp of(const std::string& path);

  explicit operator bool() const { return *this != FileStamp(); }
  bool operator==(const FileStamp&) const = default;
};

class MappingGuard;

class MappedFile : public std::enable_shared_from_this<MappedFile> {
 public:
  /// Sees the first bytes of a pipe, and throws to refuse it before the rest, which may never end, is read.
  using PipeCheck = void (*)(Bytes start);

  /// Throws an Error with the cause alone; the caller knows best how to name the file.
  static std::shared_ptr<const MappedFile> open(const std::string& path, PathOrigin origin, PipeCheck check = nullptr);

  /// Bytes that are already in memory: a test's input, or an unpacked file, which keeps the packed one's stamp.
  static std::shared_ptr<const MappedFile> from_memory(std::string path, std::vector<u8> contents,
                                                       FileStamp stamp = {});

  MappedFile();
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  const std::string& path() const { return path_; }
  Bytes bytes() const { return bytes_; }

  /// Seconds since 1970, or 0 for bytes that came from no regular file.
  i64 modified() const { return stamp_.modified_nanoseconds / 1'000'000'000; }

  /// The file as it was when it was mapped. Empty for bytes that came from no regular file.
  const FileStamp& stamp() const { return stamp_; }

  /// A hint that `part` of bytes() will not be read again soon. It stays readable.
  void release(Bytes part) const;

  /// Whether the file shrank while a host of the library was reading it, so that some of bytes() are now zeros.
  bool has_lost_pages() const;

  /// Puts a private copy in the mapping's place, where the system can. bytes() stays as it is, whatever then becomes of
  /// the file.
  void detach() const;

 private:
  std::string path_;
  Bytes bytes_;
  std::vector<u8> owned_;
  FileStamp stamp_;
  /// Null unless the bytes were mapped.
  std::unique_ptr<MappingGuard> guard_;
  mutable std::atomic<bool> is_detached_ = false;
};

}  // namespace inspect
