#include "support/environment.h"

#include <algorithm>

#include "support/files.h"

namespace inspect {

std::vector<std::string> split_path_list(std::string_view list) {
  std::vector<std::string> entries;
  while (!list.empty()) {
    const std::string_view entry = list.substr(0, list.find(path_list_separator()));
    if (!entry.empty()) entries.emplace_back(entry);
    list.remove_prefix(std::min(entry.size() + 1, list.size()));
  }
  return entries;
}

std::vector<std::string> path_folders() {
  std::vector<std::string> folders = split_path_list(environment_value("PATH").value_or(""));
  std::erase_if(folders, [](const std::string& folder) {
    return !folder.starts_with('/') && !is_local_absolute_path(folder) && !reaches_network(folder);
  });
  return folders;
}

}  // namespace inspect
