// An index records the sections, symbols and identity of the binary that it was made from, so it can stand in for it.
#pragma once

#include <optional>

#include "debuginfo/index/writer.h"
#include "object/binary.h"

namespace inspect {

bool is_index(Bytes bytes);

BinaryPtr open_index(Origin origin);

/// The reader of a binary whose format is Format::index.
const index::File& index_file_of(const Binary& binary);

/// What symbol servers file an image by, apart from its identity.
struct ImageNames {
  /// The name of the image's file, with no folder.
  std::string file;
  /// PE only: the name of its PDB, with no folder, and the header's TimeDateStamp and SizeOfImage.
  std::string pdb;
  u32 timestamp = 0;
  u32 image_size = 0;
};

/// For an index, those of the binary that it was made from.
ImageNames image_names_of(const Binary& binary);

/// Bytes of an ELF file that the loader maps.
struct LoadedPart {
  u64 address = 0;
  u64 offset = 0;
  u64 size = 0;
};

/// For an index, those of the binary that it was made from. Empty for other formats than ELF.
std::vector<LoadedPart> loaded_parts_of(const Binary& binary);

// The tables from which open_index() reads a binary back.
index::Encoder encode_image(const Binary& binary, const ImageNames& names);
/// `holders` are other files whose symbols describe `binary`. Damage is added to `problems`.
index::Encoder encode_symbols(const Binary& binary, std::span<const Binary* const> holders, index::Writer& names,
                              Problems& problems);

}  // namespace inspect
