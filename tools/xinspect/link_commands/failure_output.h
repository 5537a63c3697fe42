// How gc-sections words the verdict on a link, and each way in which it fails.
#pragma once

#include "cli/json.h"
#include "cli/output.h"
#include "link/diagnosis/diagnosis.h"

namespace xinspect::gc_sections_command {

/// "referred to by main in main.o".
std::string hop_in_words(const inspect::link::Hop& hop);
Json chain_json(const std::vector<inspect::link::Hop>& chain);

/// One row under a heading, and the rows for a list of fixes.
void print_row(Tone tone, std::string_view label, std::string_view text);
void print_fixes(const std::vector<inspect::link::Fix>& fixes);
Json fixes_json(const std::vector<inspect::link::Fix>& fixes);

/// Leaves out those that a table's own report explains.
void print_failures(const inspect::link::Diagnosis& diagnosis, bool shows_all);

/// Who says whether the link succeeds, and whether the model would have said otherwise.
void print_verdict(const inspect::link::Diagnosis& diagnosis);

/// Adds `verdict`, `failures`, `other_failures` and `disagreement`.
void add_verdict(const inspect::link::Diagnosis& diagnosis, Json& document);

}  // namespace xinspect::gc_sections_command
