// A build tool is never run, since even its dry run may change files. This says how to make one show its link.
#pragma once

#include "link/text_lists.h"

namespace inspect::link {

/// How to make rustc keep its objects and print the whole of its command.
inline constexpr std::string_view rust_advice =
    R"(build again with `-C save-temps --verbose` for rustc (for Cargo, RUSTFLAGS="-C save-temps --verbose"))";

/// For a command that starts Make, Ninja, CMake, libtool, Cargo or rustc. Empty for any other.
std::string advice_for_build_command(const Words& command);

/// For a folder that has neither Ninja's files nor CMake's.
std::string advice_for_build_folder(const std::string& folder);

}  // namespace inspect::link
