#include "locate/store_files.h"

#include <tuple>

#include "locate/folders.h"
#include "object/breakpad_binary.h"
#include "object/open.h"
#include "support/files.h"
#include "support/new_file.h"
#include "support/path.h"

namespace inspect::store {
namespace {

/// PE's timestamps can repeat, and gdb's links leave out a GUID's age, so another build may have taken the place.
bool holds_another_build(const std::string& path, const Manifest& manifest) {
  Identity identity;
  ignoring_damage([&] { identity = open_one(path, {.origin = PathOrigin::recorded})->identity(); });
  return identity && key_of(identity) != manifest.key && !is_same_build(identity, manifest.identity);
}

}  // namespace

std::vector<std::string> list_keys(const std::string& root) {
  const std::string folder = join_path(root, builds_folder);
  std::vector<std::string> keys;
  Problems problems;
  for (const std::string& entry : is_present(folder) ? entries_of(folder, problems) : std::vector<std::string>()) {
    // A writer that was stopped before its first file leaves an empty folder.
    std::error_code error;
    if (is_key(base_name(entry)) && (!names_in(entry, error).empty() || error)) keys.emplace_back(base_name(entry));
  }
  if (!problems.empty()) fail(ReasonCode::unreadable_file, "{}", problems.front());
  return keys;
}

void make_links(const std::string& root, const Manifest& manifest, std::string_view name) {
  const Manifest::File& file = *manifest.find(name);
  for (const std::string& place : manifest.places_of(name)) {
    if (place == file.path || target_of_link(root, place) == file.path) continue;
    const std::string path = join_path(root, place);
    bool is_copy = false;
    if (!is_symbolic_link(path)) ignoring_damage([&] { is_copy = checksum_of_file(path) == file.checksum; });
    if (is_copy) continue;
    std::ignore = remove_entry(path);
    publish_link(path, std::string(way_to_root) + file.path);
  }
}

void remove_file(const std::string& root, const std::string& path) {
  std::error_code error = remove_tree(join_path(root, path));
  if (error) fail(ReasonCode::unreadable_file, "cannot remove {}: {}", join_path(root, path), error.message());
  for (std::string_view folder = directory_of(path); !folder.empty() && !error; folder = directory_of(folder)) {
    if (is_symbolic_link(join_path(root, folder))) return;
    error = remove_entry(join_path(root, folder));
  }
}

void remove_files(const std::string& root, const Manifest& manifest) {
  std::vector<std::string> places;
  for (const auto& [name, file] : manifest.files) {
    for (std::string& place : manifest.places_of(name)) places.push_back(std::move(place));
  }
  for (const Part part : all_parts) {
    places.push_back(gdb_path_of(manifest.key, part));
    places.push_back(gdb_path_of(manifest.identity ? manifest.identity.digits : manifest.key.substr(0, 32), part));
  }
  for (const std::string& place : places) {
    const std::string path = join_path(root, place);
    if (place.empty() || place.starts_with(builds_folder) || is_folder(path)) continue;
    if (!holds_another_build(path, manifest)) remove_file(root, place);
  }
  // The build's own folder goes last, so that a removal which is cut short can be run again.
  remove_file(root, path_of(manifest.key));
}

}  // namespace inspect::store
