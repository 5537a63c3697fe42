#pragma once

#include "unwind/step.h"

namespace inspect::unwind {

/// The program of a function that keeps no frame pointer.
inline constexpr std::string_view plain_x86_return = "$eip .raSearch ^ = $esp .raSearch 4 + =";

/// Nothing if the sizes lead to no return address: they leave out arguments that were pushed for an unfinished call.
std::optional<Step> step_by_frame_data(const X86FrameData& data, const Callee& callee, u64 base);

}  // namespace inspect::unwind
