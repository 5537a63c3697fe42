#include "support/environment.h"

#include <cstdlib>
#include <utility>

namespace inspect {

std::vector<std::string> program_arguments(int count, char** words) { return {words, words + count}; }

std::optional<std::string> environment_value(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
}

void unset_environment_value(const std::string& name) { unsetenv(name.c_str()); }

char path_list_separator() { return ':'; }

std::string program_file_name(std::string_view program) { return std::string(program); }

std::string user_cache_folder() {
#ifdef __APPLE__
  constexpr const char* under_home = "/Library/Caches";
#else
  constexpr const char* under_home = "/.cache";
#endif
  for (const auto& [variable, below] : {std::pair("XDG_CACHE_HOME", ""), std::pair("HOME", under_home)}) {
    if (const std::string root = environment_value(variable).value_or(""); root.starts_with('/')) return root + below;
  }
  return {};
}

}  // namespace inspect
