// Ceilings on what a dump and its unwind info may ask of us. docs/limits.md lists them.
#pragma once

#include "support/bytes.h"

namespace inspect::limits {

/// An 8 MiB stack that has overflowed holds at most half as many frames.
inline constexpr size_t thread_frames = size_t{1} << 20;

/// Once a dump's threads have given this many frames, each further thread gets only `late_thread_frames`.
inline constexpr size_t dump_frames = size_t{1} << 22;
inline constexpr size_t late_thread_frames = 64;

/// Steps of one thread that do not lead up its stack, as from a signal stack or a coroutine.
inline constexpr unsigned stack_switches = 256;

/// Words searched for one return address. A Windows exception alone puts over 500 on the stack.
inline constexpr unsigned scanned_words = 4096;

/// Calls that are followed in the search for the tail calls between two frames.
inline constexpr unsigned tail_call_steps = 256;

/// Changes to the size of one Go function's frame, when they are listed.
inline constexpr size_t go_frame_sizes = 4096;

/// Operations in one DWARF expression, and words in one Breakpad or PDB rule.
inline constexpr unsigned expression_steps = 1024;

/// DW_CFA_remember_state inside one another, and Windows' chained unwind records.
inline constexpr unsigned unwind_nesting = 32;

}  // namespace inspect::limits
