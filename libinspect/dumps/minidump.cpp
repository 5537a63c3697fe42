// Fills the model from a minidump's streams. Damage to one stream leaves the others.

#include <array>
#include <unordered_map>
#include <utility>

#include "debuginfo/breakpad/fields.h"
#include "dumps/crash_causes.h"
#include "dumps/readers.h"
#include "support/text.h"
#include "support/text_input.h"
#include "unwind/processor.h"

namespace inspect {
namespace {

using minidump::StreamType;

Arch minidump_arch(u16 number) {
  switch (number) {
    case 0:
    case 10: return Arch("i386");
    case 1: return Arch("mips");
    case 3: return Arch("ppc");
    case 5: return Arch("arm");
    case 6: return Arch("ia64");
    case 9: return Arch("x86_64");
    case 12:
    case 0x8003: return Arch("arm64");
    case 0x8001: return Arch("sparc");
    case 0x8002: return Arch("ppc64le");
    case 0x8004: return Arch("mips64");
    case 0x8005: return Arch("riscv32");
    case 0x8006: return Arch("riscv64");
    default: return Arch(fmt::format("processor{}", number));
  }
}

Format format_for_platform(u32 platform) {
  constexpr u32 first_unix = 0x8000, mac_os = 0x8101, ios = 0x8102;
  if (platform < first_unix) return Format::pe;
  return platform == mac_os || platform == ios ? Format::macho : Format::elf;
}

class MinidumpReader {
 public:
  MinidumpReader(Bytes bytes, Dump& dump) : file_(bytes), dump_(dump) {}

  void read() {
    read_system();
    for (const auto part :
         {&MinidumpReader::read_threads, &MinidumpReader::read_thread_names, &MinidumpReader::read_writer,
          &MinidumpReader::read_linux_maps, &MinidumpReader::read_images, &MinidumpReader::read_exception,
          &MinidumpReader::dismiss_breakpads_request, &MinidumpReader::read_assertion,
          &MinidumpReader::read_annotations, &MinidumpReader::read_memory_list, &MinidumpReader::read_full_memory,
          &MinidumpReader::read_protections, &MinidumpReader::read_process}) {
      attempt(dump_.problems, [&] { (this->*part)(); });
    }
    if (lost_bytes_ != 0)
      dump_.problems.push_back(fmt::format("it is cut off: {} of memory missing", count_of(lost_bytes_, "byte")));
    dump_.memory = unwind::Memory(std::move(regions_), ByteOrder::little, dump_.arch.word_size() == 4 ? 4 : 8);
    if (dump_.image_format == Format::pe)
      attempt(dump_.problems, [&] { turn_to_wow64_guest(windows_threads_, dump_); });
  }

 private:
  std::string_view text_stream(StreamType type, const char* place) const {
    return as_text(file_.first_stream(type, place).rest());
  }

  bool is_from_crashpad() const { return !text_stream(StreamType::crashpad_info, "Crashpad's description").empty(); }

  /// The first number of a line of /proc/PID/status.
  std::optional<u64> status_number(std::string_view label) const {
    for (std::string_view text = text_stream(StreamType::linux_status, "the process's status"); !text.empty();) {
      const std::string_view line = breakpad::take_line(text);
      const std::string_view numbers = line.starts_with(label) ? trim(line.substr(label.size())) : "";
      if (!numbers.empty()) return parse_decimal(numbers.substr(0, numbers.find('\t')));
    }
    return std::nullopt;
  }

  /// Breakpad on Apple's systems writes a dump that was asked for as EXC_BREAKPOINT. The thread that asked is then
  /// waiting in a system call.
  void dismiss_breakpads_request() {
    if (!dump_.crash || dump_.crash->cause != "EXC_BREAKPOINT" || is_from_crashpad()) return;
    const u64 address = dump_.crash->address.value_or(0);
    const auto makes_system_calls = [&](const DumpImage& image) {
      return image.range.contains(address) && image.name() == "libsystem_kernel.dylib";
    };
    if (std::ranges::none_of(dump_.images, makes_system_calls)) return;
    dump_.crash.reset();
    for (DumpThread& thread : dump_.threads) thread.is_crashed = false;
  }

  void read_system() {
    const Reader in = file_.first_stream(StreamType::system_info, "the system's description");
    if (in.at_end()) fail("it does not say which system and processor it is from");
    dump_.kind = DumpKind::minidump;
    dump_.arch = minidump_arch(in.at(0).read_u16());
    dump_.image_format = format_for_platform(in.at(20).read_u32());
  }

  void add_memory(u64 address, u64 size, u64 offset) {
    // A dump of all memory gives its stacks no place of their own.
    if (offset == 0) return;
    const Bytes bytes = file_.stored_part(offset, size);
    lost_bytes_ += size - bytes.size();
    regions_.push_back({{address, address + bytes.size()}, {bytes}});
  }

  void add_memory(Reader& descriptor) {
    const u64 address = descriptor.read_u64();
    const u32 size = descriptor.read_u32();
    add_memory(address, size, descriptor.read_u32());
  }

  void set_context(DumpThread& thread, Reader& location) {
    thread.damage.clear();
    thread.registers = {};
    const unwind::Processor* processor = unwind::Processor::of(dump_.arch);
    try {
      const Reader context = file_.follow_location(location, "its registers");
      if (context.at_end()) fail("the dump has no registers for it");
      windows_threads_[thread.id].context = context.rest();
      if (processor != nullptr) thread.registers = processor->read_minidump_context(context);
    } catch (const Error& error) {
      thread.damage = error.what();
    }
  }

  void read_threads() {
    for (Reader in = file_.list(StreamType::threads, 48, "the list of threads"); !in.at_end();) {
      DumpThread& thread = dump_.threads.emplace_back(DumpThread{.id = in.read_u32()});
      thread_indexes_.emplace(thread.id, dump_.threads.size() - 1);
      in.skip(12);  // its priority
      windows_threads_[thread.id].environment_block = in.read_u64();
      add_memory(in);
      set_context(thread, in);
    }
  }

  void read_thread_names() {
    for (Reader in = file_.list(StreamType::thread_names, 12, "the names of threads"); !in.at_end();) {
      const auto thread = thread_indexes_.find(in.read_u32());
      const u64 name = in.read_u64();
      if (thread != thread_indexes_.end()) dump_.threads[thread->second].name = file_.string_at(name);
    }
  }

  void read_writer() {
    constexpr u32 has_writer = 1;
    Reader in = file_.first_stream(StreamType::breakpad_info, "Breakpad's description of the dump");
    if (in.at_end() || (in.read_u32() & has_writer) == 0) return;
    const auto thread = thread_indexes_.find(in.read_u32());
    if (thread != thread_indexes_.end()) dump_.threads[thread->second].is_writer = true;
  }

  /// The list of threads shows the crashed one within its handler, and the exception has it at the fault.
  void read_exception() {
    constexpr u32 most_parameters = 15;
    for (Reader in : file_.streams(StreamType::exception, "the exception")) {
      const u32 id = in.read_u32();
      ExceptionRecord record{in.at(8).read_u32(), in.at(12).read_u32(), in.at(24).read_u64()};
      for (u32 index = 0; index < std::min(in.at(32).read_u32(), most_parameters); ++index)
        record.parameters.push_back(in.at(40 + 8 * index).read_u64());
      record.has_signal_code = is_from_crashpad();
      record.user = status_number("Uid:");
      const auto [entry, is_new] = thread_indexes_.emplace(id, dump_.threads.size());
      if (is_new) dump_.threads.push_back({.id = id, .damage = "the dump does not list it"});
      DumpThread& thread = dump_.threads[entry->second];
      in.seek(160);
      if (Reader(in).read_u32() != 0) set_context(thread, in);
      dump_.crash = describe_exception(dump_.image_format, dump_.arch, record);
      thread.is_crashed = dump_.crash.has_value();
      // 32-bit Windows extends the sign of an address.
      if (dump_.crash && dump_.crash->address && dump_.arch.word_size() == 4) *dump_.crash->address &= 0xffffffff;
      if (dump_.image_format == Format::pe && record.code == msvc_throw_code) note_throw(record.parameters);
      dump_.is_from_debugger = record.flags == lldb_record_mark;
      if (dump_.crash) return;
    }
  }

  /// Breakpad on Windows keeps the arguments of the C runtime's handler for invalid parameters: an expression, a
  /// function and a file, each in a field of UTF-16, and a line. Only a debug runtime gives them.
  void read_assertion() {
    constexpr u64 field_size = 256;
    Reader in = file_.first_stream(StreamType::assertion, "the failed assertion");
    if (in.at_end() || !dump_.crash) return;
    std::array<std::string, 3> fields;
    for (std::string& field : fields) field = until_nul(utf8_from_utf16(in.read_bytes(field_size), ByteOrder::little));
    const auto& [expression, function, file] = fields;
    if (!expression.empty())
      dump_.crash->message = fmt::format("{}:{}: {}: {} is false", file, in.read_u32(), function, expression);
  }

  /// The parameters are a version, the object and the table of its types; and for 64 bits, the table's image.
  void note_throw(const std::vector<u64>& parameters) {
    if (parameters.size() < 3) return;
    const u64 mask = dump_.arch.word_size() == 4 ? 0xffffffff : ~u64{0};
    dump_.windows_throw = {parameters[1] & mask, parameters[2] & mask, parameters.size() > 3 ? parameters[3] : 0};
  }

  void read_images() { read_minidump_images(file_, maps_, dump_); }

  void read_annotations() { read_crashpad_annotations(file_, dump_); }

  void read_memory_list() {
    for (Reader in = file_.list(StreamType::memory, 16, "the list of memory"); !in.at_end();) add_memory(in);
  }

  /// Its ranges lie one after another in the file.
  void read_full_memory() {
    Reader in = file_.first_stream(StreamType::memory64, "the list of all memory");
    if (in.at_end()) return;
    const u64 count = in.read_u64();
    u64 offset = in.read_u64();
    for (in = in.take_records(count, 16); !in.at_end();) {
      const u64 address = in.read_u64();
      const u64 size = in.read_u64();
      add_memory(address, size, std::exchange(offset, offset + size));
    }
  }

  void read_protections() {
    constexpr u32 any_execute = 0xf0, smallest_record = 48;
    Reader in = file_.first_stream(StreamType::memory_info, "the description of memory");
    if (in.at_end()) return;
    const u32 header_size = in.read_u32();
    const u32 record_size = std::max(in.read_u32(), smallest_record);
    const u64 count = in.read_u64();
    for (in = in.at(header_size).take_records(count, record_size); !in.at_end(); in.skip(record_size)) {
      const u64 address = in.at(in.offset()).read_u64();
      const bool is_executable = (in.at(in.offset() + 36).read_u32() & any_execute) != 0;
      if (is_executable)
        regions_.push_back({{address, address + in.at(in.offset() + 24).read_u64()}, {.is_executable = true}});
    }
  }

  void read_linux_maps() {
    for (std::string_view text = text_stream(StreamType::linux_maps, "the process's maps"); !text.empty();) {
      breakpad::Fields fields(breakpad::take_line(text));
      const std::string_view bounds = fields.word();
      const size_t dash = bounds.find('-');
      if (dash == std::string_view::npos) continue;
      LinuxMapping& mapping = maps_.emplace_back();
      mapping.range = {parse_hex(bounds.substr(0, dash)).value_or(0), parse_hex(bounds.substr(dash + 1)).value_or(0)};
      mapping.is_executable = fields.word().find('x') != std::string_view::npos;
      mapping.file_offset = parse_hex(fields.word()).value_or(0);
      for (int skipped = 0; skipped < 2; ++skipped) fields.word();  // the device and the inode
      mapping.path = fields.rest();
      if (mapping.is_executable) regions_.push_back({mapping.range, {.is_executable = true}});
    }
    std::ranges::stable_sort(maps_, {}, [](const LinuxMapping& mapping) { return mapping.range.end; });
  }

  void read_process() {
    constexpr size_t longest_command = 4096;
    std::string command(text_stream(StreamType::linux_command_line, "the command line").substr(0, longest_command));
    std::ranges::replace(command, '\0', ' ');
    dump_.command_line = trim(command);
    const Reader info = file_.first_stream(StreamType::misc_info, "the process's description");
    if (!info.at_end() && (info.at(4).read_u32() & 1) != 0) dump_.process_id = info.at(8).read_u32();
    if (!dump_.process_id) dump_.process_id = status_number("Pid:");
  }

  minidump::File file_;
  Dump& dump_;
  std::vector<unwind::Memory::Regions::Entry> regions_;
  std::vector<LinuxMapping> maps_;
  std::unordered_map<u64, size_t> thread_indexes_;
  std::map<u64, WindowsThread> windows_threads_;
  u64 lost_bytes_ = 0;
};

}  // namespace

void read_minidump(Bytes bytes, Dump& dump) { MinidumpReader(bytes, dump).read(); }

}  // namespace inspect
