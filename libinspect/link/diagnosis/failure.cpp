#include "link/diagnosis/failure.h"

namespace inspect::link {

std::string_view name_of(Witness witness) {
  switch (witness) {
    case Witness::linker: return "linker";
    case Witness::output: return "output";
    case Witness::log: return "log";
    case Witness::model: break;
  }
  return "model";
}

std::string_view name_of(FailureCause cause) {
  switch (cause) {
    case FailureCause::undefined: return "undefined";
    case FailureCause::library_not_named: return "library-not-named";
    case FailureCause::object_not_named: return "object-not-named";
    case FailureCause::cxx_runtime_not_named: return "cxx-runtime-not-named";
    case FailureCause::instrumented: return "instrumented";
    case FailureCause::system_call: return "system-call";
    case FailureCause::library_order: return "library-order";
    case FailureCause::other_linkage: return "other-linkage";
    case FailureCause::other_abi: return "other-abi";
    case FailureCause::other_version: return "other-version";
    case FailureCause::other_signature: return "other-signature";
    case FailureCause::key_function: return "key-function";
    case FailureCause::no_rtti: return "no-rtti";
    case FailureCause::other_architecture: return "other-architecture";
    case FailureCause::static_definition: return "static-definition";
    case FailureCause::hidden_definition: return "hidden-definition";
    case FailureCause::hidden_reference: return "hidden-reference";
    case FailureCause::archive_without_index: return "archive-without-index";
    case FailureCause::archive_index_incomplete: return "archive-index-incomplete";
    case FailureCause::dropped_by_lto: return "dropped-by-lto";
    case FailureCause::script_symbol: return "script-symbol";
    case FailureCause::dead_code: return "dead-code";
    case FailureCause::needed_by_library: return "needed-by-library";
    case FailureCause::table_bounds: return "table-bounds";
    case FailureCause::duplicate_symbol: return "duplicate-symbol";
    case FailureCause::discarded_section: return "discarded-section";
    case FailureCause::losing_group: return "losing-group";
    case FailureCause::region_full: return "region-full";
    case FailureCause::relocation_out_of_range: return "relocation-out-of-range";
    case FailureCause::not_position_independent: return "not-position-independent";
    case FailureCause::float_abi: return "float-abi";
    case FailureCause::missing_input: return "missing-input";
    case FailureCause::rejected_option: return "rejected-option";
    case FailureCause::output_folder_missing: return "output-folder-missing";
    case FailureCause::output_folder_read_only: return "output-folder-read-only";
    case FailureCause::output_locked: return "output-locked";
    case FailureCause::output_is_folder: return "output-is-folder";
    case FailureCause::output_is_input: return "output-is-input";
    case FailureCause::other: break;
  }
  return "other";
}

}  // namespace inspect::link
