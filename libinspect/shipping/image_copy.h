// Puts DWARF into a linked Mach-O image, in the layout that Go's linker gives to the output of Apple's.
#pragma once

#include "shipping/macho_writer.h"

namespace inspect::shipping {

enum class SignatureFate { none, made_again, removed };

struct ImageCopy {
  Buffer bytes;
  SignatureFate signature = SignatureFate::none;
};

/// `sections` replace any `__DWARF` that the image has. Throws if it cannot be rewritten.
ImageCopy copy_with_dwarf(const macho::File& image, std::span<const DwarfSection> sections);

}  // namespace inspect::shipping
