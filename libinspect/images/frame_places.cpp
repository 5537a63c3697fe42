#include "images/frame_places.h"

#include "object/index_binary.h"
#include "object/patched_images.h"
#include "symbolize/addresses.h"
#include "symbolize/places.h"
#include "unwind/processor.h"

namespace inspect {
namespace {

/// Linux prints a function's size, which tells namesakes and builds apart.
ImageAddress place_after_sized_symbol(const Module& module, const FrameDescription& frame) {
  const Role role = frame.is_return_address() ? Role::return_address : Role::code;
  const Address offset = SymbolOffset{frame.symbol, frame.value, frame.symbol_size};
  return {PlaceFinder(module).find(offset, role).value + step_back_for(role)};
}

/// Several versions of a function, or static ones, may share a name. Its place in the page tells them apart.
ImageAddress place_after_symbol(const Module& module, const FrameDescription& frame) {
  if (frame.symbol_size != 0) return place_after_sized_symbol(module, frame);
  std::vector<const Symbol*> symbols = module.symbols().versions_of(frame.symbol);
  if (symbols.empty()) return {module.find_name(frame.symbol).value + frame.value};
  if (symbols.size() > 1) {
    std::erase_if(symbols, [&](const Symbol* symbol) { return !fits_process(frame, symbol->address + frame.value); });
  }
  if (symbols.size() != 1)
    fail(ReasonCode::ambiguous_name, "{} has several symbols called {}", module.binary().name(), frame.symbol);
  return {symbols[0]->address + frame.value};
}

/// The mapping is the one segment of code that fills as many pages, of any size that Linux uses.
ImageAddress place_in_code_mapping(const Binary& binary, const FrameDescription& frame) {
  const u64 size = frame.mapping.end - frame.mapping.begin;
  std::optional<u64> start;
  for (const u64 page : {0x1000, 0x4000, 0x10000}) {
    for (const Segment& segment : binary.segments()) {
      const u64 first_page = segment.address & -page;
      if (!segment.permissions.ends_with('x') ||
          ((segment.address + segment.size + page - 1) & -page) - first_page != size)
        continue;
      if (start.value_or(first_page) != first_page)
        fail(ReasonCode::ambiguous_address, "several segments of {} could be the mapping", binary.name());
      start = first_page;
    }
    if (start) return {*start + frame.runtime_address.value_or(0) - frame.mapping.begin};
  }
  fail(ReasonCode::other_build,
       "{} has no segment of code that fills a mapping of {:#x} bytes, so it seems to be from another build",
       binary.name(), size);
}

/// The offset may count from the start of a program that patchelf has given other first pages than the file has.
ImageAddress place_at_image_offset(const Binary& binary, const FrameDescription& frame) {
  if (frame.runtime_address) {
    const u64 start = *frame.runtime_address - frame.value;
    if (fixed_at_start(binary, start)) return {*frame.runtime_address};
    if (binary.format() == Format::breakpad)
      return {*frame.runtime_address - breakpad_origin(binary, start, {}).address};
  }
  return to_image_address(binary, ImageOffset{frame.value});
}

ImageAddress place_at_file_offset(const Binary& binary, const FrameDescription& frame) {
  const std::vector<LoadedPart> parts = loaded_parts_of(binary);
  if (parts.empty() || (frame.runtime_address && fixed_at_start(binary, *frame.runtime_address - frame.value)))
    return place_at_image_offset(binary, frame);
  // A debug file keeps its segments' addresses, and not their offsets.
  if (binary.kind() == FileKind::debug_info) {
    if (frame.mapping.begin != frame.mapping.end) return place_in_code_mapping(binary, frame);
    fail(ReasonCode::image_missing, "the log counts bytes of the binary, and only its debug file {} was found",
         binary.name());
  }
  for (const LoadedPart& part : parts) {
    if (frame.value >= part.offset && frame.value - part.offset <= part.size)
      return {part.address + frame.value - part.offset};
  }
  fail(ReasonCode::outside_image, "no segment of {} holds offset {:#x}", binary.name(), frame.value);
}

ImageAddress place_at_file_address(const Binary& binary, const FrameDescription& frame) {
  // Firmware that starts at 0 is the one program whose fixed addresses are offsets too.
  constexpr u64 lowest_usual_start = 0x200000;
  if (binary.format() == Format::breakpad && frame.runtime_address == frame.value &&
      frame.value >= lowest_usual_start) {
    fail(ReasonCode::unknown_base,
         "the log has the program's fixed addresses, and {} counts from its start, which the linker or patchelf chose; "
         "the binary or its debug file would serve",
         binary.name());
  }
  return to_image_address(binary, FileAddress{frame.value}, frame.site == Site::variable);
}

ImageAddress place_with_mode_bit(const Module& module, const FrameDescription& frame, const Binary* code) {
  const Binary& binary = module.binary();
  switch (frame.base) {
    case FrameDescription::Base::symbol: return place_after_symbol(module, frame);
    case FrameDescription::Base::file_offset: return place_at_file_offset(code != nullptr ? *code : binary, frame);
    case FrameDescription::Base::code_mapping: return place_in_code_mapping(binary, frame);
    case FrameDescription::Base::image_offset: return place_at_image_offset(binary, frame);
    case FrameDescription::Base::file_address: return place_at_file_address(binary, frame);
    case FrameDescription::Base::unknown: break;
  }
  fail(ReasonCode::unknown_base,
       "the log does not say where {} was loaded, and no load address fits enough of its frames", binary.name());
}

}  // namespace

ImageAddress place_in(const Module& module, const FrameDescription& frame, const Binary* code) {
  const ImageAddress address = place_with_mode_bit(module, frame, code);
  return frame.site == Site::variable ? address
                                      : ImageAddress{module.binary().arch().without_instruction_set_bit(address.value)};
}

bool fits_process(const FrameDescription& frame, u64 address) {
  // Bit 0 may be Thumb's.
  constexpr u64 page_offset_mask = 0xffe;
  return !frame.runtime_address || ((*frame.runtime_address ^ address) & page_offset_mask) == 0;
}

std::optional<ImageAddress> return_site_of(const Module& module, const FrameDescription& frame) {
  if (frame.is_return_address()) return place_in(module, frame);
  if (frame.site != Site::in_call) return std::nullopt;
  const unwind::Processor* processor = unwind::Processor::for_code_of(module.binary().arch());
  if (processor == nullptr || processor->sanitizer_step_back == 0) return std::nullopt;
  return ImageAddress{place_in(module, frame).value + processor->sanitizer_step_back};
}

}  // namespace inspect
