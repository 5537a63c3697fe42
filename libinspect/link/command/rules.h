// Linkers are data: one resolver and one mark pass read this table. Each entry was measured with the linkers that it
// names, and test/interop holds the model to them. "lld" alone is ld.lld, and "GNU ld" alone is its ELF port.
#pragma once

#include "support/name_set.h"

namespace inspect::link {

/// When a linker takes a member from an archive.
enum class Extraction {
  /// As soon as a symbol is both wanted and on offer, whichever came first. ld.lld and ld64.lld.
  at_once,
  /// Only while that archive, or its group, is being read. GNU ld and gold.
  in_order,
  /// After every object on the command line. mold, ld64, lld-link and lld for MinGW.
  after_objects,
};

/// In which order a linker takes the members that are waiting. That decides which copy of an inline function is first.
enum class Turn {
  /// In passes from the front of the archive. The ELF linkers.
  by_place,
  /// As they were asked for. lld-link, and lld for MinGW.
  as_requested,
  /// In rounds, each by the alphabetical order of the undefined symbols. ld64.
  by_name,
};

/// Whether a linker takes an archive member to give a common symbol its value, as Fortran's BLOCK DATA needs.
enum class CommonSearch {
  /// gold, and lld without `--fortran-common`, which was its default from 12 to 14.
  never,
  /// For a variable that is not weak. GNU ld and ld64.
  for_variables,
  /// For any definition that is not itself common. mold.
  always,
};

struct Rules {
  // Choosing the inputs. The two enums say which linker does what.
  Extraction extraction = Extraction::at_once;
  Turn turn = Turn::by_place;
  /// ld64.lld and lld-link meet an archive's symbols in the order of its index, which some archivers sort by name.
  bool follows_archive_index = false;
  /// mold before 2.3, ld64 and ld64.lld ignore a library that is named again, even if it is then to be taken whole.
  bool reads_archive_once = false;
  /// Later mold does so only for a second `-l` of the same name.
  bool ignores_repeated_library_option = false;
  /// ld64 and ld64.lld know an archive by its path as it is spelt, so `./lib.a` is not `lib.a`.
  bool knows_archives_by_spelling = false;
  /// ELF linkers add a second copy of each member already taken when an archive is named again, to be taken whole.
  bool repeats_members = true;
  /// GNU ld, gold and mold search on past a library that is for another processor. lld stops there.
  bool skips_incompatible_libraries = true;
  /// GNU ld forgets an `--as-needed` library that nothing before it needs, so later inputs cannot use it.
  bool drops_unneeded_libraries = false;
  /// lld records an `--as-needed` library as needed only if a section that stays refers to it.
  bool dead_code_needs_no_library = false;
  /// mold follows an `--as-needed` library's own references only once an object requires something of that library.
  bool defers_unneeded_libraries = false;
  /// mold keeps only the first mention of a shared library, so a later one cannot undo `--as-needed`.
  bool ignores_repeated_shared_library = false;
  /// mold 2 also counts a weak reference, or another library's, as a need for a library.
  bool any_reference_needs_library = false;
  /// ELF linkers extract members, and keep sections, for the symbols that a shared library needs.
  bool extracts_for_libraries = true;
  /// Of several COMDAT copies or weak definitions, mold keeps the one that is first on the command line, counting
  /// an archive's members in their stored order. The others keep the one that they happened to load first.
  bool earliest_copy_wins = false;
  /// ld64 and ld64.lld drop the bytes of a weak definition that loses. Elsewhere its section stays.
  bool drops_losing_definitions = false;
  /// Of a dylib's weak definition and a later archive's, ld64 and ld64.lld take the archive's.
  bool searches_past_weak_imports = false;
  /// ld64, ld64.lld and mold prefer a weak definition to a common symbol. The others prefer the common symbol.
  bool weak_beats_common = false;
  /// The enum says which linker does what.
  CommonSearch common_search = CommonSearch::never;
  /// ld64 and ld64.lld export a weak definition if any copy is visible. ELF linkers hide it if any mention is hidden.
  bool any_visible_copy_exports = false;
  /// lld and mold accept two copies of i386's `__x86.get_pc_thunk.bx`, which old glibc has in `.gnu.linkonce`.
  bool excuses_pc_thunks = false;
  /// ld.lld, ld64 and ld64.lld add the libraries that an object names, as `#pragma comment(lib)` does.
  bool links_named_libraries = false;
  /// mold reports an undefined symbol only where a reference that stays is not weak. The others go by the symbol.
  bool judges_each_reference = false;
  /// lld-link, and lld for MinGW, make `__imp_name` for a `name` of the image, and then keep nothing for it.
  bool makes_local_imports = false;
  /// ld64 chooses among weak definitions by Atom::weak_rank.
  bool ranks_weak_definitions = false;
  /// GNU ld and gold keep only the first `.gnu.linkonce` section of a name. lld and mold keep them all.
  bool merges_linkonce = false;
  /// lld's `--wrap` also redirects references from the file that defines the symbol.
  bool wraps_definitions = false;
  /// GNU ld, gold and mold run GCC's LTO plugin. lld reads a fat object's machine code instead.
  bool runs_gcc_plugin = true;
  /// MinGW's linkers let an import library's `__imp_name` satisfy a reference to a variable `name`.
  bool imports_automatically = false;
  /// lld-link, and lld for MinGW, obey an object's `/INCLUDE`, `/DEFAULTLIB` and `/ALTERNATENAME`. MinGW's GNU ld
  /// obeys only `/EXPORT`.
  bool obeys_all_directives = false;
  /// For lld-link's `/INCLUDEOPTIONAL`, and `-u` in lld for MinGW, a symbol is a root only if it has to be extracted.
  bool undefined_option_only_extracts = false;
  /// lld-link, and lld for MinGW, report an undefined symbol even if only code that they drop refers to it.
  bool dead_code_needs_definitions = false;
  /// mold rejects a script that has a SECTIONS command.
  bool reads_layout_scripts = true;
  /// gold and ld64 reject collection together with `-r`.
  bool collects_partial_links = true;
  /// GNU ld accepts those two only with an entry point or `-u`.
  bool partial_links_need_root = false;
  /// lld matches a script's file pattern against `archive:member`. GNU ld and gold use the member's name alone.
  bool patterns_see_archive = false;
  /// lld's KEEP also protects the files that EXCLUDE_FILE leaves out of the pattern.
  bool keep_ignores_excluded_files = false;

  // Roots.
  /// GNU ld has `_start` from ENTRY in its default script, so with `-T` only that script or `-e` gives it a root.
  bool default_entry_is_in_script = false;
  /// ld.lld only extracts members for `--undefined-glob`. mold and lld-link keep what their patterns match.
  bool undefined_patterns_are_roots = true;
  /// The section names that each linker always keeps.
  NameSet root_names;
  /// GNU ld keeps these through KEEP in its default script, so a script that replaces that one loses them.
  NameSet default_script_root_names;
  /// The symbols that lld for MinGW keeps if they are defined, since it does not follow `.eh_frame` to them.
  NameSet root_symbols;
  /// lld-link 22 keeps `_tls_used` if it is defined. lld-link 14 and MinGW's GNU ld collect it.
  bool tls_directory_is_root = false;
  /// MinGW's GNU ld keeps these even under a script that does not, but then follows none of their relocations.
  NameSet unswept_names;
  /// lld-link, and lld for MinGW, can drop only COMDAT sections. Every other section is a root.
  bool collects_only_comdats = false;
  /// All but GNU ld keep a section whose type is SHT_INIT_ARRAY or its like, whatever its name.
  bool initializer_types_are_roots = true;
  /// gold and mold keep a note even if it belongs to a group.
  bool grouped_notes_are_roots = false;
  /// mold before 2.42 keeps every section that is named like a C identifier.
  bool identifier_names_are_roots = false;
  /// lld never treats an SHF_LINK_ORDER section as a root, even under KEEP.
  bool link_order_is_never_root = false;
  /// ld64 keeps every section of an object that lacks `.subsections_via_symbols`.
  bool unsplit_sections_are_roots = false;
  /// ld64 never treats an entry of a `live_support` section as a root, even if it is marked `used`.
  bool live_support_is_never_root = false;
  /// All ELF linkers but mold keep `_init` and `_fini`, or the symbols that `-init` and `-fini` name.
  bool init_symbols_are_roots = true;
  /// lld, gold and mold 2 keep what a script assignment or `--defsym` reads, even if nothing uses the result.
  bool assignments_are_roots = true;
  /// SHF_GNU_RETAIN came with lld 13 and binutils 2.36. MinGW's GNU ld ignores an object's `/INCLUDE`.
  bool knows_retain = true;
  /// GNU ld and gold honour SHF_GNU_RETAIN only if the object's OS/ABI byte is GNU's or FreeBSD's.
  bool retain_needs_gnu_abi = false;
  /// gold, mold and lld before 20 keep what `-E` exports even in a static program, which exports nothing.
  bool static_programs_export = true;
  /// All but GNU ld do the same for `--export-dynamic-symbol` and `--dynamic-list`.
  bool static_programs_export_listed = true;
  /// gold keeps a symbol on such a list even if a version script makes it local.
  bool export_lists_beat_version_scripts = false;
  /// All but lld keep a symbol that has its version from `.symver`, even if that version's script makes it local.
  bool symver_beats_version_scripts = true;
  /// mold keeps what `--dynamic-list-data` exports. GNU ld and gold collect it first.
  bool keeps_listed_variables = false;
  /// mold 2 exports what a version script calls global, even from a program.
  bool version_scripts_export = false;
  /// GNU ld keeps a file's unallocated sections only if one of its allocated sections stays.
  bool unallocated_need_live_file = false;

  // Edges.
  /// A reference to `__start_X` or `__stop_X` keeps every input section X in GNU ld, gold, mold and lld before 13.
  bool bounds_keep = false;
  /// In lld 13 and GNU ld 2.37 onwards, `-z start-stop-gc` and `-z nostart-stop-gc` decide `bounds_keep`.
  bool has_bounds_switch = false;
  /// lld follows that edge for names that start with `__libc_` whatever the switch says, for glibc's sake.
  bool bounds_keep_libc_sections = false;
  /// gold and mold follow that edge to SHF_LINK_ORDER sections too.
  bool bounds_keep_link_order = false;
  /// gold follows that edge even if a script assigns the bounds.
  bool assigned_bounds_keep = false;
  /// GNU ld defines a bound in the first input section, so whatever keeps the symbol keeps that one section.
  bool bounds_live_in_first_input = false;
  /// lld and GNU ld keep every member of a group if they keep one.
  bool follows_groups = false;
  /// lld, GNU ld and lld-link keep a section that SHF_LINK_ORDER or a COFF association ties to a live one. MinGW's
  /// GNU ld does not.
  bool follows_link_order = false;
  /// GNU ld drops an SHF_LINK_ORDER section with the one that it is tied to, whatever else would keep it.
  bool link_order_overrules = false;
  /// GNU ld follows the relocations of an unallocated section that KEEP or a reference keeps.
  bool follows_unallocated = false;
  /// lld, and MinGW's GNU ld, keep what `.eh_frame` points at even for a function that they drop.
  bool keeps_dead_exception_tables = false;
  /// lld and mold keep the personality routine of a function that they drop.
  bool keeps_dead_personalities = false;

  // Bounds and layout.
  /// lld-link, and lld for MinGW, never define `__start_X` or `__stop_X`.
  bool defines_bounds = true;
  /// ld64 and ld64.lld define the bounds of any section, and make an empty one if there is none.
  bool always_defines_bounds = false;
  /// GNU ld and gold define bounds for a name that starts with a digit.
  bool accepts_leading_digit = false;
  /// All ELF linkers but mold define bounds for a section that is not loaded.
  bool bounds_unallocated = true;
  /// lld defines equal bounds for an output section that a script names, even if no input is left in it.
  bool bounds_empty_script_sections = false;
  /// gold binds to the bounds that a shared library exports, and then drops this module's own entries.
  bool prefers_library_bounds = false;
  /// mold makes the bounds local, so no shared library can see them.
  bool hides_bounds = false;
  /// All ELF linkers but mold fail if a program's shared library needs a symbol that nothing defines.
  bool checks_library_references = true;
  /// mold before 2.35 ignores `--no-allow-shlib-undefined`, and the linkers for Mach-O and PE have no such check.
  bool can_check_library_references = true;
  /// Apple's and Microsoft's linkers fail if nothing defines a program's entry point. The others warn.
  bool needs_entry = false;
  /// With `-dead_strip`, ld64 accepts two definitions of a symbol that it strips, or one from an archive.
  bool excuses_stripped_duplicates = false;
  /// mold 1 puts read-only and writable inputs of one name in two output sections, and bounds only one.
  bool splits_by_permission = false;
  /// GNU ld, gold and mold 2 put the pointers of `.ctors` in `.init_array`.
  bool converts_ctors = false;
  /// ld64 keeps each atom at the same offset from its section's alignment as it had in the object.
  bool keeps_alignment_phase = false;

  // Warnings, which matter if the command makes them errors.

  /// GNU ld, lld and mold from 2.33 warn of a program with no `_start`.
  bool warns_of_default_entry = false;
  /// They and gold warn if nothing defines the entry point that the command names.
  bool warns_of_named_entry = true;
  /// GNU ld and gold print the text of `.gnu.warning.NAME` if NAME is used.
  bool warns_of_deprecated_symbols = false;
  /// GNU ld from 2.39 warns of an object that makes the stack executable.
  bool warns_of_executable_stack = false;
  /// An x86 object with no note about the stack asks for an executable one. Debian's 2.44 is configured otherwise.
  bool assumes_executable_stack = false;

  // Defects.
  /// GNU ld crashes if a PIE or library needs the default-visibility bounds of a section that it wholly collected.
  bool crashes_on_collected_bounds = false;
  /// gold stops with an internal error on a relocation in an empty `.init_array`.
  bool crashes_on_no_op_initializer = false;
  /// Those of Options::disputed that this linker refuses.
  NameSet rejected_options;
  /// GNU ld takes any start of an option's name that no other shares.
  bool takes_abbreviations = false;
};

}  // namespace inspect::link
