// Ceilings on what a dump may ask of its reader. docs/limits.md lists them.
#pragma once

#include "support/bytes.h"

namespace inspect::limits {

/// Entries of the loader's list, and the images of one dump.
inline constexpr size_t dump_images = 16384;
/// Windows remembers 64.
inline constexpr size_t unloaded_images = 1024;

/// A compressed core, unpacked, and its table of segments.
inline constexpr u64 unpacked_core_size = u64{64} << 30;
inline constexpr u64 packed_core_headers = u64{64} << 20;
/// How often a compressed core is read again from its start.
inline constexpr unsigned packed_core_passes = 32;

/// Apple's crash annotations that are kept, and Crashpad's records that are read.
inline constexpr size_t crash_annotations = 16;
inline constexpr u64 annotation_records = 65536;

/// Bytes of the message of an abort, an exception or a panic.
inline constexpr size_t crash_message = 4096;
/// Words of one stack, or of its thread's variables, that are searched for an exception or a panic.
inline constexpr u64 searched_words = 16384;

}  // namespace inspect::limits
