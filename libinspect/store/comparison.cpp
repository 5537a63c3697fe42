#include "store/comparison.h"

#include <algorithm>
#include <atomic>

#include "support/parallel.h"

namespace inspect::store {
namespace {

/// The module's code in pieces for the threads. A Breakpad file has only its functions to say where code is.
std::vector<AddressRange> pieces_of_code(const Module& module) {
  constexpr u64 smallest_piece = 64 << 10;
  constexpr u64 most_pieces_of_a_section = 256;
  std::vector<AddressRange> pieces;
  for (const Section& section : module.binary().sections()) {
    if (!section.is_loaded || !section.is_code) continue;
    const u64 step = std::max(smallest_piece, section.size / most_pieces_of_a_section);
    for (u64 done = 0; done < section.size; done += std::min(step, section.size - done))
      pieces.push_back({section.address + done, section.address + done + std::min(step, section.size - done)});
  }
  if (!pieces.empty()) return pieces;
  for (const Symbol* symbol : module.symbols().all())
    pieces.push_back({symbol->address, symbol->address + symbol->size});
  return pieces;
}

bool has_line(const Answer& answer) { return has_place(answer) && answer.frames[0].line != 0; }

std::string describe_place(const Answer& answer) {
  return fmt::format("{} at {}:{}", answer.frames[0].function, answer.frames[0].file, answer.frames[0].line);
}

bool places_differ(const Answer& one, const Answer& other) {
  const auto differs = [&](const Frame& ours, const Frame& theirs) {
    // Each tool that writes Breakpad files spells names and paths in its own way.
    return ours.line != theirs.line || (one.source != SourceKind::breakpad && ours.file != theirs.file);
  };
  if (one.frames.size() != other.frames.size()) return differs(one.frames[0], other.frames[0]);
  return !std::ranges::equal(one.frames, other.frames, std::not_fn(differs));
}

class LineSweep {
 public:
  LineSweep(const Module& added, const Module& stored) : added_(added), stored_(stored) {}

  /// Returns the first difference in the range.
  std::string compare(AddressRange range) {
    // A PDB or a Breakpad file counts from 0, and its binary from the image base.
    const u64 shift = stored_.binary().image_base() - added_.binary().image_base();
    Answer ours;
    Answer theirs;
    for (u64 address = range.begin; address < range.end;) {
      const u64 end = ask_added(address, ours);
      stored_.find_code({{address + shift}}, theirs);
      if (has_line(ours) && has_line(theirs) && places_differ(ours, theirs))
        return fmt::format("{:#x} is {} there, not {}", address, describe_place(theirs), describe_place(ours));
      if (depth_of(ours) > depth_of(theirs)) added_knows_more_ = true;
      if (depth_of(ours) < depth_of(theirs)) stored_knows_more_ = true;
      if (++steps_ > most_steps) fail(ReasonCode::over_limit, "comparing it takes over {} lookups", most_steps);
      address = end;
    }
    return {};
  }

  int gain() const { return (added_knows_more_ ? 1 : 0) - (stored_knows_more_ ? 1 : 0); }

 private:
  static constexpr u64 most_steps = u64{1} << 30;

  static size_t depth_of(const Answer& answer) { return has_place(answer) ? answer.frames.size() : 0; }

  /// Returns where the answer may next change. An index does not say.
  u64 ask_added(u64 address, Answer& answer) const {
    if (added_.binary().format() != Format::index) return added_.find_run({{address}}, nullptr, answer).end;
    added_.find_code({{address}}, answer);
    return address + 1;
  }

  const Module& added_;
  const Module& stored_;
  std::atomic<bool> added_knows_more_ = false;
  std::atomic<bool> stored_knows_more_ = false;
  std::atomic<u64> steps_ = 0;
};

}  // namespace

SourceKind kind_of_lines_in(const Binary& file) {
  if (file.format() == Format::pdb) return SourceKind::pdb;
  if (file.format() == Format::breakpad) return SourceKind::breakpad;
  return file.has_dwarf() ? SourceKind::dwarf : SourceKind::none;
}

bool has_other_code(const Binary& one, const Binary& other) {
  return std::ranges::any_of(one.sections(), [&](const Section& section) {
    // Of several sections with one name, only the first has a known twin.
    const bool is_comparable = section.is_code && section.is_loaded && one.find_section(section.name) == &section;
    const Section* twin = is_comparable ? other.find_section(section.name) : nullptr;
    return twin != nullptr && as_text(one.contents(section)) != as_text(other.contents(*twin));
  });
}

LineComparison compare_lines(const Module& added, const Module& stored, unsigned threads) {
  const std::vector<AddressRange> pieces = pieces_of_code(added);
  std::vector<std::string> differences(pieces.size());
  LineSweep sweep(added, stored);
  parallel_for(pieces.size(), threads,
               [&](size_t piece, unsigned /*worker*/) { differences[piece] = sweep.compare(pieces[piece]); });
  std::erase(differences, "");
  return {differences.empty() ? "" : differences.front(), sweep.gain()};
}

}  // namespace inspect::store
