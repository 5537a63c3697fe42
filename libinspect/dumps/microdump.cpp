// Breakpad's microdumps: the crashed thread's stack and registers and the list of modules, as rows of hex in a system
// log. Each row starts with a letter, after whatever the log puts before its lines.

#include "debuginfo/breakpad/fields.h"
#include "dumps/crash_causes.h"
#include "dumps/limits.h"
#include "dumps/readers.h"
#include "support/text.h"
#include "unwind/processor.h"

namespace inspect {
namespace {

/// The rest of `line` if it starts as `prefix` does but for its times and IDs. Other programs' lines may come between
/// the rows, and Android Studio leaves the prefix blank where it repeats.
std::string_view after_log_prefix(std::string_view line, std::string_view prefix) {
  constexpr std::string_view varying = "0123456789 \t";
  const auto skip_varying = [&](std::string_view& text) {
    text.remove_prefix(std::min(text.find_first_not_of(varying), text.size()));
  };
  if (line.substr(0, prefix.size()).find_first_not_of(' ') == std::string_view::npos) return trim(line);
  for (skip_varying(line), skip_varying(prefix); !prefix.empty(); skip_varying(line), skip_varying(prefix)) {
    if (!line.starts_with(prefix[0])) return {};
    line.remove_prefix(1);
    prefix.remove_prefix(1);
  }
  return trim(line);
}

void append_hex_bytes(std::string_view digits, std::vector<u8>& bytes) {
  for (; digits.size() >= 2; digits.remove_prefix(2)) {
    const std::optional<u64> byte = parse_hex(digits.substr(0, 2));
    if (!byte) fail("a row has {} among its hex digits", digits.substr(0, 2));
    bytes.push_back(static_cast<u8>(*byte));
  }
}

u64 hex_field(breakpad::Fields& fields) {
  const std::optional<u64> value = parse_hex(fields.word());
  if (!value) fail("a row is cut off or damaged");
  return *value;
}

class MicrodumpReader {
 public:
  explicit MicrodumpReader(Dump& dump) : dump_(dump) {}

  void read_row(std::string_view row) {
    breakpad::Fields fields(row);
    const std::string_view kind = fields.word();
    if (kind == "V") dump_.process = fields.rest().substr(0, fields.rest().rfind(':'));
    if (kind == "O") read_system(fields);
    if (kind == "R") read_signal(fields);
    if (kind == "S") read_stack(fields);
    if (kind == "C" && context_.empty()) append_hex_bytes(fields.word(), context_);
    if (kind == "M" && dump_.images.size() <= limits::dump_images) read_module(fields);
  }

  void finish() {
    if (!dump_.arch) fail("its microdump does not say which processor it is from");
    dump_.kind = DumpKind::minidump;
    // Breakpad wrote microdumps of crashes for years before it gave them a row for the signal.
    if (!has_signal_row_) dump_.crash.emplace().cause = "an unrecorded signal";
    if (dump_.process == "UNKNOWN") dump_.process.clear();
    DumpThread& thread = dump_.threads.emplace_back(DumpThread{.is_crashed = dump_.crash.has_value()});
    try {
      if (context_.empty()) fail("the dump has no registers for it");
      if (const unwind::Processor* processor = unwind::Processor::of(dump_.arch))
        thread.registers = processor->read_minidump_context({context_, ByteOrder::little, "its registers"});
    } catch (const Error& error) {
      thread.damage = error.what();
    }
    dump_.file = MappedFile::from_memory(dump_.path, std::move(stack_));
    std::vector<unwind::Memory::Regions::Entry> regions;
    regions.reserve(runs_.size());
    for (const auto& [address, part] : runs_)
      regions.push_back({{address, address + part.size}, {dump_.file->bytes().subspan(part.offset, part.size)}});
    dump_.memory = unwind::Memory(std::move(regions), ByteOrder::little, dump_.arch.word_size() == 4 ? 4 : 8);
    mend_linux_modules({}, {}, dump_);
  }

 private:
  void read_system(breakpad::Fields& fields) {
    fields.word();  // Android or Linux
    const std::string_view name = fields.word();
    dump_.arch = Arch(name == "x86" ? "i386" : name);
  }

  void read_signal(breakpad::Fields& fields) {
    const auto number = static_cast<u32>(hex_field(fields));
    fields.word();  // its name
    has_signal_row_ = true;
    dump_.crash = describe_exception(Format::elf, dump_.arch, {.code = number, .address = hex_field(fields)});
  }

  /// The first row, whose address is 0, gives only the stack's extent. The log may have dropped any of the others.
  void read_stack(breakpad::Fields& fields) {
    const u64 address = hex_field(fields);
    if (address == 0) return;
    std::vector<u8> bytes;
    append_hex_bytes(fields.word(), bytes);
    if (runs_.empty() || runs_.back().first + runs_.back().second.size != address)
      runs_.emplace_back(address, CorePart{stack_.size(), 0});
    runs_.back().second.size += bytes.size();
    stack_.insert(stack_.end(), bytes.begin(), bytes.end());
  }

  /// The ID is the build ID's first 16 bytes, written as a GUID, and then an age of 0.
  void read_module(breakpad::Fields& fields) {
    const u64 start = hex_field(fields);
    fields.word();  // its offset in its file
    DumpImage image{.range = {start, start + hex_field(fields)}};
    std::vector<u8> guid;
    append_hex_bytes(fields.word().substr(0, 32), guid);
    if (guid.size() == 16)
      image.logged.identity = parse_identity(Identity::Kind::build_id, Identity::guid(guid, 0).digits);
    image.set_path(fields.rest());
    dump_.images.push_back(std::move(image));
  }

  Dump& dump_;
  bool has_signal_row_ = false;
  std::vector<u8> context_;
  std::vector<u8> stack_;
  /// The address of each unbroken run of `stack_`.
  std::vector<std::pair<u64, CorePart>> runs_;
};

}  // namespace

bool has_microdump(std::string_view log) { return log.find(microdump_start) != std::string_view::npos; }

void read_microdump(std::string_view log, Dump& dump) {
  constexpr size_t longest_prefix = 512;
  std::string_view text = log;
  const size_t start = text.find(microdump_start);
  const std::string_view above = text.substr(0, start);
  const std::string_view prefix = above.substr(above.rfind('\n') + 1, longest_prefix);
  text.remove_prefix(start + microdump_start.size());
  MicrodumpReader reader(dump);
  Problems damage;
  bool has_ended = false;
  while (!text.empty() && !has_ended) {
    const std::string_view rest = text;
    const std::string_view row = after_log_prefix(breakpad::take_line(text), prefix);
    if (row == microdump_start) {
      text = rest;
      break;
    }
    has_ended = row == microdump_end;
    attempt(damage, [&] { reader.read_row(row); });
    damage.resize(std::min<size_t>(damage.size(), 1));
  }
  dump.problems = damage;
  if (!has_ended) dump.problems.emplace_back("its microdump is cut off");
  if (has_microdump(text)) dump.problems.emplace_back("it holds several microdumps, and only the first is read");
  reader.finish();
}

}  // namespace inspect
