// Linux's ELF cores, as the kernel, gdb and QEMU write them: a segment for each mapping, and notes for the rest.

#include "dumps/core_images.h"
#include "dumps/crash_causes.h"
#include "dumps/readers.h"
#include "formats/elf/notes.h"
#include "support/path.h"
#include "support/text.h"
#include "unwind/processor.h"

namespace inspect {
namespace {

namespace nt {
constexpr u32 prstatus = 1, prpsinfo = 3, auxv = 6, siginfo = 0x53494749, file = 0x46494c45;
}

class CoreReader {
 public:
  CoreReader(const CoreBytes& bytes, Dump& dump)
      : bytes_(bytes),
        file_(*dump.core_file->elf()),
        dump_(dump),
        processor_(unwind::Processor::of(dump.arch)),
        is_64_(file_.header().is_64) {}

  void read() {
    std::vector<CoreSegment> segments;
    std::vector<CorePart> notes;
    for (const elf::Segment& segment : file_.segments()) {
      if (segment.type == elf::pt::note) notes.push_back({segment.offset, segment.file_size});
      if (segment.type != elf::pt::load) continue;
      segments.push_back({{segment.address, segment.address + segment.memory_size},
                          {segment.offset, segment.file_size},
                          (segment.flags & elf::pf::write) != 0,
                          (segment.flags & elf::pf::execute) != 0});
    }
    for (const CorePart part : notes) {
      for (const elf::Note& note : elf::read_notes(file_.reader(bytes_.read(part), "notes"), 4))
        attempt(dump_.problems, [&] { read_note(note); });
    }
    bytes_.set_memory(std::move(segments), notes, file_.header().order, is_64_ ? 8 : 4, dump_);
    if (file_.segments().empty()) dump_.problems = file_.problems();
    if (dump_.threads.empty()) {
      fail("{}", !dump_.problems.empty() ? dump_.problems[0] + ", and no thread is left in it"
                                         : "it has no threads in Linux's format");
    }
    dump_.crash = describe_signal(signal_);
    dump_.threads[0].is_crashed = dump_.crash.has_value();
    add_core_images(clues_, dump_);
  }

 private:
  void read_note(const elf::Note& note) {
    if (note.owner == "GDB") dump_.is_from_debugger = true;
    if (note.owner != "CORE") return read_thread_extra(note);
    switch (note.type) {
      case nt::prstatus: return read_thread(file_.reader(note.value, "NT_PRSTATUS"));
      case nt::prpsinfo: return read_process(file_.reader(note.value, "NT_PRPSINFO"));
      case nt::siginfo: return read_signal(file_.reader(note.value, "NT_SIGINFO"));
      case nt::auxv: return read_auxiliary_vector(file_.reader(note.value, "NT_AUXV"));
      case nt::file: return read_mapped_files(file_.reader(note.value, "NT_FILE"));
      default: return read_thread_extra(note);
    }
  }

  /// The thread that got the signal comes first.
  void read_thread(const Reader& in) {
    DumpThread thread{.id = in.at(is_64_ ? 32 : 24).read_u32()};
    if (dump_.threads.empty()) signal_.number = in.at(12).read_u16();
    if (processor_ != nullptr) thread.registers = processor_->read_core_registers(in.at(is_64_ ? 112 : 72));
    dump_.threads.push_back(std::move(thread));
  }

  /// A thread's other registers follow its NT_PRSTATUS.
  void read_thread_extra(const elf::Note& note) {
    if ((note.owner != "LINUX" && note.owner != "CORE") || processor_ == nullptr || dump_.threads.empty()) return;
    processor_->read_core_note(note.type, file_.reader(note.value, "a thread's note"), dump_.threads.back().registers);
  }

  /// Its first fields differ in size between architectures, so these count from its end.
  void read_process(Reader in) {
    in.seek(in.remaining() - 112);
    dump_.process_id = in.read_u32();
    in.skip(12);  // its parent, group and session
    dump_.process = in.read_padded_string(16);
    const std::string_view command = trim(in.read_padded_string(80));
    dump_.command_line = command;
    // A server may replace its arguments with a title, such as "nginx: worker process". The kernel's own name for the
    // process has up to 15 letters of the file's.
    const std::string_view first = command.substr(0, command.find(' '));
    clues_.program_path = base_name(first).substr(0, 15) == dump_.process ? first : dump_.process;
  }

  /// gdb writes one after each thread.
  void read_signal(Reader in) {
    if (dump_.threads.size() > 1 || in.read_u32() != signal_.number) return;
    const Reader fields = in.at(is_64_ ? 16 : 12);
    // MIPS has the code before the error number, which is 0 for every signal that has an address or a sender.
    const u32 code = in.at(8).read_u32();
    signal_.code = static_cast<std::int32_t>(code != 0 ? code : in.at(4).read_u32());
    signal_.address = Reader(fields).read_word(is_64_);
    signal_.sender = Reader(fields).read_u32();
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

  const CoreBytes& bytes_;
  const elf::File& file_;
  Dump& dump_;
  const unwind::Processor* processor_;
  bool is_64_;
  CoreClues clues_;
  SignalInfo signal_;
};

}  // namespace

void read_elf_core(const CoreBytes& bytes, Dump& dump) {
  const Binary& core = *dump.core_file;
  // An ABI such as x32 has its processor's number, and other layouts.
  const bool is_narrowed = core.arch().word_size() == 8 && !core.is_64();
  dump.arch = is_narrowed ? Arch(core.arch().name() + "-ilp32") : core.arch();
  CoreReader(bytes, dump).read();
}

}  // namespace inspect
