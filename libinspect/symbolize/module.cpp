#include "symbolize/module.h"

#include <algorithm>

#include "base/address_order.h"
#include "support/parallel.h"
#include "symbolize/addresses.h"
#include "symbolize/only_address.h"
#include "symbolize/sources.h"
#include "symbolize/symbol_completion.h"

namespace inspect {
namespace {

struct Opener {
  SourceKind kind;
  std::unique_ptr<LineSource> (*open)(const Module&);
};

/// Best first: DWARF has columns, which the others lack.
constexpr Opener openers[] = {
    {SourceKind::dwarf, open_dwarf_source},     {SourceKind::debug_map, open_debug_map_source},
    {SourceKind::pdb, open_pdb_source},         {SourceKind::stabs, open_stabs_source},
    {SourceKind::pclntab, open_pclntab_source}, {SourceKind::breakpad, open_breakpad_source}};

/// An answer with a place beats one with only a name, which beats none. Without a place, the first reason stays.
void keep_better(Answer& answer, Answer& later) {
  const bool adds_name = answer.frames.empty() && !later.frames.empty();
  if (has_place(later) || adds_name) std::swap(answer, later);
  if (!has_place(answer) && !answer.reason) answer.reason = later.reason;
}

/// gold leaves the debug info of a dropped variable at its offset in the dropped section, which can lie inside a live
/// variable. The live one's symbol gives that away by starting elsewhere.
bool contradicts(const Symbol* symbol, const Answer& answer) {
  return symbol != nullptr && symbol->size != 0 && answer.start && answer.start->value != symbol->address;
}

/// Fills in what the debug info left out of a variable, or all of it if there was no debug info.
void add_variable_symbol(const SymbolIndex::Match& match, Answer& answer) {
  const Symbol& symbol = *match.symbol;
  const bool is_another_variable = answer.start && answer.start->value != symbol.address;
  if (is_another_variable) return;
  if (answer.frames.empty()) answer.source = SourceKind::symbols;
  answer.frames.resize(1);
  Frame& variable = answer.frames[0];
  if (variable.function.empty() || answer.name_is_partial) variable.function = symbol.unprefixed_name();
  answer.start = ImageAddress{symbol.address};
  // A size that is only inferred from the next symbol counts for less than the debug info's.
  if (answer.size == 0 || symbol.size != 0) answer.size = match.size;
}

/// An index has nothing to decode, but in the order of the input each of its steps would miss the cache.
void answer_in_order(const Module& module, std::span<const ImageAddress> addresses, const Question& settings,
                     unsigned threads, const AnswerSink& sink) {
  constexpr size_t most_left_unsorted = 2048;
  if (addresses.size() <= most_left_unsorted) return;
  share_in_address_order(addresses, threads, [&](std::span<const BatchMember> share, unsigned /*worker*/) {
    Question question = settings;
    Answer answer;
    for (const auto [address, index] : share) {
      question.address = address;
      module.find_code(question, answer);
      if (has_place(answer)) sink(index, question.address, answer);
    }
  });
}

/// An index or a symbol file has no way to mark a line as doubtful, so it gets only the function's name.
void withhold_doubtful_lines(const SearchOptions& options, Answer& answer) {
  if (answer.doubt == nullptr || answer.frames.empty() || options.allow_mismatch) return;
  answer.frames = {Frame{.function = answer.frames.back().function}};
  answer.reason = *answer.doubt;
}

}  // namespace

Module::Module(BinaryPtr binary, SearchContext context)
    : search_(std::move(binary), std::move(context)), dwarf_homes_(search_) {
  static_assert(std::size(openers) == source_count);
  for (const std::string& problem : this->binary().problems()) search_.warn(this->binary().name() + ": " + problem);
}

const SymbolIndex& Module::symbols() const {
  return *symbols_.get([&] {
    Problems problems;
    std::vector<const Binary*> holders;
    attempt(problems, [&] { holders = symbol_holders(); });
    auto index = std::make_unique<SymbolIndex>(binary(), holders, problems);
    for (std::string& problem : problems) search_.warn(std::move(problem));
    return index;
  });
}

std::vector<const Binary*> Module::symbol_holders() const {
  const Binary* indexed = index() != nullptr ? index()->symbol_holder() : nullptr;
  if (indexed == nullptr) return dwarf_homes_.symbol_holders();
  return indexed == &binary() ? std::vector<const Binary*>() : std::vector{indexed};
}

const IndexLookup* Module::index() const {
  return index_.get([&] { return IndexLookup::open(search_); }).get();
}

/// source_count if there is none.
size_t Module::best_source() const {
  size_t best = 0;
  while (best < source_count && source(best) == nullptr) ++best;
  return best;
}

const LineSource* Module::source(size_t index) const {
  return sources_[index].get([&] { return openers[index].open(*this); }).get();
}

const LineSource* Module::source_of(const Answer& answer) const {
  const auto* opener = std::ranges::find(openers, answer.source, &Opener::kind);
  return opener == std::end(openers) ? nullptr : source(static_cast<size_t>(opener - openers));
}

template <typename Ask>
void Module::ask_source(size_t index, const Ask& ask, Answer& answer) const {
  answer.clear();
  try {
    if (const LineSource* candidate = source(index)) ask(*candidate, answer);
  } catch (const Error& error) {
    answer.clear();
    answer.reason = error.reason();
  }
  if (!answer.frames.empty()) answer.source = openers[index].kind;
}

/// Asks each source in turn until one knows a file and line.
template <typename Ask>
void Module::ask_sources(Answer& answer, const Ask& ask) const {
  Answer later;
  for (size_t index = 0; index < source_count && !has_place(answer); ++index) {
    const bool has_nothing_yet = answer.frames.empty() && !answer.reason;
    if (has_nothing_yet) {
      ask_source(index, ask, answer);
    } else {
      ask_source(index, ask, later);
      keep_better(answer, later);
    }
  }
}

bool Module::is_in_image(ImageAddress address, Answer& answer) const {
  if (Reason reason = why_outside(binary(), address)) {
    answer.reason = std::move(reason);
    return false;
  }
  return true;
}

void Module::find_code(const Question& question, Answer& answer) const {
  answer.clear();
  if (!is_in_image(question.address, answer)) return;
  if (!find_in_index(question, answer)) find_in_sources(question, answer);
  remap_files(answer);
}

void Module::find_in_sources(const Question& question, Answer& answer) const {
  ask_sources(answer, [&](const LineSource& source, Answer& reply) { source.find_code(question, reply); });
  finish_code(question, answer);
}

/// Leaves `answer` clear if it returns false.
bool Module::find_in_index(const Question& question, Answer& answer) const {
  using Outcome = IndexLookup::Outcome;
  if (index() == nullptr) return false;
  const Outcome outcome = index()->find_code(question, answer);
  if (outcome == Outcome::answered) return true;
  if (outcome == Outcome::not_held) {
    const Section* section = binary().section_at(question.address);
    if (section == nullptr || section->is_code) return false;
    finish_code(question, answer);
    return true;
  }

  Answer direct;
  find_in_sources(question, direct);
  if (outcome == Outcome::damaged) {
    // With no debug info to go on from, the damage is why there is no line.
    if (!has_place(direct) && !index()->found().has_source_at_hand) direct.reason = answer.reason;
    answer = std::move(direct);
  } else if (has_place(answer) ? has_place(direct) && !direct.reason && direct.doubt == nullptr
                               : has_place(direct) || direct.frames.size() > answer.frames.size()) {
    answer = std::move(direct);
  }
  return true;
}

void Module::for_each_part(unsigned threads, const PartSink& sink) const {
  const LineSource* best = nullptr;
  ignoring_damage([&] { best = best_source() < source_count ? source(best_source()) : nullptr; });
  if (best != nullptr) best->for_each_part(threads, sink);
}

/// Leaves `answer` clear if it returns false.
bool Module::find_in_part(const Question& question, const LineSource* part, Answer& answer) const {
  answer.clear();
  if (part == nullptr || !ignoring_damage([&] { part->find_code(question, answer); }) || !has_place(answer) ||
      why_outside(binary(), question.address)) {
    answer.clear();
    return false;
  }
  answer.source = openers[best_source()].kind;
  finish_code(question, answer);
  withhold_doubtful_lines(search_.options(), answer);
  return true;
}

void Module::find_as_recorded(const Question& question, const LineSource* part, Answer& answer) const {
  if (find_in_part(question, part, answer) || !is_in_image(question.address, answer)) return;
  find_in_sources(question, answer);
  withhold_doubtful_lines(search_.options(), answer);
}

Module::Run Module::find_run(const Question& question, const LineSource* part, Answer& answer) const {
  const ImageAddress address = question.address;
  const u64 limit = std::min(binary().next_section_boundary(address), symbols().next_change(address));
  u64 end = limit;
  const auto stop_at_change = [&](const LineSource& source) {
    if (!ignoring_damage([&] { end = std::min(end, source.next_change(address)); })) end = address.value + 1;
  };
  const bool is_from_part = find_in_part(question, part, answer);
  if (is_from_part) {
    stop_at_change(*part);
  } else if (is_in_image(address, answer)) {
    find_in_sources(question, answer);
    withhold_doubtful_lines(search_.options(), answer);
    const Section* section = binary().section_at(address);
    for (size_t index = 0; index < source_count; ++index) {
      const auto* opened = sources_[index].peek();
      if (opened != nullptr && *opened != nullptr) stop_at_change(**opened);
      // Only DWARF describes code that was put among data.
      if ((section != nullptr && !section->is_code) || (has_place(answer) && answer.source == openers[index].kind))
        break;
    }
  }
  return {std::max(end, address.value + 1), is_from_part ? limit : 0};
}

void Module::finish_code(const Question& question, Answer& answer) const {
  const bool has_name = !answer.frames.empty() && !answer.frames.back().function.empty();
  const Section* section = has_name ? nullptr : binary().section_at(question.address);
  const bool is_in_data = section != nullptr && !section->is_code;
  try {
    if (!has_name && !is_in_data) name_from_symbols(symbols(), question.address, answer);
    if (answer.name_is_partial) complete_name(symbols(), answer);
    if (question.folding) {
      const auto& aliases = aliases_.get([&] { return std::make_unique<AliasFinder>(symbols(), symbol_holders()); });
      add_folded(symbols(), *aliases, source_of(answer), answer);
    }
  } catch (const Error& error) {
    if (!answer.reason) answer.reason = make_reason(error.code(), "{}: {}", binary().name(), error.what());
  }
  if (answer.frames.empty() && is_in_data) {
    answer.reason = make_reason(ReasonCode::not_code, "in {}, which holds no code", section->name);
  }
  explain(question.address, answer);
}

void Module::find_data(ImageAddress address, Answer& answer) const {
  answer.clear();
  if (!is_in_image(address, answer)) return;
  SymbolIndex::Match match;
  try {
    match = symbols().covering(address);
  } catch (const Error& error) {
    search_.warn(fmt::format("{}: {}", binary().name(), error.what()));
  }
  const auto ask_about = [&](ImageAddress place) {
    answer.clear();
    ask_sources(answer, [&](const LineSource& source, Answer& reply) { source.find_data(place, reply); });
    if (contradicts(match.symbol, answer)) answer.clear();
  };
  ask_about(address);
  // A source that knows no sizes answers only for a variable's first byte, and the symbol says where that is.
  if (answer.frames.empty() && match && match.symbol->address != address.value) {
    ask_about({match.symbol->address});
    // Mach-O and PE symbols have no size and reach to the next one, so they take in the padding after the variable.
    const bool is_padding =
        match.symbol->size == 0 && answer.size != 0 && address.value - match.symbol->address >= answer.size;
    if (is_padding) {
      answer.clear();
      match = {};
    }
  }
  if (match) add_variable_symbol(match, answer);
  explain(address, answer);
  remap_files(answer);
}

void Module::explain(ImageAddress address, Answer& answer) const {
  if (answer.reason) return;
  if (has_place(answer)) {
    if (answer.frames.back().function.empty()) {
      answer.reason = {ReasonCode::no_symbol, "no function or symbol covers this address"};
    } else if (answer.frames.front().line == 0) {
      answer.reason = {ReasonCode::no_line, "the compiler gave this code no line"};
    }
    return;
  }
  answer.reason = why_no_lines_.get([&] {
    const bool has_source = std::ranges::any_of(
        sources_, [](const auto& source) { return source.peek() != nullptr && *source.peek() != nullptr; });
    if (has_source) return Reason{ReasonCode::not_covered, "the debug info does not cover this address"};
    if (index() == nullptr || index()->found().provenance.sources.empty()) return search_.why_no_lines();
    return Reason{ReasonCode::not_indexed, "an index has lines only for code, and the debug file was not found"};
  });
  if (answer.frames.empty()) {
    // The symbols have been read by now, and the names that are wanted may be in that table.
    if (const Reason problem = dwarf_homes_.mini_debug_info_problem()) answer.reason = problem;
    const Section* section = binary().section_at(address);
    answer.reason.text = fmt::format("no symbol covers this part of {}, and {}",
                                     section != nullptr ? section->name : "the image", answer.reason.text);
  }
}

void Module::remap_files(Answer& answer) const {
  if (search_.options().prefix_map.empty()) return;
  const std::lock_guard lock(remapped_mutex_);
  for (Frame& frame : answer.frames) {
    for (std::string_view* file : {&frame.file, &frame.declared_file}) {
      if (file->empty()) continue;
      const auto [entry, is_new] = remapped_.try_emplace(*file);
      if (is_new) entry->second = search_.remap(*file);
      *file = entry->second;
    }
  }
}

ImageAddress Module::find_name(std::string_view name) const {
  std::vector<u64> found;
  for (const Symbol* symbol : symbols().named(name)) found.push_back(symbol->address);
  if (const auto address = only_address(name, std::move(found))) return *address;
  if (index() != nullptr && !index()->found().has_source_at_hand) {
    if (const auto address = only_address(name, index()->starts_of(name))) return *address;
  }
  for (size_t index = 0; index < source_count; ++index) {
    const LineSource* candidate = source(index);
    if (const auto address = candidate != nullptr ? candidate->find_name(name) : std::nullopt) return *address;
  }
  if (const Reason reason = search_.why_no_lines(); reason.code == ReasonCode::server_failed) throw Error(reason);
  fail(ReasonCode::unknown_name, "not a hex address, and {} has no symbol of this name", binary().name());
}

void Module::list_source_files(const SourceFileQuery& query, const SourceRecordSink& sink) const {
  // The first source that there is describes the whole build. Asking the others would search for more files.
  ignoring_damage([&] {
    const size_t best = best_source();
    const auto* table = best < source_count ? dynamic_cast<const SourceFileTable*>(source(best)) : nullptr;
    if (table != nullptr) table->list_source_files(query, sink);
  });
}

void Module::answer_together(std::span<const ImageAddress> addresses, const Question& settings, unsigned threads,
                             const AnswerSink& sink) const {
  if (index() != nullptr) return answer_in_order(*this, addresses, settings, threads, sink);
  try {
    const size_t best = best_source();
    if (best == source_count) return;
    std::atomic<bool> has_lacked_place = false;
    source(best)->answer_together(addresses, settings, threads,
                                  [&](size_t index, ImageAddress address, Answer& answer) {
                                    Question question = settings;
                                    question.address = address;
                                    if (!has_place(answer)) {
                                      // This opens the lesser sources and the symbols while other threads have work.
                                      if (!has_lacked_place.exchange(true)) find_code(question, answer);
                                      return;
                                    }
                                    if (!is_in_image(address, answer)) return;
                                    answer.source = openers[best].kind;
                                    finish_code(question, answer);
                                    remap_files(answer);
                                    sink(index, address, answer);
                                  });
  } catch (const Error&) {
    return;  // Each lookup that the damage affects meets it again, and reports it.
  }
}

std::vector<Module::Survey> Module::survey(unsigned threads) const {
  std::vector<Survey> surveys;
  index();
  for (size_t index = 0; index < source_count; ++index) {
    Survey survey{.source = openers[index].kind};
    try {
      const LineSource* candidate = source(index);
      if (candidate == nullptr) continue;
      survey.abilities = candidate->survey(threads);
      candidate->require_sections();
    } catch (const Error& error) {
      survey.problem = error.what();
    }
    surveys.push_back(std::move(survey));
  }
  const auto is_function = [](const Symbol* symbol) { return symbol->kind == SymbolKind::function; };
  if (std::ranges::any_of(symbols().all(), is_function)) surveys.push_back({SourceKind::symbols, {.names = true}});
  return surveys;
}

}  // namespace inspect
