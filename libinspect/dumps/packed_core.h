// systemd compresses cores, and most of a core is heap that no stack trace needs. A compressed stream can be read only
// from its start, so one pass keeps what is likely to be wanted, and the stream is read again for whatever else is.
#pragma once

#include <map>
#include <mutex>

#include "support/error.h"
#include "support/packed.h"
#include "support/page_buffer.h"

namespace inspect {

/// A run of a core's bytes.
struct CorePart {
  u64 offset = 0;
  u64 size = 0;
};

/// Safe to use from several threads. Bytes that it has given stay valid.
class PackedCore {
 public:
  /// If the stream breaks off, that joins `problems`, and what came before it is kept.
  PackedCore(std::shared_ptr<const MappedFile> file, Problems& problems);

  /// The core's first bytes, which hold its table of segments.
  Bytes headers() const { return headers_; }
  /// Of the unpacked core.
  u64 size() const { return size_; }

  /// At least 16 KiB, unless the core ends first. Empty once a ceiling has been reached.
  Bytes bytes_from(u64 offset) const;
  /// All of a part, in one run.
  Bytes whole(CorePart part) const;
  /// Unpacks these in one pass, and not in one for each.
  void prefetch(std::vector<CorePart> parts) const;

  /// Whether something that the core holds was refused for a ceiling.
  bool has_reached_ceiling() const;

 private:
  /// Reads the stream a block at a time.
  struct Cursor {
    ByteSource source;
    /// A block, and the start of the next.
    std::vector<u8> window;
    u64 next_block = 0;
    bool has_ended = false;
  };

  ByteSource open_stream() const;
  void read_headers();
  void read_first_pass(const std::vector<CorePart>& notes, const std::vector<CorePart>& segments, Problems& problems);
  Bytes next_block(Problems& problems) const;
  bool keep(u64 index, Bytes block) const;
  void unpack(u64 first_block, u64 last_block) const;
  bool is_held(u64 index) const { return is_zero_[index] || blocks_.contains(index); }

  std::shared_ptr<const MappedFile> file_;
  std::vector<u8> headers_;
  u64 size_ = 0;
  std::vector<bool> is_zero_;
  PageBuffer zeros_;

  mutable std::recursive_mutex mutex_;
  mutable Cursor cursor_;
  mutable std::map<u64, PageBuffer> blocks_;
  /// By offset and size.
  mutable std::map<std::pair<u64, u64>, PageBuffer> wholes_;
  /// How much more may be kept.
  mutable u64 budget_;
  mutable unsigned passes_ = 0;
  mutable bool has_reached_ceiling_ = false;
};

}  // namespace inspect
