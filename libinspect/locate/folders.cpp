#include "locate/folders.h"

#include <algorithm>
#include <cerrno>
#include <set>

#include "object/bundle.h"
#include "object/package.h"
#include "support/files.h"
#include "support/name_set.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect {
namespace {

/// An upload or a copy that failed leaves an empty file, which has only its name to say what it was.
bool is_named_as_binary(std::string_view path) {
  const size_t dot = path.rfind('.');
  return dot != std::string_view::npos &&
         is_among(to_lower(path.substr(dot)), {".so", ".dylib", ".dll", ".exe", ".sys", ".ko", ".apk", ".aab", ".ipa"});
}

}  // namespace

bool is_dsym(std::string_view path) { return to_lower(path).ends_with(".dsym"); }

std::vector<std::string> entries_of(const std::string& folder, Problems& problems) {
  std::error_code error;
  std::vector<std::string> paths = names_in(folder, error);
  for (std::string& path : paths) path = path_in(folder, path);
  if (error) problems.push_back(fmt::format("{}: {}", folder, error.message()));
  std::ranges::sort(paths);
  return paths;
}

std::vector<std::string> files_under(const std::string& folder, Problems& problems) {
  if (FileStamp::of(folder)) return {folder};
  std::vector<std::string> files;
  std::vector<std::string> pending{folder};
  std::set<std::string> visited;
  while (!pending.empty()) {
    const std::string next = std::move(pending.back());
    pending.pop_back();
    if (!visited.insert(real_path(next)).second) continue;
    for (std::string& path : entries_of(next, problems)) {
      const EntryKind kind = kind_at(path);
      if (kind == EntryKind::forbidden) problems.push_back(fmt::format("{}: {}", path, system_message(EACCES)));
      if (kind == EntryKind::file) {
        files.push_back(std::move(path));
      } else if (kind == EntryKind::folder && (!is_symbolic_link(path) || is_bundle(path))) {
        pending.push_back(std::move(path));
      }
    }
  }
  std::ranges::sort(files);
  return files;
}

FolderListing binary_files_under(const std::string& folder, Problems& problems) {
  std::vector<std::string> paths = files_under(folder, problems);
  // Of a library's several names, the one that is no link is kept.
  std::ranges::stable_partition(paths, [](const std::string& path) { return !is_symbolic_link(path); });
  FolderListing files;
  std::set<std::string> seen;
  for (const std::string& path : paths) {
    if (!seen.insert(real_path(path)).second) continue;
    const auto is_binary = [&] {
      const auto file = MappedFile::open(path, PathOrigin::recorded);
      return file->bytes().empty() ? is_named_as_binary(path) : may_hold_binaries(file->bytes());
    };
    attempt(problems, [&] {
      if (with_context(path, is_binary)) return files.paths.push_back(path);
      ++files.others;
    });
  }
  std::ranges::sort(files.paths);
  return files;
}

std::string build_id_path(std::string_view folder, const Identity& build_id) {
  const std::string_view digits = build_id.digits;
  return join_path(folder, fmt::format(".build-id/{}/{}.debug", digits.substr(0, 2), digits.substr(2)));
}

}  // namespace inspect
