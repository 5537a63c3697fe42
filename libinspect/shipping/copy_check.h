// What an image must be like to be rewritten, and what its copy must be like afterwards. The rules of layout are those
// of dyld's validation of segments and of `__LINKEDIT`.
#pragma once

#include "shipping/image_copy.h"

namespace inspect::shipping {

u64 end_of_commands(const macho::File& image);

/// The offset of the first byte that the load commands must not reach.
u64 start_of_contents(const macho::File& image);

/// Throws unless the segments lie apart, `__LINKEDIT` ends the file with only `__DWARF` between it and the others, and
/// its tables lie apart inside it. Returns that segment.
const macho::Segment& check_layout(const macho::File& image);

/// Reads the copy back, and throws unless it is `image` with these sections.
void check_copy(const macho::File& image, std::span<const DwarfSection> sections, const ImageCopy& copy);

}  // namespace inspect::shipping
