// One file as libdwarf sees it. libdwarf is handed our sections, so it reads every format and compression that we do.
// What differs between its 2021 interface and the later ones is confined to this pair of files.
#pragma once

#include <dwarf.h>
#include <libdwarf.h>

#include <atomic>
#include <map>

#include "object/binary.h"

namespace inspect::dwarfdump {

/// Loads libdwarf. Throws if it is not installed, or lacks the function.
void* find_in_libdwarf(const char* name);

/// A function of libdwarf. It is looked up once, since a dump makes millions of calls.
#define LIBDWARF(name)                                        \
  [] {                                                        \
    static constinit std::atomic<void*> found = nullptr;      \
    if (found == nullptr) found = find_in_libdwarf(#name);    \
    return reinterpret_cast<decltype(&(name))>(found.load()); \
  }()

/// Calls libdwarf, whose functions end with a place for an error. False if there is no such thing; throws on failure.
template <typename Function, typename... Arguments>
bool call(Function* function, Arguments... arguments) {
  Dwarf_Error error = nullptr;
  const int result = function(arguments..., &error);
  if (result == DW_DLV_ERROR) fail("{}", error != nullptr ? LIBDWARF(dwarf_errmsg)(error) : "libdwarf gave no reason");
  return result == DW_DLV_OK;
}

/// Asks libdwarf for one value.
template <typename Handle, typename Value>
Value get(int (*function)(Handle, Value*, Dwarf_Error*), Handle handle) {
  Value value{};
  call(function, handle, &value);
  return value;
}

void release(Dwarf_Loc_Head_c locations);
void release(Dwarf_Debug debug, Dwarf_Ranges* ranges, Dwarf_Signed count);

/// Debian's libdwarf starts each sequence of DWARF 5 lines in file 0, where the standard says 1.
#ifdef DW_LIBDWARF_VERSION_MAJOR
inline constexpr bool starts_in_file_zero = false;
#else
inline constexpr bool starts_in_file_zero = true;
#endif

struct UnitHeader {
  /// Of the unit's first entry.
  u64 root_offset = 0;
  /// False in DWARF 4's `.debug_types`.
  bool is_info = true;
  u16 version = 0;
  u16 address_size = 0;
  u16 offset_size = 0;
  /// DW_UT_compile and so on.
  u16 type = 0;
  /// A type unit's signature, or the DWO ID of a skeleton or split unit.
  u64 signature = 0;
  u64 type_offset = 0;
};

class File {
 public:
  /// For each section that has one, the part of it that belongs to one unit of a `.dwp`.
  using Shares = std::map<std::string_view, AddressRange>;

  /// With `is_split`, the `.dwo` sections are the ones read: an object may hold both kinds.
  File(const Binary& binary, bool is_split, const Shares& shares = {});
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  const Binary& binary() const { return binary_; }
  bool is_split() const { return is_split_; }
  Dwarf_Debug debug() const { return debug_; }

  /// Those before the first that cannot be read; stopped_by() then says why.
  const std::vector<UnitHeader>& units() const { return units_; }
  const std::string& stopped_by() const { return stopped_by_; }

  /// The type unit with this signature, or else the split unit with this DWO ID. Null if there is none.
  const UnitHeader* find_unit(u64 signature, bool is_type) const;

  /// Empty unless this is a `.dwp`.
  Shares shares_of(const UnitHeader& unit) const;

  /// The dwz file, which libdwarf does not find itself.
  const File* supplement() const { return supplement_; }
  void set_supplement(const File& supplement);

  /// The section as libdwarf sees it; empty if there is none.
  Bytes bytes_of(std::string_view section) const;

  u64 number_of(const Dwarf_Sig8& signature) const;

 private:
  struct Access;
  void read_headers(bool is_info);

  const Binary& binary_;
  bool is_split_;
  std::unique_ptr<Access> access_;
  Dwarf_Debug debug_ = nullptr;
  const File* supplement_ = nullptr;
  std::vector<UnitHeader> units_;
  std::map<std::pair<u64, bool>, size_t> by_signature_;
  std::string stopped_by_;
};

}  // namespace inspect::dwarfdump
