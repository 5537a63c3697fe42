// What a process is started with, in UTF-8 on every system, and the system's conventions for it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace inspect {

/// For main(), which is given them in a narrow code page on Windows. The first is the program's own name.
std::vector<std::string> program_arguments(int count, char** words);

/// Nothing if the variable is not set.
std::optional<std::string> environment_value(const std::string& name);

/// The environment belongs to the whole process, so this is for the program alone.
void unset_environment_value(const std::string& name);

/// What lies between the paths of a list such as PATH: a colon, or a semicolon on Windows.
char path_list_separator();

/// The entries of such a list, without the empty ones.
std::vector<std::string> split_path_list(std::string_view list);

/// The folders of PATH. Relative ones are left out, since they could lead to the folder of an untrusted input.
std::vector<std::string> path_folders();

/// The name of a program's file: on Windows it ends with `.exe`.
std::string program_file_name(std::string_view program);

/// Where the user's programs keep their caches. Empty if the environment does not say.
std::string user_cache_folder();

}  // namespace inspect
