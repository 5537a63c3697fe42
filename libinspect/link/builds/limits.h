// Ceilings on build files and logs. Each is well above real use; docs/limits.md lists them.
#pragma once

#include "support/bytes.h"

namespace inspect::link {

inline constexpr u64 max_log_size = u64{1} << 30;

/// Link commands in one log, and bytes of one command.
inline constexpr size_t max_logged_links = 100'000;
inline constexpr size_t max_command_length = size_t{64} << 20;

/// Lines that are kept of what a failed link printed.
inline constexpr size_t max_logged_messages = 20'000;

/// Files that the wildcards and `find`s of one command may visit.
inline constexpr size_t max_listed_files = 1'000'000;

/// A folder's path, and the folders that a recursive make is in at once.
inline constexpr size_t max_folder_length = 4096;
inline constexpr size_t max_open_folders = 256;

/// The variables of a Ninja file may expand to this many times its size, and a mebibyte more.
inline constexpr u64 max_ninja_growth = 256;
inline constexpr unsigned max_ninja_files = 200'000;
/// Bytes that do not count, of each command that is compared with Ninja's log.
inline constexpr u64 ninja_command_allowance = u64{64} << 10;

/// Files in one of lld's `--reproduce` archives.
inline constexpr unsigned max_reproduced_files = 1'000'000;

}  // namespace inspect::link
