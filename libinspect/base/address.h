// Most wrong answers start with a number taken for another kind of address, so each kind is its own type.
#pragma once

#include <compare>
#include <string_view>

#include "base/bytes.h"

namespace inspect {

/// The address space of symbols and debug info. In an object file, whose sections all start at 0, it is a layout
/// of our own; see Section::address.
struct ImageAddress {
  u64 value = 0;
  auto operator<=>(const ImageAddress&) const = default;
};

/// What `nm` and a disassembler print. In a linked image it equals the image address.
struct FileAddress {
  u64 value = 0;
};

/// An address in a running process that loaded the image `slide` bytes above its own addresses.
struct RuntimeAddress {
  u64 value = 0;
  u64 slide = 0;
};

/// A distance from the image base: an RVA, or a crash report's image offset.
struct ImageOffset {
  u64 value = 0;
};

struct SectionOffset {
  std::string_view section;
  u64 value = 0;
};

/// From `begin` up to but not including `end`.
struct AddressRange {
  u64 begin = 0;
  u64 end = 0;

  bool contains(u64 address) const { return address >= begin && address < end; }
  auto operator<=>(const AddressRange&) const = default;
};

}  // namespace inspect
