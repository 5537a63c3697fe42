// Compiler drivers and linkers, told apart by their names. Each function takes a path or a bare name.
#pragma once

#include <string_view>

namespace inspect::link {

/// These two are lenient, since a user who types a command may have named a wrapper of their own.
bool is_linker(std::string_view program);
bool is_driver(std::string_view program);

bool is_clang_cl(std::string_view program);

/// The name with no folder, target or version: `ld.lld` for `/usr/bin/aarch64-linux-gnu-ld.lld-22`.
std::string_view tool_name(std::string_view program);

/// link.exe or lld-link.
bool is_microsoft_linker(std::string_view program);

/// Whether the name is exactly a driver's or a linker's, apart from a target before it and a version after it. Only
/// such a program is started on the word of a log or a build file.
bool is_known_program(std::string_view program);

}  // namespace inspect::link
