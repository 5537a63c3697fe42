// The index's table of the checksums and the embedded text of source files.
#pragma once

#include <set>

#include "base/source_files.h"
#include "debuginfo/index/file.h"

namespace inspect::index {

/// Keeps one of each record. For one thread.
class SourceFileEncoder {
 public:
  void add(const SourceRecord& record);
  Encoder encode() const;

 private:
  /// Each as the table holds it.
  std::set<std::string, std::less<>> records_;
  Encoder scratch_;
};

/// The records' views last as long as the file. Returns false for an index of release 0.1, which has no such table.
/// Throws Error on damage.
bool read_source_files(const File& file, const SourceRecordSink& sink);

}  // namespace inspect::index
