#include "object/bundle.h"

#include <algorithm>
#include <array>
#include <vector>

#include "formats/macho/file.h"
#include "object/container.h"
#include "object/formats.h"
#include "support/error.h"
#include "support/files.h"
#include "support/mapped_file.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect {
namespace {

std::string_view without_trailing_slash(std::string_view path) {
  while (path.size() > 1 && base_name(path).empty()) path.remove_suffix(1);
  return path;
}

/// Without the `._` companions and `.DS_Store` that macOS leaves in a copied folder.
std::vector<std::string> visible_files(const std::string& folder) {
  std::vector<std::string> files;
  for (const std::string& name : names_in(folder)) {
    if (!name.starts_with('.') && is_file(path_in(folder, name))) files.push_back(path_in(folder, name));
  }
  return files;
}

/// Whether the file is Mach-O of this kind. The slices of a universal file agree, so its first speaks for it.
bool is_macho_of_kind(const std::string& path, FileKind kind) {
  bool is_of_kind = false;
  ignoring_damage([&] {
    Origin origin = whole_file(MappedFile::open(path, PathOrigin::recorded));
    if (!slice_archs(origin).empty()) origin = slice_at(origin, 0);
    is_of_kind = macho::File::matches(origin.bytes) && open_macho(origin)->kind() == kind;
  });
  return is_of_kind;
}

}  // namespace

bool is_bundle(const std::string& path) {
  constexpr std::array<std::string_view, 8> extensions{".dsym",   ".app", ".framework", ".appex",
                                                       ".bundle", ".xpc", ".kext",      ".xctest"};
  const std::string extension = to_lower(extension_of(without_trailing_slash(path)));
  return std::ranges::find(extensions, extension) != extensions.end() && is_folder(path);
}

std::string binary_in_bundle(const std::string& path) {
  const std::string bundle(without_trailing_slash(path));
  if (extension_of(bundle) == ".xcarchive") {
    const std::string apps = path_in(bundle, "Products/Applications");
    for (const std::string& name : names_in(apps)) {
      if (is_bundle(path_in(apps, name))) return binary_in_bundle(path_in(apps, name));
    }
  }
  if (!is_bundle(path)) return path;
  // macOS nests the binary, a framework keeps it under a version, and iOS puts it at the top.
  const std::array folders{bundle + "/Contents/Resources/DWARF", bundle + "/Contents/MacOS", bundle,
                           bundle + "/Versions/Current", bundle + "/Versions/A"};
  const std::string_view stem = without_extension(base_name(bundle));
  for (const std::string& folder : folders) {
    for (const std::string_view name : {stem, without_extension(stem)}) {
      if (is_file(path_in(folder, name))) return path_in(folder, name);
    }
  }
  // The bundle has been renamed. An app may keep libraries beside its executable, so the kind of file decides.
  for (const FileKind kind : {FileKind::debug_info, FileKind::executable, FileKind::library}) {
    for (const std::string& folder : folders) {
      std::vector<std::string> files = visible_files(folder);
      std::erase_if(files, [&](const std::string& file) { return !is_macho_of_kind(file, kind); });
      if (files.size() == 1) return files[0];
      if (files.size() > 1) fail("the bundle holds several binaries; name one of {}", join(files, ", "));
    }
  }
  // Opening a damaged binary says more than "no main binary" does.
  for (const std::string& folder : {folders[0], folders[1]}) {
    if (const std::vector<std::string> files = visible_files(folder); files.size() == 1) return files[0];
  }
  fail("the bundle holds no main binary");
}

}  // namespace inspect
