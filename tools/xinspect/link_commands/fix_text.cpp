#include "link_commands/fix_text.h"

#include <fmt/format.h>

#include "link/inputs/atom_names.h"
#include "support/text.h"

namespace xinspect::gc_sections_command {
namespace {

using namespace inspect;
using namespace inspect::link;

/// {0} stands for the edit's subjects, {1} for its object and {2} for its place.
std::string_view wording_of(Change change) {
  using enum Change;
  switch (change) {
    case use_cxx_driver: return "link with the C++ driver, g++ or clang++, which adds the runtime itself";
    case link_as_compiled: return "link with the compiler that made {0}, and give it {1} for the link too";
    case define_system_call:
      return "define {0} for your board; the stubs of newlib's libnosys only make each call fail";
    case move_library: return "move {0} after {1}";
    case declare_extern_c_in_source: return "declare {0} extern \"C\" in the C++ source";
    case match_abi: return "build {0} and {1} with the same standard library and the same _GLIBCXX_USE_CXX11_ABI";
    case match_version: return "link a release of {0} that has this version, or rebuild {1} against this one";
    case match_signature: return "make the declaration match the definition, and rebuild {0}";
    case match_rtti: return "compile {0} without -fno-rtti, or {1} with it";
    case match_architecture: return "build {0} for the architecture of this link, or link a copy that is";
    case define_unknown_key_function:
      return "define the first virtual function of {0} that is neither inline nor pure, or link the object that does";
    case define_key_function: return "define {0}, or link the object that does";
    case link_moc_output: return "run Qt's moc on {0}, and link what it writes; with CMake, turn AUTOMOC on";
    case remove_static_definition:
      return "take `static` off the definition in {0}, or define it in a header for each user";
    case export_from_dll: return "export {0} from {1} with __declspec(dllexport)";
    case export_from_library:
      return "give {0} __attribute__((visibility(\"default\"))) in {1}, and see that it is not static and that no "
             "export list leaves it out";
    case declare_visible: return "declare {0} with default visibility, or link its definition statically";
    case index_archive: return "run {1} {0}";
    case index_unknown_archive: return "run {1} on the archive";
    case use_lto_archiver:
      return "have the build make its archives with gcc-ar or llvm-ar, which read their own compiler's bitcode";
    case match_spelling: return "use one spelling in the source and at {2}";
    case give_script: return "give the linker the board's script, with -T";
    case assign_in_script:
      return "assign it in the linker script, as in `{0} = {1};`, or use the script that was written for this start-up "
             "code";
    case complete_library: return "link {1} with the library that defines {0}, or add that library here";
    case split_sections: return "compile {0} with -ffunction-sections, and link with --gc-sections";
    case remove_or_define: return "remove {0}, or define {1}";
    case remove_from_file_or_define: return "remove {0} from {2}, or define {1}";
    case use_gcc_plugin:
      return "link with GNU ld, gold or mold, which run GCC's plugin, or compile with -ffat-lto-objects";
    case link_main: return "link the object that defines main, or pass -shared if this is a library";
    case link_definition: return "link the object or library that defines {0}";
    case instantiate_template:
      return "put the definition of {0} in its header, or instantiate it explicitly in the source that has it";
    case define_variable: return "define {0} in one source, or declare it inline: a declaration makes no variable";
    case name_once: return "name {0} only once";
    case keep_one_definition:
      return "keep one definition; one in a header needs `inline` or `static`, and a variable there needs `extern`";
    case stop_discarding: return "take {0} out of /DISCARD/";
    case stop_discarding_at: return "take {0} out of /DISCARD/ at {2}";
    case drop_reference: return "drop the reference in {0}, or discard what holds it too";
    case refer_to_group:
      return "refer to a global symbol of the group, or move the reference in {0} into the group; rebuild if the two "
             "copies come from different sources or options";
    case shrink:
      return "free {0} by dropping or shrinking what is largest; -Os, -flto, and -ffunction-sections -fdata-sections "
             "with --gc-sections all help";
    case enlarge_region: return "raise the LENGTH of {0} in the script, if the chip has more";
    case lengthen_reach:
      return "bring the two closer, or compile {0} for longer reaches: -mcmodel=medium or large, or -mlong-calls";
    case compile_with: return "compile {0} with {1}";
    case match_options: return "give every compilation, and the link, the same {0}";
    case build_input: return "build {0} first, or run this in the folder where the build runs the command";
    case give_library_folder:
      return "give the folder that holds lib{0} with -L, or install the library's development package";
    case give_framework_folder: return "give the folder that holds {0}.framework with -F";
    case give_microsoft_folder: return "build {0} first, or give the folder that holds it with /LIBPATH";
    case drop_option: return "take {0} off the command, or use a linker that knows it";
    case make_output_folder: return "make the folder {0}, or run this in the folder where the build runs the command";
    case choose_other_output: return "give the command another output than {0}";
    case mark: return "mark {0} {1}";
    case include_by_pragma: return "beside {0}, add #pragma comment(linker, \"/INCLUDE:{1}\")";
    case relocate_beside: return "beside {0}, add __asm__(\".pushsection .init_array,\\\"aw\\\"; {1}; .popsection\")";
    case relocate_in_function: return "add __asm__(\"{1}\") to a function that stays and can see {0}";
    case name_no_dead_strip: return "name the section \"{0},regular,no_dead_strip\"";
    case wrap_in_keep: return "write KEEP({0}) in place of {0} at {2}";
    case add_rule_before: return "add {0} ahead of the rule at {2}";
    case add_output_section: return "add `{1} : {{ {0} }}` to the script's SECTIONS";
    case put_between_bounds: return "put {0} between the assignments of the bounds";
    case add_bounded_section: return "add the output section `{1} : {{ {0} }}`";
    case hide_library_bounds: return "rebuild {0} with its bounds declared __attribute__((visibility(\"hidden\")))";
    case weaken_bounds:
      return "declare the bounds __attribute__((weak)): each entry is meant to go, so the table may be empty";
    case rename_section: return "rename the section {0} to {1}";
    case rename_section_and_retry:
      return "rename the section {0} to {1}, and run this again: the name is not all that is wrong";
    case match_permissions: return "make the entries all const or all writable";
    case link_as_objects: return "give the linker {0} as plain objects";
    case put_option_before: return "put {1} before {0} where the command names it";
    case wrap_in_whole_archive:
      return "put --whole-archive before {0} and --no-whole-archive after it, where the command names it";
    case pass_bounds: return "read the bounds in this module, and pass their values to the library";
    case gather_in_one_module:
      return "bounds enclose one module's entries only: link the objects of {0} into this one, or have that library "
             "walk its own table";
    case name_as_identifier: return "give the section, and its bounds, a name that is a C identifier";
    case add_markers:
      return "this linker makes no bounds: put a variable in each of {0}$a and {0}$z, and the entries in {0}$m";
    case load_section: return "give the section the \"a\" flag: mold makes no bounds for one that is not loaded";
    case name_crate:
      return "mark each entry #[used], and name its crate, as in `use the_crate as _;`: rustc links no crate that the "
             "program does not name";
    case check_entries:
      return "check that the entries' objects are on the command, and mark each entry {1}: without `used`, the "
             "compiler drops what nothing refers to";
    case supply_tls_directory: return "link the C runtime, or define _tls_used as it does";
    case declare_extern_c: return "declare {0} extern \"C\"";
    case rename: return "rename {0} to {1}";
    case remove_static: return "remove `static` from {0}";
    case remove_weak: return "take the weak attribute off {0}, if it is meant to run";
    case mark_as_thumb: return "put `.thumb_func` or `.type {0}, %function` before the label";
    case make_global: return "make {0} global in {1}: remove `static`, or add `.globl {0}`";
    case link_entry: return "link the start-up code that defines {0}, or name the right symbol with -e or ENTRY";
    case add_entry: return "add ENTRY({0}) to the script";
    case place_entry: return "place *({0}) in an output section, ahead of that rule";
    case name_first_function:
      return "name the first function with ENTRY or -e, or put KEEP around its section in the script";
    case link_vectors: return "link the start-up file that has the table, and put that in the section {0}";
    case put_in_section: return "put {0} in the section {1}";
    case move_after_vectors: return "move {0} after the table in the script";
    case keep_rule: return "put KEEP around the rule";
    case walk_microsoft_list:
      return "start at the C runtime's entry point, or call each pointer between variables in {0}A and {0}Z";
    case call_mingw_main: return "start at the C runtime's entry point, or call __main before main";
    case use_init_array:
      return "put the pointers in .init_array: {0} leaves .ctors apart, and this runtime does not walk it";
    case gather_list:
      return "put KEEP(*(SORT_BY_INIT_PRIORITY(.{0}.*))) KEEP(*(.{0})) between __{0}_start and __{0}_end in the script";
    case link_start_files: return "link the C library's start files, which -nostartfiles leaves out";
    case walk_list: return "before main, call each pointer from __{0}_start up to __{0}_end";
    case walk_list_as_newlib:
      return "before main, call each pointer from __{0}_start up to __{0}_end, as newlib's __libc_init_array does";
    case remove_dllimport: return "declare {0} without __declspec(dllimport)";
    case make_label_local: return "rename the label to L{0}, or use a number as the label";
    case add_alt_entry: return "put `.alt_entry {0}` before the label";
    case export_by_declspec: return "export {0}, with __declspec(dllexport)";
    case export_by_visibility: return "export {0}, with default visibility and an entry in the list of exports";
  }
  return "";
}

/// {0} stands for the note's file, {1} for its section and {2} for its table.
std::string_view wording_of(Note::Kind kind) {
  using enum Note::Kind;
  switch (kind) {
    case unread_gcc_bitcode: return "{0} holds GCC's bitcode, which this linker cannot read";
    case key_function_needs_debug_info: return "compile {0} with -g, and the report can name that function";
    case table_gap: return "{0}";
    case input_passed_over: return "the linker passed an input over: {0}";
    case near_section: return "{0} has a section {1}; was that meant to be {2}?";
    case entries_dropped_unnamed:
      return "GCC's LTO drops each entry that is not marked used, and the bitcode has more symbols in this section "
             "than the image";
    case entries_in_bitcode_members: return "the members that stay in {0} are GCC's bitcode, and may hold more entries";
    case old_rust: return "before Rust 1.89, #[used] binds the compiler and not an ELF linker";
    case retain_ignored: return "the compiler of {0} may ignore __attribute__((retain)), so that is not offered";
    case retain_needs_compiler:
      return "`used` alone does not bind an ELF linker. `retain` needs GCC 11 or Clang 13; older compilers ignore it, "
             "and need -Wattributes silenced";
    case constructors_unread:
      return "start-up code must also call the constructors, and nothing in this link reads their bounds";
    case library_has_table: return "{0} has a table of this name too";
    case bounds_are_assigned: return "a script assigns the bounds, so reading them keeps no entry";
    case dead_strip_ignores_bounds: return "-dead_strip never keeps a section for its bounds";
    case switch_ignores_bounds: return "with -z start-stop-gc, reading the bounds keeps no entry";
    case linker_ignores_bounds: return "for this linker, reading the bounds keeps no entry";
    case switch_is_given: return "-z nostart-stop-gc is already given, and does not reach these entries";
  }
  return "";
}

std::string subjects_in_words(const Edit& edit) {
  if (edit.change == Change::shrink) return edit.bytes != 0 ? count_of(edit.bytes, "byte") : "some room";
  if (edit.change == Change::index_archive) return shell_quote(edit.subjects.at(0));
  if (!edit.subjects.empty()) return in_words(edit.subjects);
  return edit.change == Change::stop_discarding ? "its section"
         : edit.change == Change::mark          ? "the table"
                                                : "the objects";
}

std::string edit_in_words(const Edit& edit) {
  const bool runs_program = edit.change == Change::index_archive || edit.change == Change::index_unknown_archive;
  std::string text = fmt::format(fmt::runtime(wording_of(edit.change)), subjects_in_words(edit),
                                 runs_program ? shell_quote(edit.object) : edit.object, edit.place);
  const bool adds_rule = edit.change == Change::put_between_bounds || edit.change == Change::add_bounded_section;
  if (adds_rule && !edit.place.empty()) text += ", ahead of the rule at " + edit.place;
  if (edit.is_for_each_entry) text += ", and likewise for each other entry";
  if (edit.comes_first) text += ", as the first in the image";
  return text;
}

std::string failed_fix_in_words(const FailedFix& failed) {
  const std::string fix = fix_in_words(failed.fix);
  switch (failed.effect) {
    case FailedFix::Effect::saves_too_little:
      return fmt::format("to {} saves {}, which is not enough", fix, count_of(failed.saved_bytes, "byte"));
    case FailedFix::Effect::entries_still_lost:
      return fmt::format("it does not help to {}: entries are still lost", fix);
    case FailedFix::Effect::link_fails: {
      // GNU ld names the function on a line before the error.
      const Lines lines = split_lines(failed.message);
      return fmt::format("it does not help to {}: {}", fix,
                         lines.empty() ? "the link fails" : lines[lines.size() > 1 && lines[0].ends_with(':') ? 1 : 0]);
    }
    case FailedFix::Effect::none: break;
  }
  return "it does not help to " + fix;
}

}  // namespace

std::string fix_in_words(const Fix& fix) {
  Sentences parts;
  for (const Edit& edit : fix.edits) parts.push_back(edit_in_words(edit));
  if (!fix.flags.empty()) parts.emplace_back("link with");
  for (const std::string& word : fix.flags) parts.back() += " " + shell_quote(word);
  std::string text = join(parts, ", and ");
  if (fix.drawback == Drawback::left_to_loader) text += ", which leaves the symbol for the loader to find";
  if (fix.drawback == Drawback::first_copy_wins) text += ", which silently takes the first copy";
  if (fix.next_failure)
    text += "; the link then fails on " + (fix.next_failure->empty() ? "something else" : *fix.next_failure);
  return text;
}

Sentences notes_in_words(const std::vector<Note>& notes, const std::vector<FailedFix>& failed_fixes) {
  Sentences sentences;
  sentences.reserve(notes.size() + failed_fixes.size());
  for (const Note& note : notes) {
    sentences.push_back(fmt::format(fmt::runtime(wording_of(note.kind)), note.file, note.section, note.table));
  }
  for (const FailedFix& failed : failed_fixes) sentences.push_back(failed_fix_in_words(failed));
  return sentences;
}

}  // namespace xinspect::gc_sections_command
