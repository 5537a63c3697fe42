// The options of Apple's linkers and ld64.lld, without their first dash. They include all
// that Xcode's build system, swiftlang/swift-build, passes or recognises.
#pragma once

#include <array>
#include <string_view>
#include "support/name_set.h"

namespace inspect::link::apple {

inline constexpr auto without_value = name_set(
    starting("-bp-"), starting("-call-graph-"), "-check-category-conflicts", starting("-codegen-data-"),
    starting("-color-diagnostics"), starting("-compression-sort"), starting("-cs-profile-"), "-dead-strip-duplicates",
    starting("-deduplicate"), "-demangle", "-disable_verify", "-end-lib", starting("-error-limit="), starting("-icf="),
    starting("-ignore-auto-link-option="), starting("-irpgo-"), "-keep-icf-stabs", starting("-load-pass-plugin="),
    starting("-lto-"), starting("-no-bp-"), starting("-no-call-graph-"), "-no-color-diagnostics",
    starting("-no-compression-sort"), starting("-no-deduplicate"), "-no-demangle", starting("-no-pgo-"),
    starting("-no-separate-cstring"), "-no-tail-merge-strings", starting("-no-warn-"), starting("-pgo-"),
    starting("-print-"), starting("-read-workers="), starting("-reproduce="), starting("-separate-cstring"),
    starting("-slop_scale="), "-start-lib", "-strict-auto-link", "-tail-merge-strings", starting("-thinlto-"),
    starting("-threads="), starting("-time-trace"), starting("-verbose-"), starting("-warn-"), "M", starting("O"),
    "ObjC", "S", "Si", "Sn", "Sp", "X", "Z", "add_mergeable_debug_hook", "add_source_version", "add_split_seg_info",
    "adhoc_codesign", "all_load", "allow_dead_duplicates", "allow_heap_execute",
    "allow_simulator_linking_to_macosx_dylibs", "allow_stack_execute", "allow_sub_type_mismatches",
    "application_extension", "arch_errors_fatal", "arch_multiple", "b", "bind_at_load", "bitcode_bundle",
    "bitcode_hide_symbols", "bitcode_verify", "bundle", "classic_linker", "const_selrefs", "d", "data_const",
    "data_in_code_info", "dead_strip", "dead_strip_dylibs", "debug_snapshot", "debug_variant", "demangle",
    "dependent_dr_info", "dylib", "dylinker", "dynamic", "dynamiclib", "encryptable", "execute", "export_dynamic",
    "fallback_ldprime", "fatal_warnings", "fixup_chains", starting("fixup_chains_"), "flat_namespace",
    "flto-codegen-only", "force_cpusubtype_ALL", "force_flat_namespace", "force_load_swift_libs", "function_starts",
    "headerpad_max_install_names", "ignore_auto_link", "ignore_optimization_hints", "implicit_pagezero", "init_offsets",
    "interposable", "keep_dwarf_unwind", "keep_private_externs", "keep_relocs", "kernel", "kext", "kexts_use_stubs",
    "ld64", "ld_classic", "ld_new", "ld_prime", "lto_softload_runtime_symbols", "m", "make_mergeable",
    "mark_dead_strippable_dylib", "merge_zero_fill_sections", "multi_module", "new_linker",
    "no-deduplicate-symbol-strings", "no_adhoc_codesign", "no_application_extension", "no_arch_warnings",
    "no_auth_data", "no_branch_islands", "no_compact_linkedit", "no_compact_unwind", "no_const_selrefs",
    "no_data_const", "no_data_in_code_info", "no_dead_strip_inits_and_terms", "no_deduplicate", "no_dependent_dr_info",
    "no_dtrace_dof", "no_dwarf_unwind", "no_dynamic_access", "no_eh_labels", "no_encryption", "no_exported_symbols",
    "no_fixup_chains", "no_function_starts", "no_huge", "no_implicit_dylibs", "no_inits", "no_keep_dwarf_unwind",
    "no_kext_objects", "no_lto_softload_runtime_symbols", "no_merged_libraries_hook", "no_new_main",
    "no_objc_category_merging", "no_objc_relative_method_lists", "no_order_data", "no_order_inits", "no_pie",
    "no_shared_cache_eligible", "no_source_version", "no_uuid", starting("no_warn_"), "no_weak_exports",
    "no_weak_imports", "no_zero_fill_sections", "noall_load", "nofixprebinding", "nomultidefs", starting("noprebind"),
    "noseglinkedit", "not_for_dyld_shared_cache", "objc_category_merging", starting("objc_gc"),
    "objc_relative_method_lists", starting("objc_stubs_"), "order_file_statistics", "page_align_data_atoms", "pie",
    "prebind", starting("prebind_"), "preload", "print_statistics", "private_bundle", "r", "random_uuid",
    "read_only_stubs", "rebase_section", "remove_swift_reflection_metadata_sections", "reproducible", "root_safe",
    "run_init_lazily", "s", "save-temps", "sdk_imports_each_object", "search_dylibs_first",
    "search_in_sparse_frameworks", "search_paths_first", "sectorder_detail", "seglinkedit", "setuid_safe",
    "simulator_support", "single_module", "slow_stubs", "static", "t", "text_exec", "threaded_starts_section",
    "trace_symbol_layout", "twolevel_namespace", "twolevel_namespace_hints", "v", "verbose_deduplicate",
    "verbose_optimization_hints", "version_details", "version_load_command", "w", starting("warn_"), "whatsloaded",
    "why_load", "whyload", "x");

inline constexpr auto with_one_value = name_set(
    "-error-limit", "-reproduce", "F", "L", "U", "Y", "add_ast_path", "add_linker_option", "alias_list",
    "allowable_client", "arch", "arch-variant", "assert_weak_framework", "assert_weak_library", "bitcode_process_mode",
    "bitcode_symbol_map", "bridgeos_version_min", "bundle_loader", "cache_path_lto", "client_name", "commons",
    "compatibility_version", "current_version", "delay_framework", "delay_library", "dependency_info",
    "dirty_data_list", "dot", "driverkit_version_min", "dtrace", "dyld_env", "dylib_compatibility_version",
    "dylib_current_version", "dylib_file", "dylib_install_name", "dylinker_install_name", "e", "executable_path",
    "exported_symbol", "exported_symbols_list", "exported_symbols_order", "filelist", "final_output", "force_load",
    "force_symbol_not_weak", "force_symbol_weak", "force_symbols_coalesce_list", "force_symbols_not_weak_list",
    "force_symbols_weak_list", "framework", "headerpad", "image_base", "image_suffix", "init", "install_name",
    "interposable_list", "ios_simulator_version_min", "ios_version_min", "iosmac_version_min", "iphoneos_version_min",
    "kext_objects_dir", "lazy_framework", "lazy_library", "load_hidden", "lto_library", "maccatalyst_version_min",
    "macos_version_min", "macosx_version_min", "map", "max_default_common_align", "max_relative_cache_size_lto", "mcpu",
    "merge_framework", "merge_library", "mllvm", "multiply_defined", "multiply_defined_unused", "needed_framework",
    "needed_library", "no_merge_framework", "no_merge_library", "non_global_symbols_no_strip_list",
    "non_global_symbols_strip_list", "o", "objc_abi_version", "objc_class_ro_signing_mismatch", "object_path_lto",
    "order_file", "oso_prefix", "pagezero_size", "prune_after_lto", "prune_interval_lto", "read_only_relocs",
    "reexport_framework", "reexport_library", "reexported_symbols_list", "rpath", "sdk_imports", "sdk_imports_api_list",
    "sdk_version", "sect_diff_relocs", "seg1addr", "seg_addr_table", "seg_addr_table_filename", "segalign",
    "segment_order", "segs_read_only_addr", "segs_read_write_addr", "snapshot_dir", "source_version", "stack_addr",
    "stack_size", "sub_library", "sub_umbrella", "syslibroot", "target", "trace_symbol_layout_file",
    "tvos_simulator_version_min", "tvos_version_min", "u", "uikitformac_version_min", "umbrella", "unaligned_pointers",
    "undefined", "unexported_symbol", "unexported_symbols_list", "upward_framework", "upward_library",
    "watchos_simulator_version_min", "watchos_version_min", "weak_framework", "weak_library",
    "weak_reference_mismatches", "why_live");

inline constexpr auto with_two_values =
    name_set("add_empty_section", "alias", "move_to_ro_segment", "move_to_rw_segment", "rename_segment",
             "section_order", "sectobjectsymbols", "seg_page_size", "segaddr");

inline constexpr auto with_three_values =
    name_set("platform_version", "sectalign", "sectcreate", "sectorder", "segcreate", "segprot");

inline constexpr auto with_four_values = name_set("rename_section");

inline constexpr std::array<NameSet, 5> by_value_count{without_value, with_one_value, with_two_values,
                                                       with_three_values, with_four_values};

/// A library's name is joined to these, as in `-weak-lz`.
inline constexpr std::array<std::string_view, 11> library_prefixes{
    "lazy-l",   "l",        "weak-l",  "assert-weak-l", "needed-l",  "reexport-l",
    "upward-l", "hidden-l", "delay-l", "merge-l",       "no_merge-l"};

/// The value is the path of an archive, a dynamic library, or the program that will load a bundle.
inline constexpr auto naming_a_library = name_set(
    "assert_weak_library", "bundle_loader", "delay_library", "force_load", "lazy_library", "load_hidden",
    "merge_library", "needed_library", "no_merge_library", "reexport_library", "upward_library", "weak_library");

/// These can move an entry out from between a section's bounds.
inline constexpr auto moving_sections =
    name_set("dirty_data_list", "move_to_ro_segment", "move_to_rw_segment", "rename_section", "rename_segment");

/// These make the linker write a file.
inline constexpr auto writing =
    name_set(starting("-codegen-data-"), starting("-print-symbol-order"), starting("-reproduce"), "debug_snapshot",
             "kext_objects_dir", "snapshot_dir", starting("-thinlto-emit"), starting("-thinlto-index"),
             starting("-time-trace"), "bitcode_symbol_map", "cache_path_lto", "dependency_info", "dot", "map", "o",
             "object_path_lto", "save-temps", "sdk_imports", "sdk_imports_each_object", "trace_symbol_layout_file");

}  // namespace inspect::link::apple
