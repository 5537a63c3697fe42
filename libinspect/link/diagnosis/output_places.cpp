#include "link/diagnosis/output_places.h"

#include <algorithm>

#include "support/files.h"
#include "support/path.h"

namespace inspect::link {

std::vector<Failure> find_unwritable_outputs(const std::string& output, const Invocation& invocation,
                                             const Link* link) {
  using enum FailureCause;
  std::vector<Failure> failures;
  for (const std::string& path : {output, invocation.options.map_path}) {
    if (path.empty() || path == "-" || path_exists(path)) continue;
    const std::string folder(directory_of(path).empty() ? "." : directory_of(path));
    if (is_folder(folder) && may_write_in(folder)) continue;
    const bool is_there = is_folder(folder) || kind_at(folder) == EntryKind::forbidden;
    failures.push_back(
        {.cause = is_there ? output_folder_read_only : output_folder_missing, .symbol = path, .other_file = folder});
  }
  // MinGW's drivers add `.exe` to a name with no extension.
  const bool gains_extension = invocation.options.format == Format::coff && base_name(output).find('.') == output.npos;
  if (is_folder(output) && !gains_extension) failures.push_back({output_is_folder, output});
  // GNU ld refuses this, where gold and lld replace the input.
  const auto is_output = [&](const LinkedFile& file) { return file.member.empty() && file.path == output; };
  if (link != nullptr && invocation.linker.id() == "bfd" && std::ranges::any_of(link->graph.files, is_output))
    failures.push_back({output_is_input, output});
  return failures;
}

}  // namespace inspect::link
