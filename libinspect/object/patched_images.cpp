#include "object/patched_images.h"

#include <algorithm>

#include "debuginfo/breakpad/file.h"
#include "formats/elf/file.h"
#include "object/breakpad_binary.h"

namespace inspect {
namespace {

constexpr u64 patched_page = 4096, most_patched_bytes = 128 << 10;

/// Where linkers start a fixed-address program, if `start` is there or where patchelf may have moved that.
std::optional<u64> linkers_start_near(u64 start, bool is_64) {
  for (const u64 usual : {0x10000, 0x200000, 0x400000, 0x1000000, 0x8048000, 0x10000000}) {
    // A 32-bit process may well have libraries at the last of these.
    const bool is_possible = start != 0 && (is_64 || usual != 0x10000000);
    if (is_possible && usual - start <= most_patched_bytes) return usual;
  }
  return std::nullopt;
}

enum class EntryEvidence { none, starts_code, is_named_entry };

/// Breakpad's own dump_syms leaves out a function with no debug info, and keeps its unwind rules.
EntryEvidence evidence_of_entry(const breakpad::File& file, u64 offset) {
  const auto* function = file.functions().find(offset);
  if (function != nullptr && function->range.begin == offset) {
    const std::string_view name = function->value.name;
    const bool is_entry = name == "_start" || (name.starts_with("_rt0_") && name.ends_with("_linux"));
    return is_entry ? EntryEvidence::is_named_entry : EntryEvidence::starts_code;
  }
  const auto* rules = file.call_frames().find(offset);
  return rules != nullptr && rules->range.begin == offset ? EntryEvidence::starts_code : EntryEvidence::none;
}

}  // namespace

bool has_fixed_addresses(const Binary& binary) {
  if (binary.elf() != nullptr) return binary.elf()->header().type == elf::et::exec;
  return binary.format() == Format::index && binary.image_format() == Format::elf &&
         binary.kind() != FileKind::library && linkers_start_near(binary.image_base(), binary.is_64());
}

bool fixed_at_start(const Binary& file, u64 start) {
  // The patch of a large program copies its tables of symbols, which may take many pages.
  constexpr u64 largest_patch = 4 << 20;
  return has_fixed_addresses(file) &&
         std::max(start, file.image_base()) - std::min(start, file.image_base()) <= largest_patch;
}

u64 breakpad_origin(const Binary& symbol_file, u64 start, std::optional<u64> entry) {
  const std::optional<u64> usual =
      symbol_file.image_format() == Format::elf ? linkers_start_near(start, symbol_file.is_64()) : std::nullopt;
  if (!usual || (*usual == start && !entry)) return start;
  const breakpad::File& file = breakpad_file_of(symbol_file);
  if (entry) {
    const auto evidence = [&](u64 origin) {
      return evidence_of_entry(file, symbol_file.arch().without_instruction_set_bit(*entry) - origin);
    };
    if (evidence(start) == EntryEvidence::is_named_entry) return start;
    for (u64 origin = *usual; origin != 0 && *usual - origin <= most_patched_bytes; origin -= patched_page) {
      if (evidence(origin) == EntryEvidence::is_named_entry) return origin;
    }
    if (*usual == start) return start;
    if (evidence(start) != evidence(*usual)) return evidence(start) > evidence(*usual) ? start : *usual;
  }
  // The added pages hold no code, so a file that has some in them is from before the patch.
  const auto& functions = file.functions().entries();
  if (!functions.empty() && functions.front().range.begin <= *usual - start) return *usual;
  fail(ReasonCode::unknown_base,
       "the program starts at {:#x}, as patchelf leaves one, and nothing shows whether {} is from before or after that "
       "patch; the binary or its debug file would serve",
       start, symbol_file.name());
}

u64 breakpad_origin(const Binary& symbol_file, const Binary& image) {
  if (!has_fixed_addresses(image)) return image.image_base();
  if (const elf::File* file = image.elf())
    return breakpad_origin(symbol_file, image.image_base(), file->header().entry);
  const auto entry = std::ranges::find(image.symbols(), "_start", &Symbol::name);
  return breakpad_origin(symbol_file, image.image_base(),
                         entry != image.symbols().end() ? std::optional(entry->address) : std::nullopt);
}

}  // namespace inspect
