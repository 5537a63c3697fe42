// The keys under which a folder's index lists a file. Equal keys make a file a candidate, which its finder then judges.
#pragma once

#include "object/binary.h"

namespace inspect {

inline constexpr std::string_view identity_key_start = "identity ";
std::string identity_key(const Identity& identity);

/// The key of every library in an APK.
inline constexpr std::string_view apk_member_key = "apk";

/// Equal for all the spellings of a name that a log may have: any case or punctuation, and any extension.
std::string name_key(std::string_view name);

/// Every key of the binary's contents. The name of its file is not among them, but a soname or a member's name is.
std::vector<std::string> keys_of(const Binary& binary);

/// What Breakpad records in place of a build ID for an ELF file that has none. No identity for any other file.
Identity text_hash_of(const Binary& binary);

/// Empty unless it is an ELF library that has one.
std::string_view soname_of(const Binary& binary);

/// `libz.so` or `libz.so.1`, and not `main.sock`.
bool is_shared_library_name(std::string_view path);

}  // namespace inspect
