// An index holds the finished answer for every byte of an image's code. docs/store-format.md specifies it. Users keep
// indexes for years, so nothing here may change its meaning: a later release adds tables, or takes a new version.
#pragma once

#include <string_view>
#include <vector>

#include "inspect/types.h"
#include "support/bytes.h"

namespace inspect::index {

inline constexpr std::string_view magic = "XINSPIDX";
inline constexpr u32 version = 1;

// An index holds these as numbers. Reason codes are held by name.
static_assert(static_cast<int>(Format::breakpad) == 5 && static_cast<int>(FileKind::other) == 6);
static_assert(static_cast<int>(SymbolKind::undefined) == 7 && static_cast<int>(Binding::global) == 2);
static_assert(static_cast<int>(SourceKind::breakpad) == 7);

enum class TableId : u32 {
  /// The binary's identity, sections and segments. See object/index_binary.cpp.
  image,
  /// Its symbols and function bounds.
  symbols,
  /// What the index was made from. See provenance.h.
  provenance,
  /// Where each block of rows starts, in order of address.
  blocks,
  rows,
  /// The text that most lookups need: linker's names, paths and reasons.
  names,
  /// The names in the source text, which few lookups ask for.
  plain_names,
  files,
  functions,
  /// One for each of `functions`.
  declarations,
  /// See source_files.h.
  source_files,
};
inline constexpr size_t table_count = 11;
/// The tables that release 0.1 wrote. A later one may be absent, and then reads as empty.
inline constexpr size_t required_table_count = 10;

enum class TableEncoding : u32 { raw, zstd };

inline constexpr u64 header_size = 24;
inline constexpr u64 table_entry_size = 32;
inline constexpr u64 page_entry_size = 8;
inline constexpr u64 block_entry_size = 12;
inline constexpr u64 file_entry_size = 8;
inline constexpr u64 function_entry_size = 12;
inline constexpr u64 declaration_entry_size = 12;

/// A packed table is at most this many times as large as its stored bytes.
inline constexpr u64 best_packing_ratio = 128;

/// The bits of the byte that says how a row differs from the one before it.
namespace row_flag {
inline constexpr u8 head = 0x01, file = 0x02, discriminator = 0x04, earlier_place = 0x08;
inline constexpr unsigned pops_shift = 4, pushes_shift = 6;
/// A count of pops or pushes that does not fit its two bits follows as a number.
inline constexpr u8 count_follows = 3;
}  // namespace row_flag

/// A later release may know more sources.
inline SourceKind source_kind_numbered(u64 number) {
  return number <= static_cast<u64>(SourceKind::breakpad) ? static_cast<SourceKind>(number) : SourceKind::none;
}

/// `file` is a number in TableId::files, where 0 is no file.
struct Place {
  u32 file = 0;
  u32 line = 0;
  u32 column = 0;
  u32 discriminator = 0;

  bool operator==(const Place&) const = default;
};

/// A function, or a call that was inlined into the scope before it.
struct Scope {
  u32 function = 0;
  /// Where the scope before it makes the call.
  Place call;
  bool has_entry = false;
  u64 entry = 0;

  bool operator==(const Scope&) const = default;
};

/// The parts of an answer that seldom change within a function. Text is given by its offset in TableId::names.
struct Head {
  SourceKind source = SourceKind::none;
  bool has_start = false;
  u64 start = 0;
  /// The code as JSON spells it, or 0 if there is no reason.
  u32 reason_code = 0;
  u32 reason = 0;
  std::vector<u32> folded;

  bool operator==(const Head&) const = default;
};

/// The answer for a run of addresses.
struct Row {
  Head head;
  /// Outermost first.
  std::vector<Scope> scopes;
  /// In the innermost scope.
  Place place;
  /// Where `place` has line 0, the nearest earlier place that has a line. Its line is 0 if there is none.
  Place earlier_place;

  bool operator==(const Row&) const = default;
};

/// Builds the bytes of a table. Fixed-width integers are little-endian, and numbers are LEB128.
class Encoder {
 public:
  [[gnu::always_inline]] void u8_value(u8 value) { bytes_.push_back(value); }
  void u32_value(u32 value) { fixed(value, 4); }
  void u64_value(u64 value) { fixed(value, 8); }

  [[gnu::always_inline]] void number(u64 value) {
    for (; value >= 0x80; value >>= 7) u8_value(static_cast<u8>(value | 0x80));
    u8_value(static_cast<u8>(value));
  }

  void signed_number(i64 value) {
    for (; value < -0x40 || value >= 0x40; value >>= 7) u8_value(static_cast<u8>(value | 0x80));
    u8_value(static_cast<u8>(value & 0x7f));
  }

  /// Its length, and then its bytes.
  void text(std::string_view value) {
    number(value.size());
    append(as_bytes(value));
  }

  void append(Bytes bytes) { bytes_.insert(bytes_.end(), bytes.begin(), bytes.end()); }
  void clear() { bytes_.clear(); }
  Bytes bytes() const { return bytes_; }
  u64 size() const { return bytes_.size(); }

 private:
  void fixed(u64 value, unsigned size) {
    for (unsigned byte = 0; byte < size; ++byte) u8_value(static_cast<u8>(value >> 8 * byte));
  }

  std::vector<u8> bytes_;
};

}  // namespace inspect::index
