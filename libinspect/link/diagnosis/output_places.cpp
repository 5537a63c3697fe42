#include "link/diagnosis/output_places.h"

#include <algorithm>
#include <map>

#include "support/files.h"
#include "support/mapped_file.h"
#include "support/name_set.h"
#include "support/path.h"

namespace inspect::link {
namespace {

/// Whether `linker` can write the output that `option` names at `path`, where a file already is.
bool can_overwrite(const Linker& linker, const std::string& path, std::string_view option, bool may_write_folder) {
  const bool in_place = may_write(path);
  const bool by_new_file = may_write_folder && may_replace(path);
  // Only these are written as the image is. lld still first tries to make a file beside its map.
  if (!is_among(option, {"o", "implib", "out-implib", "pdb"}))
    return in_place && (may_write_folder || linker.family != Family::lld);
  // GNU's linkers write into the old image if it is empty, or they cannot remove it.
  const bool is_empty_image = option == "o" && FileStamp::of(path).size == 0;
  if (linker.id() == "bfd" || linker.id() == "gold") return (by_new_file && !is_empty_image) || in_place;
  return linker.family == Family::ld64 ? in_place : by_new_file;
}

/// Where the image goes, given what the command itself says, which may be nothing.
std::string place_of_image(std::string output, const Invocation& invocation, const Link* link) {
  const Options& options = invocation.options;
  const bool is_microsoft = invocation.linker.has_microsoft_options();
  // A driver's own -o comes before one that it hands on. With its own taken off, it may give the default.
  for (const OutputOption& option : options.outputs) {
    if (is_among(option.name, {"o", "out", "output"}) &&
        (output.empty() || !is_among(option.value, {"a.out", "a.exe"})))
      output = option.value;
  }
  if (output.empty() && link != nullptr) output = link->script.output;
  if (output.empty() && is_microsoft && !options.inputs.empty()) {
    output = without_extension(base_name(options.inputs[0].name));
    output += options.output == OutputKind::library ? ".dll" : ".exe";
  }
  if (output.empty()) return options.format == Format::coff ? "a.exe" : "a.out";
  // MinGW's drivers add `.exe` to a name with no extension, unless it is the null device's.
  const bool is_mingw_driver = options.format == Format::coff && invocation.command.is_driver && !is_microsoft;
  if (is_mingw_driver && extension_of(output).empty() && kind_at(output) != EntryKind::other) output += ".exe";
  return output;
}

}  // namespace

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

std::optional<Failure> fault_of_place(const std::string& path, std::string_view option, const Invocation& invocation) {
  using enum FailureCause;
  if (path.empty() || path == "-" || (path_exists(path) && !is_file(path))) return std::nullopt;
  const std::string folder(directory_of(path).empty() ? "." : directory_of(path));
  const bool may_write_folder = is_folder(folder) && may_write(folder);
  if (is_present(path) ? can_overwrite(invocation.linker, path, option, may_write_folder) : may_write_folder)
    return std::nullopt;
  const bool is_there = is_folder(folder) || kind_at(folder) == EntryKind::forbidden;
  if (!is_there && invocation.command.is_of_build) return std::nullopt;
  const FailureCause of_folder = is_there ? output_folder_read_only : output_folder_missing;
  return Failure{.cause = may_write_folder ? output_locked : of_folder, .symbol = path, .other_file = folder};
}

std::vector<Failure> find_unwritable_outputs(std::string output, const Invocation& invocation, const Link* link) {
  using enum FailureCause;
  output = place_of_image(std::move(output), invocation, link);
  std::vector<Failure> failures;
  // Of two options with one name, the later counts.
  std::map<std::string, std::string> paths{{"o", output}};
  for (const OutputOption& option : invocation.options.outputs) {
    if (is_required(option, invocation)) paths[option.name] = option.value;
  }
  for (auto& [name, path] : paths) {
    // GNU ld puts its map in a folder that is given for it.
    if (name == "Map" && invocation.linker.id() == "bfd" && is_folder(path))
      path = join_path(path, fmt::format("{}.map", base_name(output)));
    if (const std::optional<Failure> fault = fault_of_place(path, name, invocation)) failures.push_back(*fault);
    if (is_folder(path)) failures.push_back({output_is_folder, path});
  }
  // GNU ld refuses this, where gold and lld replace the input.
  const auto is_output = [&](const LinkedFile& file) { return file.member.empty() && file.path == output; };
  if (link != nullptr && invocation.linker.id() == "bfd" && std::ranges::any_of(link->graph.files, is_output))
    failures.push_back({output_is_input, output});
  return failures;
}

}  // namespace inspect::link
