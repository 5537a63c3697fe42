// Compressed files and packages, read through libarchive, which is loaded when the first one is met. Nothing is written
// to disk and no other program is run. Each Error gives the cause alone, and the caller names the file.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "support/mapped_file.h"

namespace inspect {

enum class Packing { none, gzip, xz, zstd, lz4, bzip2, zip, cabinet, tar, deb };

/// By the first bytes of a file. A tar file shows itself within 512 of them, and the others within 10.
Packing packing_of(Bytes start);

/// Whether it holds one file with no name.
inline bool is_compressed(Packing packing) { return packing >= Packing::gzip && packing <= Packing::bzip2; }

/// Whether it holds files with names. An APK, AAB, IPA or JAR is a zip file.
inline bool is_package(Packing packing) { return packing >= Packing::zip; }

/// "gzip", "zip" and so on.
std::string_view name_of(Packing packing);

/// The most that `packed_size` bytes may unpack to in memory: 1,100 times as much, within 256 MiB and 16 GiB.
u64 unpacking_ceiling(u64 packed_size);

/// The contents of a compressed file, in memory and under the same path. Any other file is returned as it is.
/// `ceiling` replaces unpacking_ceiling(), for files such as cores that are mostly zeros.
std::shared_ptr<const MappedFile> decompressed(std::shared_ptr<const MappedFile> file,
                                               std::optional<u64> ceiling = std::nullopt);

/// Fills a buffer with what it has, and returns the count, which is 0 at the end.
using ByteSource = std::function<size_t(std::span<char> buffer)>;

/// `bytes` must outlive the source.
ByteSource source_of(Bytes bytes);

/// The first 4 KiB of a compressed file's contents.
std::string start_of_contents(Bytes compressed);

/// The contents of a compressed stream, piece by piece, so that its size is not limited.
ByteSource decompressing(Packing packing, ByteSource source);

/// The members of a zip, cabinet, tar or .deb file, in order. Pass a `.tar.gz` through decompressed() first.
class PackageReader {
 public:
  /// `bytes` must outlive the reader. All the members that are read share one unpacking_ceiling().
  explicit PackageReader(Bytes bytes);
  PackageReader(const PackageReader&) = delete;
  ~PackageReader();

  /// Moves to the next file or link, past any folders. Returns false at the end.
  bool next();

  /// As recorded: it may be absolute or hold `..`, so never use it as a path on disk.
  const std::string& name() const;
  /// Empty unless the member is a symbolic or hard link.
  const std::string& link_target() const;
  /// Seconds since 1970.
  i64 modified() const;

  /// The member's first 4 KiB, to tell what it is without unpacking the rest.
  Bytes start();
  /// The whole member, which must also fit under `ceiling`. Call it at most once for each.
  std::vector<u8> read(u64 ceiling = ~u64{0});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace inspect
