// The keys under which a folder's index lists a file. Equal keys make a file a candidate, which its finder then judges.
#pragma once

#include "object/binary.h"

namespace inspect {

std::string identity_key(const Identity& identity);
std::string breakpad_key(std::string_view breakpad_id);
std::string pe_key(u32 timestamp, u32 size_of_image);

/// Equal for all the spellings of a name that a log may have: any case or punctuation, and any extension.
std::string name_key(std::string_view name);

/// Every key of the binary's contents. The name of its file is not among them, but a soname or a member's name is.
std::vector<std::string> keys_of(const Binary& binary);

/// What Breakpad records in place of a build ID for an ELF file that has none. No identity for any other file.
Identity text_hash_of(const Binary& binary);

/// Empty unless it is an ELF library that has one.
std::string_view soname_of(const Binary& binary);

}  // namespace inspect
