#include "link/command/linker.h"

namespace inspect::link {
namespace {

constexpr auto lld_root_names =
    name_set(".init", ".fini", starting(".init_array"), ".jcr", starting(".ctors"), starting(".dtors"));
constexpr auto bfd_script_root_names =
    name_set(".init", ".fini", ".preinit_array", ".init_array", starting(".init_array."), ".fini_array",
             starting(".fini_array."), ".jcr", ".ctors", starting(".ctors."), ".dtors", starting(".dtors."));
constexpr auto gold_root_names =
    name_set(starting(".init"), starting(".fini"), starting(".ctors"), starting(".dtors"), starting(".jcr"),
             starting(".note"), starting(".preinit_array"), starting(".gcc_except_table"));
constexpr auto mold_root_names = name_set(starting(".init"), starting(".fini"), starting(".ctors"), starting(".dtors"));
constexpr auto mingw_root_names = name_set(starting(".vectors"), starting(".ctors"), starting(".dtors"));
constexpr auto mingw_script_root_names =
    name_set(".init", ".fini", ".ctor", ".dtor", ".gcc_except_table", ".jcr", starting(".eh_frame"), starting(".pdata"),
             starting(".xdata"), starting(".idata"), starting(".CRT$XC"), starting(".CRT$XI"), starting(".CRT$XL"),
             starting(".CRT$XP"), starting(".CRT$XT"), ".tls", starting(".tls$"), starting(".rsrc"));
constexpr auto mingw_unswept_names =
    name_set(starting(".idata"), starting(".pdata"), starting(".xdata"), starting(".rsrc"));
constexpr auto mingw_personalities = name_set("___gxx_personality_v0", "___gcc_personality_v0", "_rust_eh_personality");

constexpr auto lld_rejections =
    name_set("require-defined", "dynamic-list-data", "dynamic-list-cpp-new", "dynamic-list-cpp-typeinfo");
constexpr auto gold_rejections = name_set("require-defined", "nostart-stop-gc", "start-stop-gc");
constexpr auto mold_rejections =
    name_set("format", "just-symbols", "dynamic-list-cpp-new", "dynamic-list-cpp-typeinfo");
constexpr auto mold_1_rejections =
    name_set("format", "just-symbols", "dynamic-list-data", starting("dynamic-list-cpp-"));

Rules lld_rules(unsigned version) {
  return {.skips_incompatible_libraries = false,
          .dead_code_needs_no_library = true,
          .common_search = version >= 1200 && version < 1500 ? CommonSearch::for_variables : CommonSearch::never,
          .excuses_pc_thunks = true,
          .links_named_libraries = true,
          .wraps_definitions = true,
          .runs_gcc_plugin = false,
          .patterns_see_archive = true,
          .keep_ignores_excluded_files = true,
          .undefined_patterns_are_roots = false,
          .root_names = lld_root_names,
          .link_order_is_never_root = true,
          .knows_retain = version >= 1300,
          .static_programs_export = version < 2000,
          .symver_beats_version_scripts = false,
          .bounds_keep = version < 1300,
          .has_bounds_switch = version >= 1300,
          .bounds_keep_libc_sections = true,
          .follows_groups = true,
          .follows_link_order = true,
          .keeps_dead_exception_tables = true,
          .keeps_dead_personalities = true,
          .bounds_empty_script_sections = true,
          .warns_of_default_entry = true,
          .rejected_options = lld_rejections};
}

Rules bfd_rules(unsigned version) {
  return {.extraction = Extraction::in_order,
          .drops_unneeded_libraries = true,
          .common_search = CommonSearch::for_variables,
          .merges_linkonce = true,
          .partial_links_need_root = true,
          .default_entry_is_in_script = true,
          .default_script_root_names = bfd_script_root_names,
          .initializer_types_are_roots = false,
          .assignments_are_roots = false,
          .knows_retain = version >= 236,
          .retain_needs_gnu_abi = true,
          .static_programs_export = false,
          .static_programs_export_listed = false,
          .unallocated_need_live_file = true,
          .bounds_keep = version >= 226,
          .has_bounds_switch = version >= 237,
          .bounds_live_in_first_input = true,
          .follows_groups = true,
          .follows_link_order = true,
          .link_order_overrules = true,
          .follows_unallocated = true,
          .accepts_leading_digit = true,
          .converts_ctors = true,
          .warns_of_default_entry = true,
          .warns_of_deprecated_symbols = true,
          .warns_of_executable_stack = version >= 239,
          .assumes_executable_stack = version < 244,
          .crashes_on_collected_bounds = true,
          .takes_abbreviations = true};
}

Rules gold_rules(unsigned version) {
  return {.extraction = Extraction::in_order,
          .merges_linkonce = true,
          .collects_partial_links = false,
          .root_names = gold_root_names,
          .grouped_notes_are_roots = true,
          .knows_retain = version >= 236,
          .retain_needs_gnu_abi = true,
          .export_lists_beat_version_scripts = true,
          .bounds_keep = true,
          .bounds_keep_link_order = true,
          .assigned_bounds_keep = true,
          .accepts_leading_digit = true,
          .prefers_library_bounds = true,
          .converts_ctors = true,
          .warns_of_deprecated_symbols = true,
          .crashes_on_no_op_initializer = true,
          .rejected_options = gold_rejections};
}

Rules mold_rules(unsigned version) {
  return {.extraction = Extraction::after_objects,
          .reads_archive_once = version < 203,
          .ignores_repeated_library_option = true,
          .defers_unneeded_libraries = true,
          .ignores_repeated_shared_library = true,
          .any_reference_needs_library = version >= 200,
          .earliest_copy_wins = true,
          .weak_beats_common = true,
          .common_search = CommonSearch::always,
          .excuses_pc_thunks = true,
          .judges_each_reference = true,
          .reads_layout_scripts = false,
          .root_names = mold_root_names,
          .grouped_notes_are_roots = true,
          .identifier_names_are_roots = version < 242,
          .init_symbols_are_roots = false,
          .assignments_are_roots = version >= 200,
          .keeps_listed_variables = true,
          .version_scripts_export = version >= 200,
          .bounds_keep = true,
          .bounds_keep_link_order = true,
          .keeps_dead_personalities = true,
          .bounds_unallocated = false,
          .hides_bounds = true,
          .checks_library_references = false,
          .can_check_library_references = version >= 235,
          .splits_by_permission = version < 200,
          .converts_ctors = version >= 200,
          .warns_of_default_entry = version >= 233,
          .warns_of_named_entry = version >= 233,
          .rejected_options = version >= 200 ? NameSet(mold_rejections) : mold_1_rejections};
}

Rules apple_rules(bool is_ld64) {
  return {.extraction = is_ld64 ? Extraction::after_objects : Extraction::at_once,
          .turn = Turn::by_name,
          .follows_archive_index = !is_ld64,
          .reads_archive_once = true,
          .knows_archives_by_spelling = true,
          .repeats_members = false,
          .extracts_for_libraries = false,
          .drops_losing_definitions = true,
          .searches_past_weak_imports = true,
          .weak_beats_common = true,
          .common_search = is_ld64 ? CommonSearch::for_variables : CommonSearch::never,
          .any_visible_copy_exports = true,
          .links_named_libraries = true,
          .ranks_weak_definitions = is_ld64,
          .collects_partial_links = !is_ld64,
          .unsplit_sections_are_roots = is_ld64,
          .live_support_is_never_root = is_ld64,
          .always_defines_bounds = true,
          .can_check_library_references = false,
          .needs_entry = true,
          .excuses_stripped_duplicates = is_ld64,
          .keeps_alignment_phase = is_ld64};
}

Rules lld_coff_rules(bool is_mingw, bool keeps_tls_directory) {
  return {.extraction = Extraction::after_objects,
          .turn = Turn::as_requested,
          .follows_archive_index = true,
          .repeats_members = false,
          .extracts_for_libraries = false,
          .makes_local_imports = true,
          .runs_gcc_plugin = false,
          .imports_automatically = is_mingw,
          .obeys_all_directives = true,
          .undefined_option_only_extracts = true,
          .dead_code_needs_definitions = true,
          .root_symbols = is_mingw ? mingw_personalities : NameSet(),
          .tls_directory_is_root = keeps_tls_directory,
          .collects_only_comdats = true,
          .follows_link_order = true,
          .defines_bounds = false,
          .can_check_library_references = false,
          .needs_entry = true};
}

Rules bfd_coff_rules() {
  return {.extraction = Extraction::in_order,
          .extracts_for_libraries = false,
          .imports_automatically = true,
          .partial_links_need_root = true,
          .root_names = mingw_root_names,
          .default_script_root_names = mingw_script_root_names,
          .unswept_names = mingw_unswept_names,
          .assignments_are_roots = false,
          .knows_retain = false,
          .bounds_live_in_first_input = true,
          .keeps_dead_exception_tables = true,
          .accepts_leading_digit = true,
          .can_check_library_references = false,
          .takes_abbreviations = true};
}

}  // namespace

Rules Linker::rules() const {
  switch (family) {
    case Family::lld: return lld_rules(version);
    case Family::bfd: return bfd_rules(version);
    case Family::gold: return gold_rules(version);
    case Family::mold: return mold_rules(version);
    case Family::ld64: return apple_rules(true);
    case Family::ld64_lld: return apple_rules(false);
    // Microsoft's linker could not be measured. lld-link is written to stand in for it, so it is taken to agree.
    case Family::msvc: return lld_coff_rules(false, true);
    case Family::lld_link: return lld_coff_rules(false, version >= 1500);
    case Family::lld_mingw: return lld_coff_rules(true, version >= 1500);
    case Family::bfd_mingw: return bfd_coff_rules();
  }
  return {};
}

}  // namespace inspect::link
