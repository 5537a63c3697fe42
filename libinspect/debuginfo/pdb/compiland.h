// The functions and line tables of one object file. Opening it steps from function to function; the records inside a
// function are read when an address in it is asked about.
#pragma once

#include <deque>
#include <span>

#include "base/source_files.h"
#include "debuginfo/pdb/by_start.h"
#include "debuginfo/pdb/file.h"
#include "debuginfo/pdb/inline_tree.h"
#include "debuginfo/pdb/line_table.h"

namespace inspect::pdb {

struct Function {
  Place start;
  /// Qualified, and not mangled.
  std::string_view name;
  bool is_global = false;
  u32 separated_count = 0;
  /// Set for the jump through which an incremental link sends each call. It has no name of its own.
  std::optional<Place> jumps_to;

  Scope scope;
  Memo<InlineTree> inline_tree;
};

/// A function's main code, or code that profile-guided optimisation moved away from it.
struct FunctionPart {
  Extent extent;
  const Function* function = nullptr;
  /// 0 for the main code.
  u32 number = 0;
};

struct Variable {
  Place start;
  std::string_view name;
  u32 type = 0;
};

/// The body of an S_GDATA32 or S_LDATA32.
Variable read_variable(Reader body);

/// A function's ID in another compiland, which link-time code generation inlined from.
struct ImportedId {
  std::string_view compiland;
  u32 id = 0;
};

class Compiland {
 public:
  /// The functions' names are copied to `arena`. In the file they lie pages apart, which slows the printing of a batch.
  Compiland(const File& file, const CompilandEntry& entry, Arena& arena);

  /// Whether its language is C, whose functions have no other name than the one in their records.
  bool is_c() const { return is_c_; }

  std::span<const FunctionPart> parts() const { return parts_.all(); }

  /// The parts with the last start that is not after `place`. There are several where the linker folded functions.
  std::span<const FunctionPart> parts_before(Place place, const SearchHint& hint) const {
    return parts_.last_started(place, hint);
  }

  /// The lines of the first of parts_before(), or null if they do not reach `place`.
  const LineTable* line_table_at(Place place, const SearchHint& hint) const {
    // Folded functions each keep a table, in the order of their symbols, so the first goes with the first.
    const auto tables = line_tables_.last_started(place, hint);
    return !tables.empty() && tables[0].extent.contains(place) ? tables.data() : nullptr;
  }

  Reader symbols_in(Scope scope) const { return symbol_bytes_.reader().at(scope.offset).take(scope.size); }

  /// Where a function that was inlined here starts.
  std::optional<SourceLine> inlinee_start(u32 id) const;

  std::string_view file_name(u32 file) const;
  void list_files(bool needs_evidence, const SourceRecordSink& sink) const;

  static bool is_imported(u32 id) { return (id >> 31) != 0; }
  ImportedId imported(u32 id) const;
  /// The index in the IPI stream of an ID that others import from here; 0 if there is none.
  u32 exported(u32 id) const;

  /// Static variables, those inside functions too, by address.
  const std::vector<Variable>& variables() const;

 private:
  struct InlineeStart {
    u32 id = 0;
    SourceLine line;
  };

  Reader symbols() const;
  void index_symbols(Arena& arena);
  Function& add_function(Extent extent);
  void add_separated_code(Reader body);
  void index_subsections();
  std::vector<InlineeStart> read_inlinee_starts() const;

  const File& file_;
  bool is_c_ = false;
  Piece symbol_bytes_;
  Piece line_bytes_;

  std::deque<Function> functions_;
  ByStart<FunctionPart> parts_;
  ByStart<LineTable> line_tables_;

  Reader checksums_;
  Reader imports_;
  Reader exports_;
  std::vector<Reader> inlinee_tables_;
  Lazy<std::vector<InlineeStart>> inlinee_starts_;
  Lazy<std::vector<Variable>> variables_;
};

}  // namespace inspect::pdb
