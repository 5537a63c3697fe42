// Linux's ELF cores, as the kernel, gdb and QEMU write them: a segment for each mapping, and notes for the rest.

#include "dumps/core_images.h"
#include "dumps/crash_causes.h"
#include "dumps/readers.h"
#include "formats/elf/notes.h"
#include "object/formats.h"
#include "support/text.h"
#include "unwind/processor.h"

namespace inspect {
namespace {

namespace nt {
constexpr u32 prstatus = 1, prpsinfo = 3, auxv = 6, siginfo = 0x53494749, file = 0x46494c45;
}

class CoreReader {
 public:
  CoreReader(const elf::File& file, Dump& dump) : file_(file), dump_(dump), is_64_(file.header().is_64) {}

  void read() {
    read_memory();
    for (const elf::Segment& segment : file_.segments()) {
      if (segment.type != elf::pt::note) continue;
      for (const elf::Note& note : elf::read_notes(file_.reader(stored_part(segment), "notes"), 4)) {
        if (note.owner == "CORE" || note.owner == "LINUX") attempt(dump_.problems, [&] { read_note(note); });
      }
    }
    if (dump_.threads.empty()) {
      fail("{}", !dump_.problems.empty() ? dump_.problems[0] + ", and no thread is left in it"
                                         : "it has no threads in Linux's format");
    }
    dump_.crash = describe_signal(signal_, signal_code_, fault_address_);
    dump_.threads[0].is_crashed = dump_.crash.has_value();
    add_core_images(clues_, dump_);
  }

 private:
  /// Less than all of it if the file was cut off.
  Bytes stored_part(const elf::Segment& segment) const {
    const Bytes rest = file_.bytes().subspan(std::min<u64>(segment.offset, file_.bytes().size()));
    return rest.first(std::min<u64>(rest.size(), segment.file_size));
  }

  void read_memory() {
    std::vector<unwind::Memory::Regions::Entry> regions;
    u64 lost = 0;
    for (const elf::Segment& segment : file_.segments()) {
      const Bytes bytes = stored_part(segment);
      lost += segment.file_size - bytes.size();
      if (segment.type != elf::pt::load) continue;
      regions.push_back(
          {{segment.address, segment.address + segment.memory_size}, {bytes, (segment.flags & elf::pf::execute) != 0}});
    }
    if (lost != 0) dump_.problems.push_back(fmt::format("it is cut off: {} missing", count_of(lost, "byte")));
    if (file_.segments().empty()) dump_.problems = file_.problems();
    dump_.memory = unwind::Memory(std::move(regions), file_.header().order, is_64_ ? 8 : 4);
  }

  void read_note(const elf::Note& note) {
    switch (note.type) {
      case nt::prstatus: return read_thread(file_.reader(note.value, "NT_PRSTATUS"));
      case nt::prpsinfo: return read_process(file_.reader(note.value, "NT_PRPSINFO"));
      case nt::siginfo: return read_signal(file_.reader(note.value, "NT_SIGINFO"));
      case nt::auxv: return read_auxiliary_vector(file_.reader(note.value, "NT_AUXV"));
      case nt::file: return read_mapped_files(file_.reader(note.value, "NT_FILE"));
      default: break;
    }
    if (processor_ != nullptr && !dump_.threads.empty())
      processor_->read_core_note(note.type, file_.reader(note.value, "a note of registers"),
                                 dump_.threads.back().registers);
  }

  /// The thread that got the signal comes first.
  void read_thread(const Reader& in) {
    DumpThread thread{.id = in.at(is_64_ ? 32 : 24).read_u32()};
    if (dump_.threads.empty()) signal_ = in.at(12).read_u16();
    if (processor_ != nullptr) thread.registers = processor_->read_core_registers(in.at(is_64_ ? 112 : 72));
    dump_.threads.push_back(std::move(thread));
  }

  /// Its first fields differ in size between architectures, so these count from its end.
  void read_process(Reader in) {
    in.seek(in.remaining() - 112);
    dump_.process_id = in.read_u32();
    in.skip(12);  // its parent, group and session
    dump_.process = in.read_padded_string(16);
    const std::string_view command = in.read_padded_string(80);
    clues_.command = command.substr(0, command.find(' '));
  }

  /// gdb writes one after each thread.
  void read_signal(Reader in) {
    if (dump_.threads.size() > 1 || in.read_u32() != signal_) return;
    signal_code_ = in.at(8).read_u32();
    fault_address_ = in.at(is_64_ ? 16 : 12).read_word(is_64_);
  }

  void read_auxiliary_vector(Reader in) {
    while (in.remaining() >= (is_64_ ? 16U : 8U)) {
      const u64 key = in.read_word(is_64_);
      clues_.auxiliary.emplace(key, in.read_word(is_64_));
    }
  }

  void read_mapped_files(Reader in) {
    const u64 count = in.read_word(is_64_);
    const u64 page_size = in.read_word(is_64_);
    for (Reader ranges = in.take_records(count, is_64_ ? 24 : 12); !ranges.at_end();) {
      const AddressRange range{ranges.read_word(is_64_), ranges.read_word(is_64_)};
      clues_.files.push_back({range, ranges.read_word(is_64_) * page_size, in.read_string()});
    }
  }

  const elf::File& file_;
  Dump& dump_;
  bool is_64_;
  const unwind::Processor* processor_ = unwind::Processor::of(dump_.arch);
  CoreClues clues_;
  u32 signal_ = 0;
  std::optional<u32> signal_code_;
  std::optional<u64> fault_address_;
};

}  // namespace

void read_core(Origin origin, Dump& dump) {
  dump.core_file = open_elf(std::move(origin));
  const Binary& core = *dump.core_file;
  dump.arch = core.arch().cpu() == Cpu::x86_64 && !core.is_64() ? Arch("x32") : core.arch();
  CoreReader(*core.elf(), dump).read();
}

}  // namespace inspect
