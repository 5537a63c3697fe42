// Windows' unwind codes for arm64. Each stands for one instruction of a prologue or an epilogue. A function either
// lists them in `.xdata`, or has a standard prologue that is described by a few bits of its `.pdata` entry.
#pragma once

#include <vector>

#include "unwind/registers.h"

namespace inspect::unwind {

struct Arm64Code {
  enum class Kind : u8 {
    /// Loads `first` and `second` from `offset` above the stack pointer, and then adds `pop` to it.
    restore,
    /// As `restore`, of the pair of registers after those of the next code.
    restore_next,
    /// Sets the stack pointer to `offset` below the frame pointer.
    from_frame_pointer,
    /// What follows describes the function that this piece was split from.
    end_of_piece,
    /// The stack holds the interrupted `sp` and `pc`, or a whole CONTEXT.
    machine_frame,
    context,
  };

  Kind kind = Kind::restore;
  /// `no_register` also stands for a vector register.
  u8 first = no_register;
  u8 second = no_register;
  u64 offset = 0;
  u64 pop = 0;

  bool operator==(const Arm64Code&) const = default;
};

/// In the order in which they are undone.
using Arm64Codes = std::vector<Arm64Code>;

/// Up to the `end` code.
Arm64Codes read_arm64_codes(Reader in);

/// The codes that the second word of a packed entry stands for.
Arm64Codes unpack_arm64_codes(u32 packed, bool is_epilogue);

}  // namespace inspect::unwind
