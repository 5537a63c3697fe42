#include "inspect/store.h"

#include <array>

#include "locate/folder_index.h"
#include "locate/store_files.h"
#include "store/add.h"
#include "store/verify.h"
#include "support/files.h"
#include "support/http.h"

namespace inspect {
namespace {

/// `action`'s result for the build that `id` names.
template <typename Action>
std::optional<StoredBuild> with_stored_build(const std::string& root, std::string_view id, const Action& action) {
  store::require_store(root);
  const std::string key = store::find_key(root, id);
  return key.empty() ? std::nullopt : std::optional(action(key));
}

}  // namespace

std::string_view name_of(StorePart part) {
  constexpr std::array names{"index", "debuginfo", "executable", "breakpad", "dwz",
                             "dwp",   "dwo",       "pdb",        "source",   "other"};
  return names[static_cast<size_t>(part)];
}

std::string_view name_of(StoreFaultKind kind) {
  constexpr std::array names{"damaged", "lost", "unfinished", "unrecorded", "unreadable"};
  return names[static_cast<size_t>(kind)];
}

std::string_view name_of(AddStatus status) {
  constexpr std::array names{"added", "present", "conflict", "failed"};
  return names[static_cast<size_t>(status)];
}

Store::Store(const std::string& root) : root_(with_forward_slashes(root)) {
  if (http::has_scheme(root)) {
    fail(ReasonCode::unsupported, "{} is a URL; a store is a folder, which a web server can then serve",
         http::without_credentials(root));
  }
  if (root.empty()) fail(ReasonCode::unreadable_file, "the store's path is empty");
}

std::vector<AddedBuild> Store::add(const std::vector<std::string>& paths, const AddOptions& options) const {
  return store::add_paths(root_, paths, options);
}

std::vector<StoredBuild> Store::list() const {
  store::require_store(root_);
  std::vector<StoredBuild> builds;
  for (const std::string& key : store::list_keys(root_)) builds.push_back(store::read_build(root_, key).report);
  return builds;
}

std::optional<StoredBuild> Store::find(std::string_view id) const {
  return with_stored_build(root_, id, [&](const std::string& key) { return store::read_build(root_, key).report; });
}

StoreCheck Store::verify() const {
  store::require_store(root_);
  return store::verify_store(root_);
}

std::optional<StoredBuild> Store::verify(std::string_view id) const {
  return with_stored_build(root_, id, [&](const std::string& key) { return store::verify_build(root_, key); });
}

std::optional<StoredBuild> Store::remove(std::string_view id) const {
  return with_stored_build(root_, id, [&](const std::string& key) {
    const Identity identity = store::read_build(root_, key).manifest.identity;
    StoredBuild build = store::remove_build(root_, key);
    // A store may have been made in a folder that holds the user's own files, so those are only named.
    for (const BinaryPtr& file : FolderIndexes().find({root_}, identity))
      build.faults.push_back({StoreFaultKind::unrecorded, file->name(), "it holds this build too, and was left"});
    return build;
  });
}

std::vector<StoredBuild> Store::prunable(const PruneRule& rule) const {
  store::require_store(root_);
  std::vector<StoredBuild> builds;
  for (store::Build& build : store::choose_to_prune(root_, rule)) builds.push_back(std::move(build.report));
  return builds;
}

std::vector<StoredBuild> Store::prune(const PruneRule& rule) const {
  store::require_store(root_);
  std::vector<StoredBuild> builds;
  for (const store::Build& build : store::choose_to_prune(root_, rule))
    builds.push_back(store::remove_build(root_, build.manifest.key));
  return builds;
}

}  // namespace inspect
