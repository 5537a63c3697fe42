// How gc-sections shows what it found wrong with one link.
#pragma once

#include "cli/json.h"
#include "cli/subcommand.h"
#include "link/diagnosis/diagnosis.h"

namespace xinspect::gc_sections_command {

/// Rows of one kind that a table's text shows without `--all`.
inline constexpr size_t brief_rows = 8;

/// `shows_all` lifts the limits on rows. `only_problems` leaves out what is sound, for a user who asked a question.
void print_findings(const inspect::link::Diagnosis& diagnosis, bool shows_all, bool only_problems);

Json findings_json(const inspect::link::Diagnosis& diagnosis);

Status status_of(const inspect::link::Diagnosis& diagnosis);

}  // namespace xinspect::gc_sections_command
