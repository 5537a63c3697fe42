#include "locate/debug_map_match.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "formats/macho/linker_edits.h"

namespace inspect {
namespace {

/// From the address to the end of its section. Empty if the image does not store the section.
Bytes linked_code(const Binary& image, u64 address) {
  const Section* section = image.section_at({address});
  const Bytes contents = section != nullptr ? image.contents(*section) : Bytes();
  return contents.empty() ? contents : contents.subspan(address - section->address);
}

}  // namespace

const ObjectCandidate::Index& ObjectCandidate::index() const {
  return index_.get([&] {
    if (object_->macho() == nullptr) return Index();
    Index index{.atoms = macho::read_atoms(*object_->macho())};
    index.by_name.reserve(index.atoms.size());
    const auto atom_called = [&](std::string_view name) -> const macho::Atom*& {
      const auto has_name = [&](const NamedAtom& known) { return known.name == name; };
      return index.by_name.find_or_add(hash_of_text(name), has_name, [&] { return NamedAtom{name, nullptr}; }).atom;
    };
    for (const macho::Atom& atom : index.atoms) {
      const std::string_view name = atom.symbol.name();
      if (const macho::Atom* earlier = std::exchange(atom_called(name), &atom)) {
        if (!index.namesakes.contains(name)) index.namesakes.emplace(name, earlier);
        index.namesakes.emplace(name, &atom);
      }
      // ld64 leaves out the suffix that ThinLTO gives to a static which it makes visible.
      if (const size_t suffix = name.find(".llvm."); suffix != std::string_view::npos) {
        const macho::Atom*& shortened = atom_called(name.substr(0, suffix));
        if (shortened == nullptr) shortened = &atom;
      }
    }
    const macho::SymbolTable table(*object_->macho());
    table.for_each(0, table.size(), [&](u64 number, const macho::Symbol& symbol) {
      if (symbol.is_common()) index.commons[symbol.name()] = macho::placeholder_address(number);
    });
    index.editable = std::vector<Lazy<std::vector<bool>>>(index.atoms.empty() ? 0 : index.atoms.back().section() + 1);
    return index;
  });
}

const macho::Atom* ObjectCandidate::find(std::string_view name) const {
  const auto has_name = [&](const NamedAtom& known) { return known.name == name; };
  const NamedAtom* found = index().by_name.find(hash_of_text(name), has_name);
  return found != nullptr ? found->atom : nullptr;
}

/// A name that comes a second time is another object's static; see shares_its_entry().
std::vector<const macho::Atom*> ObjectCandidate::find_atoms(const stabs::MapObject& listed) const {
  std::vector<bool> is_taken(atoms().size());
  std::vector<const macho::Atom*> found(listed.symbols.size());
  for (size_t position = 0; position < found.size(); ++position) {
    const macho::Atom* atom = find(listed.symbols[position].name());
    if (atom == nullptr) continue;
    auto taken = is_taken[static_cast<size_t>(atom - atoms().data())];
    if (!taken) found[position] = atom;
    taken = true;
  }
  return found;
}

/// ld64 lists neighbouring objects from one source file under the first one's name, so that the functions of the
/// others follow its own. A function that was renamed since the link looks the same, but leaves its new name unlisted.
bool ObjectCandidate::shares_its_entry(const stabs::MapObject& listed,
                                       std::span<const macho::Atom* const> found) const {
  if (!listed.has_blocks) return false;
  if (listed.timestamp != 0) return listed.timestamp == static_cast<u64>(object_->origin().modified);
  std::unordered_set<u64> listed_addresses;
  for (const macho::Atom* atom : found) {
    if (atom != nullptr) listed_addresses.insert(atom->symbol.value);
  }
  return !listed_addresses.empty() && std::ranges::all_of(atoms(), [&](const macho::Atom& atom) {
    return !object_->sections()[atom.section()].is_code || atom.is_label() ||
           (atom.symbol.description & macho::n::weak_def) != 0 || listed_addresses.contains(atom.symbol.value);
  });
}

ObjectCandidate::Match ObjectCandidate::match(const stabs::MapObject& listed, const Binary& image) const {
  if (!object_->problems().empty()) fail("{}", object_->problems().front());
  if (object_->macho() == nullptr || object_->macho()->header().cpu_type != image.macho()->header().cpu_type) {
    return {std::vector<const macho::Atom*>(listed.symbols.size()),
            fmt::format("it is now of another kind ({})", object_->describe())};
  }
  Match match{.atoms = find_atoms(listed)};
  for (size_t position = 0; position < match.atoms.size() && match.difference.empty(); ++position) {
    const stabs::MapSymbol& symbol = listed.symbols[position];
    if (!symbol.is_function || symbol.size == 0) continue;
    if (match.atoms[position] != nullptr) {
      match.difference = compare(symbol, *match.atoms[position], image);
    } else if (shares_its_entry(listed, match.atoms)) {
      std::ranges::fill(std::span(match.atoms).subspan(position), nullptr);
      break;
    } else {
      match.difference = fmt::format("it lacks {}", symbol.name());
    }
  }
  if (match.difference.empty() && object_->find_section("__debug_info") == nullptr)
    match.difference = "it no longer has DWARF";
  return match;
}

std::vector<const macho::Atom*> ObjectCandidate::atoms_named(std::string_view name) const {
  std::vector<const macho::Atom*> named;
  for (auto [entry, end] = index().namesakes.equal_range(name); entry != end; ++entry) named.push_back(entry->second);
  if (const macho::Atom* only = named.empty() ? find(name) : nullptr) named.push_back(only);
  return named;
}

ObjectCandidate::Match ObjectCandidate::match_as_dsym(const stabs::MapObject& listed) const {
  Match match{.atoms = std::vector<const macho::Atom*>(listed.symbols.size())};
  if (!object_->has_dwarf()) match.difference = "it has no DWARF";
  for (size_t position = 0; position < match.atoms.size(); ++position) {
    const stabs::MapSymbol& symbol = listed.symbols[position];
    const bool has_size = symbol.is_function && symbol.size != 0;
    std::vector<const macho::Atom*> fitting = atoms_named(symbol.name());
    // In the linked library an atom also takes in the padding that aligns the next one.
    std::erase_if(fitting, [&](const macho::Atom* atom) {
      const u32 alignment_log2 = std::min(object_->macho()->sections()[atom->section()].alignment_log2, 15U);
      return has_size && (atom->size < symbol.size || atom->size - symbol.size >= u64{1} << alignment_log2);
    });
    if (fitting.size() == 1) match.atoms[position] = fitting[0];
    if (has_size && fitting.empty() && match.difference.empty())
      match.difference = fmt::format("it has no {} of {} bytes", symbol.name(), symbol.size);
  }
  return match;
}

std::string ObjectCandidate::compare(const stabs::MapSymbol& function, const macho::Atom& atom,
                                     const Binary& image) const {
  // Some linkers end a function early: at a label, a second entry point or an unwind entry that has no symbol. If no
  // symbol accounts for a shorter size, the rest of the bytes have to follow in the image.
  const auto place = [](const macho::Atom& other) { return std::pair(other.section(), other.symbol.value); };
  const bool ends_at_symbol =
      function.size < atom.size &&
      std::ranges::binary_search(atoms(), std::pair(atom.section(), atom.symbol.value + function.size), {}, place);
  const u64 size = ends_at_symbol ? function.size : atom.size;
  const Bytes linked = linked_code(image, *function.address);
  const std::optional<u64> changed = linked.empty() ? std::nullopt : first_changed_byte(atom, size, linked);
  if (function.size > size || (function.size < size && (changed || linked.empty()))) {
    return fmt::format("{} has {} bytes in it, and {} in the binary", function.name(), size, function.size);
  }
  return changed ? fmt::format("its code differs from the binary's at {}+{:#x}", function.name(), *changed) : "";
}

std::optional<u64> ObjectCandidate::first_changed_byte(const macho::Atom& atom, u64 size, Bytes linked) const {
  const macho::File& file = *object_->macho();
  const macho::Section& section = file.sections()[atom.section()];
  const u64 start = atom.symbol.value - section.address;
  const Bytes code = slice(file.contents(section), start, size, atom.symbol.name());
  if (linked.size() < size) return linked.size();
  const auto& editable = index().editable[atom.section()].get([&] { return macho::editable_bytes(file, section); });
  if (as_text(code) == as_text(linked.first(size))) return std::nullopt;
  for (u64 offset = 0; offset < size; ++offset) {
    if (code[offset] != linked[offset] && !editable[start + offset]) return offset;
  }
  return std::nullopt;
}

}  // namespace inspect
