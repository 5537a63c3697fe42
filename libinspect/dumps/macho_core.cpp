// Mach-O cores, as Apple's kernel, gcore and lldb write them: a segment for each mapping and a command for each thread.
// Newer writers list the images in notes. Otherwise they are found by their headers, and named by dyld's own list.

#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "dumps/crash_causes.h"
#include "dumps/limits.h"
#include "dumps/loader_list.h"
#include "dumps/readers.h"
#include "formats/macho/file.h"
#include "locate/image_description.h"
#include "support/path.h"
#include "support/text.h"
#include "unwind/processor.h"

namespace inspect {
namespace {

namespace core_command {
constexpr u32 thread = 4, id_dylib = 0xd, id_dylinker = 0xf, note = 0x31;
}

/// What the notes put in place of an address or an offset that they lack.
constexpr u64 not_given = ~u64{0};
constexpr size_t longest_darwin_path = 1024;

class MachoCoreReader {
 public:
  MachoCoreReader(const CoreBytes& bytes, Dump& dump)
      : bytes_(bytes), file_(*dump.core_file->macho()), dump_(dump), processor_(unwind::Processor::of(dump.arch)) {}

  void read() {
    std::ranges::copy(file_.problems(), std::back_inserter(dump_.problems));
    for_each_command(core_command::thread, [&](Reader in) { read_thread(in); });
    if (dump_.threads.empty()) fail("{}", dump_.problems.empty() ? "it has no threads" : dump_.problems[0]);
    for (const macho::Segment& segment : file_.segments()) {
      segments_.push_back({{segment.address, segment.address + segment.memory_size},
                           {segment.offset, segment.file_size},
                           (segment.initial_protection & macho::vm_prot::write) != 0,
                           (segment.initial_protection & macho::vm_prot::execute) != 0});
    }
    bytes_.set_memory(segments_, {}, file_.header().order, file_.header().is_64 ? 8 : 4, dump_);
    for_each_command(core_command::note, [&](Reader in) { read_note(in); });
    if (!has_full_list_) find_by_headers();
    for (auto& [base, image] : images_) read_headers(image);
    for (auto& [base, image] : images_) dump_.images.push_back(with_extent(std::move(image)));
    for (const auto& [thread, exception] : exceptions_) {
      if (!dump_.crash) read_crash(dump_.threads[thread], exception);
    }
  }

 private:
  template <typename Read>
  void for_each_command(u32 type, const Read& read) {
    for (const macho::LoadCommand& command : file_.commands()) {
      if (command.type == type)
        attempt(dump_.problems, [&] { read(file_.reader(command.bytes, "a load command").at(8)); });
    }
  }

  /// Only lldb records the threads' IDs, so the others are numbered from 1.
  void read_thread(Reader in) {
    DumpThread& thread = dump_.threads.emplace_back();
    thread.id = dump_.threads.size();
    thread.damage = "the dump has no registers for it";
    while (in.remaining() >= 8 && processor_ != nullptr) {
      const u32 flavor = in.read_u32();
      const u64 size = std::min(u64{4} * in.read_u32(), in.remaining());
      const Reader state = file_.reader(in.read_bytes(size), "a thread's registers");
      if (processor_->read_thread_state(flavor, state, thread.registers)) thread.damage.clear();
      if (processor_->read_thread_exception == nullptr) continue;
      if (const auto exception = processor_->read_thread_exception(flavor, state))
        exceptions_.emplace_back(dump_.threads.size() - 1, *exception);
    }
  }

  Reader stored(CorePart part, const char* place) const { return file_.reader(bytes_.read(part), place); }

  void read_note(Reader in) {
    constexpr u64 longest_note = 16 << 20;
    const std::string_view owner = in.read_padded_string(16);
    const CorePart part{in.read_u64(), std::min(in.read_u64(), longest_note)};
    if (owner != "load binary" && !notes_read_.insert(owner).second) return;
    if (owner == "all image infos") read_image_list(stored(part, "the list of images"));
    if (owner == "load binary") read_loaded_binary(stored(part, "an image's note"));
    if (owner == "main bin spec") read_main_binary(stored(part, "the main image's note"));
    if (owner == "process metadata") read_thread_ids(until_nul(as_text(bytes_.read(part))));
  }

  DumpImage* add(u64 base, Bytes uuid, std::string_view path) {
    if (base == not_given) {
      dump_.problems.push_back(fmt::format("it does not say where the image {} is", Identity::uuid(uuid).text()));
      return nullptr;
    }
    if (images_.size() > limits::dump_images) return nullptr;
    DumpImage& image = images_[base];
    image.range.begin = base;
    ImageDescription& description = image.logged;
    if (!description.identity) description.identity = parse_identity(Identity::Kind::uuid, hex_digits(uuid));
    if (description.path.empty()) description.path = path;
    return &image;
  }

  void read_image_list(Reader header) {
    constexpr u64 smallest_entry = 48, segment_entry = 32, most_segments = 64;
    const u32 count = header.at(4).read_u32();
    const u64 offset = header.at(8).read_u64();
    const u64 entry_size = std::max<u64>(header.at(16).read_u32(), smallest_entry);
    Reader entries = stored({offset, std::min<u64>(count, limits::dump_images + 1) * entry_size}, "the list of images");
    while (!entries.at_end()) {
      Reader in = entries.take(entry_size);
      const std::string_view path = until_nul(as_text(bytes_.read({in.read_u64(), longest_darwin_path})));
      const Bytes uuid = in.read_bytes(16);
      u64 base = in.read_u64();
      const u64 table = in.read_u64();
      std::vector<u64> starts;
      for (Reader list =
               stored({table, std::min<u64>(in.read_u32(), most_segments) * segment_entry}, "an image's segments");
           list.remaining() >= segment_entry; list.skip(8)) {
        const std::string_view name = list.read_padded_string(16);
        starts.push_back(list.read_u64());
        if (name == "__TEXT") base = starts.back();
      }
      DumpImage* image = add(base, uuid, path);
      // The code ends at the latest where the image's next segment starts.
      std::erase_if(starts, [&](u64 start) { return start <= base; });
      if (image != nullptr && !starts.empty()) image->range.end = std::ranges::min(starts);
      // lldb lists the program first.
      if (image != nullptr && dump_.process.empty()) dump_.process = base_name(path);
    }
    has_full_list_ = !images_.empty();
  }

  void read_loaded_binary(Reader in) {
    in.skip(4);  // its version
    const Bytes uuid = in.read_bytes(16);
    const u64 base = in.read_u64();
    in.skip(8);  // its slide
    add(base, uuid, until_nul(as_text(in.rest()).substr(0, longest_darwin_path)));
  }

  void read_main_binary(Reader in) {
    const u32 version = in.read_u32();
    const u64 base = in.at(8).read_u64();
    add(base, in.at(version > 1 ? 24 : 16).read_bytes(16), {});
  }

  void read_thread_ids(std::string_view text) {
    const auto metadata = nlohmann::json::parse(text, nullptr, false);
    const auto threads = metadata.find("threads");
    if (threads == metadata.end() || !threads->is_array() || threads->size() != dump_.threads.size()) return;
    for (size_t index = 0; index < threads->size(); ++index) {
      const nlohmann::json& thread = (*threads)[index];
      const auto id = thread.find("thread_id");
      if (id != thread.end() && id->is_number_unsigned()) dump_.threads[index].id = id->get<u64>();
    }
  }

  std::optional<macho::File> headers_at(u64 base) const {
    constexpr u64 longest = 64 << 10;
    const Bytes bytes = dump_.memory.bytes_from(base);
    std::optional<macho::File> headers;
    if (macho::File::matches(bytes))
      ignoring_damage([&] { headers.emplace(bytes.first(std::min<u64>(bytes.size(), longest))); });
    return headers && headers->find_segment("__TEXT") != nullptr ? headers : std::nullopt;
  }

  static std::optional<u64> section_address(const macho::File& headers, std::string_view name, u64 base) {
    const auto found = std::ranges::find(headers.sections(), name, &macho::Section::name);
    if (found == headers.sections().end()) return std::nullopt;
    return found->address - headers.find_segment("__TEXT")->address + base;
  }

  /// A file that is mapped as data has its header too, but is not executable.
  void find_by_headers() {
    for (const CoreSegment& segment : segments_) {
      const auto headers = segment.is_executable ? headers_at(segment.range.begin) : std::nullopt;
      if (!headers) continue;
      add(segment.range.begin, headers->uuid(), {});
      if (const auto list = section_address(*headers, "__all_image_info", segment.range.begin); list && !has_full_list_)
        read_dyld_list(*list);
    }
  }

  /// `dyld_all_image_infos` starts with a version, a count and a pointer to {header, path, date} for each image.
  void read_dyld_list(u64 address) {
    const unwind::Memory& memory = dump_.memory;
    const u64 word = memory.word_size();
    const u64 count = std::min<u64>(memory.find(address + 4, 4).value_or(0), limits::dump_images);
    const u64 entries = memory.find_word(address + 8).value_or(0);
    for (u64 index = 0; index < count; ++index) {
      const std::optional<u64> base = memory.find_word(entries + 3 * word * index);
      if (!base || *base == not_given) break;
      add(*base, {}, path_at(memory, memory.find_word(entries + 3 * word * index + word).value_or(0)));
      has_full_list_ = true;
    }
  }

  void read_headers(DumpImage& image) {
    const u64 base = image.range.begin;
    const std::optional<macho::File> headers = headers_at(base);
    if (!headers) return;
    ImageDescription& description = image.logged;
    // An image in the shared cache has its other segments far away, among other images'.
    image.range.end = base + headers->find_segment("__TEXT")->memory_size;
    if (!description.identity) description.identity = parse_identity(Identity::Kind::uuid, hex_digits(headers->uuid()));
    for (const u32 type : {core_command::id_dylib, core_command::id_dylinker}) {
      std::optional<Reader> in = description.path.empty() ? headers->find_command(type) : std::nullopt;
      if (in)
        ignoring_damage(
            [&] { description.path = in->at(Reader(*in).read_u32()).read_string().substr(0, longest_darwin_path); });
    }
    if (headers->header().file_type == macho::mh::execute) dump_.process = base_name(description.path);
    if (const auto annotations = section_address(*headers, "__crash_info", base)) read_annotations(*annotations);
  }

  /// The record has a version, and then 64-bit pointers to a message, a signature, a backtrace and a second message.
  void read_annotations(u64 address) {
    for (const u64 field : {u64{8}, u64{32}}) {
      const u64 pointer = dump_.memory.find(address + field, 8).value_or(0);
      const std::string_view text = pointer != 0 ? trim(path_at(dump_.memory, pointer)) : std::string_view();
      if (!text.empty() && dump_.annotations.size() < limits::crash_annotations) dump_.annotations.emplace_back(text);
    }
  }

  /// An image with no known size may reach to the next thing that is not its own.
  DumpImage with_extent(DumpImage image) const {
    constexpr u64 largest_image = u64{1} << 30;
    const u64 base = image.range.begin;
    if (image.range.end > base) return image;
    image.range.end = base + std::min(largest_image, ~u64{0} - base);
    if (const auto next = images_.upper_bound(base); next != images_.end())
      image.range.end = std::min(image.range.end, next->first);
    return image;
  }

  /// A Mach-O core records no signal. A thread's last exception was a crash unless the system could resolve it.
  void read_crash(DumpThread& thread, const unwind::ThreadException& exception) {
    constexpr u32 exc_bad_access = 1, exc_breakpoint = 6;
    if (exception.fault) {
      const Access access = exception.fault->access;
      const u64 address = exception.fault->address.value_or(0);
      const auto allows = [&](const CoreSegment& segment) {
        if (!segment.range.contains(address) || segment.stored.size == 0) return false;
        return access == Access::read || (access == Access::write ? segment.is_writable : segment.is_executable);
      };
      if (std::ranges::any_of(segments_, allows)) return;
      dump_.crash = describe_mach_exception(dump_.arch, {.code = exc_bad_access, .address = address});
      if (dump_.crash) dump_.crash->access = access;
    } else {
      const u64 address = thread.registers.find(processor_->program_counter).value_or(0);
      dump_.crash = describe_mach_exception(dump_.arch, {.code = exc_breakpoint, .address = address});
    }
    thread.is_crashed = dump_.crash.has_value();
  }

  const CoreBytes& bytes_;
  const macho::File& file_;
  Dump& dump_;
  const unwind::Processor* processor_;
  std::vector<CoreSegment> segments_;
  /// Each with the index of its thread.
  std::vector<std::pair<size_t, unwind::ThreadException>> exceptions_;
  /// By address.
  std::map<u64, DumpImage> images_;
  /// A core has one of each of these, and a damaged one could have us read the same large note many times.
  std::set<std::string_view> notes_read_;
  bool has_full_list_ = false;
};

}  // namespace

void read_macho_core(const CoreBytes& bytes, Dump& dump) {
  dump.arch = dump.core_file->arch();
  dump.image_format = Format::macho;
  MachoCoreReader(bytes, dump).read();
}

}  // namespace inspect
