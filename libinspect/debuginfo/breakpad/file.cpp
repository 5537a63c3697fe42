#include "debuginfo/breakpad/file.h"

#include <algorithm>
#include <utility>

#include "debuginfo/breakpad/fields.h"
#include "support/text.h"

namespace inspect::breakpad {
namespace {

/// Without what an editor may have put before the first record.
std::string_view from_first_record(Bytes bytes) {
  const std::string_view text = without_bom(as_text(bytes));
  return text.substr(std::min(text.size(), text.substr(0, 256).find_first_not_of(" \r\n")));
}

bool is_hex(std::string_view text) { return text.find_first_not_of("0123456789abcdefABCDEF") == std::string::npos; }

std::optional<Header> read_module_record(std::string_view text) {
  constexpr size_t longest_record = 4096;
  if (!text.starts_with("MODULE ")) return std::nullopt;
  text = text.substr(0, longest_record);
  Fields fields(take_line(text));
  fields.word();
  Header header{.system = fields.word(), .arch = fields.word(), .debug_id = fields.word(), .name = fields.rest()};
  // Fortran's and Modula's sources start with the same word.
  if (header.debug_id.size() < 9 || !is_hex(header.debug_id)) return std::nullopt;
  while (!text.empty()) {
    Fields info(take_line(text));
    if (!info.at_end() && !info.accept("INFO")) break;
    if (info.accept("CODE_ID")) header.code_id = info.word();
  }
  return header;
}

std::string_view name_in(const std::unordered_map<i64, std::string_view>& names, i64 number) {
  const auto found = names.find(number);
  return found == names.end() ? std::string_view() : found->second;
}

}  // namespace

/// The one pass over the whole file.
class File::Scanner {
 public:
  Records scan(std::string_view text, bool is_windows) {
    // dump_syms ends every record, so a last line with no ending was either trimmed by an editor or cut off.
    if (!text.ends_with('\n') && !text.ends_with('\r'))
      records_.damage = "its last line has no ending, so the file may be cut off";
    for (u64 number = 1; !text.empty(); ++number) {
      const std::string_view onwards = text;
      const std::string_view line = take_line(text);
      if (line.size() == onwards.size() && may_have_lost_digits(line)) {
        records_.damage = "its last line has no ending and was left out, since the file may be cut off inside a number";
        break;
      }
      if (add_record(line, onwards, text)) continue;
      is_in_function_ = false;  // The lines that follow may be another function's.
      if (bad_lines_++ == 0) first_bad_line_ = number;
    }
    records_.call_frames = RangeIndex<std::string_view>(std::move(call_frames_));
    records_.frame_data = RangeIndex<std::string_view>(std::move(frame_data_));
    records_.fpo_data = RangeIndex<std::string_view>(std::move(fpo_data_));
    add_publics(is_windows);
    records_.abilities.names = !functions_.empty();
    records_.functions = Functions(std::move(functions_));
    if (bad_lines_ != 0) {
      records_.damage =
          fmt::format("{} could not be read, from line {} on", count_of(bad_lines_, "record"), first_bad_line_);
    }
    return std::move(records_);
  }

 private:
  using TextEntries = std::vector<RangeIndex<std::string_view>::Entry>;

  /// Whether a last line that was cut off could read as `line` does, and give another file, size or frame.
  bool may_have_lost_digits(std::string_view line) const {
    // The lines of a call follow it, so no whole file ends with one.
    if (line.starts_with("INLINE ")) return true;
    if (!is_line_record(line)) return false;
    Fields fields(line);
    read_range(fields);
    fields.decimal();
    const std::string file = std::to_string(fields.decimal());
    return !fields.is_sound() || std::ranges::any_of(records_.files, [&](const auto& entry) {
      const std::string other = std::to_string(entry.first);
      return other.size() > file.size() && other.starts_with(file);
    });
  }

  /// `onwards` starts with the line, and `after` follows it. Returns false if the record is damaged.
  bool add_record(std::string_view line, std::string_view onwards, std::string_view after) {
    const bool is_inline = line.starts_with("INLINE ");
    if (is_line_record(line) || is_inline) {
      if (!is_in_function_) return false;
      (is_inline ? records_.abilities.inlined_calls : records_.abilities.lines) = true;
      std::string_view& body = functions_.back().value.body;
      body = {body.begin(), after.begin()};
      return true;
    }
    Fields fields(line);
    if (fields.accept("STACK")) {
      add_stack_record(fields, onwards);
    } else if (fields.accept("FUNC")) {
      fields.accept("m");
      const AddressRange range = read_range(fields);
      const auto parameter_size = static_cast<u32>(fields.hex());
      if (fields.is_sound()) functions_.push_back({range, {fields.rest(), parameter_size, false, after.substr(0, 0)}});
      is_in_function_ = true;
    } else if (fields.accept("PUBLIC")) {
      fields.accept("m");
      const u64 start = fields.hex();
      const auto parameter_size = static_cast<u32>(fields.hex());
      if (fields.is_sound()) publics_.push_back({{start, start}, {fields.rest(), parameter_size, true}});
    } else if (fields.accept("FILE")) {
      add_name(fields, records_.files);
    } else if (fields.accept("INLINE_ORIGIN")) {
      add_name(fields, records_.inline_origins);
    } else {
      // Two files that were joined would put one module's names on the other's code.
      if (fields.accept("MODULE")) {
        if (std::exchange(has_module_, true)) fail("it has a second MODULE record");
        return true;
      }
      return fields.at_end() || fields.accept("INFO");
    }
    return fields.is_sound();
  }

  static void add_name(Fields& fields, std::unordered_map<i64, std::string_view>& names) {
    const i64 number = fields.decimal();
    if (fields.is_sound()) names.emplace(number, fields.rest());
  }

  void add_stack_record(Fields& fields, std::string_view onwards) {
    constexpr u64 fpo_type = 0, frame_data_type = 4;
    if (fields.accept("CFI") && fields.accept("INIT")) {
      const AddressRange range = read_range(fields);
      if (fields.is_sound()) call_frames_.push_back({range, onwards});
    } else if (fields.accept("WIN")) {
      const std::string_view record = fields.rest();
      const u64 type = fields.hex();
      const AddressRange range = read_range(fields);
      if (fields.is_sound() && type == fpo_type) fpo_data_.push_back({range, record});
      if (fields.is_sound() && type == frame_data_type) frame_data_.push_back({range, record});
    }
  }

  /// A stripped ELF or Mach-O file has unnamed functions between its public ones, and only their unwind rules show
  /// them. A PDB names nearly every function, and describes one in several pieces.
  u64 end_of_public(u64 start, std::optional<u64> next_start, bool is_windows) const {
    const auto* own = records_.call_frames.find(start);
    if (is_windows && next_start) return *next_start;
    if (own != nullptr) return std::min(own->range.end, next_start.value_or(own->range.end));
    const u64 end = std::min(records_.call_frames.next_boundary(start), next_start.value_or(~u64{0}));
    return end == ~u64{0} ? start + 1 : end;
  }

  void add_publics(bool is_windows) {
    if (publics_.empty()) return;
    const Functions sized(functions_);
    std::vector<u64> starts;
    for (const auto* entries : {&functions_, &publics_}) {
      for (const Functions::Entry& entry : *entries) starts.push_back(entry.range.begin);
    }
    std::ranges::sort(starts);
    for (Functions::Entry& entry : publics_) {
      const u64 start = entry.range.begin;
      if (sized.find(start) != nullptr) continue;
      const auto next = std::ranges::upper_bound(starts, start);
      entry.range.end = end_of_public(start, next == starts.end() ? std::nullopt : std::optional(*next), is_windows);
      functions_.push_back(entry);
    }
  }

  Records records_;
  std::vector<Functions::Entry> functions_;
  std::vector<Functions::Entry> publics_;
  TextEntries call_frames_;
  TextEntries frame_data_;
  TextEntries fpo_data_;
  bool has_module_ = false;
  bool is_in_function_ = false;
  u64 bad_lines_ = 0;
  u64 first_bad_line_ = 0;
};

bool File::matches(Bytes bytes) { return read_module_record(from_first_record(bytes)).has_value(); }

File::File(Bytes bytes) : text_(from_first_record(bytes)) {
  const std::optional<Header> header = read_module_record(text_);
  if (!header) fail("it does not start with a MODULE record");
  header_ = *header;
}

const File::Records& File::records() const {
  return records_.get([&] { return Scanner().scan(text_, to_lower(header_.system) == "windows"); });
}

std::string_view File::file_name(i64 number) const { return name_in(records().files, number); }

std::string_view File::inline_origin(i64 number) const { return name_in(records().inline_origins, number); }

std::string_view File::windows_frame(u64 offset) const {
  const auto* entry = records().frame_data.find(offset);
  if (entry == nullptr) entry = records().fpo_data.find(offset);
  return entry == nullptr ? std::string_view() : entry->value;
}

}  // namespace inspect::breakpad
