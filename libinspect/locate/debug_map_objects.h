// A Mach-O image's debug map, with each of its objects looked for on disk and judged when it is first needed.
#pragma once

#include "locate/debug_map_dates.h"
#include "locate/debug_map_files.h"
#include "locate/search.h"
#include "object/lazy_debug_map.h"

namespace inspect {

struct ObjectVerdict {
  /// A stale object is a `mismatch`.
  Home home{.kind = HomeKind::debug_map};
  /// What the status alone does not say; often nothing.
  std::string cause;
  /// Set for a stale object that has the binary's code. A lookup gives its lines, with this mark.
  Reason doubt;
  /// Null if none was found, or it could not be read.
  const ObjectCandidate* object = nullptr;
  /// For each of the map's symbols, the object's own; null if it has none. Empty if there is no object.
  std::vector<const macho::Atom*> atoms;

  /// Other members of its archive have the same name.
  bool has_namesakes = false;
  /// A tool that goes by name and date would take one of them for it.
  bool is_shadowed = false;

  /// The file is the dSYM of the mergeable library that brought the object.
  bool is_library_dsym() const { return object != nullptr && object->binary().kind() == FileKind::debug_info; }

  bool is_trusted() const { return home.status == HomeStatus::found; }

  /// The map records another date, as it does for any copy.
  bool is_redated() const { return is_trusted() && !cause.empty(); }
};

/// Safe to use from several threads.
class DebugMapObjects {
 public:
  /// Reads the map of the search's binary; only Mach-O has one. Throws if its symbol table is damaged.
  explicit DebugMapObjects(const Search& search);

  /// With every object's symbols. A lookup takes only what it needs, from lazy_map().
  const stabs::DebugMap& map() const { return map_.whole(); }
  const LazyDebugMap& lazy_map() const { return map_; }

  /// For the map's object of that index. Never throws Error.
  const ObjectVerdict& verdict(size_t index) const;

  /// Judges every object, on up to `threads` threads.
  void judge_all(unsigned threads) const;

  /// The map's address, or else that of the image's global of the same name.
  std::optional<u64> address_of(const stabs::MapSymbol& symbol) const;
  std::optional<u64> global_address(std::string_view name) const;

  /// Where a path that the map records exists, if anywhere.
  std::optional<std::string> find_file(std::string_view recorded) const;

 private:
  struct Global {
    std::optional<u64> address;
    bool is_marked = false;
  };
  using Globals = std::unordered_map<std::string_view, Global>;

  Globals read_globals() const;
  std::vector<std::string> places_to_look(std::string_view recorded) const;
  std::vector<std::string> namesakes_in_debug_dirs(std::string_view recorded) const;
  const std::vector<std::string>& dsyms_of_library(std::string_view library) const;
  const ObjectFile* open(const std::string& path) const;
  ObjectVerdict judge(const stabs::MapObject& listed) const;
  ObjectVerdict judge_library_dsym(const std::string& path, const stabs::MapObject& listed) const;
  void check_dates(const stabs::MapObject& listed, ObjectVerdict& verdict) const;
  ObjectVerdict judge_at(const std::string& path, const stabs::MapObject& listed) const;

  const Search& search_;
  LazyDebugMap map_;
  LazyArray<Lazy<std::unique_ptr<ObjectVerdict>>> verdicts_;
  Lazy<Globals> globals_;
  Lazy<SiblingDates> sibling_dates_;

  mutable std::mutex files_mutex_;
  mutable std::unordered_map<std::string, Lazy<std::unique_ptr<ObjectFile>>> files_;
  mutable std::unordered_map<std::string_view, Lazy<std::vector<std::string>>> library_dsyms_;
};

}  // namespace inspect
