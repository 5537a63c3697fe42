// xz, zstd and lz4, each through its own library, which is loaded on demand. systemd packs cores with them, and macOS's
// libarchive has neither of the last two.
#pragma once

#include "support/packed.h"

namespace inspect {

inline bool has_own_decoder(Packing packing) {
  return packing == Packing::xz || packing == Packing::zstd || packing == Packing::lz4;
}

/// As decompressing(), for such a packing.
ByteSource decoding(Packing packing, ByteSource source);

}  // namespace inspect
