#include "store/verify.h"

#include <algorithm>
#include <set>

#include "debuginfo/index/source.h"
#include "locate/debug_sources.h"
#include "locate/folders.h"
#include "locate/store_files.h"
#include "locate/store_names.h"
#include "object/breakpad_binary.h"
#include "object/open.h"
#include "object/package.h"
#include "store/add.h"
#include "store/build_folder.h"
#include "store/comparison.h"
#include "support/path.h"

namespace inspect::store {
namespace {

constexpr std::string_view no_checksum = "it has no checksum on record";

class BuildVerifier {
 public:
  BuildVerifier(const std::string& root, const std::string& key) : root_(root) {
    // This waits for a writer, whose build would seem unfinished.
    if (const std::string folder = join_path(root, path_of(key)); is_folder(folder)) lock_.emplace(folder);
    build_ = read_build(root, key);
  }

  /// Adds the path of each file that it has read to `checked`.
  Build run(std::set<std::string>& checked) {
    const Manifest& manifest = build_.manifest;
    if (manifest.files.empty() && !build_.report.faults.empty()) return std::move(build_);
    // The index says what the debug files must be, so it is read first.
    if (manifest.find(Part::index) != nullptr) check_places(name_of(Part::index));
    for (const auto& [name, file] : manifest.files) {
      if (name != name_of(Part::index)) check_places(name);
    }
    if (manifest.find(Part::index) == nullptr && !manifest.is_download && !is_supplement_)
      note(StoreFaultKind::unfinished, path_of(manifest.key), "it has no index");
    if (manifest.is_written && !manifest.is_download) check_name_lists();

    Problems problems;
    for (const std::string& path : files_under(join_path(root_, path_of(manifest.key)), problems)) {
      const std::string_view name = base_name(path);
      if (!seen_.contains(path) && name != manifest_name && !name.starts_with('.'))
        build_.report.faults.push_back({StoreFaultKind::unrecorded, path, std::string(no_checksum)});
    }
    checked.merge(seen_);
    return std::move(build_);
  }

 private:
  void note(StoreFaultKind kind, const std::string& place, std::string_view detail) {
    const std::string path = join_path(root_, place);
    if (std::ranges::count(build_.report.faults, path, &StoreFault::path) == 0)
      build_.report.faults.push_back({kind, path, std::string(detail)});
  }

  /// For a copy that stands for a link. The other build's own check reads it.
  bool holds_another_age(const std::string& path) const {
    Identity found;
    ignoring_damage([&] { found = open_one(path, {.origin = PathOrigin::recorded})->identity(); });
    const Identity& own = build_.manifest.identity;
    return found.digits == own.digits && found.age != own.age;
  }

  void check_places(std::string_view name) {
    const Manifest& manifest = build_.manifest;
    const Manifest::File& file = *manifest.find(name);
    for (const std::string& place : manifest.places_of(name)) {
      const std::string path = join_path(root_, place);
      // Two builds of a MinGW program can differ only in their age, and then gdb's link is the later one's.
      const std::string target = target_of_link(root_, place);
      const bool is_for_gdb = place.starts_with(gdb_folder);
      if (is_for_gdb && manifest.identity.kind == Identity::Kind::guid &&
          (target.empty() ? holds_another_age(path) : target != file.path))
        continue;
      if (!seen_.insert(path).second) continue;
      if (!is_present(path)) {
        if (!is_for_gdb || (manifest.is_written && file.checksum))
          note(StoreFaultKind::lost, place, "it was stored, and is gone");
      } else if ((place == file.path || target != file.path) && (name != dwz_name || file.checksum)) {
        check_file(name, place, file.checksum);
      }
    }
  }

  void check_file(std::string_view name, const std::string& place, const std::optional<Checksum>& recorded) {
    const std::string path = join_path(root_, place);
    try {
      const Checksum checksum = checksum_of_file(path);
      const StorePart part = part_of(name);
      if (part < StorePart::source && part != StorePart::dwz) check_contents(part, path, recorded.has_value());
      if (recorded && checksum != *recorded) fail("it has changed since it was stored");
      // An index has checksums of its own, and that of a dwz file is in the indexes of its programs.
      if (recorded || part == StorePart::index || (is_supplement_ && !build_.manifest.is_written)) return;
      const auto is_original = [&](const auto& entry) { return entry.second.checksum == checksum; };
      if (std::ranges::none_of(build_.manifest.files, is_original))
        note(StoreFaultKind::unrecorded, place, no_checksum);
    } catch (const Error& error) {
      const StoreFault fault = fault_from(path, error.reason());
      note(fault.kind, place, fault.detail);
    }
  }

  void check_contents(StorePart part, const std::string& path, bool is_recorded) {
    const BinaryPtr file = open_one(path, {.origin = PathOrigin::recorded});
    const std::string& key = build_.manifest.key;
    if (!file->problems().empty()) fail("{}", file->problems().front());
    // A download of a PE file that has no GUID is filed by its timestamp and size.
    const bool is_ours = (is_recorded && !file->identity()) || key_of(file->identity()) == key ||
                         is_same_build(file->identity(), {Identity::Kind::build_id, key});
    if (part != StorePart::dwo && part != StorePart::dwp && !is_ours)
      fail("it is from another build: it has {}", file->identity().describe());
    if ((part == StorePart::index) != (file->format() == Format::index))
      fail("it is another kind of file ({})", file->describe());
    if (part == StorePart::debuginfo) is_supplement_ = is_supplement(*file);
    if (part == StorePart::index) {
      index_file_of(*file).check_all();
      index::Source(index_file_of(*file)).check_all();
      file->symbols();
      provenance_ = index::read_provenance(index_file_of(*file));
    } else if (!is_recorded && (part == StorePart::debuginfo || part == StorePart::breakpad)) {
      check_against_index(*file);
    }
  }

  void check_against_index(const Binary& file) const {
    const SourceKind kind = kind_of_lines_in(file);
    const auto& sources = provenance_.sources;
    if (std::ranges::count(sources, kind, &index::SourceFile::kind) != 0 &&
        std::ranges::count(sources, fingerprint_of(kind, file), &index::SourceFile::fingerprint) == 0)
      fail("its debug info is not what the index was made from");
  }

  void check_name_lists() {
    const Manifest& manifest = build_.manifest;
    for (const std::string& name : manifest.names) {
      const std::string place = name_list_path(name);
      if (!place.empty() &&
          std::ranges::count(read_name_list(root_, name), manifest.identity, &NamedBuild::identity) == 0)
        note(StoreFaultKind::lost, place, "it does not list this build");
    }
  }

  const std::string& root_;
  std::optional<FolderLock> lock_;
  Build build_;
  index::Provenance provenance_;
  bool is_supplement_ = false;
  std::set<std::string> seen_;
};

/// A file that no build lists. Readers find binaries anywhere in a store, but a web page or a note does no harm.
std::optional<StoreFault> check_stray(const std::string& path, std::string_view place,
                                      const std::set<Checksum>& recorded) {
  if (base_name(path).starts_with(NewFile::hidden_prefix))
    return StoreFault{StoreFaultKind::unfinished, path, "a writer has not finished it; delete it if none is running"};
  try {
    const auto file = MappedFile::open(path, PathOrigin::recorded);
    const bool is_in_layout = place.starts_with(gdb_folder) || is_named_path(place);
    if (!is_in_layout && !may_hold_binaries(file->bytes())) return std::nullopt;
    if (recorded.contains(checksum_of(file->bytes()))) return std::nullopt;
    return StoreFault{StoreFaultKind::unrecorded, path, std::string(no_checksum)};
  } catch (const Error& error) {
    return fault_from(path, error.reason());
  }
}

}  // namespace

StoredBuild verify_build(const std::string& root, const std::string& key) {
  std::set<std::string> checked;
  return BuildVerifier(root, key).run(checked).report;
}

StoreCheck verify_store(const std::string& root) {
  StoreCheck check;
  std::set<std::string> checked;
  std::set<Checksum> recorded;
  std::map<std::string, Manifest> keys = listed_builds(root);
  for (const std::string& key : list_keys(root)) keys.try_emplace(key);
  for (const auto& [key, listed] : keys) {
    Build build = BuildVerifier(root, key).run(checked);
    for (const auto& [name, file] : build.manifest.files) {
      if (file.checksum) recorded.insert(*file.checksum);
    }
    check.builds.push_back(std::move(build.report));
  }

  Problems problems;
  const size_t root_size = join_path(root, "x").size() - 1;
  for (const std::string& entry : entries_of(root, problems)) {
    const std::string_view name = base_name(entry);
    if (name == builds_folder || name == names_folder || (!is_folder(entry) && !FileStamp::of(entry))) continue;
    for (const std::string& path : files_under(entry, problems)) {
      if (checked.contains(path)) continue;
      if (auto fault = check_stray(path, std::string_view(path).substr(root_size), recorded))
        check.faults.push_back(std::move(*fault));
    }
    for (const std::string& folder : name == gdb_folder ? entries_of(entry, problems) : std::vector<std::string>()) {
      Problems reported_above;
      for (const std::string& link : entries_of(folder, reported_above)) {
        if (!is_present(link) && !checked.contains(link))
          check.faults.push_back({StoreFaultKind::lost, link, "the link leads nowhere"});
      }
    }
  }
  for (std::string& problem : problems) check.faults.push_back({StoreFaultKind::unreadable, root, std::move(problem)});
  return check;
}

}  // namespace inspect::store
