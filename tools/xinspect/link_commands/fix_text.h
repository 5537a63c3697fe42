// How gc-sections words fixes and notes.
#pragma once

#include "link/diagnosis/fix.h"
#include "link/diagnosis/note.h"

namespace xinspect::gc_sections_command {

/// "mark pear __attribute__((used)), and link with -u pear".
std::string fix_in_words(const inspect::link::Fix& fix);

/// The notes, and then a sentence for each fix that did not work.
inspect::link::Sentences notes_in_words(const std::vector<inspect::link::Note>& notes,
                                        const std::vector<inspect::link::FailedFix>& failed_fixes);

}  // namespace xinspect::gc_sections_command
