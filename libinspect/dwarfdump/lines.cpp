#include "dwarfdump/lines.h"

#include "support/path.h"

namespace inspect::dwarfdump {
namespace {

struct Program {
  std::shared_ptr<Dwarf_Line_Context_s> context;
  u64 version = 0;
};

Program open_program(const Entry& top) {
  Dwarf_Unsigned version = 0;
  Dwarf_Small table_count = 0;
  Dwarf_Line_Context context = nullptr;
  if (!call(LIBDWARF(dwarf_srclines_b), top.handle(), &version, &table_count, &context)) return {};
  return {{context, LIBDWARF(dwarf_srclines_dealloc_b)}, version};
}

/// By file number. Debian's libdwarf takes the wrong file for a row of DWARF 5, but its list of them is right.
std::vector<std::string> read_files(const Entry& top, const Program& program) {
  char** paths = nullptr;
  Dwarf_Signed count = 0;
  if (program.context == nullptr || !call(LIBDWARF(dwarf_srcfiles), top.handle(), &paths, &count)) return {};
  // In DWARF 5 the first folder is the unit's own, yet libdwarf puts a relative one under itself.
  const std::string folder = std::string(top.text(DW_AT_comp_dir)) + "/";
  const std::string doubled = folder + folder;
  std::vector<std::string> files(program.version >= 5 ? 0 : 1);
  for (char* path : std::span(paths, static_cast<size_t>(count))) {
    const bool is_doubled = program.version >= 5 && std::string_view(path).starts_with(doubled);
    files.emplace_back(path + (is_doubled ? folder.size() : 0));
    LIBDWARF(dwarf_dealloc)(top.unit().file.debug(), path, DW_DLA_STRING);
  }
  LIBDWARF(dwarf_dealloc)(top.unit().file.debug(), static_cast<void*>(paths), DW_DLA_LIST);
  return files;
}

}  // namespace

LineTable::LineTable(const Unit& unit) {
  const Entry top = unit.skeleton();
  const Program program = open_program(top);
  Dwarf_Line* lines = nullptr;
  Dwarf_Signed count = 0;
  if (program.context == nullptr ||
      !call(LIBDWARF(dwarf_srclines_from_linecontext), program.context.get(), &lines, &count))
    return;
  files_ = read_files(top, program);
  std::vector<Row> sequence;
  for (Dwarf_Line line : std::span(lines, static_cast<size_t>(count))) {
    sequence.push_back(read_row(line));
    if (!sequence.back().ends_sequence) continue;
    const size_t first = rows_.size();
    add_sequence(unit.part, sequence);
    if (starts_in_file_zero && program.version >= 5) correct_first_file(*unit.part.module, first);
    sequence.clear();
  }
  if (!sequence.empty()) fail("the last sequence has no end");
}

Row LineTable::read_row(Dwarf_Line line) const {
  Row row{.address = get(LIBDWARF(dwarf_lineaddr), line),
          .ends_sequence = get(LIBDWARF(dwarf_lineendsequence), line) != 0};
  if (row.ends_sequence) return row;
  const u64 file = get(LIBDWARF(dwarf_line_srcfileno), line);
  if (file >= files_.size()) fail("the row at {:#x} names file {}, which is not in the table", row.address, file);
  row.file = files_[file];
  row.line = static_cast<u32>(get(LIBDWARF(dwarf_lineno), line));
  row.column = static_cast<u32>(get(LIBDWARF(dwarf_lineoff_b), line));
  row.is_statement = get(LIBDWARF(dwarf_linebeginstatement), line) != 0;
  return row;
}

void LineTable::add_sequence(const Part& part, std::span<const Row> sequence) {
  if (!part.moves) {
    if (part.is_kept({sequence.front().address, sequence.back().address}))
      rows_.insert(rows_.end(), sequence.begin(), sequence.end());
    return;
  }
  const size_t first = rows_.size();
  // The linker moves each function of an object on its own, which cuts the sequence into several.
  for (size_t index = 0; index + 1 < sequence.size(); ++index) {
    const auto placed = part.place_code({sequence[index].address, sequence[index + 1].address});
    if (!placed) continue;
    if (rows_.size() > first && rows_.back().address == placed->begin) rows_.pop_back();
    rows_.emplace_back(sequence[index]).address = placed->begin;
    rows_.push_back({.address = placed->end, .ends_sequence = true});
  }
}

/// Until a sequence names another file, libdwarf's file 0 may be a true 0 or the default, which is 1. The lookup
/// reader settles which of the two it is.
void LineTable::correct_first_file(const Module& module, size_t first) {
  if (files_.size() < 2 || files_[0] == files_[1]) return;
  Answer answer;
  for (size_t index = first; index < rows_.size(); ++index) {
    Row& row = rows_[index];
    if (row.ends_sequence) continue;
    if (row.file.data() != files_[0].data()) return;
    answer.clear();
    if (rows_[index + 1].address != row.address) module.find_code({{row.address}}, answer);
    if (!answer.frames.empty() && base_name(answer.frames[0].file) == base_name(files_[0])) return;
    row.file = files_[1];
  }
}

std::string file_name(const Unit& unit, u64 number) {
  const Entry top = unit.skeleton();
  const std::vector<std::string> files = read_files(top, open_program(top));
  return number < files.size() ? files[number] : "";
}

}  // namespace inspect::dwarfdump
