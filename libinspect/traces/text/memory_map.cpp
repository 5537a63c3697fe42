// Memory maps, which place the bare addresses of the other formats.
#include "traces/text/memory_map.h"

#include "traces/scan.h"
#include "traces/trace_format.h"

namespace inspect {
namespace memory_map_format {
namespace {

using std::string_view;

struct Row {
  AddressRange range;
  u64 offset = 0;
  /// Empty if the row does not say.
  string_view permissions;
  string_view path;
};

bool is_permissions(string_view word) {
  return word.size() == 4 && word.find_first_not_of("rwxps-") == string_view::npos;
}

/// `55d0c5a01000-55d0c5a02000 r-xp 00001000 fe:00 1095   /srv/oven`.
std::optional<Row> parse_proc_row(string_view text) {
  string_view range;
  string_view word;
  while (!(word = scan::word(text)).empty() && !is_permissions(word)) range = word;
  const std::optional<u64> begin = scan::bare_hex(range);
  const std::optional<u64> end = begin && scan::literal(range, "-") ? scan::bare_hex(range) : std::nullopt;
  const std::optional<u64> offset = parse_hex(scan::word(text));
  if (!end || !offset || !scan::contains(scan::word(text), ":") || !parse_decimal(scan::word(text)))
    return std::nullopt;
  return Row{{*begin, *end}, *offset, word, trim(text)};
}

/// `0x555555555000  0x555555556000  0x1000  0x1000  r-xp  /srv/oven`. A core's rows have no permissions.
std::optional<Row> parse_gdb_row(string_view text) {
  text.remove_prefix(std::min(text.find("0x"), text.size()));
  std::array<u64, 4> numbers{};
  for (u64& number : numbers) {
    const std::optional<u64> value = scan::hex(text);
    if (!value || !(scan::gap(text) || text.empty())) return std::nullopt;
    number = *value;
  }
  const auto [begin, end, size, offset] = numbers;
  if (end - begin != size) return std::nullopt;
  const string_view permissions = is_permissions(text.substr(0, text.find(' '))) ? scan::word(text) : "";
  return Row{{begin, end}, offset, permissions, trim(text)};
}

class Format final : public TraceFormat {
 public:
  std::vector<string_view> marks() const override { return {"xp ", "-p ", "-s ", "000 "}; }

  bool read(const LogLine& line, LogContext& log) override {
    if (!read_memory_map_row(line.text(), log.process_images())) return false;
    log.note_image_row();
    return log.keep_line();
  }
};

}  // namespace
}  // namespace memory_map_format

bool read_memory_map_row(std::string_view text, ImageMap& images) {
  std::optional<memory_map_format::Row> row = memory_map_format::parse_proc_row(text);
  if (!row) row = memory_map_format::parse_gdb_row(text);
  if (!row) return false;
  const bool may_be_code = row->permissions.empty() || row->permissions[2] == 'x';
  if (!may_be_code || !row->path.starts_with('/')) return true;
  auto image = std::make_shared<ImageDescription>(
      ImageDescription{std::string(row->path.substr(0, row->path.rfind(" (deleted)")))});
  image->is_deleted = row->path.ends_with(" (deleted)");
  images.add({row->range, std::move(image), FrameDescription::Base::file_offset, row->offset});
  return true;
}

std::unique_ptr<TraceFormat> make_memory_map_format() { return std::make_unique<memory_map_format::Format>(); }

}  // namespace inspect
