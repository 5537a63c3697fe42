#include "debuginfo/dwarf/source.h"

#include <map>
#include <mutex>
#include <set>

#include "debuginfo/dwarf/batch.h"
#include "debuginfo/dwarf/definitions.h"
#include "debuginfo/dwarf/type_size.h"
#include "support/path.h"

namespace inspect::dwarf {
namespace {

/// Damage is reported by section, which is no use without the file.
void name_the_file(const std::string& file_name, std::string& reason) {
  if (reason.starts_with('.') || reason.starts_with("__")) reason.insert(0, file_name + ": ");
}

/// For one thread.
class UnitPart final : public LineSource {
 public:
  UnitPart(const std::string& file_name, const UnitLookup& unit) : file_name_(file_name), unit_(unit) {}

  void find_code(const Question& question, Answer& answer) const override {
    unit_.find(question, /*is_doubted=*/false, answer);
    name_the_file(file_name_, answer.reason.text);
  }
  u64 next_change(ImageAddress address) const override { return run_at(address).end; }
  void for_each_later_line(ImageAddress address, u64 limit, const LineSink& sink) const override {
    unit_.for_each_later_line(run_at(address), limit, sink);
  }
  Abilities survey(unsigned /*threads*/) const override { return {}; }

 private:
  /// An indexer asks twice about each address.
  const UnitLookup::Run& run_at(ImageAddress address) const {
    if (last_address_ != address.value) last_run_ = unit_.run_at(address.value);
    last_address_ = address.value;
    return last_run_;
  }

  const std::string& file_name_;
  const UnitLookup& unit_;
  mutable std::optional<u64> last_address_;
  mutable UnitLookup::Run last_run_;
};

class DwarfSource final : public LineSource, public CallSource, public SourceFileTable, public UnitFunctions {
 public:
  DwarfSource(std::string file_name, const DebugSections& sections, std::unique_ptr<const ImageContext> image)
      : file_name_(std::move(file_name)), image_(std::move(image)), files_(sections, *image_), units_(files_) {}

  void find_code(const Question& question, Answer& answer) const override {
    try {
      const bool is_settled =
          find_in(units_.listed(), question, answer) || units_.is_in_no_unit(question.address.value);
      if (!is_settled && !find_in(units_.complete(), question, answer)) {
        if (!answer.reason && !units_.complete().problems.empty())
          answer.reason = {ReasonCode::bad_input, units_.complete().problems[0]};
      }
    } catch (const Error& error) {
      answer.clear();
      answer.reason = error.reason();
    }
    name_the_file(file_name_, answer.reason.text);
  }

  void find_data(ImageAddress address, Answer& answer) const override {
    const auto& variables = variables_.get([&] { return collect(add_variables, &Variable::address); });
    const auto after = std::ranges::upper_bound(variables, address.value, {}, &Variable::address);
    if (after == variables.begin()) return;
    const std::span<const Variable> candidates =
        std::ranges::equal_range(variables, std::prev(after)->address, {}, &Variable::address);
    if (!image_->is_loaded(candidates[0].address)) return;
    with_context(file_name_, [&] {
      // Empty variables share an address with the next, and dropped ones may with any.
      const auto is_kept = [&](const Variable& variable) {
        return image_->is_kept({variable.address, variable.address}, read_name(variable.entry).text);
      };
      const auto merit = [&](const Variable& variable) {
        return std::pair(is_kept(variable), size_of(variable.entry));
      };
      const auto found = std::ranges::max_element(candidates, {}, merit);
      const u64 size = size_of(found->entry);
      if (address.value - found->address >= std::max<u64>(size, 1) || (found->address == 0 && !is_kept(*found))) return;
      const Name name = read_name(found->entry);
      const Declaration declared = read_declaration(found->entry);
      answer.frames.push_back({.file = declared.file, .line = declared.line, .plain_name = declared.plain_name});
      name.give_to(answer.frames.back());
      answer.name_is_partial = name.is_partial;
      answer.start = ImageAddress{found->address};
      answer.size = size;
    });
  }

  std::optional<ImageAddress> find_name(std::string_view name) const override {
    std::optional<ImageAddress> start;
    for (const FunctionDefinition& function : definitions_of(name)) {
      if (!image_->is_loaded(function.start)) continue;
      if (start && start->value != function.start)
        fail(ReasonCode::ambiguous_name, "several functions are called {}", name);
      start = ImageAddress{function.start};
    }
    return start;
  }

  std::optional<FunctionCalls> calls_of(ImageAddress address) const override {
    const auto find_among = [&](const UnitIndex::Claims& claims) {
      std::optional<FunctionCalls> calls;
      for (const auto* claim = claims.ranges.find(address.value); claim != nullptr && !calls;
           claim = claims.ranges.find_next(claim, address.value)) {
        calls = units_.lookup(claims.units[claim->value]).calls_of(address.value, claim->range.begin == 0);
      }
      return calls;
    };
    const bool is_listed = units_.listed().ranges.find(address.value) != nullptr;
    if (is_listed) return find_among(units_.listed());
    return units_.is_in_no_unit(address.value) ? std::nullopt : find_among(units_.complete());
  }

  bool defines_function(std::string_view name) const override { return !definitions_of(name).empty(); }

  const std::vector<std::string_view>* functions_beside(ImageAddress address) const override {
    const UnitIndex::Claims& claims =
        units_.listed().ranges.find(address.value) != nullptr ? units_.listed() : units_.complete();
    const auto* claim = claims.ranges.find(address.value);
    if (claim == nullptr) return nullptr;
    const UnitIndex::Slot& slot = claims.units[claim->value];
    const Unit& unit = units_.lookup(slot).entries();
    if (is_produced_by(unit, "GNU GIMPLE")) return nullptr;
    const std::lock_guard lock(unit_functions_mutex_);
    const auto [names, is_new] = unit_functions_.try_emplace(&slot);
    std::vector<FunctionDefinition> functions;
    if (is_new) add_function_definitions(unit, functions);
    for (const FunctionDefinition& function : functions) names->second.push_back(function.name);
    return names->second.empty() ? nullptr : &names->second;
  }

  std::vector<std::string_view> unit_names() const override {
    std::vector<std::string_view> names;
    for (const UnitIndex::Slot& slot : units_.complete().units)
      ignoring_damage([&] { names.push_back(base_name(source_name_of(units_.lookup(slot).entries()))); });
    std::ranges::sort(names);
    return names;
  }

  void answer_together(std::span<const ImageAddress> addresses, const Question& settings, unsigned threads,
                       const AnswerSink& sink) const override {
    // The first batch is usually the whole job, as is a large one after a few requests. If more come, tables are
    // worth keeping.
    const bool is_first = !had_batch_.exchange(true);
    const bool forget_tables = (addresses.size() >= large_batch && !had_large_batch_.exchange(true)) || is_first;
    if (!forget_tables && addresses.size() <= handful_of_addresses) return;
    answer_batch(files_, units_, addresses, {settings, threads, forget_tables},
                 [&](size_t index, ImageAddress address, Answer& answer) {
                   name_the_file(file_name_, answer.reason.text);
                   sink(index, address, answer);
                 });
  }

  u64 next_change(ImageAddress address) const override {
    u64 end = ~u64{0};
    ignoring_damage([&] {
      const bool is_settled =
          stop_at_change(units_.listed(), address.value, end) || units_.is_in_no_unit(address.value);
      if (!is_settled) stop_at_change(units_.complete(), address.value, end);
    });
    return end;
  }

  void for_each_part(unsigned threads, const PartSink& sink) const override {
    for_each_unit(files_, units_, threads, [&](std::span<const AddressRange> ranges, const UnitLookup& unit) {
      sink(ranges, UnitPart(file_name_, unit));
    });
  }

  Abilities survey(unsigned threads) const override {
    unpack_sections(files_.main(), threads);
    Abilities abilities;
    Problems problems = with_context(file_name_, [&] {
      open_units(files_.main(), threads);
      return units_.complete().problems;
    });
    for (const UnitIndex::Slot& slot : units_.complete().units) {
      attempt(problems, [&] { survey_unit(units_.lookup(slot), abilities); });
    }
    if (!abilities.lines && !problems.empty()) fail("{}: {}", file_name_, problems.front());
    return abilities;
  }

  void require_sections() const override {
    // dsymutil and LTO share one table among many units.
    const AbbreviationTable* last = nullptr;
    for (const UnitIndex::Slot& slot : units_.complete().units) {
      const Unit* unit = nullptr;
      if (!ignoring_damage([&] { unit = &files_.main().unit_at(slot.offset); })) continue;
      if (std::exchange(last, &unit->abbreviations()) != &unit->abbreviations()) unit->require_sections();
    }
  }

  void list_source_files(const SourceFileQuery& query, const SourceRecordSink& sink) const override {
    const auto list = [&](const UnitIndex::Slot& slot) {
      ignoring_damage([&] {
        const LineHeader* header = files_.main().unit_at(slot.offset).line_header();
        if (header != nullptr) header->list_files(query.needs_evidence, sink);
      });
    };
    if (!query.address) {
      for (const UnitIndex::Slot& slot : units_.complete().units) list(slot);
      return;
    }
    // The unit is the first that has frames there, as in find_in().
    const auto list_in = [&](const UnitIndex::Claims& claims) {
      const u64 address = query.address->value;
      for (const auto* claim = claims.ranges.find(address); claim != nullptr;
           claim = claims.ranges.find_next(claim, address)) {
        Answer answer;
        ask(claims.units[claim->value], {*query.address}, claim->range.begin == 0, answer);
        if (answer.frames.empty()) continue;
        list(claims.units[claim->value]);
        return true;
      }
      return false;
    };
    if (!list_in(units_.listed())) list_in(units_.complete());
  }

 private:
  /// Lowers `end` to the next change in the units that find_in() asks, and returns what that does.
  bool stop_at_change(const UnitIndex::Claims& claims, u64 address, u64& end) const {
    end = std::min(end, claims.ranges.next_boundary(address));
    Answer answer;
    for (const auto* claim = claims.ranges.find(address); claim != nullptr && answer.frames.empty();
         claim = claims.ranges.find_next(claim, address)) {
      if (claim->range.begin == 0) {
        end = address + 1;
        return true;
      }
      ask(claims.units[claim->value], {{address}}, /*is_doubted=*/false, answer);
      ignoring_damage([&] { end = std::min(end, units_.lookup(claims.units[claim->value]).run_at(address).end); });
    }
    return !answer.frames.empty();
  }

  /// A unit that claims an address may have nothing there, and one that is damaged must not hide the next.
  bool find_in(const UnitIndex::Claims& claims, const Question& question, Answer& answer) const {
    const u64 address = question.address.value;
    std::set<u32> tried_from_zero;
    for (const auto* claim = claims.ranges.find(address); claim != nullptr;
         claim = claims.ranges.find_next(claim, address)) {
      const bool is_doubted = claim->range.begin == 0;
      if (is_doubted && !tried_from_zero.insert(claim->value).second) continue;
      if (answer.frames.empty() && !answer.reason) {
        ask(claims.units[claim->value], question, is_doubted, answer);
      } else {
        Answer other;
        ask(claims.units[claim->value], question, is_doubted, other);
        merge(other, answer);
      }
      // At 0 a dropped weak default has the name, and may have the size, of the function that overrode it.
      if (!answer.frames.empty() && !is_doubted) return true;
    }
    return !answer.frames.empty();
  }

  void ask(const UnitIndex::Slot& unit, const Question& question, bool is_doubted, Answer& answer) const {
    try {
      units_.lookup(unit).find(question, is_doubted, answer);
    } catch (const Error& error) {
      answer.clear();
      answer.reason = error.reason();
    }
  }

  /// A function's claim beats a bare line. Two functions' claims to different places leave only the name.
  static void merge(Answer& later, Answer& answer) {
    if (later.frames.empty()) return;
    if (answer.frames.empty() || (later.start && !answer.start)) return std::swap(later, answer);
    const auto place = [](const Answer& reply) { return std::pair(reply.frames[0].file, reply.frames[0].line); };
    if (!later.start || place(later) == place(answer)) return;
    answer.frames = {{.function = answer.frames.back().function}};
    answer.reason = {ReasonCode::ambiguous_address,
                     "several units describe this function at address 0, and nothing says which the linker kept"};
  }

  static void survey_unit(const UnitLookup& unit, Abilities& abilities) {
    const bool has_functions = may_describe(unit.entries(), tag::subprogram);
    abilities.names |= has_functions;
    abilities.inlined_calls |= has_functions;
    if (abilities.lines) return;
    abilities.lines = !unit.lines().sequences.entries().empty();
    if (!unit.lines().problem.empty()) fail("{}", unit.lines().problem);
  }

  /// Runs a pass over every unit that can be read, and sorts what it finds.
  template <typename Item, typename Key>
  std::vector<Item> collect(void (*add)(const Unit&, std::vector<Item>&), Key Item::* key) const {
    std::vector<Item> items;
    for (const UnitIndex::Slot& slot : units_.complete().units) {
      ignoring_damage([&] { add(units_.lookup(slot).entries(), items); });
    }
    std::ranges::stable_sort(items, {}, key);
    return items;
  }

  std::span<const FunctionDefinition> definitions_of(std::string_view name) const {
    const auto& all = functions_.get([&] { return collect(add_function_definitions, &FunctionDefinition::name); });
    const auto found = std::ranges::equal_range(all, name, {}, &FunctionDefinition::name);
    return {found.begin(), found.end()};
  }

  std::string file_name_;
  std::unique_ptr<const ImageContext> image_;
  LinkedFiles files_;
  UnitIndex units_;
  mutable std::atomic<bool> had_batch_ = false;
  mutable std::atomic<bool> had_large_batch_ = false;
  Lazy<std::vector<Variable>> variables_;
  Lazy<std::vector<FunctionDefinition>> functions_;
  mutable std::mutex unit_functions_mutex_;
  mutable std::map<const UnitIndex::Slot*, std::vector<std::string_view>> unit_functions_;
};

}  // namespace

std::unique_ptr<LineSource> open_source(std::string file_name, const DebugSections& sections,
                                        std::unique_ptr<const ImageContext> image) {
  return std::make_unique<DwarfSource>(std::move(file_name), sections, std::move(image));
}

void unpack_ahead(const DebugSections& sections, unsigned threads, const std::function<void()>& other_work) {
  unpack_sections(InfoFile(sections, /*is_split=*/false), threads, other_work);
}

}  // namespace inspect::dwarf
