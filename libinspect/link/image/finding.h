#pragma once

#include "link/diagnosis/fix.h"

namespace inspect::link {

/// Something that is wrong with the output of a link that succeeds.
struct ImageFinding {
  /// As JSON spells it.
  std::string_view kind;
  /// Otherwise it is a note.
  bool is_problem = false;
  std::string symbol;
  std::string summary;
  Words notes;
  std::vector<Fix> fixes;
};

}  // namespace inspect::link
