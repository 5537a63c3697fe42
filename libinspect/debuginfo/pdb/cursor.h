// Looks up code in a PDB. Neighbouring addresses share their compiland, function and tables, so a cursor keeps what it
// found last, and a batch that asks in order of address seldom searches.
#pragma once

#include "base/line_source.h"
#include "debuginfo/pdb/program.h"

namespace inspect::pdb {

/// For one thread. The text that it gives lasts as long as the program.
class Cursor {
 public:
  /// With `scratch`, each function's tables are decoded into memory that the next function uses again, which stays in
  /// cache and costs no page faults. Without it they are kept in the program, for later cursors.
  explicit Cursor(const Program& program, Arena* scratch = nullptr) : program_(program), scratch_(scratch) {}

  /// Returns the place's compiland, or null if it has none. The other methods are about this place, and need one.
  const Compiland* move_to(Place place);

  /// As Compiland::parts_before().
  std::span<const FunctionPart> parts_before() const { return compiland_->parts_before(place_, part_hint_); }

  /// The line in the outermost function, or null.
  const SourceLine* line();
  std::string_view file_name(u32 file);

  /// Starts to fetch the records that add_inlined_frames() reads, which are seldom in cache.
  void prefetch_calls(const Function& function) const;

  /// Adds the calls that are inlined here into `part`, innermost first.
  void add_inlined_frames(const FunctionPart& part, std::vector<Frame>& frames);

 private:
  const InlineTree& calls_in(const Function& function);
  const Inlinee& inlinee_of(const InlineSite& site);

  const Program& program_;
  Arena* scratch_;
  Place place_;
  File::NearestContribution nearest_;
  const Compiland* compiland_ = nullptr;
  SearchHint part_hint_;
  SearchHint table_hint_;
  SearchHint row_hint_;

  const LineTable* table_ = nullptr;
  std::span<const LineTable::Row> rows_;
  std::vector<LineTable::Row> scratch_rows_;

  /// The function whose calls are in the scratch memory.
  const Function* function_ = nullptr;
  const InlineTree* calls_ = nullptr;

  struct FileName {
    const Compiland* compiland = nullptr;
    u32 file = 0;
    std::string_view name;
  };
  FileName last_file_;

  /// Each takes the place of any other with the same hash. The list is empty until one is met.
  struct RecentInlinee {
    const Compiland* compiland = nullptr;
    u32 id = 0;
    Inlinee inlinee;
  };
  std::vector<RecentInlinee> inlinees_;
};

}  // namespace inspect::pdb
