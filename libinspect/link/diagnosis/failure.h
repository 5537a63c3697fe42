// Whether a link succeeds and, if it does not, why. These are facts; the program words them.
#pragma once

#include "link/command/refusal.h"
#include "link/diagnosis/fix.h"
#include "link/diagnosis/note.h"
#include "link/explanation/explanation.h"

namespace inspect::link {

/// The evidence for a verdict.
enum class Witness { linker, output, log, model };

struct LinkVerdict {
  /// Nothing if only the model was asked, and it cannot tell.
  std::optional<bool> links;
  Witness by = Witness::model;
};

/// The comments say what Failure::other_file and Failure::other_symbol hold.
enum class FailureCause {
  /// Nothing more is known than that no input defines the symbol.
  undefined,
  /// The library or object that defines it.
  library_not_named,
  object_not_named,
  cxx_runtime_not_named,
  /// Nothing, and the compiler's option whose runtime defines it.
  instrumented,
  system_call,
  /// The library that the linker had passed.
  library_order,
  /// A file, and its definition that nearly matches.
  other_linkage,
  other_abi,
  other_version,
  other_signature,
  /// The line that declares it, and the header if a run of Qt's moc would define it.
  key_function,
  /// The file that has the virtual table and no type information.
  no_rtti,
  /// The file whose definition cannot be used.
  other_architecture,
  static_definition,
  hidden_definition,
  hidden_reference,
  archive_without_index,
  archive_index_incomplete,
  dropped_by_lto,
  /// The script, and a symbol of it with a near name.
  script_symbol,
  /// The unused function, if it shares its section with others.
  dead_code,
  needed_by_library,
  /// The table, whose own report has the cause.
  table_bounds,

  duplicate_symbol,
  /// The rule that discards it, and its section.
  discarded_section,
  /// The file whose copy wins, and the group's signature.
  losing_group,
  /// Failure::symbol is the region.
  region_full,
  relocation_out_of_range,
  not_position_independent,
  float_abi,
  /// Failure::symbol is the file, library or option.
  missing_input,
  rejected_option,
  /// Failure::symbol is the output, and Failure::other_file is the folder that cannot take it.
  output_folder_missing,
  output_folder_read_only,
  output_locked,
  output_is_folder,
  output_is_input,
  other,
};

/// As JSON spells them.
std::string_view name_of(Witness witness);
std::string_view name_of(FailureCause cause);

/// A definition of a duplicate symbol, or something that takes up room, with why it is in the link.
struct Culprit {
  std::string name;
  std::string file;
  u64 size = 0;
  std::string why;
};

/// Whose words a message is in, where that bears on its cause or its fix.
enum class Dialect { gnu, gnu_for_arm, apple, microsoft };

inline Format format_of(Dialect dialect) {
  return dialect == Dialect::apple ? Format::macho : dialect == Dialect::microsoft ? Format::coff : Format::elf;
}

struct Failure {
  FailureCause cause = FailureCause::other;
  /// As the source spells it.
  std::string symbol;
  /// The linker's own words, which may be several lines. Empty if only the model speaks.
  std::string message;
  /// The file that needs the symbol, or that the linker blames.
  std::string file;
  std::string other_file;
  std::string other_symbol;
  /// The bytes by which a region overflows. 0 if the linker does not say.
  u64 excess = 0;
  Dialect dialect = Dialect::gnu;
  /// The exit status of a linker that failed and said nothing.
  int status = 0;
  /// What the model expects the linker to refuse, if only the model speaks.
  std::optional<Refusal> refusal;
  /// From what refers to the symbol towards a root, and why the last step is one.
  std::vector<Hop> chain;
  std::string root;
  std::vector<Culprit> culprits;
  /// The key function of a class, or those that it may be one of.
  SymbolNames key_functions;
  std::vector<Note> notes;
  std::vector<Fix> fixes;
  std::vector<FailedFix> failed_fixes;
};

}  // namespace inspect::link
