#include "symbolize/symbol_index.h"

#include <algorithm>

#include "base/radix_sort.h"
#include "symbolize/first_exit.h"

namespace inspect {
namespace {

bool has_place(const Symbol& symbol) {
  return (symbol.kind == SymbolKind::function || symbol.kind == SymbolKind::data ||
          symbol.kind == SymbolKind::untyped) &&
         !symbol.name_onwards.empty();
}

/// `memcpy@@GLIBC_2.14` is what the source calls `memcpy`. An MSVC name has "@@" for other reasons.
std::string_view without_version(std::string_view name) {
  return name.starts_with('?') ? name : name.substr(0, name.find("@@"));
}

/// Among aliases: a typed and sized symbol before a label, then the name that other files would use.
auto rank(const Symbol* symbol) {
  const std::string_view name = symbol->name();
  return std::tuple(symbol->kind == SymbolKind::untyped, symbol->size == 0, symbol->binding == Binding::local,
                    name.find('@') != std::string_view::npos, name.find_first_not_of('_'),
                    symbol->binding == Binding::weak, name);
}

/// Each thread is in its own part of the image, so each has its own hint.
size_t count_addresses(std::span<const u64> addresses, u64 address) {
  thread_local SearchHint hint;
  return hint.count(addresses, address);
}

}  // namespace

SymbolIndex::SymbolIndex(const Binary& binary, const std::vector<const Binary*>& holders, Problems& problems)
    : binary_(binary) {
  const auto add_from = [&](const Binary& file) {
    tables_.emplace_back(with_context(file.name(), [&]() -> const auto& { return file.symbols(); }));
    for (const Symbol& symbol : tables_.back()) {
      const bool is_loaded = symbol.section == Symbol::no_section || file.sections()[symbol.section].is_loaded;
      if (has_place(symbol) && is_loaded) sorted_.push_back(&symbol);
    }
  };
  attempt(problems, [&] { add_from(binary); });
  for (const Binary* holder : holders) attempt(problems, [&] { add_from(*holder); });

  radix_sort(sorted_, [](const Symbol* symbol) { return symbol->address; });
  addresses_.reserve(sorted_.size());
  for (const Symbol* symbol : sorted_) addresses_.push_back(symbol->address);
  for (size_t first = 0, end = 0; first < sorted_.size(); first = end) {
    while (end < sorted_.size() && addresses_[end] == addresses_[first]) ++end;
    if (end - first > 1) std::ranges::sort(std::span(sorted_).subspan(first, end - first), {}, rank);
  }
}

std::span<const Symbol* const> SymbolIndex::starting_at(ImageAddress address) const {
  const size_t end = count_addresses(addresses_, address.value);
  if (end == 0 || addresses_[end - 1] != address.value) return {};
  const bool is_alone = end == 1 || addresses_[end - 2] != address.value;
  const size_t first =
      is_alone ? end - 1
               : static_cast<size_t>(std::ranges::lower_bound(addresses_, address.value) - addresses_.begin());
  return all().subspan(first, end - first);
}

SymbolIndex::Match SymbolIndex::covering(ImageAddress address) const {
  const auto after = count_addresses(addresses_, address.value);
  if (after == 0) return {};
  if (const Match sized = sized_symbol_around(after, address.value)) return sized;

  const Symbol& nearest = *starting_at({addresses_[after - 1]}).front();
  if (nearest.size == 0) {
    const u64 end = inferred_end(nearest, after);
    if (address.value < end) return {&nearest, end - nearest.address};
  }
  // A later piece of a function that its unwind entries chain to the first.
  const FunctionBounds* piece = bounds_before(address.value);
  if (piece == nullptr || piece->entry == piece->begin || address.value >= piece->end) return {};
  const auto owners = starting_at({piece->entry});
  return owners.empty() ? Match() : Match{owners.front(), 0};
}

std::optional<AddressRange> SymbolIndex::padding_around(ImageAddress address) const {
  constexpr u64 widest_alignment = 64;
  const size_t after = count_addresses(addresses_, address.value);
  if (after == 0 || after == addresses_.size() || !lists_every_function()) return std::nullopt;
  const Symbol& before = *starting_at({addresses_[after - 1]}).front();
  const AddressRange gap{before.address + before.size, addresses_[after]};
  const u64 alignment = std::min(gap.end & -gap.end, widest_alignment);
  if (before.size == 0 || !gap.contains(address.value) || gap.end - gap.begin >= alignment) return std::nullopt;
  return sized_symbol_around(after, address.value) ? std::nullopt : std::optional(gap);
}

u64 SymbolIndex::next_change(ImageAddress address) const {
  const size_t after = count_addresses(addresses_, address.value);
  u64 end = after < addresses_.size() ? addresses_[after] : ~u64{0};
  const auto stop_at = [&](u64 boundary) { end = boundary > address.value ? std::min(end, boundary) : end; };
  ignoring_damage([&] {
    const Match match = covering(address);
    if (match && match.size != 0) return stop_at(match.symbol->address + match.size);
    const auto next = std::ranges::upper_bound(bounds(), address.value, {}, &FunctionBounds::begin);
    if (next != bounds().end()) stop_at(next->begin);
    if (next != bounds().begin()) stop_at(next[-1].end);
  });
  return end;
}

u64 SymbolIndex::position_of(const Symbol& symbol) const {
  u64 before = 0;
  for (const std::span<const Symbol> table : tables_) {
    if (!std::less()(&symbol, table.data()) && std::less()(&symbol, table.data() + table.size()))
      return before + static_cast<u64>(&symbol - table.data());
    before += table.size();
  }
  return before;
}

const JumpsByTarget& SymbolIndex::trailing_jumps() const {
  return trailing_jumps_.get([&] { return find_trailing_jumps(binary_, all()); });
}

/// Looks back past labels inside a function, and past a small function nested in a larger one.
SymbolIndex::Match SymbolIndex::sized_symbol_around(size_t after, u64 address) const {
  constexpr size_t most_nested_symbols = 64;
  Match match;
  for (size_t back = 1; back <= std::min(after, most_nested_symbols); ++back) {
    const Symbol* symbol = sorted_[after - back];
    if (match && symbol->address != match.symbol->address) break;
    if (address - symbol->address < symbol->size) match = {symbol, symbol->size};
  }
  return match;
}

u64 SymbolIndex::inferred_end(const Symbol& symbol, size_t after) const {
  const Section* section = binary_.section_at({symbol.address});
  if (section == nullptr) return symbol.address;
  u64 end = section->range().end;
  if (after < addresses_.size()) end = std::min(end, addresses_[after]);
  // ELF sizes its variables, so one with no size is a marker such as `__bss_start`. Elsewhere none has a size.
  if (!section->is_code) {
    return binary_.image_format() != Format::elf && lists_every_function() ? end : symbol.address + 1;
  }

  const FunctionBounds* own = bounds_before(symbol.address);
  if (own != nullptr && symbol.address < own->end) return std::min(end, own->end);
  const auto next = std::ranges::upper_bound(bounds(), symbol.address, {}, &FunctionBounds::begin);
  if (next != bounds().end()) end = std::min(end, next->begin);
  // LC_FUNCTION_STARTS lists every function, whereas unwind tables leave out leaves and merge neighbours.
  const bool starts_are_complete = binary_.image_format() == Format::macho && !bounds().empty();
  if (starts_are_complete || lists_every_function()) return end;

  const Bytes code = binary_.contents(*section);
  const u64 offset = symbol.address - section->address;
  if (!fits(offset, end - symbol.address, code.size())) return symbol.address + 1;
  return symbol.address + bytes_to_first_exit(binary_.arch(), code.subspan(offset, end - symbol.address));
}

const std::vector<FunctionBounds>& SymbolIndex::bounds() const {
  return bounds_.get([&] {
    std::vector<FunctionBounds> bounds = binary_.function_bounds();
    // LC_FUNCTION_STARTS and the unwind tables of Windows and microMIPS keep the instruction-set bit.
    const u64 mask = binary_.arch().without_instruction_set_bit(~u64{0});
    for (FunctionBounds& function : bounds)
      function = {function.begin & mask, function.end & mask, function.entry & mask};
    radix_sort(bounds, [](const FunctionBounds& function) { return function.begin; });
    return bounds;
  });
}

const FunctionBounds* SymbolIndex::bounds_before(u64 address) const {
  const size_t count = count_up_to(std::span(bounds()), address, &FunctionBounds::begin);
  return count == 0 ? nullptr : &bounds()[count - 1];
}

/// Stripping takes local symbols first. While some remain, the next symbol is the next function.
bool SymbolIndex::lists_every_function() const {
  return lists_every_function_.get([&] {
    if (binary_.kind() == FileKind::object) return true;
    if (binary_.image_format() == Format::macho && binary_.kind() == FileKind::debug_info) return true;
    return std::ranges::any_of(sorted_, [](const Symbol* symbol) { return symbol->binding == Binding::local; });
  });
}

std::vector<const Symbol*> SymbolIndex::named(std::string_view name) const {
  const auto& by_name = by_name_.get([&] {
    std::unordered_multimap<std::string_view, const Symbol*> map(sorted_.size());
    for (const Symbol* symbol : sorted_) {
      const std::string_view whole = symbol->name();
      const std::string_view bare = without_version(symbol->unprefixed_name());
      map.emplace(whole, symbol);
      if (bare != whole) map.emplace(bare, symbol);
      // An older version is filed under its name and the `@`, which no symbol is called.
      const size_t at = bare.find('@');
      if (at != std::string_view::npos && !bare.starts_with('?')) map.emplace(bare.substr(0, at + 1), symbol);
    }
    return map;
  });
  std::vector<const Symbol*> found;
  for (auto [entry, end] = by_name.equal_range(name); entry != end; ++entry) found.push_back(entry->second);
  std::ranges::sort(found, {}, &Symbol::address);
  found.erase(std::ranges::unique(found, {}, &Symbol::address).begin(), found.end());
  return found;
}

std::vector<const Symbol*> SymbolIndex::versions_of(std::string_view name) const {
  std::vector<const Symbol*> found = named(name);
  for (const Symbol* older : named(fmt::format("{}@", name))) {
    if (std::ranges::count(found, older->address, &Symbol::address) == 0) found.push_back(older);
  }
  return found;
}

}  // namespace inspect
