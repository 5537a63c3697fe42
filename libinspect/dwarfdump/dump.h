// All of a file's DWARF: units, lines, scopes, types and locations. libdwarf does the reading, and can crash on a
// damaged file, so call these in an IsolatedWorker. No libdwarf type appears here.
#pragma once

#include "dwarfdump/parts.h"

namespace inspect::dwarfdump {

/// "libdwarf 2.1.0".
std::string library_name();

struct UnitSummary {
  std::string name;
  std::string directory;
  std::string producer;
  std::string language;
  unsigned version = 0;
  /// The file that holds its entries.
  std::string holder;
};

struct Row {
  /// What a disassembler prints for the binary.
  u64 address = 0;
  std::string_view file;
  u32 line = 0;
  u32 column = 0;
  bool is_statement = false;
  /// The address is the first after the sequence, and has no line.
  bool ends_sequence = false;
};

struct Variable {
  bool is_parameter = false;
  std::string name;
  std::string type;
  /// At the address asked about. Empty if it has been optimised out there.
  std::string location;
};

/// An entry that covers an address.
struct Scope {
  /// "compile_unit", "subprogram", "inlined_subroutine", "lexical_block".
  std::string tag;
  u64 offset = 0;
  std::string name;
  std::string linkage_name;
  /// What a function returns.
  std::string type;
  std::string frame_base;
  /// Where an inlined call was made.
  std::string call_file;
  u32 call_line = 0;
  std::vector<AddressRange> ranges;
  std::vector<Variable> variables;
};

struct Verification {
  u64 entries = 0;
  u64 rows = 0;
  u64 code_bytes = 0;
  u64 bytes_with_lines = 0;
  /// Lines and functions at which the lookup reader was held against libdwarf.
  u64 comparisons = 0;
};

enum class Finding {
  /// The DWARF is damaged.
  damage,
  /// A file that holds part of it cannot be used.
  missing,
  /// The lookup reader and libdwarf give different answers.
  disagreement,
  /// libdwarf fails on what is, as far as can be told, valid.
  limit,
};

struct Request {
  bool wants_rows = false;
  std::optional<ImageAddress> lookup;
  bool wants_verification = false;
};

/// Results are handed over as they are read, so those before a crash survive it.
class Listener {
 public:
  virtual ~Listener() = default;

  /// With a lookup, only the units that cover the address are given. `scopes` run from the unit inwards.
  virtual void on_unit(const UnitSummary& unit, std::span<const Row> rows, std::span<const Scope> scopes) = 0;
  virtual void on_finding(Finding kind, const std::string& text) = 0;
  virtual void on_verified(const Verification& totals) = 0;
};

void inspect_dwarf(const Module& module, std::span<const Part> parts, const Request& request, Listener& listener);

}  // namespace inspect::dwarfdump
