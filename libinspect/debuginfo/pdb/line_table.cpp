#include "debuginfo/pdb/line_table.h"

#include "base/radix_sort.h"

namespace inspect::pdb {

LineTable::LineTable(Bytes subsection) : subsection_(subsection) {
  Reader in = subsection_reader(subsection);
  extent.start = read_place(in);
  in.skip(2);  // flags
  extent.size = in.read_u32();
}

void LineTable::read_rows(std::vector<Row>& rows) const {
  constexpr u32 line_mask = 0xffffff;
  rows.clear();
  rows.reserve(subsection_.size() / 8);
  Reader in = subsection_reader(subsection_).at(6);
  const bool has_columns = (in.read_u16() & 1) != 0;
  in.skip(4);  // the size of the code
  while (!in.at_end()) {
    const u32 file = in.read_u32();
    const u32 count = in.read_u32();
    Reader block = in.take(u64{in.read_u32()} - 12);
    for (Reader lines = block.take_records(count, 8); !lines.at_end();) {
      const u32 offset = lines.read_u32();
      const u32 line = without_marker(lines.read_u32() & line_mask);
      const u32 column = has_columns ? block.take(4).read_u16() : 0;
      rows.push_back({offset, {file, line, line == 0 ? 0 : column}});
    }
  }
  radix_sort(rows, [](const Row& row) { return u64{row.offset}; });
}

std::span<const LineTable::Row> LineTable::rows(Arena& arena) const {
  return rows_.get(arena, [&] {
    std::vector<Row> rows;
    read_rows(rows);
    return arena.copy(rows);
  });
}

}  // namespace inspect::pdb
