#pragma once

#include "shipping/macho_writer.h"

namespace inspect::shipping {

/// The file of a dSYM for an image that carries its own DWARF, which dsymutil does not read. It has the layout of
/// dsymutil's: the image's UUID, symbols and segments, with no contents but those of `__DWARF`.
Buffer dsym_file_for(const macho::File& image, std::span<const DwarfSection> sections);

}  // namespace inspect::shipping
