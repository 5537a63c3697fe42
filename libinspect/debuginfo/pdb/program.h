// Joins the streams of a PDB: a contribution leads to a compiland, its inline sites to IDs, and those to types.
#pragma once

#include "debuginfo/pdb/globals.h"
#include "debuginfo/pdb/types.h"

namespace inspect::pdb {

/// A function that is inlined.
struct Inlinee {
  std::string_view name;
  /// Whether the compiland says where the function starts. Without that, its runs have no lines.
  bool has_start = false;
  u32 line = 0;
  std::string_view file;
};

/// Safe to use from several threads.
class Program {
 public:
  explicit Program(const File& file) : file_(file), globals_(file), types_(file.msf()) {}

  const File& file() const { return file_; }
  const Globals& globals() const { return globals_; }
  const Compiland& compiland(u32 index) const;

  /// `own_id` is as the compiland's inline sites have it.
  Inlinee inlinee_of(const Compiland& compiland, u32 own_id) const;

  /// For tables that last as long as the program.
  Arena& arena() const { return arena_; }

  struct SizedVariable {
    Variable variable;
    /// 0 if its type does not tell.
    u64 size = 0;
  };

  /// The variable that holds `place`.
  std::optional<SizedVariable> variable_at(Place place) const;

 private:
  using Slot = Lazy<std::unique_ptr<Compiland>>;

  const Compiland& compiland_named(std::string_view name) const;

  const File& file_;
  mutable Arena arena_;
  Globals globals_;
  Types types_;
  Lazy<std::vector<Slot>> compilands_;
  KeyedCache<u32, std::string_view> inlinee_names_;
  Lazy<std::unordered_map<std::string, u32>> compilands_by_name_;
};

}  // namespace inspect::pdb
