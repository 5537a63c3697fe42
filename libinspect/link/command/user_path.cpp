#include "link/command/user_path.h"

#include "link/command/programs.h"
#include "support/files.h"
#include "support/mapped_file.h"
#include "support/path.h"

namespace inspect::link {

std::optional<std::string> find_on_path(const std::string& program) {
  if (!is_known_program(program)) return std::nullopt;
  const bool is_bare = base_name(program) == program;
  const FileStamp wanted = FileStamp::of(program_file_name(program));
  const FilePaths folders = path_folders();
  for (const std::string& folder : folders) {
    std::string path = join_path(folder, program_file_name(base_name(program)));
    const FileStamp stamp = FileStamp::of(path);
    if (stamp && (is_bare || stamp == wanted)) return path;
  }
  if (is_bare || !wanted) return std::nullopt;
  // A driver names its linker in a folder of the toolchain's, and PATH has the same file with a target or a version.
  for (const std::string& folder : folders) {
    for (const std::string& name : names_in(folder)) {
      std::string path = path_in(folder, name);
      // One file may be both `clang` and `clang++`, and acts by its name.
      if (tool_name(path) == tool_name(program) && is_known_program(path) && FileStamp::of(path) == wanted) return path;
    }
  }
  return std::nullopt;
}

}  // namespace inspect::link
