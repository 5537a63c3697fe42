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

enum class EntryEvidence { inside_code, none, starts_function, starts_assembly, is_named_entry };

/// Breakpad's own dump_syms leaves out a function with no debug info, and keeps its unwind rules.
EntryEvidence evidence_of_entry(const breakpad::File& file, u64 offset) {
  const auto* function = file.functions().find(offset);
  if (function != nullptr && function->range.begin == offset) {
    const std::string_view name = function->value.name;
    const bool is_entry = name == "_start" || (name.starts_with("_rt0_") && name.ends_with("_linux"));
    return is_entry ? EntryEvidence::is_named_entry : EntryEvidence::starts_function;
  }
  if (function != nullptr && !function->value.is_public) return EntryEvidence::inside_code;
  const auto* rules = file.call_frames().find(offset);
  if (rules == nullptr) return EntryEvidence::none;
  return rules->range.begin == offset ? EntryEvidence::starts_assembly : EntryEvidence::inside_code;
}

/// Whether the file has code too near its start for a patch to have added `added` bytes. The program's old headers and
/// its dynamic symbols lie between those bytes and its code.
bool rules_out_patch(const breakpad::File& file, u64 added) {
  constexpr u64 smallest_headers = 0x100;
  const auto starts_early = [&](const auto& entries) {
    return !entries.empty() && entries.front().range.begin < added + smallest_headers;
  };
  return starts_early(file.functions().entries()) || starts_early(file.call_frames().entries());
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

BreakpadOrigin breakpad_origin(const Binary& symbol_file, u64 start, std::optional<u64> entry) {
  const std::optional<u64> usual =
      symbol_file.image_format() == Format::elf ? linkers_start_near(start, symbol_file.is_64()) : std::nullopt;
  if (!usual) return {start};
  const breakpad::File& file = breakpad_file_of(symbol_file);
  const auto evidence = [&](u64 origin) {
    return entry ? evidence_of_entry(file, symbol_file.arch().without_instruction_set_bit(*entry) - origin)
                 : EntryEvidence::none;
  };
  if (evidence(start) == EntryEvidence::is_named_entry) return {start};
  for (u64 origin = *usual; origin != 0 && *usual - origin <= most_patched_bytes; origin -= patched_page) {
    if (evidence(origin) == EntryEvidence::is_named_entry) return {origin};
  }
  if (rules_out_patch(file, std::max(*usual - start, patched_page))) {
    // A program that was patched twice has a file from between the patches, which fits neither start.
    return {*usual, rules_out_patch(file, patched_page) || evidence(*usual) == EntryEvidence::starts_assembly};
  }
  const u64 best = evidence(*usual) > evidence(start) ? *usual : start;
  if (*usual == start ? evidence(start) != EntryEvidence::inside_code
                      : evidence(start) != evidence(*usual) && evidence(best) > EntryEvidence::none)
    return {best, evidence(best) == EntryEvidence::starts_assembly};
  fail(ReasonCode::unknown_base,
       "{}, as patchelf leaves one, and nothing shows where the offsets of {} count from; the binary or its debug file "
       "would serve",
       *usual == start ? "the symbols are of a program whose start has moved"
                       : fmt::format("the program starts at {:#x}", start),
       symbol_file.name());
}

BreakpadOrigin breakpad_origin(const Binary& symbol_file, const Binary& image) {
  if (!has_fixed_addresses(image)) return {image.image_base()};
  if (const elf::File* file = image.elf())
    return breakpad_origin(symbol_file, image.image_base(), file->header().entry);
  const auto entry = std::ranges::find(image.symbols(), "_start", &Symbol::name);
  return breakpad_origin(symbol_file, image.image_base(),
                         entry != image.symbols().end() ? std::optional(entry->address) : std::nullopt);
}

std::string why_origin_is_unproven(const Binary& symbol_file) {
  return fmt::format(
      "the frames from {} are unverified: they are shifted if it was made after patchelf changed the program, and "
      "nothing here shows whether it was; the binary's debug file would serve",
      symbol_file.name());
}

}  // namespace inspect
