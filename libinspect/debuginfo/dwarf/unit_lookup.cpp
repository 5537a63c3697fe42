#include "debuginfo/dwarf/unit_lookup.h"

#include "debuginfo/dwarf/definitions.h"
#include "debuginfo/dwarf/function_calls.h"
#include "debuginfo/dwarf/languages.h"

namespace inspect::dwarf {
namespace {

PathForm path_form_for(const Question& question) {
  return question.relative_files ? PathForm::relative : PathForm::absolute;
}

bool needs_declaration(const Name& name, const Question& question) {
  return !name.text.empty() && (question.declarations || name.needs_plain_name);
}

/// The nearest row at or before `index` that has a line, or `index` itself if there is none.
size_t last_row_with_line(const LineSequence& sequence, size_t index) {
  for (size_t count = index + 1; count > 0; --count) {
    if (sequence.rows[count - 1].line != 0) return count - 1;
  }
  return index;
}

}  // namespace

UnitLookup::UnitLookup(const LinkedFiles& files, u64 offset, Arena& arena, const WantedCode* wanted)
    : image_(files.image()), unit_(files.main().unit_at(offset)), arena_(arena), wanted_(wanted) {
  try {
    split_ = files.split_unit(unit_);
  } catch (const Error& error) {
    split_problem_ = make_reason(error.code(), "inlined calls may be missing: {}", error.what());
  }
}

const LineTable& UnitLookup::lines() const {
  return lines_.get([&] {
    try {
      const LineHeader* header = unit_.line_header();
      return header != nullptr ? read_line_table(*header, image_, wanted_, arena_) : LineTable();
    } catch (const Error& error) {
      return LineTable{.problem = error.what()};
    }
  });
}

const FunctionIndex& UnitLookup::functions(Thoroughness thoroughness) const {
  return functions_[static_cast<size_t>(thoroughness)].get(
      [&] { return read_function_index(entries(), thoroughness, image_); });
}

const Function::Details& UnitLookup::details(const Function& function) const {
  return function.details.get(arena_, [&] {
    Function::Details details;
    // Damage among the calls does not cost the function its name.
    const auto read = [&](const auto& part) {
      try {
        part();
      } catch (const Error& error) {
        details.problem = StoredReason::keep(error, arena_);
      }
    };
    read([&] { details.name = read_name({&entries(), function.entry}); });
    read([&] { details.calls = InlineTree(entries(), function.entry, function.start, wanted_, arena_); });
    return details;
  });
}

UnitLookup::FunctionMatch UnitLookup::find_function_in(const FunctionIndex& index, u64 address, bool is_doubted) const {
  for (const auto* entry = index.ranges.find(address); entry != nullptr;
       entry = index.ranges.find_next(entry, address)) {
    const Function& function = index.functions[entry->value];
    // gold leaves each dropped function at its offset in the dropped section, which can lie inside live code.
    const auto* next = index.ranges.find_next(entry, address);
    is_doubted |= next != nullptr && next->range != entry->range;
    const bool needs_proof = is_doubted || entry->range.begin == 0;
    if (!needs_proof || image_.is_kept(entry->range, details(function).name.text))
      return {&function, entry->range, next != nullptr && next->range == entry->range};
  }
  return {};
}

UnitLookup::FunctionMatch UnitLookup::find_function(u64 address, bool is_doubted) const {
  FunctionMatch match = find_function_in(functions(Thoroughness::top_level), address, is_doubted);
  const auto may_find_more = [&](Thoroughness tried) {
    return match.function == nullptr && functions(tried).is_partial;
  };
  if (may_find_more(Thoroughness::top_level) && !image_.padding_around(address)) {
    match = find_function_in(functions(Thoroughness::inside_functions), address, is_doubted);
    if (may_find_more(Thoroughness::inside_functions))
      match = find_function_in(functions(Thoroughness::everything), address, is_doubted);
  }
  return match;
}

std::optional<FunctionCalls> UnitLookup::calls_of(u64 address, bool is_doubted) const {
  const FunctionMatch match = find_function(address, is_doubted);
  // The entries of folded functions have the same addresses, and may not be those of the function that ran.
  if (match.function == nullptr || match.is_shared) return std::nullopt;
  return read_function_calls(entries(), *match.function);
}

const UnitLookup::SequenceEntry* UnitLookup::find_sequence(u64 address, const FunctionMatch& match) const {
  const RangeIndex<LineSequence>& sequences = lines().sequences;
  const SequenceEntry* first = sequences.find(address);
  if (first == nullptr) return nullptr;
  if (match.function != nullptr) {
    return sequences.find_next(first, address) == nullptr ? first : choose_sequence(first, address, match);
  }
  return first->range.begin != 0 || is_sequence_at_zero_live(*first, address) ? first : nullptr;
}

/// For an address outside every live function. A sequence that starts at 0 is either hand-written start-up code, as
/// in firmware, or the remains of a function that the linker dropped.
bool UnitLookup::is_sequence_at_zero_live(const SequenceEntry& sequence, u64 address) const {
  const FunctionIndex& index = functions(Thoroughness::top_level);
  const bool is_in_dropped_function = index.ranges.find(address) != nullptr;
  const bool opens_with_dropped_function =
      index.ranges.find(0) != nullptr && find_function_in(index, 0, /*is_doubted=*/true).function == nullptr;
  return !is_in_dropped_function && !opens_with_dropped_function && image_.is_kept(sequence.range, "");
}

/// Folded functions, and dropped ones at address 0, each leave a sequence over the same code. The function's own has
/// its extent, and opens in its file, at or soon after its declaration.
const UnitLookup::SequenceEntry* UnitLookup::choose_sequence(const SequenceEntry* first, u64 address,
                                                             const FunctionMatch& match) const {
  const Declaration declared = read_declaration({&entries(), match.function->entry});
  const auto misfit = [&](const SequenceEntry& entry) {
    const LineRow& opening = entry.value.opening;
    return std::tuple(entry.range != match.range, entry.range.begin == 0,
                      unit_.file_path(opening.file) != declared.file,
                      opening.line - declared.line);  // wraps, so an earlier line counts as far away
  };
  const SequenceEntry* best = first;
  for (const SequenceEntry* entry = first; entry != nullptr; entry = lines().sequences.find_next(entry, address)) {
    if (misfit(*entry) < misfit(*best)) best = entry;
  }
  return best;
}

void UnitLookup::name_frame(Frame& frame, const Name& name, EntryReference entry, const Memo<Declaration>& declaration,
                            const Question& question) const {
  name.give_to(frame);
  if (!needs_declaration(name, question)) return;
  const auto read = [&] { return read_declaration(entry, path_form_for(question)); };
  const Declaration declared = question.relative_files ? read() : declaration.get(arena_, read);
  frame.plain_name = declared.plain_name;
  frame.declared_file = declared.file;
  frame.declared_line = declared.line;
  if (declared.start) frame.entry = ImageAddress{*declared.start};
}

/// Each call gives its place to the frame outside it. The innermost frame's place is left for the line table.
void UnitLookup::add_frames(const Question& question, const Function& function, Answer& answer) const {
  const Function::Details& own = details(function);
  name_frame(answer.frames.emplace_back(), own.name, {&entries(), function.entry}, own.declaration, question);
  answer.start = ImageAddress{function.start};
  answer.name_is_partial = own.name.is_partial;
  if (own.problem != nullptr) answer.reason = own.problem->reason();

  own.calls.visit_chain(question.address.value, [&](const InlineTree::Call& call) {
    const CallSite& site =
        call.site.get(arena_, [&] { return call_sites_.read(entries(), entries().header().offset + call.entry); });
    Frame& caller = answer.frames.back();
    caller.file = site.file;
    if (question.relative_files && site.file_number)
      caller.file = entries().file_path(*site.file_number, PathForm::relative);
    caller.line = site.line;
    caller.column = site.column;
    caller.discriminator = site.discriminator;
    const Callee& callee = *site.callee;
    Frame& inlined = answer.frames.emplace_back();
    name_frame(inlined, callee.name, callee.entry, callee.declaration, question);
    if (site.start && needs_declaration(callee.name, question)) inlined.entry = ImageAddress{*site.start};
    if (callee.problem != nullptr) answer.reason = callee.problem->reason();
  });
  std::ranges::reverse(answer.frames);
}

/// Gives the innermost frame its place, and adds that frame if no function covers the address.
void UnitLookup::add_line(const Question& question, const SequenceEntry& sequence, Answer& answer) const {
  const u64 address = question.address.value;
  const size_t own_index = sequence.value.index_at(address - sequence.range.begin, row_hint_);
  const size_t index = question.skip_line_zero ? last_row_with_line(sequence.value, own_index) : own_index;
  const LineRow& row = sequence.value.rows[index];
  if (answer.frames.empty()) {
    answer.frames.emplace_back();
    // A unit with no types was built for lines only, or has lost its split file, and so omits functions as a rule.
    const bool may_be_folded =
        lines().sequences.find_next(&sequence, address) != nullptr || !may_describe(entries(), tag::base_type);
    const u64 row_start = sequence.range.begin + sequence.value.offsets[index];
    if (unit_.root().language != language::assembly)
      answer.row_without_function = Answer::RowWithoutFunction{{row_start}, may_be_folded};
  }
  Frame& innermost = answer.frames.front();
  innermost.file = unit_.file_path(row.file, path_form_for(question));
  if (innermost.file.empty()) {
    answer.reason =
        make_reason(ReasonCode::bad_input, "the line table names file {}, which it does not list", row.file);
    return;
  }
  innermost.line = row.line;
  innermost.column = row.column;
  innermost.discriminator = row.discriminator;
  innermost.is_approximate = index != own_index;
}

UnitLookup::Run UnitLookup::run_at(u64 address) const {
  const FunctionMatch match = find_function(address, /*is_doubted=*/false);
  u64 end_of_frames = lines().sequences.next_boundary(address);
  for (const Lazy<FunctionIndex>& index : functions_) {
    if (index.peek() != nullptr) end_of_frames = std::min(end_of_frames, index.peek()->ranges.next_boundary(address));
  }
  if (match.function != nullptr)
    end_of_frames = std::min(end_of_frames, details(*match.function).calls.next_change(address));

  Run run{.end = end_of_frames, .end_of_frames = end_of_frames};
  if (const SequenceEntry* sequence = find_sequence(address, match)) {
    const std::span<const u32> offsets = sequence->value.offsets;
    run.next_row = sequence->value.index_at(address - sequence->range.begin, row_hint_) + 1;
    if (run.next_row < offsets.size()) run.end = std::min(run.end, sequence->range.begin + offsets[run.next_row]);
    if (match.function != nullptr) run.sequence = sequence;
  }
  return run;
}

void UnitLookup::for_each_later_line(const Run& run, u64 limit, const LineSource::LineSink& sink) const {
  if (run.sequence == nullptr) return;
  limit = std::min(limit, run.end_of_frames);
  const std::span<const u32> offsets = run.sequence->value.offsets;
  const auto start_of = [&](size_t index) {
    return index < offsets.size() ? std::min(run.sequence->range.begin + offsets[index], limit) : limit;
  };
  for (size_t index = run.next_row; start_of(index) < limit; ++index) {
    const LineRow& row = run.sequence->value.rows[index];
    const AddressRange range{start_of(index), start_of(index + 1)};
    const Frame place{
        .file = unit_.file_path(row.file), .line = row.line, .column = row.column, .discriminator = row.discriminator};
    // Such rows bring a reason with them.
    if (range.begin == range.end || place.line == 0 || place.file.empty()) return;
    sink(range, place);
  }
}

void UnitLookup::find(const Question& question, bool is_doubted, Answer& answer) const {
  const u64 address = question.address.value;
  const FunctionMatch match = find_function(address, is_doubted);
  const SequenceEntry* sequence = find_sequence(address, match);
  if (match.function != nullptr) {
    add_frames(question, *match.function, answer);
    // gold keeps one symbol for two functions that it folds, and that symbol may be the other function's.
    if (match.is_shared) answer.name_is_partial = false;
  } else if (sequence != nullptr && split_problem_) {
    answer.reason = split_problem_;
  }
  const FunctionIndex& index = functions(Thoroughness::top_level);
  if (!index.problem.empty() && (match.function == nullptr || index.ends_early)) {
    answer.reason = {ReasonCode::bad_input, index.problem};
  }

  if (sequence != nullptr) return add_line(question, *sequence, answer);
  if (!lines().problem.empty()) answer.reason = {ReasonCode::bad_input, lines().problem};
  if (!answer.reason && !answer.frames.empty())
    answer.reason = {ReasonCode::no_line, "the line table does not cover this address"};
}

}  // namespace inspect::dwarf
