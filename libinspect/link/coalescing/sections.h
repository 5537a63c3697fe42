#pragma once

#include "link/coalescing/report.h"

namespace inspect::coalescing {

struct SectionSurvey {
  std::vector<CoalescedSection> sections;
  std::vector<Problem> problems;
};

/// Splits each S_COALESCED section of a Mach-O file at its symbols, and checks the sections and the stab blocks.
SectionSurvey survey_sections(const Binary& binary);

}  // namespace inspect::coalescing
