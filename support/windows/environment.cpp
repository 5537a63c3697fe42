#include "support/environment.h"

#include "support/files.h"
#include "support/path.h"
#include "support/text.h"
#include "support/windows/system.h"

// The C library's own reading of the command line, which no header declares. Unlike CommandLineToArgvW() it does not
// load the shell and the window system.
extern "C" int __wgetmainargs(  // NOLINT(bugprone-reserved-identifier, readability-identifier-naming)
    int* count, wchar_t*** words, wchar_t*** settings, int expands_wildcards, int* start_up);

namespace inspect {

using namespace windows;

std::vector<std::string> program_arguments(int count, char** /*words*/) {
  wchar_t** words = nullptr;
  wchar_t** settings = nullptr;
  int start_up = 0;
  if (__wgetmainargs(&count, &words, &settings, /*expands_wildcards=*/0, &start_up) != 0) return {};
  std::vector<std::string> arguments;
  for (const wchar_t* word : std::span(words, count)) arguments.push_back(narrow(word));
  return arguments;
}

std::optional<std::string> environment_value(const std::string& name) {
  const std::wstring variable = wide(name);
  SetLastError(ERROR_SUCCESS);
  const std::wstring value =
      filled_by([&](wchar_t* text, DWORD size) { return GetEnvironmentVariableW(variable.c_str(), text, size); });
  if (value.empty() && GetLastError() == ERROR_ENVVAR_NOT_FOUND) return std::nullopt;
  return narrow(value);
}

void unset_environment_value(const std::string& name) { SetEnvironmentVariableW(wide(name).c_str(), nullptr); }

char path_list_separator() { return ';'; }

std::string program_file_name(std::string_view program) {
  return std::string(program) + (to_lower(program).ends_with(".exe") ? "" : ".exe");
}

std::string user_cache_folder() {
  for (const char* variable : {"XDG_CACHE_HOME", "LOCALAPPDATA"}) {
    if (const std::string root = environment_value(variable).value_or(""); is_absolute_path(root))
      return with_forward_slashes(root);
  }
  return {};
}

}  // namespace inspect
