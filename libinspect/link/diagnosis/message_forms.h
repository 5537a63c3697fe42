// The errors of each linker, as they stand after its name. The first form that fits a line counts.
//
// {s} is Failure::symbol, {f} its file, {o} its other_file, {y} its other_symbol and {n} its excess. {l} is a library
// named without its `-l`, {k} a framework, and {m} a symbol as link.exe prints it. {_} is dropped.
#pragma once

#include <array>

#include "link/diagnosis/failure.h"

namespace inspect::link {

struct MessageForm {
  std::string_view text;
  FailureCause cause = FailureCause::other;
  /// No other program says this, so it counts even in a line that does not start with a linker's name.
  bool is_telling = false;
  Dialect dialect = Dialect::gnu;
};

inline constexpr auto message_forms = [] {
  using enum FailureCause;
  using enum Dialect;
  return std::to_array<MessageForm>({
      // GNU ld and gold, whose words old releases of lld share.
      {"undefined reference to symbol {s}", undefined, true},
      {"undefined reference to {s} [--no-allow-shlib-undefined]", needed_by_library},
      {"undefined reference to {s}, version {y}", undefined, true},
      {"undefined reference to {s}", undefined, true},
      {"undefined symbol {s} referenced in expression", script_symbol, true},
      {"required symbol {s} not defined", undefined},
      {"hidden symbol {s} isn't defined", hidden_reference},
      {"protected symbol {s} isn't defined", hidden_reference},
      {"hidden symbol {s} is not defined locally", hidden_reference},
      {"against undefined hidden symbol {s} can not be used", hidden_reference},
      {"against undefined protected symbol {s} can not be used", hidden_reference},
      {"symbol {s} in {o} is referenced by DSO {f}", hidden_definition},
      {"symbol {s} in {o} is referenced by DSO", hidden_definition},
      {"multiple definition of {s}; {o}: first defined here", duplicate_symbol, true},
      {"multiple definition of {s}", duplicate_symbol, true},
      {"{s} referenced in section {_} of {f}: defined in discarded section {_} (symbol from plugin)", undefined, true},
      {"{s} referenced in section {_} of {f}: defined in discarded section {y} of", discarded_section, true},
      {"relocation refers to local symbol {s} [", discarded_section, true},
      {"relocation refers to global symbol {s}, which", discarded_section, true},
      {"region {s} overflowed by {n} byte", region_full},
      {"section {y} will not fit in region {s}: overflowed by {n} byte", region_full},
      {"section {y} will not fit in region {s}", region_full},
      {"section {y} is not within region {s}", region_full},
      {"section {y} overflows end of region {s}", region_full},
      {"relocation truncated to fit: {y} against {s} defined in", relocation_out_of_range, true},
      {"relocation truncated to fit: {y} against {s}", relocation_out_of_range, true},
      {"relocation overflow: reference to {s} defined in", relocation_out_of_range, true},
      {"relocation overflow", relocation_out_of_range},
      {"relocation {y} against {s} can not be used", not_position_independent},
      {"relocation {y} against {s} which may bind externally", not_position_independent},
      {"reloc against {s} which may overflow at runtime", not_position_independent},
      {"{f} uses VFP register arguments, {o} does not", float_abi, false, gnu_for_arm},
      {"{f}: can't link {_}-float modules", float_abi},
      {"{f} uses {_} float, {o} uses {_} float", float_abi},
      {"{o}: error adding symbols: archive has no index", archive_without_index},
      {"{o}: no archive symbol table", archive_without_index},
      {"unrecognized option {s}", rejected_option},
      // These two are ld64's, whose name the form after them would take for the option.
      {"unknown option: {s}", rejected_option},
      {"unknown options: {s}", rejected_option},
      {"{s}: unknown option", rejected_option},
      {"{s}: unknown -z option", rejected_option},
      {"cannot open linker script file {s}: ", missing_input},
      // lld and mold.
      {"undefined hidden symbol: {s}", hidden_reference},
      {"undefined protected symbol: {s}", hidden_reference},
      {"undefined internal symbol: {s}", hidden_reference},
      {"undefined symbol: {s}", undefined},
      {"undefined reference: {s}", needed_by_library},
      {"undefined reference due to --no-allow-shlib-undefined: {s}", needed_by_library},
      {"symbol not found: {s}", script_symbol},
      {"duplicate symbol: {s}", duplicate_symbol},
      {"relocation refers to a symbol in a discarded section: {s}", discarded_section},
      {"relocation refers to a discarded section: {s}", discarded_section},
      {"relocation against symbol in discarded section: {s}", losing_group},
      {"{s} refers to a discarded COMDAT section", losing_group},
      {"relocation {y} against {s} out of range", relocation_out_of_range},
      {"relocation {y} out of range{_}; references {s}", relocation_out_of_range},
      {"relocation {y} is out of range{_}; references {s}", relocation_out_of_range},
      {"relocation {y} cannot be used against {s}; recompile", not_position_independent},
      {"{y} relocation at offset {_} against {s} can not be used", not_position_independent},
      {"{f}: incompatible Tag_ABI_VFP_args", float_abi, false, gnu_for_arm},
      {"{f}: cannot link object files with different floating-point ABI", float_abi},
      {"unable to find library {s}", missing_input},
      {"cannot find linker script {s}", missing_input},
      {"library not found: {l}", missing_input},
      {"could not open {s}: ", missing_input},
      {"unknown argument {s}, did you", rejected_option},
      {"unknown argument {s}", rejected_option},
      {"unknown command line option: {s}", rejected_option},
      // Apple's linkers.
      {"{s}, referenced from:", undefined, true, apple},
      {"duplicate symbol {s} in:", duplicate_symbol, true, apple},
      {"text-relocation in {_} ({f}) to {s}", not_position_independent, true, apple},
      {"text-relocation {_}to {s} in {_} from {_} in {f} for architecture", not_position_independent},
      {"text-relocation {_}to {s}", not_position_independent},
      {"fixup error {_} from {f}, target {s} does not have address", not_position_independent},
      {"fixup error {_} from {f}, {_} out of range", relocation_out_of_range},
      {"file cannot be open()ed, errno=2 {_}ath={s} in '", missing_input},
      {"file cannot be open()ed, errno=2 {_}ath={s}", missing_input},
      {"framework not found {k}", missing_input},
      {"framework {k} not found", missing_input},
      {"library not found for {s}", missing_input},
      {"library {l} not found", missing_input},

      {"file not found: {s}", missing_input},
      {"has no table of contents file {o} for", archive_without_index},
      {"has no table of contents", archive_without_index},
      // link.exe. It speaks the user's language, so after each English form comes one that goes by the number alone.
      {"{f} : error LNK2019: unresolved external symbol {m} referenced in function", undefined, true, microsoft},
      {"{f} : error LNK2019: {m}", undefined, true, microsoft},
      {"{f} : error LNK2001: unresolved external symbol {m}", undefined, true, microsoft},
      {"{f} : error LNK2001: {m}", undefined, true, microsoft},
      {"{f} : error LNK2005: {m} already defined in {o}", duplicate_symbol, true, microsoft},
      {"{f} : error LNK2005: {m}", duplicate_symbol, true, microsoft},
      {"error LNK1181: {s}", missing_input, true, microsoft},
      {"error LNK1104: {s}", missing_input, true, microsoft},
      {"error LNK2013: ", relocation_out_of_range, true, microsoft},
      {"error LNK2017: ", relocation_out_of_range, true, microsoft},
      {"error LNK", other, true, microsoft},
      // What several of them share.
      {"recompile with -fPI", not_position_independent},
      {" out of range", relocation_out_of_range},
      {"cannot open {s}: No such file", missing_input},
      {"cannot find {s}: No such file", missing_input},
      {"cannot find {s}", missing_input},
  });
}();

/// The lines with which lld, mold, gold and ld64 go on from an error.
inline constexpr auto continuation_forms = std::to_array<MessageForm>({
    {"section group signature: {y}", FailureCause::losing_group},
    {"prevailing definition is in {o}", FailureCause::losing_group},
    {"prevailing definition is from {o}", FailureCause::losing_group},
    {"referenced by {f} (disallowed by --no-allow-shlib-undefined)", FailureCause::needed_by_library},
});

/// Lines that only say that there were errors.
inline constexpr auto closing_remarks = std::to_array<std::string_view>({"error: ld returned",
                                                                         "error: ld terminated",
                                                                         "linker command failed",
                                                                         "final link failed",
                                                                         "symbol(s) not found",
                                                                         "duplicate symbol for ",
                                                                         "duplicate symbols",
                                                                         "too many errors",
                                                                         "failed to merge target specific data",
                                                                         "error LNK1120",
                                                                         "error LNK1169",
                                                                         "error LNK1319",
                                                                         "error LNK1165",
                                                                         "Found illegal text-relocations",
                                                                         "failed to set dynamic section sizes",
                                                                         "more undefined references to",
                                                                         "additional relocation overflows omitted",
                                                                         "Undefined symbols",
                                                                         "use the --help option",
                                                                         "use --help for usage"});

}  // namespace inspect::link
