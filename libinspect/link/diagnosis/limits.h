// Ceilings on the work that explaining a failed link may take. docs/limits.md lists them.
#pragma once

#include <cstddef>

namespace inspect::link {

/// Further runs of the real linker, with a fix each.
inline constexpr size_t max_trial_links = 8;
/// Further runs that tell whether the value of an unknown option names an output.
inline constexpr size_t max_value_trials = 16;

/// Failures of one link, the lines of one's message, and the bytes of a line.
inline constexpr size_t max_failures = 1000;
inline constexpr size_t max_message_lines = 8;
inline constexpr size_t max_message_length = 16384;

/// Undefined symbols for which a definition with a near name is sought.
inline constexpr size_t max_near_name_searches = 32;

/// Functions of one section that are each checked for a reference to an undefined symbol.
inline constexpr size_t max_functions_searched = 256;

/// Libraries and objects that are not in the link, and are searched for an undefined symbol; and the sources
/// of one object that are searched for a class.
inline constexpr size_t max_searched_files = 4000;
/// A source file that is read for the key function of a class.
inline constexpr size_t max_source_size = 16 << 20;

/// The sections that are shown for a full region, and the steps of a chain.
inline constexpr size_t max_culprits = 8;
inline constexpr size_t max_chain_hops = 24;

}  // namespace inspect::link
