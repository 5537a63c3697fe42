// patchelf gives a fixed-address program new pages below its old start. It keeps the build ID and the addresses of the
// code, so the files from before and after the patch are one build, and disagree on every offset from the start.
#pragma once

#include "object/binary.h"

namespace inspect {

/// Whether the ELF file, or the one that the index was made from, can only be loaded at its own addresses.
bool has_fixed_addresses(const Binary& binary);

/// Whether the file has fixed addresses, and an image that starts at `start` is at those, patched or not.
bool fixed_at_start(const Binary& file, u64 start);

/// The address from which a Breakpad file's offsets count.
struct BreakpadOrigin {
  u64 address = 0;
  /// False if the file may have been made from a copy of the program that was patched in another way.
  bool is_proven = true;
};

/// In an image that starts at `start`. `entry` is the address of a program's first instruction, if that is known.
/// Throws Error if something shows a patch, and nothing shows where the offsets then count from.
BreakpadOrigin breakpad_origin(const Binary& symbol_file, u64 start, std::optional<u64> entry);

/// The same, in the addresses of another file of the build.
BreakpadOrigin breakpad_origin(const Binary& symbol_file, const Binary& image);

/// The warning for an origin that is not proven.
std::string why_origin_is_unproven(const Binary& symbol_file);

}  // namespace inspect
