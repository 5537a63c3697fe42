// The streams that say what a PDB is and where its other parts are: the info stream and the DBI stream.
#pragma once

#include <optional>

#include "debuginfo/pdb/msf.h"
#include "debuginfo/pdb/records.h"
#include "support/lazy.h"

namespace inspect::pdb {

/// An object file of the link. The format calls it a module.
struct CompilandEntry {
  std::string_view name;
  /// The archive that it came from; otherwise empty, or the same as `name`.
  std::string_view library;
  Stream stream;
  u32 symbols_size = 0;
  u32 old_lines_size = 0;
  u32 lines_size = 0;

  Stream symbols() const { return stream.part(0, symbols_size); }
  Stream lines() const { return stream.part(u64{symbols_size} + old_lines_size, lines_size); }
};

/// One input section: the bytes of the image that came from one compiland.
struct Contribution {
  Extent extent;
  u32 compiland = 0;
  /// It holds one function or variable, which the linker could keep or drop alone.
  bool is_comdat = false;
};

/// The order of the DBI stream's list of optional streams.
enum class DebugStream {
  fpo_data = 0,
  omap_to_source = 3,
  omap_from_source = 4,
  section_headers = 5,
  frame_data = 9,
  original_section_headers = 10
};

class File {
 public:
  /// Also true for the kinds of PDB that the constructor refuses by name.
  static bool matches(Bytes bytes);

  explicit File(Bytes bytes);

  const Msf& msf() const { return msf_; }
  /// 16 bytes as stored.
  Bytes guid() const { return guid_; }
  /// The age that the image records.
  u32 age() const { return age_; }
  u16 machine() const { return machine_; }
  /// Whether private symbols were removed, as in the PDBs that Microsoft publishes.
  bool is_stripped() const { return is_stripped_; }

  const std::vector<CompilandEntry>& compilands() const;
  bool has_contributions() const { return contributions_.size() != 0; }
  u64 contribution_count() const { return contributions_.size() / contribution_size_; }
  Contribution contribution(u64 index) const;
  std::optional<Contribution> contribution_at(Place place) const;

  /// The one contribution that may hold any place from `first` up to `end`. Its size is 0 if there is none.
  struct NearestContribution {
    Place first;
    Place end;
    Contribution contribution;
    /// How many contributions start at or before `first`.
    u64 started = 0;
  };
  /// The search is shorter if `place` is soon after an `earlier` result.
  NearestContribution nearest_contribution(Place place, const NearestContribution* earlier = nullptr) const;

  /// From the table that holds the names of source files.
  std::string_view string_at(u32 offset) const;

  Stream debug_stream(DebugStream which, const char* place) const;
  Stream publics() const { return msf_.stream(publics_stream_, "the public symbols' index"); }
  Stream global_symbols() const { return msf_.stream(global_symbols_stream_, "the global symbols"); }

 private:
  struct CompilandList {
    Piece bytes;
    std::vector<CompilandEntry> entries;
  };

  void read_info();
  void read_named_streams(Reader& in);
  void read_dbi();
  CompilandList read_compilands() const;
  Place contribution_start(u64 index) const;

  Msf msf_;
  Piece info_;
  Bytes guid_;
  u32 age_ = 0;
  u16 machine_ = 0;
  bool is_stripped_ = false;
  u32 strings_stream_ = Msf::no_stream;
  u32 publics_stream_ = Msf::no_stream;
  u32 global_symbols_stream_ = Msf::no_stream;

  Stream compiland_list_;
  Stream source_files_;
  Stream contributions_;
  u32 contribution_size_ = 0;
  Piece debug_streams_;
  Lazy<CompilandList> compilands_;
  Lazy<Piece> strings_;
};

}  // namespace inspect::pdb
