// Which image lies at each run-time address, as a report's list of images or a memory map has it.
#pragma once

#include <map>
#include <memory>

#include "images/frame_description.h"
#include "locate/image_description.h"

namespace inspect {

class ImageMap {
 public:
  /// A run of addresses that shows one image, or a part of one.
  struct Mapping {
    AddressRange range;
    std::shared_ptr<const ImageDescription> image;
    /// What `start` is. The defaults say that the range starts at the image's header.
    FrameDescription::Base base = FrameDescription::Base::image_offset;
    /// The place in the image of `range.begin`.
    u64 start = 0;
  };

  /// Replaces the mappings that it overlaps, since a library may be loaded where another was unloaded.
  void add(Mapping mapping);
  /// A whole image whose header is at `range.begin`.
  void add(AddressRange range, ImageDescription image);

  void clear() { *this = {}; }
  bool is_empty() const { return mappings_.empty(); }
  /// By start address.
  const std::map<u64, Mapping>& mappings() const { return mappings_; }

  /// Null if no image is there.
  const Mapping* at(u64 address) const;

  /// The image that was added last of those whose paths end in `name`, or null.
  const ImageDescription* called(std::string_view name) const;

  /// Where the mapping that called() took the image from starts. Nothing for null.
  std::optional<u64> start_of(const ImageDescription* image) const;

  /// Sets `base` and `value` of a frame that has its `runtime_address`, and returns its image. Null if it is in none.
  const ImageDescription* place(FrameDescription& frame) const;

 private:
  std::map<u64, Mapping> mappings_;
  /// By the last part of the path.
  std::map<std::string, Mapping, std::less<>> by_name_;
};

}  // namespace inspect
