// How 32-bit Windows describes a frame, in a PDB or in a Breakpad file's STACK WIN record.
#pragma once

#include "unwind/source.h"

namespace inspect::unwind {

struct X86FrameProgress {
  /// How far into the code that the record covers the callee is.
  u64 progress = 0;
  u32 parameter_size = 0;
  u32 saved_register_size = 0;
  u32 local_size = 0;
  /// Postfix assignments. The older FPO records have none, and only say whether the function uses ebp for data.
  std::string_view program;
  bool overwrites_ebp = false;
};

/// Nothing if the sizes lead to no return address: they leave out arguments that were pushed for an unfinished call.
std::optional<Step> step_by_frame_data(const X86FrameProgress& data, const Callee& callee);

}  // namespace inspect::unwind
