#include "locate/folder_index.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "formats/archive/file.h"
#include "locate/file_keys.h"
#include "locate/folders.h"
#include "locate/store_layout.h"
#include "object/breakpad_binary.h"
#include "object/open.h"
#include "object/package.h"
#include "support/path.h"

namespace inspect {
namespace {

/// What one file holds.
struct FileContents {
  /// Each key, with the member of a package that has it, or else nothing.
  std::vector<std::pair<std::string, std::string>> keys;
  Problems problems;
};

FileContents read_keys(const std::string& path) {
  FileContents read;
  try {
    const auto file = with_context(path, [&] { return MappedFile::open(path, PathOrigin::recorded); });
    const bool is_plain = is_recognised(file->bytes()) && !archive::File::matches(file->bytes());
    const bool is_binary = with_context(path, [&] { return may_hold_binaries(file->bytes()); });
    if (!is_plain && !is_binary) return read;
    Contents contents;
    Problems damage;
    attempt(damage, [&] { contents = open_all(file); });
    // Other files may look like a COFF object by chance, so only those with a magic number count as damaged.
    if (is_binary) read.problems = damage.empty() ? contents.problems : damage;
    for (const BinaryPtr& binary : contents.binaries) {
      if (binary->kind() == FileKind::object && !binary->identity()) continue;
      for (std::string& key : keys_of(*binary)) read.keys.emplace_back(std::move(key), binary->origin().member);
    }
  } catch (const Error& error) {
    read.problems.emplace_back(error.what());
  }
  return read;
}

std::vector<std::string> files_in_dsyms(const std::string& folder, Problems& problems) {
  std::vector<std::string> files;
  for (const std::string& entry : entries_of(folder, problems)) {
    if (!is_dsym(entry)) continue;
    std::ranges::move(files_under(join_path(entry, "Contents/Resources/DWARF"), problems), std::back_inserter(files));
  }
  return files;
}

std::vector<BinaryPtr> binaries_at(const std::string& path) {
  std::vector<BinaryPtr> binaries;
  ignoring_damage([&] { binaries = open_all(path, {.origin = PathOrigin::recorded}).binaries; });
  return binaries;
}

}  // namespace

class FolderIndexes::Index {
 public:
  Index(std::string folder, Scope scope) : folder_(std::move(folder)), scope_(scope) {}

  bool is_of(const std::string& folder, Scope scope) const { return scope == scope_ && folder == folder_; }

  std::vector<BinaryPtr> find(const std::string& key, u64 generation) {
    const std::lock_guard lock(mutex_);
    std::vector<BinaryPtr> matches = open_matches(key);
    // A stripped copy is often uploaded before its debug file, and a second build may have come under the same name.
    const auto is_debug_info = [](const BinaryPtr& file) { return file->has_dwarf() || file->format() == Format::pdb; };
    if (key.starts_with(identity_key_start) && std::ranges::any_of(matches, is_debug_info)) return matches;
    update_listing(generation);
    return read_new_files() ? open_matches(key) : matches;
  }

  std::vector<std::string> files_called(const std::string& key, u64 generation) {
    const std::lock_guard lock(mutex_);
    update_listing(generation);
    std::vector<std::string> paths;
    for (auto [entry, end] = by_name_.equal_range(key); entry != end; ++entry) paths.emplace_back(entry->second);
    return paths;
  }

  void add_build_keys(std::unordered_set<std::string>& keys, u64 generation) {
    const std::lock_guard lock(mutex_);
    update_listing(generation);
    read_new_files();
    for (const auto& [key, path] : by_key_) {
      if (key.starts_with(identity_key_start)) keys.insert(key.substr(identity_key_start.size()));
    }
  }

  Problems problems() {
    const std::lock_guard lock(mutex_);
    Problems all = problems_;
    for (const auto& [path, file] : files_) {
      if (file.contents) all.insert(all.end(), file.contents->problems.begin(), file.contents->problems.end());
    }
    return all;
  }

 private:
  struct ListedFile {
    FileStamp stamp;
    /// Nothing until a key is asked for that only the contents have.
    std::optional<FileContents> contents;
  };

  std::vector<BinaryPtr> open_matches(const std::string& key) const {
    std::vector<BinaryPtr> matches;
    std::set<std::string_view> opened;
    for (auto [entry, end] = by_key_.equal_range(key); entry != end; ++entry) {
      if (!opened.insert(entry->second).second) continue;
      for (BinaryPtr& binary : binaries_at(entry->second)) {
        if (std::ranges::count(keys_of(*binary), key) != 0) matches.push_back(std::move(binary));
      }
    }
    return matches;
  }

  std::vector<std::string> list_files() {
    if (scope_ == Scope::dsyms) return files_in_dsyms(folder_, problems_);
    // A store may hold many thousands of builds, so those are found by its layout and never by reading them all.
    if (store::is_store(folder_)) return store::files_outside_layout(folder_, problems_);
    return files_under(folder_, problems_);
  }

  /// Every file is looked at, since one that is overwritten in place leaves its folder's date as it was.
  void update_listing(u64 generation) {
    if (std::exchange(generation_, generation) == generation) return;
    problems_.clear();
    std::map<std::string, ListedFile> files;
    size_t unchanged = 0;
    for (std::string& path : list_files()) {
      const FileStamp stamp = FileStamp::of(path);
      if (const auto known = files_.find(path); known != files_.end() && known->second.stamp == stamp) {
        files.insert(files_.extract(known));
        ++unchanged;
      } else {
        files.emplace(std::move(path), ListedFile{stamp});
      }
    }
    const bool is_same = files_.empty() && unchanged == files.size();
    files_ = std::move(files);
    if (is_same) return;
    has_new_files_ = true;
    by_name_.clear();
    for (const auto& [path, file] : files_) by_name_.emplace(name_key(base_name(path)), path);
  }

  /// Returns whether anything has changed since the last call.
  bool read_new_files() {
    if (!std::exchange(has_new_files_, false)) return false;
    by_key_.clear();
    for (auto& [path, file] : files_) {
      if (!file.contents) file.contents = read_keys(path);
      for (const auto& [key, member] : file.contents->keys)
        by_key_.emplace(key, member.empty() ? path : fmt::format("{}({})", path, member));
    }
    return true;
  }

  const std::string folder_;
  const Scope scope_;
  std::mutex mutex_;
  u64 generation_ = 0;
  std::map<std::string, ListedFile> files_;
  Problems problems_;
  /// Views of the paths in `files_`.
  std::multimap<std::string, std::string_view> by_name_;
  /// Paths as open_all() takes them.
  std::multimap<std::string, std::string> by_key_;
  bool has_new_files_ = false;
};

std::shared_ptr<FolderIndexes::Index> FolderIndexes::index_of(const std::string& folder, Scope scope) {
  // The dSYMs beside each binary have an index too, so a service that unpacks uploads would gather them without end.
  constexpr size_t most_indexes = 128;
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find_if(indexes_, [&](const auto& index) { return index->is_of(folder, scope); });
  if (found != indexes_.end()) {
    indexes_.splice(indexes_.begin(), indexes_, found);
  } else {
    if (indexes_.size() == most_indexes) indexes_.pop_back();
    indexes_.push_front(std::make_shared<Index>(folder, scope));
  }
  return indexes_.front();
}

std::vector<BinaryPtr> FolderIndexes::find(const std::vector<std::string>& folders, const Identity& identity) {
  std::vector<BinaryPtr> matches;
  if (!identity) return matches;
  for (const std::string& folder : folders) {
    std::vector<BinaryPtr> found;
    if (identity.kind == Identity::Kind::build_id)
      found = binaries_with_identity(build_id_path(folder, identity), identity);
    if (found.empty() || !found.back()->has_dwarf()) {
      found = find_by_key(folder, identity_key(identity));
      std::erase_if(found, [&](const BinaryPtr& file) { return !is_same_build(file->identity(), identity); });
    }
    if (store::is_store(folder)) {
      for (const std::string& path : store::stored_parts(folder, identity))
        std::ranges::move(binaries_with_identity(path, identity), std::back_inserter(found));
    }
    matches.insert(matches.end(), found.begin(), found.end());
  }
  // A binary leads to its index, both lead to its Breakpad file, and that file leads nowhere.
  std::ranges::stable_partition(matches, [](const BinaryPtr& file) { return file->format() != Format::index; });
  std::ranges::stable_partition(matches, [](const BinaryPtr& file) { return file->format() != Format::breakpad; });
  std::ranges::stable_sort(matches, std::greater(), &Binary::has_dwarf);
  return matches;
}

std::vector<BinaryPtr> FolderIndexes::find_in_dsyms(const std::string& folder, const Identity& uuid) {
  return index_of(folder, Scope::dsyms)->find(identity_key(uuid), generation_);
}

std::vector<BinaryPtr> FolderIndexes::find_by_key(const std::string& folder, const std::string& key) {
  return index_of(folder, Scope::all_files)->find(key, generation_);
}

std::vector<std::string> FolderIndexes::files_called(const std::string& folder, const std::string& key) {
  return index_of(folder, Scope::all_files)->files_called(key, generation_);
}

std::unordered_set<std::string> FolderIndexes::build_keys_under(const std::vector<std::string>& folders) {
  std::unordered_set<std::string> keys;
  for (const std::string& folder : folders) {
    index_of(folder, Scope::all_files)->add_build_keys(keys, generation_);
    if (!store::is_store(folder)) continue;
    Problems ignored;
    for (const std::string& build : entries_of(join_path(folder, store::builds_folder), ignored))
      keys.insert(build_key({Identity::Kind::build_id, std::string(base_name(build))}));
  }
  return keys;
}

Problems FolderIndexes::unreadable_under(const std::vector<std::string>& folders) {
  Problems problems;
  for (const std::string& folder : folders) {
    if (is_present(folder))
      std::ranges::move(index_of(folder, Scope::all_files)->problems(), std::back_inserter(problems));
  }
  return problems;
}

std::vector<BinaryPtr> binaries_with_identity(const std::string& path, const Identity& identity) {
  std::vector<BinaryPtr> binaries = binaries_at(path);
  std::erase_if(binaries, [&](const BinaryPtr& binary) { return !is_same_build(binary->identity(), identity); });
  return binaries;
}

}  // namespace inspect
