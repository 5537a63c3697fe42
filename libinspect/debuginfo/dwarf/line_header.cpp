#include "debuginfo/dwarf/line_header.h"

#include "debuginfo/dwarf/unit.h"
#include "support/path.h"

namespace inspect::dwarf {
namespace {

constexpr u64 content_path = 1;
constexpr u64 content_directory = 2;
constexpr u64 content_md5 = 5;
constexpr u64 content_llvm_source = 0x2001;

/// The list of folders or files in DWARF 5, which starts with the content and the form of each entry's fields.
class DescribedEntries {
 public:
  DescribedEntries(Reader& in, Encoding encoding) : in_(in), encoding_(encoding), fields_(in.read_u8()) {
    for (auto& [content, code] : fields_) {
      content = in.read_uleb();
      code = static_cast<u16>(in.read_uleb());
    }
    count_ = in.read_uleb();
    if (count_ > in.remaining()) in.fail_here("a line table claims more files than it has bytes");
  }

  u64 count() const { return count_; }

  /// Calls `take(content, value)` for each field of the next entry.
  template <typename Take>
  void read_entry(const Take& take) {
    for (const auto& [content, code] : fields_) take(content, read_value(in_, code, encoding_));
  }

 private:
  Reader& in_;
  Encoding encoding_;
  std::vector<std::pair<u64, u16>> fields_;
  u64 count_ = 0;
};

/// The folder may be in a dwz file that is missing. A relative path is then better than none.
std::string_view compile_directory(const Unit& unit) {
  try {
    return unit.text(unit.root().compile_directory);
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

LineHeader::LineHeader(const Unit& unit) : unit_(unit), arena_(unit.file().arena()) {
  Reader section = unit.file().reader(SectionId::line).at(unit.root().line_program.number);
  Encoding encoding = unit.encoding();
  program_ = take_contribution(section, encoding.offset_size);
  encoding.version = program_.read_u16();
  if (encoding.version < 2 || encoding.version > 5) program_.fail_here("a line table has an unknown version");
  if (encoding.version == 5) program_.skip(2);  // address and selector sizes
  Reader in = program_.take(program_.read_sized(encoding.offset_size));

  parameters_.code_address_mask = unit.file().code_address_mask();
  parameters_.instruction_size = in.read_u8();
  if (encoding.version >= 4 && in.read_u8() > 1) in.fail_here("line tables for VLIW bundles are not supported");
  in.skip(1);  // default_is_stmt
  parameters_.line_base = static_cast<std::int8_t>(in.read_u8());
  parameters_.line_range = in.read_u8();
  parameters_.opcode_base = in.read_u8();
  if (parameters_.line_range == 0 || parameters_.opcode_base == 0) in.fail_here("a line table's header is damaged");
  parameters_.operand_counts = in.read_bytes(parameters_.opcode_base - 1U);

  if (encoding.version == 5) {
    directories_ = read_described_entries(in, encoding);
    described_files_ = in;
    encoding_ = encoding;
    files_ = read_described_entries(in, encoding);
  } else {
    read_classic_entries(in);
  }
}

std::vector<LineHeader::File> LineHeader::read_described_entries(Reader& in, Encoding encoding) {
  DescribedEntries list(in, encoding);
  std::vector<File> entries(list.count());
  for (File& entry : entries) {
    list.read_entry([&](u64 content, const Value& value) {
      if (content == content_path) entry.name = value;
      if (content == content_directory) entry.directory = value.number;
    });
  }
  return entries;
}

void LineHeader::list_files(bool needs_evidence, const SourceRecordSink& sink) const {
  Reader in = described_files_;
  std::optional<DescribedEntries> list;
  if (first_number_ == 0) list.emplace(in, encoding_);
  for (const File& file : files_) {
    SourceRecord record;
    const auto take = [&](u64 content, const Value& value) {
      // Where only some files have a checksum, assemblers write zeros for the others.
      if (content == content_md5 && as_text(value.block()).find_first_not_of('\0') != std::string_view::npos)
        record.checksum = value.block();
      if (content == content_llvm_source) record.text = unit_.text(value);
    };
    if (list) list->read_entry(take);
    // LLVM writes a lone newline for a file whose text it lacks.
    if (record.text == "\n") record.text = {};
    if (needs_evidence && !record.has_evidence()) continue;
    const std::string path = join(file, PathForm::absolute);
    record.path = path;
    sink(record);
  }
}

void LineHeader::read_classic_entries(Reader& in) {
  first_number_ = 1;
  const auto read_name = [&] { return read_value(in, form::string, {}); };
  for (Value name = read_name(); name.number != 0; name = read_name()) directories_.push_back({name});
  for (Value name = read_name(); name.number != 0; name = read_name()) {
    files_.push_back({name, in.read_uleb()});
    in.read_uleb();  // time
    in.read_uleb();  // size
  }
}

std::string LineHeader::join(const File& file, PathForm form) const {
  const u64 index = file.directory - first_number_;
  const std::string_view directory = index < directories_.size() ? unit_.text(directories_[index].name) : "";
  // In DWARF 5 folder 0 is the compile directory, even where a reproducible build has made it relative.
  const bool is_compile_directory = first_number_ == 0 && file.directory == 0 && !directory.empty();
  const bool is_relative = form == PathForm::relative;
  std::string path = join_path(is_relative && is_compile_directory ? "" : directory, unit_.text(file.name));
  if (!is_relative && !is_compile_directory && !is_absolute_path(path))
    path = join_path(compile_directory(unit_), path);
  return path;
}

}  // namespace inspect::dwarf
