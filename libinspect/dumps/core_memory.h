// The segments of an ELF or Mach-O core as the memory of its process, whether the file is mapped or compressed.
#pragma once

#include "dumps/dump.h"
#include "dumps/packed_core.h"

namespace inspect {

struct CoreSegment {
  AddressRange range;
  /// The bytes from its start that the core stores.
  CorePart stored;
  bool is_writable = false;
  bool is_executable = false;
};

class CoreBytes {
 public:
  explicit CoreBytes(Bytes mapped) : mapped_(mapped) {}
  explicit CoreBytes(std::shared_ptr<const PackedCore> packed) : packed_(std::move(packed)) {}

  /// From the file's start to past its table of segments.
  Bytes headers() const { return packed_ != nullptr ? packed_->headers() : mapped_; }

  /// Less than all of it if the file was cut off.
  Bytes read(CorePart part) const;

  /// Sets the dump's memory, and notes how much of it and of `notes` is cut off. The dump has its threads already.
  void set_memory(std::vector<CoreSegment> segments, const std::vector<CorePart>& notes, ByteOrder order,
                  unsigned word_size, Dump& dump) const;

 private:
  u64 stored_size(CorePart part) const;

  Bytes mapped_;
  std::shared_ptr<const PackedCore> packed_;
};

}  // namespace inspect
