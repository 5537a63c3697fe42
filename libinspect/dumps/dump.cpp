#include "dumps/dump.h"

#include "dumps/limits.h"
#include "dumps/readers.h"
#include "formats/elf/file.h"
#include "formats/macho/file.h"
#include "locate/candidates.h"
#include "object/formats.h"
#include "object/open.h"
#include "object/patched_images.h"
#include "support/packed.h"
#include "support/path.h"
#include "support/text.h"
#include "support/text_input.h"

namespace inspect {
namespace {

bool is_elf_core(Bytes start) {
  constexpr size_t type_offset = 16;
  if (!elf::File::matches(start) || start.size() < type_offset + 2) return false;
  return load<u16>(&start[type_offset], start[5] == 2 ? ByteOrder::big : ByteOrder::little) == elf::et::core;
}

bool is_macho_core(Bytes start) {
  constexpr size_t type_offset = 12;
  return macho::File::matches(start) && start.size() >= type_offset + 4 &&
         load<u32>(&start[type_offset], ByteOrder::little) == macho::mh::core;
}

bool is_core(Bytes start) { return is_elf_core(start) || is_macho_core(start); }

bool is_dump(Bytes start) { return is_core(start) || minidump::File::matches(start); }

/// A microdump may be anywhere in a log.
bool may_be_log(Bytes start) {
  constexpr size_t sample_size = 4096;
  const std::string text = decoded_text(as_text(start).substr(0, sample_size));
  return !text.empty() && text.find('\0') == std::string::npos && !is_recognised(start);
}

[[noreturn]] void fail_as_no_dump() { fail(ReasonCode::not_a_binary, "not a core or a minidump"); }

void refuse_other_file(Bytes start) {
  if (is_dump(start) || is_compressed(packing_of(start)) || may_be_log(start)) return;
  if (start.empty()) fail("the file is empty; `ulimit -c` may have kept the core from being written");
  if (as_text(start).starts_with("PAGEDU"))
    fail(ReasonCode::unsupported, "a dump of the Windows kernel, which is not read");
  if (is_recognised(start)) fail("a binary and not a dump; name the dump first, and its binaries after it");
  fail_as_no_dump();
}

void read_core(const CoreBytes& bytes, Dump& dump) {
  const bool is_elf = is_elf_core(bytes.headers());
  Origin origin{.file = dump.file, .bytes = bytes.headers(), .path = dump.path};
  dump.core_file = is_elf ? open_elf(std::move(origin)) : open_macho(std::move(origin));
  (is_elf ? read_elf_core : read_macho_core)(bytes, dump);
}

void read_dump(Dump& dump) {
  const bool is_packed = is_compressed(packing_of(dump.file->bytes()));
  const std::string start = is_packed ? start_of_contents(dump.file->bytes()) : "";
  refuse_other_file(is_packed ? as_bytes(start) : dump.file->bytes());
  if (is_packed && is_core(as_bytes(start))) {
    dump.packed = std::make_shared<const PackedCore>(dump.file, dump.problems);
    return read_core(CoreBytes(dump.packed), dump);
  }
  dump.file = decompressed(dump.file);
  if (minidump::File::matches(dump.file->bytes())) return read_minidump(dump.file->bytes(), dump);
  if (is_core(dump.file->bytes())) return read_core(CoreBytes(dump.file->bytes()), dump);
  if (is_compressed(packing_of(dump.file->bytes()))) fail("it is compressed twice; unpack it first");
  const std::string log = decoded_text(as_text(dump.file->bytes()));
  if (!has_microdump(log)) fail_as_no_dump();
  read_microdump(log, dump);
}

/// Where images overlap, as the vDSO and the image in whose gap it lies do, the one that starts later has the
/// addresses.
void divide_addresses(Dump& dump) {
  using Parts = RangeIndex<size_t>;
  std::vector<Parts::Entry> entries;
  for (size_t index = 0; index < dump.images.size(); ++index) {
    DumpImage& image = dump.images[index];
    if (image.parts.empty()) image.parts = {image.range};
    for (const AddressRange part : std::exchange(image.parts, {})) {
      if (part.begin < part.end) entries.push_back({part, index});
    }
  }
  const Parts stated(std::exchange(entries, {}));
  for (u64 address = 0; address != ~u64{0};) {
    const Parts::Entry* entry = stated.find(address);
    const u64 end = entry != nullptr ? stated.end_of_precedence(entry, address) : stated.next_boundary(address);
    if (entry != nullptr) {
      if (!entries.empty() && entries.back().value == entry->value && entries.back().range.end == address) {
        entries.back().range.end = end;
      } else {
        entries.push_back({{address, end}, entry->value});
      }
    }
    address = end;
  }
  for (const Parts::Entry& entry : entries) dump.images[entry.value].parts.push_back(entry.range);
  dump.image_parts = Parts(std::move(entries));
}

}  // namespace

void DumpImage::set_path(std::string_view path) {
  constexpr std::string_view mark = " (deleted)";
  logged.is_deleted = path.ends_with(mark);
  logged.path = path.substr(0, path.size() - (logged.is_deleted ? mark.size() : 0));
}

std::string DumpImage::name() const {
  if (!logged.path.empty()) return std::string(base_name(logged.path));
  return is_loader ? "the dynamic loader" : fmt::format("the image at {:#x}", range.begin);
}

u64 DumpImage::slide_of(const Binary& file) const {
  if (file.format() == Format::breakpad) return breakpad_origin(file, range.begin, entry_address).address;
  return is_firmware || fixed_at_start(file, range.begin) ? 0 : range.begin - file.image_base();
}

const DumpImage* Dump::image_at(u64 address) const {
  const auto* part = image_parts.find(address);
  return part != nullptr ? &images[part->value] : nullptr;
}

const DumpImage* Dump::unloaded_image_at(u64 address) const {
  const DumpImage* found = nullptr;
  for (const DumpImage& image : unloaded_images) {
    if (!image.range.contains(address)) continue;
    if (found != nullptr && (found->range != image.range || found->logged.path != image.logged.path)) return nullptr;
    found = &image;
  }
  return image_at(address) == nullptr ? found : nullptr;
}

bool holds_dump(const MappedFile& file) { return holds_format(file, is_dump); }

bool is_dump_file(const std::string& path) { return holds_format(path, is_dump); }

Dump open_dump(const std::string& path, PathOrigin origin) {
  return open_dump(with_context(path, [&] { return MappedFile::open(path, origin, refuse_other_file); }));
}

Dump open_dump(const std::shared_ptr<const MappedFile>& file) {
  Dump dump{.path = file->path(), .file = file};
  with_context(dump.path, [&] { read_dump(dump); });
  if (dump.images.size() > limits::dump_images) {
    dump.problems.push_back(fmt::format("only the first {} are read", count_of(limits::dump_images, "image")));
    dump.images.resize(limits::dump_images);
  }
  std::ranges::stable_sort(dump.images, {}, [](const DumpImage& image) { return image.range.begin; });
  divide_addresses(dump);
  std::ranges::stable_partition(dump.threads, &DumpThread::is_crashed);
  if (dump.crash) {
    Crash& crash = *dump.crash;
    // A thread mostly sends a signal to its own process, and without that ID nothing shows otherwise.
    if (!dump.process_id && crash.code == "SI_TKILL") crash.sender.reset();
    if (crash.sender && crash.sender != dump.process_id) crash.kind = CrashKind::sent;
    if (crash.message.empty()) crash.message = join(dump.annotations, "\n");
  }
  return dump;
}

}  // namespace inspect
