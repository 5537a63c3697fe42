#include "symbolize/addresses.h"

namespace inspect {
namespace {

/// Whether the file leaves every section at 0, so that an address alone does not say which one is meant.
bool has_own_layout(const Binary& binary) {
  for (const Section& section : binary.sections()) {
    if (section.is_loaded) return section.address != section.file_address;
  }
  return false;
}

/// A Mach-O section may be written `segment,section`.
std::vector<const Section*> sections_called(const Binary& binary, std::string_view name) {
  const std::span<const Section* const> whole = binary.section_finder().named(name);
  std::vector<const Section*> sections(whole.begin(), whole.end());
  const size_t comma = name.find(',');
  if (comma == std::string_view::npos) return sections;
  for (const Section* section : binary.section_finder().named(name.substr(comma + 1))) {
    if (section->segment == name.substr(0, comma)) sections.push_back(section);
  }
  return sections;
}

/// Mach-O's __PAGEZERO, which allows no access, is not part of the image.
bool is_in_segment(const Binary& binary, ImageAddress address) {
  for (const Segment& segment : binary.segments()) {
    if (address.value - segment.address < segment.size && segment.permissions != "---") return true;
  }
  return false;
}

}  // namespace

ImageAddress to_image_address(const Binary& binary, FileAddress address, bool is_data) {
  if (!has_own_layout(binary)) return {address.value};
  const auto [count, first, second] = binary.section_finder().reaching(address.value, !is_data);
  if (count == 0) fail(ReasonCode::outside_object, "past the end of the object's {}", is_data ? "data" : "code");
  const std::string_view main = is_data ? ".data" : ".text";
  if (count == 1 || (first->name == main && second->name != main)) return {first->address + address.value};
  fail(ReasonCode::ambiguous_section, "{} sections of this object reach that far, such as {} and {}", count,
       first->name, second->name);
}

ImageAddress to_image_address(const Binary& binary, RuntimeAddress address) {
  return to_image_address(binary, FileAddress{address.value - address.slide});
}

ImageAddress to_image_address(const Binary& binary, ImageOffset offset) {
  return to_image_address(binary, FileAddress{binary.image_base() + offset.value});
}

ImageAddress to_image_address(const Binary& binary, SectionOffset offset) {
  const Section* chosen = nullptr;
  const std::vector<const Section*> sections = sections_called(binary, offset.section);
  for (const Section* section : sections) {
    if (offset.value >= section->size) continue;
    if (chosen != nullptr) fail(ReasonCode::ambiguous_section, "several sections are called {}", offset.section);
    chosen = section;
  }
  if (sections.empty())
    fail(ReasonCode::no_such_part, "{} has no loaded section called {}", binary.name(), offset.section);
  if (chosen == nullptr) fail(ReasonCode::outside_sections, "past the end of {}", offset.section);
  return {chosen->address + offset.value};
}

Reason why_outside(const Binary& binary, ImageAddress address) {
  if (const auto [section, overlay] = binary.sections_at(address); section != nullptr) {
    if (overlay == nullptr) return {};
    return make_reason(ReasonCode::ambiguous_address,
                       "{} and {} are overlays at this address, and their debug info cannot be told apart",
                       overlay->name, section->name);
  }
  if (is_in_segment(binary, address)) {
    // sstrip removes the section table, and then the segments are all that we have.
    if (binary.sections().empty()) return {};
    return {ReasonCode::outside_sections, "in the image's headers or padding, outside every section"};
  }
  if (binary.kind() == FileKind::object) return {ReasonCode::outside_object, "outside the object's code and data"};
  const u64 base = binary.image_base();
  const bool may_be_offset = address.value < base && binary.section_at({base + address.value}) != nullptr;
  if (may_be_offset) return make_reason(ReasonCode::below_image, "outside the image, which starts at {:#x}", base);
  return {ReasonCode::outside_image, "outside the image"};
}

FileAddress to_file_address(const Binary& binary, ImageAddress address) {
  const Section* section = binary.section_at(address);
  return {section == nullptr ? address.value : address.value - section->address + section->file_address};
}

}  // namespace inspect
