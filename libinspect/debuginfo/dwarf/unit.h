// One unit: its entries, and the context that turns their stored values into text, addresses and references.
#pragma once

#include "base/address.h"
#include "debuginfo/dwarf/info_file.h"
#include "debuginfo/dwarf/line_header.h"
#include "debuginfo/dwarf/scope_names.h"
#include "debuginfo/dwarf/split_reference.h"

namespace inspect::dwarf {

/// The attributes that say where an entry's code is.
struct CodeAttributes {
  Value low_pc;
  Value high_pc;
  Value ranges;

  [[gnu::always_inline]] void note(u16 name, const Value& value) {
    if (name == at::low_pc) low_pc = value;
    if (name == at::high_pc) high_pc = value;
    if (name == at::ranges) ranges = value;
  }
};

/// Where a split unit's parts start in a `.dwp`, whose sections join those of many units. All 0 in a `.dwo`.
struct Contributions {
  u64 info = 0;
  u64 abbrev = 0;
  u64 str_offsets = 0;
  u64 rnglists = 0;
};

struct EntryReference {
  const Unit* unit = nullptr;
  u64 offset = 0;

  bool operator==(const EntryReference&) const = default;
};

class Unit {
 public:
  /// What the unit's first entry says.
  struct Root {
    u16 tag = 0;
    u16 language = 0;
    CodeAttributes code;
    Value line_program;
    Value compile_directory;
    Value producer;
    Value split_name;
    u64 split_id = 0;
    u64 base_address = 0;
    u64 addresses_base = 0;
    u64 string_offsets_base = 0;
    u64 range_lists_base = 0;
    /// What DWARF 4's split unit adds to each offset in .debug_ranges.
    u64 split_ranges_base = 0;
    bool has_address_table = false;
  };

  /// A split unit takes its addresses and its line table from `skeleton`.
  Unit(const InfoFile& file, const UnitHeader& header, const Unit* skeleton = nullptr, Contributions parts = {});

  const InfoFile& file() const { return file_; }
  const UnitHeader& header() const { return header_; }
  Encoding encoding() const { return header_.encoding; }
  const Root& root() const { return root_; }
  const Unit* skeleton() const { return skeleton_; }
  const AbbreviationTable& abbreviations() const { return abbreviations_; }

  /// Throws if its entries refer to a section of strings, addresses or ranges that the file lacks.
  void require_sections() const;

  /// A reader from the first entry, or the one at a section offset, to the unit's end.
  Reader entries() const { return entries_; }
  Reader entry_at(u64 offset) const;

  /// Reads the code that starts an entry. Null ends a list of children.
  [[gnu::always_inline]] const Abbreviation* read_abbreviation(Reader& in) const {
    const u64 code = in.read_uleb();
    const Abbreviation* abbreviation = code == 0 ? nullptr : abbreviations_.find(code);
    if (abbreviation == nullptr && code != 0) [[unlikely]]
      fail_unknown_code(in, code);
    return abbreviation;
  }

  /// Calls `visit(name, value)` for each attribute of the entry whose code was just read.
  template <typename Visit>
  void read_attributes(Reader& in, const Abbreviation& abbreviation, const Visit& visit) const {
    for (const AttributeSpec& spec : abbreviations_.attributes(abbreviation)) {
      Value value = read_value(in, spec.form, header_.encoding);
      if (spec.form == form::implicit_const) value.number = spec.constant;
      visit(spec.name, value);
    }
  }

  /// As above, for the entry at a section offset. Returns its tag.
  template <typename Visit>
  u16 read_entry(u64 offset, const Visit& visit) const {
    Reader in = entry_at(offset);
    const Abbreviation* abbreviation = read_abbreviation(in);
    if (abbreviation == nullptr) entry_at(offset).fail_here("another entry refers to this place, which holds none");
    read_attributes(in, *abbreviation, visit);
    return abbreviation->tag;
  }

  /// Empty for an absent value.
  std::string_view text(const Value& value) const;
  u64 address(const Value& value) const;
  /// The same, without the instruction-set bit.
  u64 code_address(const Value& value) const;
  u64 indexed_address(u64 index) const;
  /// What an expression gives if it is an address, with or without a constant added. Nothing for any other.
  std::optional<u64> fixed_address(Bytes expression) const;
  EntryReference reference(const Value& value) const;

  /// Null if the unit has no line table.
  const LineHeader* line_header() const;

  /// The path for a file number of this unit. Empty if there is no such file.
  std::string_view file_path(u64 number, PathForm form = PathForm::absolute) const;

  const ScopeNames& scope_names() const { return scope_names_; }

  /// Clang's -gmodules and swiftc write a unit that names a module's file of types. It is made of a skeleton's
  /// attributes and shares the line table of the unit beside it, but it stands for no code.
  bool is_module_reference() const;

  /// Nothing unless this is a skeleton.
  std::optional<SplitReference> split_reference() const;

 private:
  [[noreturn]] static void fail_unknown_code(Reader in, u64 code);
  void read_root(Contributions parts);

  const InfoFile& file_;
  UnitHeader header_;
  const Unit* skeleton_;
  const AbbreviationTable& abbreviations_;
  Reader entries_;
  Root root_;
  Lazy<LineHeader> line_header_;
  ScopeNames scope_names_{*this};
};

bool is_address_form(u16 code);

}  // namespace inspect::dwarf
