// Windows' and Apple's tables say nothing of epilogues, so a thread that stopped in one is unwound by its instructions.
#pragma once

#include "unwind/source.h"

namespace inspect::unwind {

/// The rule at the start of `code`, which is at `offset`, if that is the rest of an epilogue: one adjustment of the
/// stack pointer, pops, and a return or a tail call. `leaves_function` tells a tail call from a jump, by its target.
std::optional<FrameRule> read_x64_epilogue(Bytes code, u64 offset,
                                           const std::function<bool(u64 target)>& leaves_function);

/// Lists the rules from `offsets.begin`, where `code` starts. Instructions are not decoded, so `edge_at` is asked at
/// each byte for a rule that replaces `body`.
void list_x64_rules(const Processor& processor, Bytes code, AddressRange offsets, const FrameRule& body,
                    const std::function<std::optional<FrameRule>(u64 offset)>& edge_at, RuleSink& sink);

}  // namespace inspect::unwind
