#include "debuginfo/index/source_files.h"

namespace inspect::index {

static_assert(static_cast<int>(DigestKind::sha1) == 1 && static_cast<int>(DigestKind::sha256) == 2);

void SourceFileEncoder::add(const SourceRecord& record) {
  scratch_.clear();
  scratch_.text(record.path);
  scratch_.number(static_cast<u64>(record.kind));
  scratch_.text(as_text(record.checksum));
  scratch_.text(record.text);
  if (const std::string_view encoded = as_text(scratch_.bytes()); !records_.contains(encoded))
    records_.emplace(encoded);
}

Encoder SourceFileEncoder::encode() const {
  Encoder table;
  table.number(records_.size());
  for (const std::string& record : records_) table.append(as_bytes(record));
  return table;
}

bool read_source_files(const File& file, const SourceRecordSink& sink) {
  const Table& table = file.table(TableId::source_files);
  if (table.size() == 0) return false;
  Reader in = table.read_all();
  for (u64 count = in.read_uleb(); count > 0; --count) {
    SourceRecord record{.path = read_text(in)};
    const u64 kind = in.read_uleb();
    const Bytes checksum = as_bytes(read_text(in));
    record.text = read_text(in);
    // A later release may know more kinds.
    if (kind <= static_cast<u64>(DigestKind::sha256)) {
      record.kind = static_cast<DigestKind>(kind);
      record.checksum = checksum;
    }
    sink(record);
  }
  return true;
}

}  // namespace inspect::index
