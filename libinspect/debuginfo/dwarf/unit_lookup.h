// Answers for the addresses of one unit, joining its functions, their inlined calls and its line table.
#pragma once

#include "base/described_calls.h"
#include "base/line_source.h"
#include "debuginfo/dwarf/function_index.h"
#include "debuginfo/dwarf/line_table.h"
#include "debuginfo/dwarf/linked_files.h"

namespace inspect::dwarf {

class UnitLookup {
 public:
  /// The tables go in `arena`. The text of an answer does not, and lasts as long as the files.
  /// With `wanted`, which must outlive it, the lookup may be asked about nothing else.
  UnitLookup(const LinkedFiles& files, u64 offset, Arena& arena, const WantedCode* wanted = nullptr);

  /// The unit in the main file, and the one with the entries: the same, unless the first is a skeleton.
  const Unit& unit() const { return unit_; }
  const Unit& entries() const { return split_ != nullptr ? *split_ : unit_; }

  const LineTable& lines() const;

  /// Adds no frames if the unit has nothing live there. `is_doubted` says that the unit's claim starts at address 0.
  void find(const Question& question, bool is_doubted, Answer& answer) const;

  std::optional<FunctionCalls> calls_of(u64 address, bool is_doubted) const;

  using SequenceEntry = RangeIndex<LineSequence>::Entry;

  /// How far the answer for an address holds.
  struct Run {
    /// As LineSource::next_change().
    u64 end = 0;
    /// Below this, only the innermost frame's place changes.
    u64 end_of_frames = 0;
    /// Null outside a function.
    const SequenceEntry* sequence = nullptr;
    size_t next_row = 0;
  };

  /// For a claim that is not doubted.
  Run run_at(u64 address) const;
  void for_each_later_line(const Run& run, u64 limit, const LineSource::LineSink& sink) const;

 private:
  struct FunctionMatch {
    const Function* function = nullptr;
    AddressRange range;
    /// Another function has the same range, as gold leaves folded ones.
    bool is_shared = false;
  };

  const FunctionIndex& functions(Thoroughness thoroughness) const;
  FunctionMatch find_function(u64 address, bool is_doubted) const;
  FunctionMatch find_function_in(const FunctionIndex& index, u64 address, bool is_doubted) const;
  const Function::Details& details(const Function& function) const;
  const SequenceEntry* find_sequence(u64 address, const FunctionMatch& match) const;
  const SequenceEntry* choose_sequence(const SequenceEntry* first, u64 address, const FunctionMatch& match) const;
  void add_frames(const Question& question, const Function& function, Answer& answer) const;
  void add_line(const Question& question, const SequenceEntry& sequence, Answer& answer) const;
  bool is_sequence_at_zero_live(const SequenceEntry& sequence, u64 address) const;
  void name_frame(Frame& frame, const Name& name, EntryReference entry, const Memo<Declaration>& declaration,
                  const Question& question) const;

  const ImageContext& image_;
  const Unit& unit_;
  Arena& arena_;
  const WantedCode* wanted_;
  const Unit* split_ = nullptr;
  /// Why a skeleton's split unit is not here.
  Reason split_problem_;
  std::array<Lazy<FunctionIndex>, 3> functions_;
  Lazy<LineTable> lines_;
  SearchHint row_hint_;
  CallSiteReader call_sites_{arena_};
};

}  // namespace inspect::dwarf
