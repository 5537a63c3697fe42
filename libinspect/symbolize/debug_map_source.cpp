// Follows a debug map as dsymutil would, but for one address at a time: from the image to the function's place in its
// object file, and from there to the object's DWARF.
#include <algorithm>
#include <set>

#include "base/address_order.h"
#include "locate/debug_map_objects.h"
#include "support/parallel.h"
#include "symbolize/module.h"
#include "symbolize/passing_objects.h"
#include "symbolize/sources.h"

namespace inspect {
namespace {

/// One of the map's symbols.
struct Entry {
  u64 address = 0;
  u32 object = 0;
  u32 symbol = 0;
};

std::string_view without_underscore(std::string_view name) { return name.substr(name.starts_with('_') ? 1 : 0); }

/// The entries at the highest address that is not above this one.
std::span<const Entry> entries_before(const std::vector<Entry>& entries, u64 address) {
  // Each thread is in its own part of the image, so each has its own hint.
  thread_local SearchHint hint;
  const size_t count = hint.count(std::span(entries), address, &Entry::address);
  const auto end = entries.begin() + static_cast<std::ptrdiff_t>(count);
  if (end == entries.begin()) return {};
  if (end - entries.begin() == 1 || end[-2].address != end[-1].address) return {end - 1, end};
  return {std::ranges::lower_bound(entries.begin(), end, end[-1].address, {}, &Entry::address), end};
}

class DebugMapSource final : public LineSource, public SourceFileTable {
 public:
  explicit DebugMapSource(const Module& module)
      : module_(module), objects_(module.search()), opened_(map().outline().objects().size()) {}

  bool is_empty() const { return opened_.empty(); }

  void find_code(const Question& question, Answer& answer) const override { find_code(question, nullptr, answer); }

  /// `passing` is where the object's tables go. If it is null they are kept.
  void find_code(const Question& question, PassingObjects* passing, Answer& answer) const {
    const std::optional<Entry> entry = function_at(question.address.value);
    if (!entry) return;
    const u64 offset = question.address.value - entry->address;
    ask_object(*entry, passing, answer, [&](const LineSource& dwarf, AddressRange own) {
      if (!own.contains(own.begin + offset)) return;  // only in a stale object, under --allow-mismatch
      Question in_object = question;
      in_object.address = {own.begin + offset};
      dwarf.find_code(in_object, answer);
      if (is_padding(dwarf, own, answer)) answer.clear();
      const auto move_to_image = [&](std::optional<ImageAddress>& place) {
        place = place && own.contains(place->value)
                    ? std::optional(ImageAddress{place->value - own.begin + entry->address})
                    : std::nullopt;
      };
      move_to_image(answer.start);
      for (Frame& frame : answer.frames) move_to_image(frame.entry);
    });
  }

  void find_data(ImageAddress address, Answer& answer) const override {
    const std::span<const Entry> found = entries_before(variables(), address.value);
    if (found.empty() || found.front().address != address.value) return;
    ask_object(found.front(), nullptr, answer,
               [&](const LineSource& dwarf, AddressRange own) { dwarf.find_data({own.begin}, answer); });
    answer.start = address;
  }

  /// After `ld -x`, the map is the only place that names a static.
  std::optional<ImageAddress> find_name(std::string_view name) const override {
    const auto& by_name = by_name_.get([&] {
      std::unordered_multimap<std::string_view, u64> addresses;
      for (const auto* entries : {&functions(), &variables()}) {
        for (const Entry& entry : *entries)
          addresses.emplace(without_underscore(symbol_of(entry).name()), entry.address);
      }
      return addresses;
    });
    if (!by_name.contains(name)) name = without_underscore(name);
    if (by_name.count(name) > 1)
      fail(ReasonCode::ambiguous_name, "{} symbols of the debug map are called {}", by_name.count(name), name);
    const auto found = by_name.find(name);
    return found == by_name.end() ? std::nullopt : std::optional(ImageAddress{found->second});
  }

  /// Linkers keep the symbol of a function that they fold, though seldom its stabs. An alias differs in that the
  /// object whose code was kept has the name too, at the same place.
  bool defines_function(std::string_view name) const override {
    return std::ranges::any_of(module_.symbols().named(name), [&](const Symbol* symbol) {
      const std::optional<Entry> entry = function_at(symbol->address);
      if (!entry) return false;
      const ObjectVerdict& verdict = objects_.verdict(entry->object);
      if (verdict.object == nullptr) return false;
      const macho::Atom* kept = verdict.atoms[entry->symbol];
      const macho::Atom* named = verdict.object->find(symbol->name());
      return kept != nullptr && (named == nullptr || named->symbol.value != kept->symbol.value);
    });
  }

  void answer_together(std::span<const ImageAddress> addresses, const Question& settings, unsigned threads,
                       const AnswerSink& sink) const override {
    if (addresses.size() > handful_of_addresses) functions();
    // With few objects the tables are worth keeping, and one object would have all of the work.
    constexpr size_t most_kept_objects = 256;
    if (std::min(addresses.size(), opened_.size()) <= most_kept_objects || groups().count <= most_kept_objects)
      return LineSource::answer_together(addresses, settings, threads, sink);

    std::vector<std::vector<size_t>> jobs(groups().count);
    for (const u32 index : indices_by_address(addresses)) {
      const std::span<const Entry> entries = entries_before(functions(), addresses[index].value);
      if (!entries.empty()) jobs[groups().of_object[entries[0].object]].push_back(index);
    }
    parallel_for(jobs.size(), threads, [&](size_t group, unsigned /*worker*/) {
      PassingObjects passing;
      AnswerKeeper keeper(kept_text_);
      Question question = settings;
      Answer answer;
      for (const size_t index : jobs[group]) {
        question.address = addresses[index];
        answer.clear();
        find_code(question, &passing, answer);
        keeper.keep(answer);
        sink(index, question.address, answer);
      }
    });
  }

  u64 next_change(ImageAddress address) const override { return next_change(address.value, nullptr); }

  u64 next_change(u64 address, PassingObjects* passing) const {
    const auto next = std::ranges::upper_bound(functions(), address, {}, &Entry::address);
    u64 end = next == functions().end() ? ~u64{0} : next->address;
    const std::optional<Entry> entry = function_at(address);
    if (!entry) return end;
    end = std::min(end, entry->address + symbol_of(*entry).size);
    Answer ignored;
    ask_object(*entry, passing, ignored, [&](const LineSource& dwarf, AddressRange own) {
      const u64 place = own.begin + (address - entry->address);
      if (own.contains(place)) end = std::min(end, address + (std::min(dwarf.next_change({place}), own.end) - place));
    });
    return end;
  }

  void for_each_part(unsigned threads, const PartSink& sink) const override {
    std::vector<std::vector<AddressRange>> ranges(groups().count);
    const std::vector<Entry>& entries = functions();
    for (auto entry = entries.begin(); entry != entries.end();) {
      const auto next = std::ranges::upper_bound(entry, entries.end(), entry->address, {}, &Entry::address);
      const u64 end = entry->address + symbol_of(*entry).size;
      ranges[groups().of_object[entry->object]].push_back(
          {entry->address, next == entries.end() ? end : std::min(end, next->address)});
      entry = next;
    }
    parallel_for(ranges.size(), threads, [&](size_t group, unsigned /*worker*/) { sink(ranges[group], Part(*this)); });
  }

  Abilities survey(unsigned threads) const override {
    objects_.judge_all(threads);
    Abilities abilities{.names = true};
    for (u32 index = 0; index < opened_.size(); ++index) {
      if (!is_usable(index) || abilities.lines) continue;
      const Abilities own = dwarf_of(index).survey(threads);
      abilities.lines = own.lines;
      abilities.inlined_calls = own.inlined_calls;
    }
    return abilities;
  }

  void list_source_files(const SourceFileQuery& query, const SourceRecordSink& sink) const override {
    const auto list = [&](const LineSource& dwarf, std::optional<ImageAddress> address) {
      dynamic_cast<const SourceFileTable&>(dwarf).list_source_files({address, query.needs_evidence}, sink);
    };
    if (!query.address) {
      std::set<const Binary*> listed;
      for (u32 index = 0; index < opened_.size(); ++index) {
        if (!is_usable(index)) continue;
        const Binary& object = objects_.verdict(index).object->binary();
        if (listed.insert(&object).second) ignoring_damage([&] { list(PassingObjects().dwarf_of(object), {}); });
      }
    } else if (const auto entry = function_at(query.address->value)) {
      Answer ignored;
      ask_object(*entry, nullptr, ignored, [&](const LineSource& dwarf, AddressRange own) {
        list(dwarf, ImageAddress{own.begin + (query.address->value - entry->address)});
      });
    }
  }

 private:
  class Part final : public LineSource {
   public:
    explicit Part(const DebugMapSource& whole) : whole_(whole) {}

    void find_code(const Question& question, Answer& answer) const override {
      whole_.find_code(question, &passing_, answer);
    }
    u64 next_change(ImageAddress address) const override { return whole_.next_change(address.value, &passing_); }
    Abilities survey(unsigned /*threads*/) const override { return {}; }

   private:
    const DebugMapSource& whole_;
    mutable PassingObjects passing_;
  };

  /// The map's objects that may be one file are in one group, so that a pass reads that file once.
  struct Groups {
    std::vector<u32> of_object;
    size_t count = 0;
  };

  const Groups& groups() const {
    return groups_.get([&] {
      Groups groups;
      std::map<std::pair<std::string_view, std::string_view>, u32> numbers;
      for (const stabs::MapObject& object : map().outline().objects()) {
        const auto file = object.library.empty() ? std::pair(object.path, object.member)
                                                 : std::pair(object.library, std::string_view());
        groups.of_object.push_back(numbers.try_emplace(file, numbers.size()).first->second);
      }
      groups.count = numbers.size();
      return groups;
    });
  }

  const LazyDebugMap& map() const { return objects_.lazy_map(); }

  const stabs::MapSymbol& symbol_of(const Entry& entry) const {
    return map().object(entry.object).symbols[entry.symbol];
  }

  /// Calls `visit(entry)` for each of the object's functions, or for each of its variables.
  void for_each_entry(u32 object, bool functions, const auto& visit) const {
    const std::vector<stabs::MapSymbol>& symbols = map().object(object).symbols;
    for (u32 index = 0; index < symbols.size(); ++index) {
      const stabs::MapSymbol& symbol = symbols[index];
      if (symbol.is_function != functions || (functions && symbol.size == 0)) continue;
      if (const std::optional<u64> address = objects_.address_of(symbol)) visit(Entry{*address, object, index});
    }
  }

  std::vector<Entry> collect(bool functions) const {
    u64 most = 0;
    for (const stabs::SymbolsOutline& outline : map().outline().outlines()) most += outline.count;
    std::vector<Entry> entries;
    entries.reserve(most);
    for (u32 object = 0; object < opened_.size(); ++object)
      for_each_entry(object, functions, [&](const Entry& entry) { entries.push_back(entry); });
    radix_sort(entries, [](const Entry& entry) { return entry.address; });
    return entries;
  }

  const std::vector<Entry>& functions() const {
    return functions_.get([&] { return collect(true); });
  }
  const std::vector<Entry>& variables() const {
    return variables_.get([&] { return collect(false); });
  }

  /// As the first of entries_before(functions(), address), from only those objects that could have it.
  std::optional<Entry> search_objects(u64 address) const {
    const std::vector<stabs::SymbolsOutline>& outlines = map().outline().outlines();
    std::vector<u32> candidates;
    for (u32 object = 0; object < outlines.size(); ++object) {
      if (outlines[object].lowest_function <= address) candidates.push_back(object);
    }
    const auto highest = [&](u32 object) { return outlines[object].highest_function; };
    std::ranges::sort(candidates, std::greater(), highest);
    std::optional<Entry> best;
    for (const u32 object : candidates) {
      if (best && highest(object) < best->address) break;
      for_each_entry(object, /*functions=*/true, [&](const Entry& entry) {
        if (entry.address > address) return;
        if (!best || entry.address > best->address || (entry.address == best->address && object < best->object))
          best = entry;
      });
    }
    return best;
  }

  /// The table of all functions takes far longer to make than a few searches without it.
  std::optional<Entry> function_at(u64 address) const {
    std::optional<Entry> found;
    if (functions_.peek() == nullptr && searches_++ < handful_of_addresses) {
      found = search_objects(address);
    } else if (const std::span<const Entry> entries = entries_before(functions(), address); !entries.empty()) {
      found = entries[0];
    }
    return found && address - found->address < symbol_of(*found).size ? found : std::nullopt;
  }

  /// Puts the verdict on record the first time.
  bool is_usable(u32 index) const {
    return opened_[index].is_usable.get([&] {
      const ObjectVerdict& verdict = objects_.verdict(index);
      Search& search = module_.search();
      search.record(verdict.home);
      const bool is_forced = verdict.home.status == HomeStatus::mismatch && verdict.object != nullptr &&
                             search.options().allow_mismatch && verdict.object->binary().has_dwarf();
      if (is_forced && !verdict.doubt) {
        search.warn(fmt::format("{} {}; using it", verdict.home.path, verdict.home.detail));
      }
      if (verdict.is_library_dsym() && verdict.home.status == HomeStatus::found) {
        search.warn(
            fmt::format("the debug map has no UUID for {}, so only its functions' names and sizes were compared",
                        verdict.home.path));
      }
      return verdict.is_trusted() || verdict.doubt || is_forced;
    });
  }

  /// The map may list one object many times, and its DWARF is still read once.
  const LineSource& dwarf_of(u32 index) const {
    return *opened_[index].dwarf.get([&] {
      const Binary* object = &objects_.verdict(index).object->binary();
      const auto& shared = cell_for(dwarf_mutex_, dwarf_, object);
      const LineSource* source = shared.get([&] { return open_object_dwarf_source(*object); }).get();
      if (source == nullptr) fail("{} has no DWARF", object->name());
      return source;
    });
  }

  /// For an entry whose object was found.
  std::optional<AddressRange> range_in_object(const Entry& entry) const {
    const ObjectVerdict& verdict = objects_.verdict(entry.object);
    if (const macho::Atom* atom = verdict.atoms[entry.symbol]) {
      return AddressRange{atom->symbol.value, atom->symbol.value + atom->size};
    }
    const auto common = verdict.object->commons().find(symbol_of(entry).name());
    if (common == verdict.object->commons().end()) return std::nullopt;
    return AddressRange{common->second, common->second};
  }

  /// Calls `ask` if the entry's object can be trusted with it. Whatever happens, the answer gets the map's name.
  template <typename Ask>
  void ask_object(const Entry& entry, PassingObjects* passing, Answer& answer, const Ask& ask) const {
    const ObjectVerdict& verdict = objects_.verdict(entry.object);
    if (verdict.object != nullptr)
      module_.search().files().check_part(*verdict.object->binary().origin().file, opened_[entry.object].last_look);
    const std::string_view name = symbol_of(entry).name();
    if (!is_usable(entry.object)) {
      answer.reason = verdict.home.reason();
    } else if (const std::optional<AddressRange> own = range_in_object(entry)) {
      try {
        ask(passing != nullptr ? passing->dwarf_of(verdict.object->binary()) : dwarf_of(entry.object), *own);
        if (verdict.doubt && has_place(answer)) answer.doubt = &verdict.doubt;
        answer.is_unverified = verdict.is_redated() && has_place(answer);
      } catch (const Error& error) {
        answer.clear();
        answer.reason = error.reason();
      }
    } else if (verdict.is_library_dsym() && verdict.object->find(name) != nullptr) {
      answer.reason =
          make_reason(ReasonCode::ambiguous_name, "{} has several symbols called {}", verdict.home.path, name);
    } else {
      answer.reason = make_reason(ReasonCode::other_build, "the debug map lists {} under {}, which lacks it", name,
                                  verdict.home.path);
    }
    if (answer.frames.empty()) answer.frames.emplace_back();
    if (answer.frames.back().function.empty()) answer.frames.back().function = without_underscore(name);
    if (!answer.start) answer.start = ImageAddress{entry.address};
  }

  /// An object's line table runs on through the padding after a function, which has no line in a dSYM. Assembly has
  /// no functions in its DWARF at all, and keeps its lines.
  static bool is_padding(const LineSource& dwarf, AddressRange own, const Answer& answer) {
    if (answer.frames.empty() || !answer.frames.back().function.empty()) return false;
    Answer at_start;
    dwarf.find_code({{own.begin}}, at_start);
    return !at_start.frames.empty() && !at_start.frames.back().function.empty();
  }

  struct Opened {
    Lazy<bool> is_usable;
    Lazy<const LineSource*> dwarf;
    mutable std::atomic<u64> last_look = 0;
  };

  const Module& module_;
  DebugMapObjects objects_;
  LazyArray<Opened> opened_;
  Lazy<std::vector<Entry>> functions_;
  mutable std::atomic<size_t> searches_ = 0;
  Lazy<std::vector<Entry>> variables_;
  Lazy<Groups> groups_;
  mutable KeptText kept_text_;
  Lazy<std::unordered_multimap<std::string_view, u64>> by_name_;

  mutable std::mutex dwarf_mutex_;
  mutable std::unordered_map<const Binary*, Lazy<std::unique_ptr<LineSource>>> dwarf_;
};

}  // namespace

std::unique_ptr<LineSource> open_debug_map_source(const Module& module) {
  const Binary& binary = module.binary();
  if (binary.format() != Format::macho) return nullptr;
  auto source = with_context(binary.name(), [&] { return std::make_unique<DebugMapSource>(module); });
  if (!source->is_empty()) return source;
  if (binary.kind() == FileKind::executable || binary.kind() == FileKind::library) {
    module.search().record({.kind = HomeKind::debug_map, .path = binary.name(), .detail = "has no debug map"});
  }
  return nullptr;
}

}  // namespace inspect
