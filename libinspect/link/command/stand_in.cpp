#include "link/command/stand_in.h"

#include "support/error.h"
#include "support/files.h"
#include "support/path.h"

namespace inspect::link {
namespace {

std::string parent_of(const std::string& path) {
  return std::string(directory_of(path).empty() ? "." : directory_of(path));
}

}  // namespace

std::string stand_in_for_output(const std::string& typed, const std::string& folder, bool is_folder_made) {
  const std::string parent = parent_of(typed);
  std::string nearest = parent;
  while (!is_present(nearest) && parent_of(nearest) != nearest) nearest = parent_of(nearest);
  const bool is_locked = is_present(typed) && !may_write(typed);
  // Where nothing can be written, the tool itself can show why.
  if ((is_locked || !is_present(typed)) && !is_folder(typed) && !(is_folder(nearest) && may_write(nearest)))
    return typed;

  const bool lacks_folder = nearest != parent && !is_folder_made;
  std::string path =
      fmt::format("{}/{}{}", folder, lacks_folder ? "absent/" : "", is_folder(typed) ? "" : base_name(typed));
  if (const std::error_code error = make_folders(folder)) fail("cannot make {}: {}", folder, error.message());
  if (!is_locked || (is_file(typed) && copy_contents(typed, path))) return path;
  // Permission bits do not stop root, though a read-only file system does.
  const bool stays_open = forbid_writing(path) || may_write(path);
  return stays_open && is_folder(typed) ? join_path(typed, "xinspect.out") : path;
}

}  // namespace inspect::link
