#include "debuginfo/pdb/cursor.h"

#include <algorithm>

#include "support/error.h"
#include "support/input_limits.h"

namespace inspect::pdb {

const Compiland* Cursor::move_to(Place place) {
  place_ = place;
  if (place < nearest_.first || place >= nearest_.end) {
    compiland_ = nullptr;
    nearest_ = program_.file().nearest_contribution(place, &nearest_);
  }
  if (!nearest_.contribution.extent.contains(place)) return nullptr;
  if (compiland_ == nullptr) compiland_ = &program_.compiland(nearest_.contribution.compiland);
  return compiland_;
}

const SourceLine* Cursor::line() {
  const LineTable* table = compiland_->line_table_at(place_, table_hint_);
  if (table == nullptr) return nullptr;
  if (table != table_) {
    table_ = nullptr;  // The table may be damaged.
    if (scratch_ != nullptr) table->read_rows(scratch_rows_);
    rows_ = scratch_ != nullptr ? scratch_rows_ : table->rows(program_.arena());
    table_ = table;
  }
  // A row lasts until the next one, so of several at one address only the last has any bytes.
  const size_t count = row_hint_.count(rows_, place_.offset - table->extent.start.offset, &LineTable::Row::offset);
  return count == 0 ? nullptr : &rows_[count - 1].line;
}

std::string_view Cursor::file_name(u32 file) {
  if (last_file_.compiland != compiland_ || last_file_.file != file)
    last_file_ = {compiland_, file, compiland_->file_name(file)};
  return last_file_.name;
}

void Cursor::prefetch_calls(const Function& function) const {
  constexpr u64 cache_line = 64, most_fetched = 16 * cache_line;
  if (&function == function_) return;
  const Reader symbols = compiland_->symbols_in(function.scope);
  for (u64 offset = 0; offset < std::min(symbols.remaining(), most_fetched); offset += cache_line)
    symbols.prefetch(offset);
}

const InlineTree& Cursor::calls_in(const Function& function) {
  if (scratch_ == nullptr) {
    Arena& arena = program_.arena();
    return function.inline_tree.get(arena, [&] { return InlineTree(compiland_->symbols_in(function.scope), arena); });
  }
  if (&function != function_) {
    function_ = nullptr;  // The calls may be damaged.
    scratch_->rewind();
    calls_ = scratch_->make(InlineTree(compiland_->symbols_in(function.scope), *scratch_));
    function_ = &function;
  }
  return *calls_;
}

const Inlinee& Cursor::inlinee_of(const InlineSite& site) {
  if (inlinees_.empty()) inlinees_.resize(scratch_ != nullptr ? 256 : 8);
  RecentInlinee& recent = inlinees_[site.inlinee & (inlinees_.size() - 1)];
  if (recent.compiland != compiland_ || recent.id != site.inlinee)
    recent = {compiland_, site.inlinee, program_.inlinee_of(*compiland_, site.inlinee)};
  return recent.inlinee;
}

void Cursor::add_inlined_frames(const FunctionPart& part, std::vector<Frame>& frames) {
  Arena& arena = scratch_ != nullptr ? *scratch_ : program_.arena();
  const InlineTree* tree = &calls_in(*part.function);
  const u64 position = InlineTree::position(part.number, place_.offset - part.extent.start.offset);
  while (const InlineRun* run = tree->call_at(position)) {
    if (frames.size() == limits::entry_depth) fail("inlined calls are nested over {} deep", limits::entry_depth);
    const InlineSite& site = tree->site_of(*run);
    const Inlinee& inlinee = inlinee_of(site);
    Frame& frame = frames.emplace_back();
    frame.function = frame.plain_name = inlinee.name;
    if (inlinee.has_start) {
      frame.declared_file = inlinee.file;
      frame.declared_line = inlinee.line;
      frame.file = run->file == InlineRun::own_file ? inlinee.file : compiland_->file_name(run->file);
      frame.line = without_marker(inlinee.line + run->line_offset);
    }
    tree = &site.inline_tree.get(arena, [&] { return InlineTree(compiland_->symbols_in(site.scope), arena); });
  }
  std::ranges::reverse(frames);
}

}  // namespace inspect::pdb
