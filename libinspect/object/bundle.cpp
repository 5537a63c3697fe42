#include "object/bundle.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <vector>

#include "formats/macho/file.h"
#include "object/container.h"
#include "object/formats.h"
#include "support/error.h"
#include "support/mapped_file.h"
#include "support/text.h"

namespace inspect {
namespace {

namespace fs = std::filesystem;

fs::path without_trailing_slash(const std::string& path) {
  const fs::path whole(path);
  return whole.has_filename() ? whole : whole.parent_path();
}

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

/// Without the `._` companions and `.DS_Store` that macOS leaves in a copied folder.
std::vector<std::string> visible_files(const fs::path& folder) {
  std::vector<std::string> files;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    if (is_file(entry->path()) && !entry->path().filename().string().starts_with('.')) files.push_back(entry->path());
  }
  std::ranges::sort(files);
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
  std::error_code ignored;
  const std::string extension = to_lower(without_trailing_slash(path).extension().string());
  return std::ranges::find(extensions, extension) != extensions.end() && fs::is_directory(path, ignored);
}

std::string binary_in_bundle(const std::string& path) {
  if (const fs::path archive = without_trailing_slash(path); archive.extension() == ".xcarchive") {
    std::error_code ignored;
    const fs::directory_iterator app(archive / "Products/Applications", ignored);
    if (app != fs::directory_iterator() && is_bundle(app->path().string()))
      return binary_in_bundle(app->path().string());
  }
  if (!is_bundle(path)) return path;
  const fs::path bundle = without_trailing_slash(path);
  // macOS nests the binary, a framework keeps it under a version, and iOS puts it at the top.
  const std::array<fs::path, 5> folders{bundle / "Contents/Resources/DWARF", bundle / "Contents/MacOS", bundle,
                                        bundle / "Versions/Current", bundle / "Versions/A"};
  for (const fs::path& folder : folders) {
    for (const fs::path& name : {bundle.stem(), bundle.stem().stem()}) {
      if (is_file(folder / name)) return folder / name;
    }
  }
  // The bundle has been renamed. An app may keep libraries beside its executable, so the kind of file decides.
  for (const FileKind kind : {FileKind::debug_info, FileKind::executable, FileKind::library}) {
    for (const fs::path& folder : folders) {
      std::vector<std::string> files = visible_files(folder);
      std::erase_if(files, [&](const std::string& file) { return !is_macho_of_kind(file, kind); });
      if (files.size() == 1) return files[0];
      if (files.size() > 1) fail("the bundle holds several binaries; name one of {}", join(files, ", "));
    }
  }
  // Opening a damaged binary says more than "no main binary" does.
  for (const fs::path& folder : {folders[0], folders[1]}) {
    if (const std::vector<std::string> files = visible_files(folder); files.size() == 1) return files[0];
  }
  fail("the bundle holds no main binary");
}

}  // namespace inspect
