#include "store/builds.h"

#include <algorithm>
#include <ctime>
#include <set>

#include "locate/folder_index.h"
#include "locate/folders.h"
#include "locate/index_homes.h"
#include "locate/store_files.h"
#include "locate/store_names.h"
#include "object/breakpad_binary.h"
#include "object/open.h"
#include "store/build_folder.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect::store {
namespace {

/// Takes what the manifest does not say from a file. Returns false if the file is of another build.
bool describe_from(const Binary& file, const StoreFile& stored, Build& build) {
  const std::string& key = build.manifest.key;
  if (key_of(file.identity()) != key && !is_same_build(file.identity(), {Identity::Kind::build_id, key})) return false;
  StoredBuild& report = build.report;
  if (!build.manifest.identity) build.manifest.identity = file.identity();
  report.format = file.image_format();
  report.arch = file.arch().name();
  if (report.added == 0) report.added = file.origin().modified;
  if (report.name.empty() && is_named_path(stored.path)) report.name = base_name(stored.path);
  if (file.format() == Format::index)
    report.index_origin = describe_origin(index::read_provenance(index_file_of(file)));
  return true;
}

/// Another tool, or a release that did not record them, may have put files in Microsoft's or Breakpad's layout.
void remove_unrecorded_named_files(const std::string& root, const Manifest& manifest) {
  if (!manifest.identity) return;
  const std::string id = breakpad_id(manifest.identity);
  const std::string usual(base_name(directory_of(breakpad_path("module", manifest.identity))));
  Problems ignored;
  for (const std::string& entry : entries_of(root, ignored)) {
    for (const std::string& key : std::set{id, usual, to_lower(id), manifest.image_key}) {
      if (key.empty() || !is_folder(join_path(entry, key))) continue;
      for (const std::string& file : entries_of(join_path(entry, key), ignored)) {
        const std::string path = fmt::format("{}/{}/{}", base_name(entry), key, base_name(file));
        const bool is_ours = key != manifest.image_key || !binaries_with_identity(file, manifest.identity).empty();
        if (is_named_path(path) && is_ours && !is_folder(file)) remove_file(root, path);
      }
    }
  }
}

bool has_only_labels_of(const PruneRule& rule, const StoredBuild& build) {
  const auto is_named = [&](const std::string& label) { return std::ranges::count(rule.labels, label) != 0; };
  return rule.labels.empty() || (!build.labels.empty() && std::ranges::all_of(build.labels, is_named));
}

std::string supplement_key_of(const Build& build) {
  const Manifest::File* file = build.manifest.find(dwz_name);
  return file == nullptr ? "" : std::string(base_name(directory_of(file->path)));
}

/// Newest first. A manifest's date is in seconds, so that of its file breaks a tie.
std::vector<Build> builds_by_age(const std::string& root) {
  std::multimap<std::pair<i64, i64>, Build, std::greater<>> dated;
  for (const std::string& key : list_keys(root)) {
    Build build = read_build(root, key);
    const FileStamp stamp = FileStamp::of(fmt::format("{}/{}/{}", root, path_of(key), manifest_name));
    dated.emplace(std::pair(build.report.added, stamp.modified_nanoseconds), std::move(build));
  }
  std::vector<Build> builds;
  for (auto& [date, build] : dated) builds.push_back(std::move(build));
  return builds;
}

}  // namespace

StoreFault fault_from(const std::string& path, const Reason& reason) {
  return {reason.code == ReasonCode::unreadable_file ? StoreFaultKind::unreadable : StoreFaultKind::damaged, path,
          std::string(without_context(path, reason.text))};
}

std::string find_key(const std::string& root, std::string_view id) {
  std::string key = to_lower(trim(id));
  std::erase(key, '-');
  if (!is_key(key)) return {};
  const Build build = read_build(root, key);
  return build.manifest.files.empty() && build.report.faults.empty() ? "" : key;
}

Build read_build(const std::string& root, const std::string& key) {
  const std::string folder = join_path(root, path_of(key));
  Build build{.manifest = {.key = key}, .report = {.id = key}};
  auto& [manifest, report] = build;
  try {
    manifest = read_manifest(root, key);
  } catch (const Error& error) {
    report.faults.push_back(fault_from(folder, error.reason()));
  }
  if (manifest.files.empty() && !manifest.is_written && !manifest.problem && report.faults.empty()) {
    if (auto listed = listed_builds(root).extract(key)) {
      manifest = std::move(listed.mapped());
      report.faults.push_back({StoreFaultKind::lost, folder, "the whole build was stored, and is gone"});
    }
  }
  if (manifest.problem) report.faults.push_back(fault_from(join_path(folder, manifest_name), manifest.problem));
  report.name = manifest.names.empty() ? "" : manifest.names[0];
  report.added = manifest.added;
  report.labels = manifest.labels;

  std::set<std::string> counted;
  for (const auto& [name, file] : manifest.files) {
    const FileStamp stamp = FileStamp::of(join_path(root, file.path));
    if (name == dwz_name || !stamp) continue;
    report.files.push_back({part_of(name), file.path, stamp.size});
    if (counted.insert(file.path).second) report.size += stamp.size;
  }
  // The index comes first, and knows most about the build.
  std::ranges::stable_sort(report.files, {}, &StoreFile::part);
  for (const StoreFile& file : report.files) {
    const std::string path = join_path(root, file.path);
    try {
      if (file.part == StorePart::source) break;
      if (describe_from(*open_one(path, {.origin = PathOrigin::recorded}), file, build)) break;
    } catch (const Error& error) {
      if (error.code() == ReasonCode::unreadable_file) report.faults.push_back(fault_from(path, error.reason()));
    }
  }
  if (manifest.identity) report.id = manifest.identity.text();
  return build;
}

StoredBuild remove_build(const std::string& root, const std::string& key) {
  const FolderLock lock(join_path(root, path_of(key)));
  auto [manifest, report] = read_build(root, key);
  for (const StoreFault& fault : report.faults) {
    if (fault.kind == StoreFaultKind::unreadable && manifest.files.empty())
      fail(ReasonCode::unreadable_file, "cannot remove {}: {}", fault.path, fault.detail);
  }
  unlist_under_names(root, manifest);
  remove_unrecorded_named_files(root, manifest);
  remove_files(root, manifest);
  report.faults.clear();
  return report;
}

std::vector<Build> choose_to_prune(const std::string& root, const PruneRule& rule) {
  if (!rule.older_than_seconds && rule.labels.empty() && !rule.keep)
    fail("say which builds to prune: by age, by label or by how many to keep");
  const std::vector<Build> builds = builds_by_age(root);
  std::set<std::string> supplements;
  for (const Build& build : builds) supplements.insert(supplement_key_of(build));

  const i64 now = std::time(nullptr);
  std::map<std::pair<std::string, std::string>, unsigned> newer;
  std::vector<Build> chosen;
  std::set<std::string> still_needed;
  bool is_any_unreadable = false;
  for (const Build& build : builds) {
    const StoredBuild& report = build.report;
    if (supplements.contains(build.manifest.key)) continue;
    // Nothing shows that a build which cannot be read meets the rule.
    is_any_unreadable |= !report.faults.empty();
    bool goes = report.faults.empty() && report.added != 0 && has_only_labels_of(rule, report);
    if (goes && rule.keep) goes = !report.name.empty() && ++newer[{report.name, report.arch}] > *rule.keep;
    if (goes && rule.older_than_seconds)
      goes = report.added<now&& static_cast<u64>(now - report.added)> * rule.older_than_seconds;
    if (goes) {
      chosen.push_back(build);
    } else {
      still_needed.insert(supplement_key_of(build));
    }
  }
  std::ranges::reverse(chosen);
  for (const Build& build : builds) {
    const std::string& key = build.manifest.key;
    if (supplements.contains(key) && !still_needed.contains(key) && !is_any_unreadable) chosen.push_back(build);
  }
  return chosen;
}

}  // namespace inspect::store
