// A symbol store: a folder that keeps each release's binaries and debug info by identity, with an index of each.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "inspect/error.h"
#include "inspect/search.h"
#include "inspect/types.h"

namespace inspect {

// Later releases add values at the end of each enumeration.

/// `pdb` is the PDB of a program that has DWARF too. Any other PDB is its program's `debuginfo`.
enum class StorePart { index, debuginfo, executable, breakpad, dwz, dwp, dwo, pdb, source, other };

enum class StoreFaultKind {
  /// The file is not what was stored.
  damaged,
  /// The file was stored, and is gone.
  lost,
  /// A writer was stopped before it had finished.
  unfinished,
  /// The file has no checksum to be read against, because `add` did not record it.
  unrecorded,
  /// The system does not let the file be read.
  unreadable,
};

enum class AddStatus {
  added,
  /// The store had all of it, or something better.
  present,
  /// The store has other code or other lines under this identity. Nothing was stored.
  conflict,
  /// The input could not be read or has no identity, or the store could not be written.
  failed,
};

/// These give the spelling in JSON.
INSPECT_API std::string_view name_of(StorePart part);
INSPECT_API std::string_view name_of(StoreFaultKind kind);
INSPECT_API std::string_view name_of(AddStatus status);

struct StoreFile {
  StorePart part = StorePart::other;
  /// From the store's root, after links. One file can be two parts.
  std::string path;
  std::uint64_t size = 0;
  /// Only after Store::add(): it was written by this call.
  bool is_new = false;
};

struct StoreFault {
  StoreFaultKind kind = StoreFaultKind::damaged;
  /// Starts with the store's root.
  std::string path;
  std::string detail;
};

struct StoredBuild {
  /// The build ID, UUID or GUID, as its platform spells it.
  std::string id;
  /// These are empty if none of its files can be read.
  std::string name;
  std::optional<Format> format;
  std::string arch;
  /// What its index was made from. Empty if it has none.
  std::string index_origin;
  /// When it was last added, in seconds since 1970. 0 if that is unknown.
  std::int64_t added = 0;
  std::vector<std::string> labels;
  std::vector<StoreFile> files;
  /// In bytes. A file that is two parts counts once.
  std::uint64_t size = 0;
  /// After Store::verify(), all that is wrong. Otherwise only what kept the build from being read.
  std::vector<StoreFault> faults;
};

struct StoreCheck {
  std::vector<StoredBuild> builds;
  /// The faults of files that belong to no build.
  std::vector<StoreFault> faults;
};

struct AddedBuild {
  /// The input, as `path` or `path(member)`.
  std::string path;
  std::string arch;
  /// It is one slice of a universal file.
  bool is_slice = false;
  std::string id;
  AddStatus status = AddStatus::failed;
  std::vector<StoreFile> files;
  /// Why it failed or conflicts. With another status: what the debug info lacks, and so the index too.
  Reason problem;
  /// Sources were asked for, and the build has none in the store. The warnings say why.
  bool lacks_sources = false;
  std::vector<std::string> warnings;
};

struct AddOptions {
  /// Where else the debug info may be.
  SearchOptions search;
  /// Keeps the index, and not the binary or its debug files.
  bool index_only = false;
  /// Also writes a Breakpad symbol file.
  bool breakpad = false;
  /// Also keeps the source files that match the checksums in the debug info.
  bool sources = false;
  std::vector<std::string> labels;
  /// 0 means one for each processor.
  unsigned threads = 0;
  /// These may be null. They are called before and after each binary. `number` counts from 1.
  std::function<void(std::string_view path, std::size_t number, std::size_t count)> on_start;
  std::function<void(const AddedBuild&)> on_result;
};

/// A build is pruned if it meets every condition that is set. At least one must be.
struct PruneRule {
  /// It was last added longer ago than this.
  std::optional<std::uint64_t> older_than_seconds;
  /// It has labels, and all of them are among these.
  std::vector<std::string> labels;
  /// This many newer builds have its name and architecture, and meet the condition on labels.
  std::optional<unsigned> keep;
};

/// Any number of threads and processes may use one store at once. Each method but add() throws Error if the folder is
/// not a store. An `id` is a build ID, UUID or GUID, in any case and with or without dashes.
class INSPECT_API Store {
 public:
  /// Throws Error if `root` is a URL.
  explicit Store(const std::string& root);

  /// Files and indexes the builds in binaries, debug files, packages, folders and other stores, and makes the store if
  /// need be. An input that fails does not stop the rest. Throws Error only for a label that cannot be kept.
  std::vector<AddedBuild> add(const std::vector<std::string>& paths, const AddOptions& options = {}) const;

  /// In order of identity.
  std::vector<StoredBuild> list() const;
  std::optional<StoredBuild> find(std::string_view id) const;

  /// Reads every file that a reader can reach against its checksum. The store is whole if there is no fault.
  StoreCheck verify() const;
  std::optional<StoredBuild> verify(std::string_view id) const;

  /// Returns what was removed, or nothing if the store lacks the build. Its faults are the files that still hold the
  /// build and were left alone, because they lie outside the store's layouts.
  std::optional<StoredBuild> remove(std::string_view id) const;

  /// The builds that prune() would remove, oldest first.
  std::vector<StoredBuild> prunable(const PruneRule& rule) const;
  std::vector<StoredBuild> prune(const PruneRule& rule) const;

 private:
  std::string root_;
};

}  // namespace inspect
