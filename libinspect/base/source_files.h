// What debug info records of the files that were compiled, by which a file at hand can be told from another revision.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "base/address.h"
#include "support/digest.h"

namespace inspect {

/// Its views last only for the call that it is given to.
struct SourceRecord {
  /// As recorded, before any prefix map.
  std::string_view path;
  DigestKind kind = DigestKind::md5;
  /// Empty if none is recorded.
  Bytes checksum;
  /// The file itself, as `-gembed-source` stores it. Empty if it is not there.
  std::string_view text;

  bool has_evidence() const { return !checksum.empty() || !text.empty(); }
};

/// Whether `contents` has the record's checksum, or would have with the other kind of line ending, which a checkout
/// may change. Throws if no checksum can be computed.
bool has_checksum(const SourceRecord& record, Bytes contents);

struct SourceFileQuery {
  /// Asks only for the files of the unit that has this code. A header may change between two units' compilations.
  std::optional<ImageAddress> address;
  /// Leaves out the files that have no checksum and no text.
  bool needs_evidence = false;
};

/// A file comes once for each unit that lists it.
using SourceRecordSink = std::function<void(const SourceRecord&)>;

/// A LineSource is also this if its format can record checksums.
class SourceFileTable {
 public:
  /// A damaged unit is passed over. It may be called from several threads, and calls `sink` on the caller's.
  virtual void list_source_files(const SourceFileQuery& query, const SourceRecordSink& sink) const = 0;

 protected:
  ~SourceFileTable() = default;
};

}  // namespace inspect
