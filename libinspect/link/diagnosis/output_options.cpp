#include "link/diagnosis/output_options.h"

#include <algorithm>

#include "link/diagnosis/output_places.h"
#include "support/files.h"
#include "support/name_set.h"
#include "support/text.h"

namespace inspect::link {
namespace {

/// The options of ELF's lld have two dashes in its other ports, of which the parsers take off one.
std::string_view bare_name(const OutputOption& option) {
  return std::string_view(option.name).substr(option.name.starts_with('-') ? 1 : 0);
}

bool names_folder(std::string_view name) {
  return is_among(name, {"cache-dir", "cache_path_lto", "dwo_dir", "dwodir", "lldltocache", "object_path_lto",
                         "thinlto-cache-dir"});
}

}  // namespace

OutputTrial trial_for(const OutputOption& option, const Invocation& invocation) {
  using enum OutputTrial;
  const std::string_view name = bare_name(option);
  // ld64 makes its snapshot while it reads its options.
  if (is_among(name, {"o", "out", "output", "Map", "map", "debug_snapshot"})) return none;
  if (is_among(name, {"lldsavetemps", "save-temps", "separate-debug-file", starting("thinlto-emit"),
                      "thinlto-prefix-replace"}))
    return options_only;
  const bool is_routine = names_folder(name) || is_among(name, {"dependency-file", "dependency_info", "ilk", "implib",
                                                                "lto-obj-path", "manifestfile", "obj-path",
                                                                "out-implib", "pdb", starting("print-"), "stats"});
  // For ELF, lld writes an import library only for Arm.
  if (!is_routine || (name == "out-implib" && invocation.options.format == Format::elf)) return whole_link;
  if (!names_place(option) || is_required(option, invocation)) return routine;
  // Only a link shows whether the linker comes to write where it cannot.
  const bool is_clear = is_folder(option.value) ? names_folder(name) && may_write(option.value)
                                                : !fault_of_place(option.value, name, invocation);
  return is_clear ? routine : whole_link;
}

bool names_place(const OutputOption& option) {
  return !option.value.empty() &&
         !is_among(bare_name(option), {starting("incremental"), "lldsavetemps", "oformat", "opt-remarks-format",
                                       "opt-remarks-hotness-threshold", "opt-remarks-passes", "save-temps",
                                       "thinlto-prefix-replace", "time-trace-granularity"});
}

bool strips_symbols(const std::string& word) { return is_among(word, {"-s", "--strip-all"}); }

bool conflicts_with_symbol_table(const Words& arguments) {
  const auto needs_symbols = [](const std::string& word) {
    return is_among(word, {"-q", "--emit-relocs", "-r", "--relocatable"});
  };
  // lld-link 14 reads only the last /debug.
  const auto is_rare_debug = [](const std::string& word) {
    const std::string option = to_lower(word);
    return is_among(option, {starting("/debug:"), starting("-debug:")}) &&
           !is_among(option.substr(7), {"dwarf", "fastlink", "full", "ghash", "noghash", "none", "symtab"});
  };
  return (std::ranges::any_of(arguments, strips_symbols) && std::ranges::any_of(arguments, needs_symbols)) ||
         std::ranges::any_of(arguments, is_rare_debug);
}

}  // namespace inspect::link
