#include "support/files.h"

#include <algorithm>
#include <deque>
#include <set>

#include "support/error.h"
#include "support/name_set.h"
#include "support/path.h"

namespace inspect {

bool lies_within(const std::string& inner, const std::string& outer) {
  std::string folder = real_path(outer);
  if (!folder.ends_with('/')) folder += '/';
  return (real_path(inner) + '/').starts_with(folder);
}

std::vector<std::string> names_in(const std::string& folder) {
  std::error_code ignored;
  std::vector<std::string> names = names_in(folder, ignored);
  std::ranges::sort(names);
  return names;
}

std::vector<std::string> names_under(const std::string& folder) {
  std::vector<std::string> files;
  std::set<std::string> seen;
  for (std::deque<std::string> pending{""}; !pending.empty();) {
    const std::string below = std::move(pending.back());
    pending.pop_back();
    const std::string listed = path_in(folder, below);
    if (!seen.insert(real_path(listed)).second) continue;
    std::error_code error;
    for (const std::string& name : names_in(listed, error)) {
      const std::string path = path_in(listed, name);
      const EntryKind kind = kind_at(path);
      if (kind == EntryKind::file) files.push_back(path_in(below, name));
      if (kind == EntryKind::folder && !is_symbolic_link(path)) {
        pending.push_back(path_in(below, name));
      } else if (kind == EntryKind::folder && !lies_within(folder, path)) {
        // Links wait, so that a folder of the tree is listed under its own name.
        pending.push_front(path_in(below, name));
      }
      if (kind == EntryKind::forbidden) error = std::make_error_code(std::errc::permission_denied);
    }
    if (error) fail(ReasonCode::unreadable_file, "{}: {}", listed, error.message());
  }
  std::ranges::sort(files);
  return files;
}

std::vector<std::string> documents_under(const std::string& folder) {
  std::vector<std::string> names = names_under(folder);
  std::erase_if(names, [](const std::string& name) {
    return is_among(base_name(name), {".DS_Store", starting("._"), ".gitkeep", ".gitignore", ".keep"});
  });
  return names;
}

}  // namespace inspect
