#include "link/inputs/search_paths.h"

#include <algorithm>

#include "formats/coff/constants.h"
#include "link/command/refusal.h"
#include "support/error.h"
#include "support/files.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect::link {
namespace {

/// Visual C++ and the Windows SDK keep each version in a folder of its own. Empty if there is none.
std::string newest_version_in(const std::string& folder) {
  std::string newest;
  for (const std::string& name : names_in(folder)) {
    if (name.find_first_not_of("0123456789.") == name.npos) newest = std::max(newest, path_in(folder, name));
  }
  return newest;
}

}  // namespace

SearchPaths::SearchPaths(const Options& options, const Linker& linker)
    : options_(options), has_microsoft_options_(linker.has_microsoft_options()) {
  const bool is_macho = options.format == Format::macho;
  const auto add_rooted = [&](FilePaths& folders, const FilePaths& paths) {
    for (const std::string& path : paths) {
      if (is_macho && path.starts_with('/') && !options.sysroot.empty()) folders.push_back(options.sysroot + path);
      folders.push_back(in_sysroot(path));
    }
  };
  add_rooted(folders_, options.library_paths);
  add_rooted(frameworks_, options.framework_paths);
  if (!options.searches_default_paths) return;
  if (linker.family == Family::gold) add_rooted(folders_, {"=/lib", "=/usr/lib"});
  if (is_macho) add_rooted(folders_, {"=/usr/lib", "=/usr/local/lib"});
  add_rooted(frameworks_, {"=/Library/Frameworks", "=/System/Library/Frameworks"});
}

void SearchPaths::add_microsoft_folders(u32 machine, std::string listed) {
  const std::string arch = machine == coff::machine::x86 ? "x86" : machine == coff::machine::arm64 ? "arm64" : "x64";
  std::string tools = options_.pe.tools_folder;
  std::string sdk = options_.pe.sdk_folder;
  if (tools.empty() && !options_.sysroot.empty()) tools = newest_version_in(options_.sysroot + "/VC/Tools/MSVC");
  if (sdk.empty() && !options_.sysroot.empty()) sdk = options_.sysroot + "/Windows Kits/10";
  if (!tools.empty()) folders_.insert(folders_.end(), {tools + "/lib/" + arch, tools + "/atlmfc/lib/" + arch});
  if (const std::string libraries = sdk.empty() ? "" : newest_version_in(sdk + "/Lib"); !libraries.empty()) {
    folders_.insert(folders_.end(), {libraries + "/ucrt/" + arch, libraries + "/um/" + arch});
  }
  std::ranges::replace(listed, ';', '\n');
  for (std::string& folder : split_lines(listed)) folders_.push_back(std::move(folder));
}

/// A command that was written for Windows has backslashes, and need not spell a name in the file's own case.
FilePaths SearchPaths::microsoft_candidates(std::string name) const {
  std::ranges::replace(name, '\\', '/');
  FilePaths candidates{name};
  for (std::string folder : folders_) {
    std::ranges::replace(folder, '\\', '/');
    candidates.insert(candidates.end(), {join_path(folder, name), join_path(folder, to_lower(name))});
  }
  return candidates;
}

std::string SearchPaths::in_sysroot(const std::string& path) const {
  for (const std::string_view mark : {"=", "$SYSROOT"}) {
    if (path.starts_with(mark)) return (options_.sysroot == "/" ? "" : options_.sysroot) + path.substr(mark.size());
  }
  return path;
}

FilePaths SearchPaths::library_candidates(const Input& input) const {
  FilePaths candidates;
  const auto add_each = [&](const FilePaths& names) {
    for (const std::string& folder : folders_) {
      for (const std::string& name : names) candidates.push_back(join_path(folder, name));
    }
  };
  const std::string stem = "lib" + input.name;
  if (input.name.starts_with(':')) {
    add_each({input.name.substr(1)});
  } else if (options_.format == Format::macho) {
    if (options_.searches_dylibs_first) add_each({stem + ".tbd", stem + ".dylib"});
    add_each(input.name.ends_with(".o") ? FilePaths{input.name}
                                        : FilePaths{stem + ".tbd", stem + ".dylib", stem + ".a"});
  } else if (options_.format == Format::coff && input.state.is_static) {
    add_each({stem + ".a", input.name + ".lib", stem + ".lib"});
  } else if (options_.format == Format::coff) {
    add_each({stem + ".dll.a", input.name + ".dll.a", stem + ".a", input.name + ".lib", stem + ".lib", stem + ".dll",
              input.name + ".dll"});
  } else {
    const bool is_static = input.state.is_static || options_.output == OutputKind::relocatable;
    add_each(is_static ? FilePaths{stem + ".a"} : FilePaths{stem + ".so", stem + ".a"});
  }
  return candidates;
}

FilePaths SearchPaths::framework_candidates(const std::string& name_and_suffix) const {
  const size_t comma = std::min(name_and_suffix.find(','), name_and_suffix.size());
  const std::string name = name_and_suffix.substr(0, comma);
  FilePaths candidates;
  for (const std::string& folder : frameworks_) {
    // A sparse framework has no link from its top to the current version.
    for (const std::string_view version : {"", "Versions/Current/"}) {
      if (!version.empty() && !options_.searches_sparse_frameworks) break;
      const std::string binary = join_path(folder, fmt::format("{0}.framework/{1}{0}", name, version));
      if (comma < name_and_suffix.size()) candidates.push_back(binary + name_and_suffix.substr(comma + 1));
      candidates.insert(candidates.end(), {binary + ".tbd", binary});
    }
  }
  return candidates;
}

FilePaths SearchPaths::with_image_suffixes(FilePaths paths) const {
  if (options_.image_suffixes.empty()) return paths;
  FilePaths candidates;
  for (const std::string& path : paths) {
    const size_t stem = without_extension(path).size();
    for (const std::string& suffix : options_.image_suffixes)
      candidates.push_back(path.substr(0, stem) + suffix + path.substr(stem));
    candidates.push_back(path);
  }
  return candidates;
}

FilePaths SearchPaths::file_candidates(const Input& input, const std::string& named_by) const {
  if (has_microsoft_options_) return microsoft_candidates(input.name);
  const std::string path = in_sysroot(input.name);
  if (named_by.empty() && input.kind == Input::Kind::file) return {path};
  if (input.name.starts_with('/')) {
    const bool is_rooted = !named_by.empty() && !options_.sysroot.empty() && lies_within(named_by, options_.sysroot);
    return {is_rooted ? in_sysroot("=" + path) : path};
  }
  FilePaths candidates{join_path(directory_of(named_by), path), path};
  for (const std::string& folder : folders_) candidates.push_back(join_path(folder, path));
  return candidates;
}

std::string SearchPaths::find_reexported(std::string_view install_name, const std::string& loader) const {
  FilePaths candidates;
  for (const auto& [name, path] : options_.library_locations) {
    if (name == install_name) candidates.push_back(path);
  }
  const std::string leaf(base_name(install_name));
  if (install_name.starts_with('@')) {
    // `@rpath` is seldom far from the library that names it.
    const std::string rest(install_name.substr(install_name.find('/') + 1));
    candidates.push_back(join_path(directory_of(loader), rest));
  }
  const bool is_framework = install_name.find(".framework/") != install_name.npos;
  for (const std::string& folder : is_framework ? frameworks_ : folders_) {
    candidates.push_back(join_path(folder, is_framework ? leaf + ".framework/" + leaf : leaf));
  }
  if (install_name.starts_with('/')) candidates.push_back(options_.sysroot + std::string(install_name));
  candidates.emplace_back(install_name);
  for (const std::string& path : candidates) {
    std::string stub = (path.ends_with(".dylib") ? path.substr(0, path.rfind('.')) : path) + ".tbd";
    if (is_file(stub)) return stub;
    if (is_file(path)) return path;
  }
  return "";
}

std::string SearchPaths::find(const Input& input, const std::string& named_by,
                              const std::function<bool(const std::string&)>& is_unsuitable) const {
  const bool is_library = input.kind == Input::Kind::library;
  const bool is_framework = input.kind == Input::Kind::framework;
  for (std::string path : with_image_suffixes(is_library     ? library_candidates(input)
                                              : is_framework ? framework_candidates(input.name)
                                                             : file_candidates(input, named_by))) {
    if (path.starts_with('/')) path.insert(0, options_.chroot);
    if (is_file(path) && !(is_library && is_unsuitable && is_unsuitable(path))) return path;
  }
  const std::string_view flag = is_library ? "-l" : is_framework ? "-framework " : "";
  const std::string name = std::string(flag) + input.name;
  throw RefusedCommand({flag.empty() ? Refusal::Kind::missing_file : Refusal::Kind::missing_library, name},
                       fmt::format("cannot find {}{}; run this in the folder where the build runs the command", name,
                                   named_by.empty() ? "" : ", which " + named_by + " names"));
}

}  // namespace inspect::link
