// Paths recorded in a binary follow the rules of the system that built it, so these accept both kinds of separator.
#pragma once

#include <string>
#include <string_view>

namespace inspect {

bool is_absolute_path(std::string_view path);

/// The last component.
std::string_view base_name(std::string_view path);

/// All before the last component, with no trailing separator unless it is the root. Empty for a bare name.
std::string_view directory_of(std::string_view path);

/// `path` under `directory`, or `path` alone if it is absolute.
std::string join_path(std::string_view directory, std::string_view path);

/// As join_path(), for a name that a folder lists, which may look absolute on another system. It always uses `/`.
std::string path_in(std::string_view folder, std::string_view name);

/// The last dot of the last component and what follows it. Empty if there is none, or the name only starts with one.
std::string_view extension_of(std::string_view path);
std::string_view without_extension(std::string_view path);

/// Ignores letter case, and which punctuation is used: WinDbg and Linux's modules turn dashes into underscores.
bool is_same_but_for_spelling(std::string_view one, std::string_view other);

/// As above, and `app.exe` is also `app`, while `libz.so.1.debug` is `libz.so.1`, `libz.so` and `libz`.
bool is_file_called(std::string_view file, std::string_view name);

}  // namespace inspect
