// The sentences and names that gc-sections gives to a table and to a group of registrations.
#pragma once

#include "link/diagnosis/diagnosis.h"

namespace xinspect::gc_sections_command {

/// "links, but silently loses 16 of 24 bytes".
std::string summary_of(const inspect::link::TableReport& table);
std::string summary_of(const inspect::link::RegistrationReport& report);

/// The table's own notes, and what the model said if the linker overrules it.
std::vector<std::string> notes_on(const inspect::link::TableReport& table);

/// What the other linkers would do: one sentence for those that agree.
std::vector<std::string> others_in_words(const inspect::link::TableReport& table);

/// Empty if there was no real link.
std::string measurement_in_words(const inspect::link::TableReport& table);

/// As JSON spells them.
std::string_view kind_of(const inspect::link::TableReport& table);
std::string_view kind_of(const inspect::link::RegistrationReport& report);

}  // namespace xinspect::gc_sections_command
