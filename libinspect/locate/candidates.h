// The step that every kind of home shares: judging files, one after another, until one is the file that is wanted.
#pragma once

#include <functional>
#include <optional>
#include <set>

#include "locate/search.h"

namespace inspect {

struct Wanted {
  Format format = Format::elf;
  Identity identity;
  /// Says how a file differs from the one wanted, or nothing if it is that one. Null compares identities.
  std::function<std::string(const Binary&)> difference;
  /// Says why a file of the right build is of no use ("has no DWARF"), or nothing. May be null.
  std::function<std::string(const Binary&)> defect;
};

/// "it has UUID …, not UUID …", or nothing if the two are equal.
std::string identity_difference(const Identity& found, const Identity& wanted);

/// Whether a regular file is there whose first bytes, once unpacked, satisfy `matches`.
bool holds_format(const std::string& path, bool (*matches)(Bytes));
bool holds_format(const MappedFile& file, bool (*matches)(Bytes));

/// One hunt for one file, on one thread. Each `try_` does nothing once a file has matched, so a caller can simply list
/// its places in order and then call choose(). No Error escapes: it becomes that place's verdict.
class Candidates {
 public:
  Candidates(Search& search, Wanted wanted) : search_(search), wanted_(std::move(wanted)) {}

  Search& search() const { return search_; }
  const SearchContext& context() const { return search_.context(); }
  const SearchOptions& options() const { return search_.options(); }

  bool has_match() const { return match_.has_value(); }

  /// A file or a bundle; of a universal file, the slice that fits. A path is tried only once.
  void try_path(HomeKind kind, const std::string& path);

  /// As try_path(), for a guess that is not worth a line in the report if nothing is there.
  void try_if_present(HomeKind kind, const std::string& path);

  /// `--debug-file`, unless it is another kind of debug file than the one wanted. Warns if the file is turned down.
  void try_debug_file(HomeKind kind);

  /// The files under each `--debug-dir` that have the wanted identity, whatever they are called.
  void try_debug_dirs(HomeKind kind);

  /// A file that was unpacked from the binary itself.
  void try_unpacked(HomeKind kind, const BinaryPtr& file, Compression compression);

  /// A place that gave no file to judge.
  void note(Home home);

  /// The verdict on the first file that was there and was turned down, with its path. None if there was no such file.
  Reason complaint() const;

  /// The files of the right build that were turned down for a defect. The search keeps them open.
  std::vector<const Binary*> keep_defective();

  /// Records every verdict in the search, and returns the match, which the search keeps open. Failing that, under
  /// `--allow-mismatch`, it returns the first file from another build, with a warning. Otherwise null. Call it once.
  const Binary* choose();

 private:
  struct Tried {
    Home home;
    /// Set only for a file that could be used, as it is or under `--allow-mismatch`.
    BinaryPtr file;
    /// Set instead for a file of the right build that has a defect.
    BinaryPtr defective;
  };

  Tried judge(HomeKind kind, const BinaryPtr& file) const;
  Tried judge_path(HomeKind kind, const std::string& path, PathOrigin origin) const;
  void add(Tried tried);

  Search& search_;
  Wanted wanted_;
  std::vector<Tried> tried_;
  std::set<std::string> seen_;
  /// An index in `tried_`.
  std::optional<size_t> match_;
};

}  // namespace inspect
