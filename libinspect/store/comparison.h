// Whether two files are forms of one build. Stripping, packing, dwz and a new run path all change a file's bytes, and
// none changes its instructions or the lines that it gives for them.
#pragma once

#include "symbolize/module.h"

namespace inspect::store {

/// For a file that is stored for its lines.
SourceKind kind_of_lines_in(const Binary& file);

/// Whether two binaries have other instructions in a section that both have.
bool has_other_code(const Binary& one, const Binary& other);

struct LineComparison {
  /// An address for which the two give other answers, with both of those. Empty if there is none.
  std::string difference;
  /// 1 if only the new one has answers that the other lacks, -1 if only the stored one has, and otherwise 0.
  int gain = 0;
};

/// Asks both about all of the code. Either may be an index.
LineComparison compare_lines(const Module& added, const Module& stored, unsigned threads);

}  // namespace inspect::store
