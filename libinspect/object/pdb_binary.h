#pragma once

#include "object/binary.h"

namespace inspect {

namespace pdb {
class AddressMap;
class File;
}  // namespace pdb

/// Also true for the kinds of PDB that open_pdb() refuses by name, such as .NET's.
bool is_pdb(Bytes bytes);

/// A PDB seen as a debug file: its identity and its image's sections, at an image base of 0.
BinaryPtr open_pdb(Origin origin);

// The readers of a binary whose format is Format::pdb.
const pdb::File& pdb_file_of(const Binary& binary);
const pdb::AddressMap& pdb_addresses_of(const Binary& binary);

}  // namespace inspect
