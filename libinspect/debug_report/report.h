// What the search's record means: where a binary's debug info is, who can read it there, and what would improve it.
#pragma once

#include "debug_report/coverage.h"
#include "symbolize/module.h"

namespace inspect {

/// How many of the files that a binary depends on can be used.
struct Tally {
  u64 wanted = 0;
  u64 usable = 0;

  u64 lost() const { return wanted - usable; }
};

/// One debug section, summed over the files of one kind of home.
struct SectionSize {
  HomeKind home = HomeKind::embedded;
  std::string name;
  u64 stored = 0;
  u64 unpacked = 0;
  Compression compression = Compression::none;
};

/// The `__DWARF` segment of a linked Mach-O image.
struct DwarfSegment {
  bool has_no_access = false;
  bool is_before_linkedit = false;
  bool has_signature = false;
  /// A signature covers the bytes of the file before it.
  bool is_signed = false;
};

struct DebugReport {
  const Binary& binary;
  std::vector<Home> homes;
  /// The sources that give lines, best first.
  std::vector<SourceKind> sources;
  /// Why a source that was found cannot be read.
  Problems damage;
  Abilities abilities;

  /// The index that answers, or null.
  const FoundIndex* index = nullptr;

  /// The home of the main DWARF, if there is one.
  std::optional<Home> dwarf;
  Tally map_objects;
  /// Every object is where the map says, and has a name and date of its own, so dsymutil finds them by itself.
  bool is_map_exact = false;
  Tally split_units;
  Tally supplements;
  /// The debug file is from the same build, but its bytes have changed since the link to it was made.
  bool has_stale_crc = false;
  /// There are lines, but not for `main`, so they may be only those of libraries.
  bool lacks_main = false;
  /// Measured only by add_coverage(), since it takes a lookup for each function.
  std::optional<Coverage> coverage;
  /// The share of the functions, in percent, that must have lines.
  double least_coverage = 100;
  /// Why the MiniDebugInfo cannot be unpacked.
  Reason mini_debug_info_problem;

  std::vector<SectionSize> sections;
  std::optional<DwarfSegment> segment;

  SourceKind best_source() const { return sources.empty() ? SourceKind::none : sources.front(); }

  /// The first home of this kind and status, or null.
  const Home* find(HomeKind kind, HomeStatus status = HomeStatus::found) const;

  /// The first home with this objection, or null.
  const Home* find(Home::Objection objection) const;

  bool is_go() const;

  /// Whether debug info that the binary points to is missing, damaged or of another build.
  bool has_lost_files() const;

  bool lacks_coverage() const { return coverage && coverage->percent() < least_coverage; }

  /// Whether the index has lines, and the debug info at hand has none or has lost some that the index has.
  bool rests_on_index() const;

  /// Whether the main DWARF is in `zdebug` sections, which are packed in GNU's older way.
  bool has_zdebug() const;

  /// There are lines, and none has been lost with a file.
  bool is_usable() const;

  /// Usable, and nothing that the binary refers to is missing either.
  bool is_complete() const;

  /// Whether a copy of the binary alone has all of it.
  bool travels() const;

 private:
  bool are_sources_usable() const;
};

/// Tries every home. The result borrows from `module`.
DebugReport make_debug_report(const Module& module, unsigned threads);

/// Makes is_complete() depend on whether the code has lines.
void add_coverage(const Module& module, unsigned threads, double least_percent, DebugReport& report);

}  // namespace inspect
