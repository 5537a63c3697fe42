// Where each section's bytes are kept and how they are loaded, which lookups have no need of.
#pragma once

#include "object/binary.h"

namespace inspect {

struct SectionStorage {
  u64 offset = 0;
  /// The bytes in the file. Those that remain of the section's size are filled with zeros.
  u64 stored_size = 0;
  /// Where firmware keeps the bytes that its start-up code copies to the section; otherwise the section's address.
  u64 load_address = 0;
  /// It takes memory. That is so of `.tbss` too, which has no addresses of its own.
  bool is_allocated = false;
  bool is_writable = false;
  /// As the format records them.
  u64 flags = 0;
};

/// One for each of the binary's sections().
std::vector<SectionStorage> read_section_storage(const Binary& binary);

/// "alloc", "write" and "execute", and then what the format adds, such as "tls" and "discardable".
std::vector<std::string_view> flag_names(const Binary& binary, const Section& section, const SectionStorage& storage);

/// With Mach-O's segment before it: `__TEXT,__text`.
std::string full_name(const Section& section);

}  // namespace inspect
