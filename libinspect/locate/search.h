// The one search for a binary's debug info. `symbolize` acts on the very record that `where-is-dwarf` prints.
#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <unordered_set>
#include <vector>

#include "locate/context.h"
#include "object/binary.h"
#include "support/file_watch.h"

namespace inspect {

enum class HomeKind {
  embedded,
  dsym,
  debug_map,
  debuglink,
  build_id,
  debuginfod,
  dwz,
  dwo,
  dwp,
  pdb,
  stabs,
  pclntab,
  minidebuginfo,
  index,
  symbol_server,
  breakpad
};
enum class HomeStatus { found, missing, mismatch, unreadable };

/// As JSON spells them.
std::string_view name_of(HomeKind kind);
std::string_view name_of(HomeStatus status);

/// One place that was tried, with its verdict.
struct Home {
  HomeKind kind = HomeKind::embedded;
  std::string path;
  HomeStatus status = HomeStatus::missing;
  Compression compression = Compression::none;
  /// The verdict in words, to follow the path: "is from another build (UUID …)".
  std::string detail;
  /// The file here, if it is in use and the search keeps it open.
  const Binary* file = nullptr;

  /// Why a file that fits the binary is not `found`.
  enum class Objection {
    none,
    /// The search is confined to some folders, and it lies in none of them.
    outside,
    /// It is a debug map's object with the binary's code, and was compiled again after the link.
    recompiled,
  };
  Objection objection = Objection::none;

  /// Something was there, and is not in use.
  bool is_turned_down() const {
    return file == nullptr && (status == HomeStatus::mismatch || status == HomeStatus::unreadable);
  }
  std::string verdict() const { return path + " " + detail; }
  /// The verdict on a place that gave nothing, as the reason for an answer.
  Reason reason() const;
};

/// The record of a file that is in use, with the way that its DWARF is packed.
Home found_home(HomeKind kind, const Binary& file);

/// The record of a file that would do, if the search were not confined.
Home outside_home(HomeKind kind, std::string path);

/// What best explains a search that found nothing: a file from another build, a damaged one, or one that the binary
/// names and that is missing. Null if nothing suggests that there ever was debug info.
const Home* most_telling_failure(std::span<const Home> homes);

/// A recorded path after the prefix map.
std::string remap_path(const SearchOptions& options, std::string_view path);

/// Each kind of home is looked for when it is first needed, by the function that knows it. Safe across threads.
class Search {
 public:
  Search(BinaryPtr binary, SearchContext context);

  const Binary& binary() const { return *binary_; }
  const BinaryPtr& shared_binary() const { return binary_; }
  const SearchContext& context() const { return context_; }
  const SearchOptions& options() const { return context_.options(); }

  void record(Home home);
  std::vector<Home> homes() const;

  /// Notes something that the user should hear once, though the job goes on. Repeats are dropped.
  void warn(std::string text);

  /// The warnings that have not been taken yet.
  std::vector<std::string> take_warnings();

  /// Notes that a file from another build is in use, which puts every answer in doubt. Null if none is.
  void add_doubt(Reason doubt);
  const Reason* doubt() const { return has_doubt_.load(std::memory_order_acquire) ? &doubt_ : nullptr; }

  /// Keeps a file open for as long as the search lives.
  const Binary& keep(BinaryPtr binary);

  /// Every file that answers are read from: the binary, the kept files, and those that their finders add.
  FileWatch& files() const { return files_; }

  /// A recorded path after the prefix map.
  std::string remap(std::string_view path) const { return remap_path(options(), path); }

  /// Keeps the search to the files at hand: no server is asked. Call it before the search starts.
  void stay_offline() { is_offline_ = true; }
  bool is_offline() const { return is_offline_; }

  /// From the record so far: why no line information was found.
  Reason why_no_lines() const;

 private:
  BinaryPtr binary_;
  SearchContext context_;
  mutable FileWatch files_;
  bool is_offline_ = false;

  mutable std::mutex mutex_;
  std::vector<Home> homes_;
  std::vector<std::string> warnings_;
  std::unordered_set<std::string> warned_;
  std::vector<BinaryPtr> kept_;
  Reason doubt_;
  std::atomic<bool> has_doubt_ = false;
};

}  // namespace inspect
