#include "dumps/image_unwinder.h"

#include "dumps/loaded_elf.h"
#include "formats/coff/file.h"
#include "unwind/sources.h"

namespace inspect {

ImageUnwinder::ImageUnwinder(const unwind::Processor& processor, DumpImages& images, const DumpImage& image)
    : processor_(processor),
      dump_(images.dump()),
      image_(image),
      rules_(processor,
             {.format = dump_.image_format,
              .module = images.find(image).module(),
              .code = images.code_of(image),
              .dumped_bytes = [this](u64 offset) { return dump_.memory.bytes_from(base_ + offset); },
              .open_dumped_table = [this](unwind::ImageBytes bytes) { return open_dumped_table(std::move(bytes)); }}),
      base_(rules_.anchor() != nullptr ? rules_.anchor()->image_base() + image.slide_of(*rules_.anchor())
                                       : image.range.begin) {}

std::optional<unwind::Step> ImageUnwinder::step(const unwind::Callee& callee) {
  try {
    return rules_.step(callee, base_);
  } catch (const Error& error) {
    if (error.code() == ReasonCode::memory_missing) throw;
    fail(error.code(), "{}: {}", image_.name(), error.what());
  }
}

/// A dump of all memory holds each image, so the system's own need no file.
Bytes ImageUnwinder::dumped_pdata() const {
  constexpr u64 header_offset_field = 0x3c, exception_directory = 24 + 112 + 8 * coff::directory::exceptions;
  const unwind::Memory& memory = dump_.memory;
  const u64 header = base_ + memory.find(base_ + header_offset_field, 4).value_or(0);
  if (memory.find(header, 4) != 0x4550) return {};  // "PE"
  const Bytes table = memory.bytes_from(base_ + memory.find(header + exception_directory, 4).value_or(0));
  const u64 size = memory.find(header + exception_directory + 4, 4).value_or(0);
  return size <= table.size() ? table.first(size) : Bytes();
}

/// A core holds its images whole if `coredump_filter` asks for that.
unwind::SourcePtr ImageUnwinder::open_dumped_table(unwind::ImageBytes image) const {
  if (dump_.image_format == Format::pe) {
    const Bytes table = dumped_pdata();
    return table.empty() ? nullptr : unwind::open_pdata_of(processor_, table, std::move(image));
  }
  const auto loaded = LoadedElf::at(dump_.memory, image_.range.begin);
  const elf::Segment* segment = loaded ? loaded->headers().find_segment(elf::pt::gnu_eh_frame) : nullptr;
  const Bytes header = segment != nullptr ? dump_.memory.bytes_from(segment->address + loaded->slide()) : Bytes();
  if (header.empty() || header.size() < segment->file_size) return nullptr;
  const bool is_64 = dump_.memory.word_size() == 8;
  const call_frames::SearchTable search_table(header, segment->address, dump_.memory.order(), is_64);
  const u64 address = search_table.eh_frame_address();
  const call_frames::Table table(dump_.memory.bytes_from(address + loaded->slide()), address,
                                 call_frames::Flavour::eh_frame, dump_.memory.order(), is_64);
  return table.size() == 0 ? nullptr
                           : unwind::open_call_frames(processor_, table, search_table, base_ - loaded->slide());
}

}  // namespace inspect
