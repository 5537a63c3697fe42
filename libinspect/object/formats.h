// One adapter for each format reader. Each throws Error if the headers are unreadable.
#pragma once

#include "object/binary.h"

namespace inspect {

BinaryPtr open_elf(Origin origin);
BinaryPtr open_macho(Origin origin);
BinaryPtr open_coff(Origin origin);

/// "r-x" and the like.
inline std::string permission_letters(bool read, bool write, bool execute) {
  return {read ? 'r' : '-', write ? 'w' : '-', execute ? 'x' : '-'};
}

}  // namespace inspect
