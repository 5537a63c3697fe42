#include "object/binary.h"

#include <algorithm>
#include <array>

namespace inspect {
namespace {

template <typename Enum, typename... Names>
std::string_view pick(Enum value, Names... names) {
  return std::array<std::string_view, sizeof...(names)>{names...}[static_cast<size_t>(value)];
}

}  // namespace

std::string_view name_of(Format format) {
  return pick(format, "elf", "mach-o", "pe", "coff", "pdb", "breakpad", "index");
}

std::string_view name_of(FileKind kind) {
  return pick(kind, "object", "executable", "shared library", "debug file", "import stub", "core dump", "file");
}

std::string_view name_of(SymbolKind kind) {
  return pick(kind, "function", "data", "thread-local", "untyped", "marker", "absolute", "common", "undefined");
}

std::string_view name_of(Binding binding) { return pick(binding, "local", "weak", "global"); }

std::string Binary::describe() const {
  return fmt::format("{} {} {}", pick(format_, "ELF", "Mach-O", "PE", "COFF", "PDB", "Breakpad", "indexed"),
                     arch_.name(), name_of(kind_));
}

const Section* Binary::find_section(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &Section::name);
  return found == sections_.end() ? nullptr : &*found;
}

const SectionFinder& Binary::section_finder() const {
  return *section_finder_.get([&] { return std::make_unique<SectionFinder>(sections_); });
}

const RangeIndex<const Section*>& Binary::loaded_sections() const {
  return loaded_sections_.get([&] {
    std::vector<RangeIndex<const Section*>::Entry> loaded;
    for (const Section& section : sections_) {
      if (section.is_loaded && section.size != 0) loaded.push_back({section.range(), &section});
    }
    return RangeIndex<const Section*>(std::move(loaded));
  });
}

const Section* Binary::section_at(ImageAddress address) const {
  const auto* found = loaded_sections().find(address.value);
  return found == nullptr ? nullptr : found->value;
}

Binary::SectionsAt Binary::sections_at(ImageAddress address) const {
  const auto& sections = loaded_sections();
  const auto* first = sections.find(address.value);
  if (first == nullptr) return {};
  const auto* second = sections.find_next(first, address.value);
  return {first->value, second != nullptr && second->value->is_code == first->value->is_code ? second->value : nullptr};
}

u64 Binary::next_section_boundary(ImageAddress address) const { return loaded_sections().next_boundary(address.value); }

const std::vector<Symbol>& Binary::symbols() const {
  return symbols_.get([&] { return read_symbols(); });
}

const DebugSections& Binary::debug_sections() const {
  return debug_sections_.get([&] {
    DebugSections sections(order_, arch_);
    add_debug_sections(sections);
    return sections;
  });
}

bool Binary::has_dwarf() const { return debug_sections().find(".debug_info") != nullptr; }

bool has_code(const Binary& binary) {
  for (const Section& section : binary.sections()) {
    bool has_bytes = false;
    if (section.is_code && section.size > 0) ignoring_damage([&] { has_bytes = !binary.contents(section).empty(); });
    if (has_bytes) return binary.kind() != FileKind::debug_info;
  }
  return false;
}

void Binary::lay_out_sections() {
  // Not from 0, which in DWARF also means "dropped by the linker" and "end of list".
  constexpr u64 first_address = 0x1000;
  constexpr u64 gap = 16;
  u64 next = first_address;
  for (Section& section : sections_) {
    if (!section.is_loaded) continue;
    section.address = next;
    next = align_up(next + section.size, gap) + gap;
  }
}

}  // namespace inspect
