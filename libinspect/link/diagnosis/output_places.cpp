#include "link/diagnosis/output_places.h"

#include <algorithm>
#include <map>

#include "support/files.h"
#include "support/name_set.h"
#include "support/path.h"

namespace inspect::link {
namespace {

/// Whether the link fails if it cannot write the file that `option` names. Linkers only warn of the others.
bool is_required(const OutputOption& option, const Invocation& invocation) {
  const Linker& linker = invocation.linker;
  if (option.name == "map") return linker.family != Family::ld64;
  if (option.name == "dependency_info") return linker.family == Family::ld64;
  if (option.name == "pdb") return linker.family != Family::bfd_mingw;
  if (is_among(option.name, {"implib", "out-implib"}))
    return linker.format() == Format::elf || invocation.options.output == OutputKind::library;
  return is_among(option.name, {"Map", "dependency-file", "lldmap", "output-def", "print-archive-stats",
                                "print-symbol-counts", "reproduce", "-reproduce", "why-extract"});
}

/// Whether `linker` can put its image, or else another output, at `path`, where a file already is.
bool can_overwrite(const Linker& linker, const std::string& path, bool is_image, bool may_write_folder) {
  const bool in_place = may_write(path);
  const bool by_new_file = may_write_folder && may_replace(path);
  // lld first tries to make a file beside its map, as it does for the image.
  if (!is_image) return in_place && (may_write_folder || linker.family != Family::lld);
  // GNU's linkers write into the old image if they cannot remove it.
  if (linker.id() == "bfd" || linker.id() == "gold") return by_new_file || in_place;
  return linker.family == Family::ld64 ? in_place : by_new_file;
}

/// Where the image goes if the driver's command does not say. Empty if a script or an input's name may decide.
std::string implied_output(const Invocation& invocation) {
  const Options& options = invocation.options;
  const auto named = std::ranges::find(options.outputs.rbegin(), options.outputs.rend(), "o", &OutputOption::name);
  if (named != options.outputs.rend()) return named->value;
  const bool has_script = std::ranges::count(options.inputs, Input::Kind::script, &Input::kind) != 0;
  if (has_script || invocation.linker.has_microsoft_options()) return "";
  return options.format == Format::coff ? "a.exe" : "a.out";
}

}  // namespace

bool is_checked_apart(const OutputOption& option, const Invocation& invocation) {
  return option.value.empty() || is_required(option, invocation) ||
         is_among(option.name, {"o", "out", "output", "oformat", "map", "implib", "out-implib", "object_path_lto"});
}

std::vector<Failure> find_unwritable_outputs(std::string output, const Invocation& invocation, const Link* link) {
  using enum FailureCause;
  if (output.empty()) output = implied_output(invocation);
  // MinGW's drivers add `.exe` to a name with no extension, unless it is the null device's.
  const bool lacks_extension = !output.empty() && extension_of(output).empty() && kind_at(output) != EntryKind::other;
  if (invocation.options.format == Format::coff && lacks_extension) output += ".exe";
  std::vector<Failure> failures;
  // Of two options with one name, the later counts.
  std::map<std::string, std::string> paths{{"", output}};
  for (const OutputOption& option : invocation.options.outputs) {
    if (is_required(option, invocation)) paths[option.name] = option.value;
  }
  for (const auto& [name, path] : paths) {
    if (path.empty() || path == "-" || (path_exists(path) && !is_file(path))) continue;
    const std::string folder(directory_of(path).empty() ? "." : directory_of(path));
    const bool may_write_folder = is_folder(folder) && may_write(folder);
    if (is_present(path) ? can_overwrite(invocation.linker, path, path == output, may_write_folder) : may_write_folder)
      continue;
    const bool is_there = is_folder(folder) || kind_at(folder) == EntryKind::forbidden;
    const FailureCause of_folder = is_there ? output_folder_read_only : output_folder_missing;
    failures.push_back({.cause = may_write_folder ? output_locked : of_folder, .symbol = path, .other_file = folder});
  }
  if (is_folder(output)) failures.push_back({output_is_folder, output});
  // GNU ld refuses this, where gold and lld replace the input.
  const auto is_output = [&](const LinkedFile& file) { return file.member.empty() && file.path == output; };
  if (link != nullptr && invocation.linker.id() == "bfd" && std::ranges::any_of(link->graph.files, is_output))
    failures.push_back({output_is_input, output});
  return failures;
}

}  // namespace inspect::link
