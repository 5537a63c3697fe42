// The sections in which a binary says where the rest of its debug info is. Each function throws Error on damage.
#pragma once

#include <optional>

#include "object/binary.h"

namespace inspect {

/// `.gnu_debuglink`, which GNU tools write into ELF and PE files.
struct DebugLink {
  std::string_view name;
  /// Of the whole debug file.
  u32 crc = 0;
};

std::optional<DebugLink> read_debug_link(const Binary& binary);

/// Names the file into which dwz moved what several programs share.
struct SupplementLink {
  std::string_view path;
  Identity identity;
};

/// From `.gnu_debugaltlink`, or from DWARF 5's `.debug_sup`.
std::optional<SupplementLink> read_supplement_link(const Binary& binary);

/// What a SupplementLink must record to mean this file: the checksum in its `.debug_sup`, or else its build ID.
Identity supplement_identity(const Binary& file);

/// The small ELF file of symbols that is packed into `.gnu_debugdata`, or null.
BinaryPtr read_mini_debug_info(const Binary& binary);

}  // namespace inspect
