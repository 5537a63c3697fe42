#include "locate/store_names.h"

#include <algorithm>
#include <utility>

#include "locate/folders.h"
#include "locate/store_files.h"
#include "support/new_file.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect::store {
namespace {

void rewrite_lists(const std::string& root, const Manifest& manifest, bool has_build) {
  for (const std::string& name : manifest.names) {
    const std::string path = name_list_path(name);
    if (path.empty() || !manifest.identity) continue;
    std::vector<NamedBuild> builds = read_name_list(root, name);
    std::erase_if(builds, [&](const NamedBuild& build) { return build.identity == manifest.identity; });
    if (has_build) builds.push_back({manifest.identity, manifest.image_key});
    std::ranges::sort(builds, {}, [](const NamedBuild& build) { return key_of(build.identity); });
    std::string text;
    for (const NamedBuild& build : builds)
      text += fmt::format("{}\t{}\t{}\n", kind_word_of(build.identity), key_of(build.identity), build.image_key);
    if (text.empty()) {
      remove_file(root, path);
    } else {
      write_text_file(root, path, text);
    }
  }
}

}  // namespace

std::string name_list_path(std::string_view name) {
  return is_safe_name(name) ? fmt::format("{}/{}.keys", names_folder, to_lower(name)) : "";
}

std::vector<NamedBuild> parse_name_list(std::string_view text) {
  std::vector<NamedBuild> builds;
  for (const std::string_view line : split_at(without_bom(text.substr(0, longest_list)), '\n')) {
    const std::vector<std::string_view> fields = split_at(trim(line), '\t');
    if (const Identity identity = fields.size() >= 2 ? identity_of_key(fields[0], fields[1]) : Identity())
      builds.push_back({identity, std::string(fields.size() > 2 ? fields[2] : "")});
  }
  return builds;
}

std::vector<NamedBuild> read_name_list(const std::string& root, std::string_view name) {
  std::vector<NamedBuild> builds;
  ignoring_damage([&] {
    const auto file = MappedFile::open(join_path(root, name_list_path(name)), PathOrigin::recorded);
    builds = parse_name_list(as_text(file->bytes()));
  });
  return builds;
}

std::vector<Identity> identities_for(const std::vector<NamedBuild>& builds, const ImageNames& names) {
  const std::string wanted = image_key(names);
  std::vector<Identity> identities;
  for (const NamedBuild& build : builds) {
    if (wanted.empty() || build.image_key == wanted) identities.push_back(build.identity);
  }
  return identities;
}

std::map<std::string, Manifest> listed_builds(const std::string& root) {
  std::map<std::string, Manifest> builds;
  Problems ignored;
  for (const std::string& path : entries_of(join_path(root, names_folder), ignored)) {
    const std::string_view name = base_name(path).substr(0, base_name(path).rfind('.'));
    for (const auto& [identity, image] : read_name_list(root, name)) {
      const std::string key = key_of(identity);
      builds.try_emplace(key, Manifest{.key = key, .identity = identity, .image_key = image})
          .first->second.names.emplace_back(name);
    }
  }
  return builds;
}

void list_under_names(const std::string& root, const Manifest& manifest) {
  const FolderLock lock(root);
  // A list must not pass for complete while it lacks the builds of a release that kept none.
  if (!is_present(join_path(root, names_folder))) {
    for (const std::string& key : list_keys(root))
      ignoring_damage([&] { rewrite_lists(root, read_manifest(root, key), true); });
  }
  rewrite_lists(root, manifest, true);
}

void unlist_under_names(const std::string& root, const Manifest& manifest) {
  const FolderLock lock(root);
  if (is_present(join_path(root, names_folder))) rewrite_lists(root, manifest, false);
}

std::vector<Identity> NameCache::builds_called(const std::string& root, const ImageNames& names) {
  std::vector<std::string> keys;
  if (!names.file.empty()) ignoring_damage([&] { keys = list_keys(root); });
  const std::lock_guard lock(mutex_);
  std::map<std::string, Entry> known = std::exchange(stores_[root], {});
  const std::string wanted = to_lower(names.file);
  std::vector<NamedBuild> exact;
  std::vector<NamedBuild> loose;
  for (const std::string& key : keys) {
    Entry& entry = stores_[root][key] = std::move(known[key]);
    if (!entry.build.identity) {
      ignoring_damage([&] {
        const Manifest manifest = read_manifest(root, key);
        entry = {{manifest.identity, manifest.image_key}, manifest.names};
      });
    }
    if (std::ranges::count(entry.names, wanted, to_lower) != 0) exact.push_back(entry.build);
    if (std::ranges::any_of(entry.names, [&](const std::string& name) { return is_file_called(name, names.file); }))
      loose.push_back(entry.build);
  }
  return identities_for(exact.empty() ? loose : exact, names);
}

}  // namespace inspect::store
