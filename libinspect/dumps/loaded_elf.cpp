#include "dumps/loaded_elf.h"

namespace inspect {
namespace {

/// The program headers and the notes are far smaller than this, and what else is read would be damage.
Bytes start_of_mapping(const unwind::Memory& memory, u64 address, u64 size = ~u64{0}) {
  constexpr u64 longest = 1 << 14;
  const Bytes bytes = memory.bytes_from(address);
  return bytes.first(std::min({u64{bytes.size()}, size, longest}));
}

/// Go's linker writes the GNU note among the headers, and leaves it out of PT_NOTE.
Bytes unlisted_build_id(const elf::File& headers) {
  constexpr u64 owner_offset = 12;
  const Bytes page = headers.bytes().first(std::min<u64>(headers.bytes().size(), LoadedElf::page_size));
  const std::string_view owner("GNU\0", 4);
  for (size_t place = as_text(page).find(owner, owner_offset); place != std::string_view::npos;
       place = as_text(page).find(owner, place + 1)) {
    const Bytes id = elf::find_build_id(headers.reader(page.subspan(place - owner_offset), "notes"), 4);
    if (place % 4 == 0 && !id.empty()) return id;
  }
  return {};
}

std::string_view package_among(const std::vector<elf::Note>& notes) {
  constexpr u32 nt_fdo_packaging_metadata = 0xcafe1a7e;
  for (const elf::Note& note : notes) {
    if (note.owner == "FDO" && note.type == nt_fdo_packaging_metadata) return until_nul(as_text(note.value));
  }
  return {};
}

}  // namespace

AddressRange loaded_extent(const elf::File& file) {
  const elf::Segment* first = file.find_segment(elf::pt::load);
  if (first == nullptr) return {};
  AddressRange extent{first->address & -LoadedElf::page_size, 0};
  for (const elf::Segment& segment : file.segments()) {
    if (segment.type == elf::pt::load)
      extent.end = std::max(extent.end, align_up(segment.address + segment.memory_size, LoadedElf::page_size));
  }
  return extent;
}

LoadedElf::LoadedElf(elf::File headers, u64 base) : headers_(std::move(headers)) {
  const AddressRange extent = loaded_extent(headers_);
  slide_ = base - extent.begin;
  range_ = {base, extent.end + slide_};
}

std::optional<LoadedElf> LoadedElf::at(const unwind::Memory& memory, u64 base) {
  const Bytes bytes = start_of_mapping(memory, base);
  std::optional<LoadedElf> image;
  if (elf::File::matches(bytes)) ignoring_damage([&] { image = LoadedElf(elf::File(bytes), base); });
  const bool is_linked =
      image && (image->headers_.header().type == elf::et::exec || image->headers_.header().type == elf::et::dyn);
  return is_linked && image->range_.begin < image->range_.end ? image : std::nullopt;
}

std::optional<u64> LoadedElf::dynamic_address() const {
  const elf::Segment* table = headers_.find_segment(elf::pt::dynamic);
  return table != nullptr ? std::optional(table->address + slide_) : std::nullopt;
}

std::vector<elf::Note> LoadedElf::notes(const unwind::Memory& memory) const {
  constexpr size_t most_notes = 256;
  std::vector<elf::Note> found;
  for (const elf::Segment& segment : headers_.segments()) {
    if (segment.type != elf::pt::note || found.size() >= most_notes) continue;
    const Bytes bytes = start_of_mapping(memory, segment.address + slide_, segment.file_size);
    std::ranges::copy(elf::read_notes(headers_.reader(bytes, "notes"), 4), std::back_inserter(found));
  }
  return found;
}

Identity LoadedElf::build_id(const unwind::Memory& memory) const {
  constexpr u32 nt_gnu_build_id = 3;
  Bytes id;
  for (const elf::Note& note : notes(memory)) {
    if (note.owner == "GNU" && note.type == nt_gnu_build_id && !note.value.empty())
      return Identity::build_id(note.value);
    if (note.owner == "Go" && id.empty()) id = unlisted_build_id(headers_);
  }
  return id.empty() ? Identity() : Identity::build_id(id);
}

std::string_view LoadedElf::package_note(const unwind::Memory& memory) const { return package_among(notes(memory)); }

std::string_view package_note_of(const elf::File& file) {
  const elf::Section* section = file.find_section(".note.package");
  return section != nullptr ? package_among(elf::read_notes(file.reader(file.contents(*section), "notes"), 4)) : "";
}

}  // namespace inspect
