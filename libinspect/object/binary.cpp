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

std::string_view name_of(Format format) { return pick(format, "elf", "mach-o", "pe", "coff", "pdb"); }

std::string_view name_of(FileKind kind) {
  return pick(kind, "object", "executable", "shared library", "debug file", "import stub", "core dump", "file");
}

std::string_view name_of(SymbolKind kind) {
  return pick(kind, "function", "data", "thread-local", "untyped", "marker", "absolute", "common", "undefined");
}

std::string_view name_of(Binding binding) { return pick(binding, "local", "weak", "global"); }

std::string Binary::describe() const {
  return fmt::format("{} {} {}", pick(format_, "ELF", "Mach-O", "PE", "COFF", "PDB"), arch_, name_of(kind_));
}

const Section* Binary::find_section(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &Section::name);
  return found == sections_.end() ? nullptr : &*found;
}

const Section* Binary::section_at(ImageAddress address) const {
  const auto& sorted = sections_by_address_.get([&] {
    std::vector<const Section*> loaded;
    for (const Section& section : sections_) {
      if (section.is_loaded && section.size != 0) loaded.push_back(&section);
    }
    std::ranges::stable_sort(loaded, {}, &Section::address);
    return loaded;
  });
  // Firmware overlays share addresses, so the nearest start need not be the section that reaches this far.
  constexpr int deepest_overlay = 16;
  auto next = std::ranges::upper_bound(sorted, address.value, {}, &Section::address);
  for (int tried = 0; tried < deepest_overlay && next != sorted.begin(); ++tried) {
    const Section* section = *--next;
    if (section->range().contains(address.value)) return section;
  }
  return nullptr;
}

const std::vector<Symbol>& Binary::symbols() const {
  return symbols_.get([&] { return read_symbols(); });
}

const DebugSections& Binary::debug_sections() const {
  return debug_sections_.get([&] {
    DebugSections sections(order_);
    add_debug_sections(sections);
    return sections;
  });
}

bool Binary::has_dwarf() const { return debug_sections().find(".debug_info") != nullptr; }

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
