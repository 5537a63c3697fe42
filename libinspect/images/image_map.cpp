#include "images/image_map.h"

#include "support/path.h"

namespace inspect {
namespace {

/// Linux allows a process 65,530 by default. A log that never ends must not fill the memory with them.
constexpr size_t most_mappings = size_t{1} << 20;

}  // namespace

void ImageMap::add(Mapping mapping) {
  const AddressRange range = mapping.range;
  if (range.begin >= range.end) return;
  if (mappings_.size() >= most_mappings || by_name_.size() >= most_mappings) clear();
  by_name_[std::string(base_name(mapping.image->path))] = mapping;
  const Mapping* below = at(range.begin);
  mappings_.erase(mappings_.lower_bound(below != nullptr ? below->range.begin : range.begin),
                  mappings_.lower_bound(range.end));
  mappings_.emplace(range.begin, std::move(mapping));
}

void ImageMap::add(AddressRange range, ImageDescription image) {
  add({range, std::make_shared<const ImageDescription>(std::move(image))});
}

const ImageMap::Mapping* ImageMap::at(u64 address) const {
  const auto next = mappings_.upper_bound(address);
  if (next == mappings_.begin()) return nullptr;
  const Mapping& mapping = std::prev(next)->second;
  return mapping.range.contains(address) ? &mapping : nullptr;
}

const ImageDescription* ImageMap::called(std::string_view name) const {
  const auto found = by_name_.find(name);
  return found != by_name_.end() ? found->second.image.get() : nullptr;
}

std::optional<u64> ImageMap::start_of(const ImageDescription* image) const {
  const auto found = image != nullptr ? by_name_.find(base_name(image->path)) : by_name_.end();
  return found != by_name_.end() ? std::optional(found->second.range.begin) : std::nullopt;
}

const ImageDescription* ImageMap::place(FrameDescription& frame) const {
  if (!frame.runtime_address) return nullptr;
  // A call may be the last instruction of its mapping.
  const Mapping* mapping = at(*frame.runtime_address - (frame.is_return_address() ? 1 : 0));
  if (mapping == nullptr) return nullptr;
  frame.base = mapping->base;
  frame.mapping = mapping->range;
  frame.value = *frame.runtime_address - mapping->range.begin + mapping->start;
  return mapping->image.get();
}

}  // namespace inspect
