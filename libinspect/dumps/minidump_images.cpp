// A minidump's lists of loaded and unloaded modules. On Linux the writers make theirs from /proc/PID/maps, so it has
// that list's gaps and second mappings, which are mended here from the maps and the loader's list.

#include <map>
#include <set>

#include "dumps/limits.h"
#include "dumps/readers.h"
#include "locate/image_description.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect {
namespace {

/// A module's CodeView record: Windows' own, whose GUID Breakpad also uses for other systems, or one with any bytes.
void read_code_view(Reader in, Format format, ImageDescription& image) {
  constexpr u64 longest_id = 64, longest_name = 1024;
  if (in.remaining() < 4) return;
  const std::string_view signature = as_text(in.read_bytes(4));
  std::string digits;
  u32 age = 0;
  if (signature == "RSDS") {
    const Bytes guid = in.read_bytes(16);
    digits = format == Format::elf ? hex_digits(guid) : Identity::guid(guid, 0).digits;
    age = in.read_u32();
    if (format == Format::pe) image.pdb_name = base_name(until_nul(as_text(in.rest()).substr(0, longest_name)));
  } else if (signature == "LEpB") {
    digits = hex_digits(in.read_bytes(std::min(in.remaining(), format == Format::elf ? longest_id : 16)));
    // lldb's form of a PDB's identity.
    if (format == Format::pe && in.remaining() >= 4) age = load<u32>(in.rest().data(), ByteOrder::big);
  }
  using Kind = Identity::Kind;
  image.identity = parse_identity(format == Format::pe      ? Kind::guid
                                  : format == Format::macho ? Kind::uuid
                                                            : Kind::build_id,
                                  digits);
  if (image.identity && format == Format::pe) image.identity.age = age;
}

/// The fields with which the record of a loaded or an unloaded module starts.
DumpImage read_module_start(const minidump::File& file, Reader& in, Dump& dump) {
  DumpImage image;
  const u64 base = in.read_u64();
  const u32 size = in.read_u32();
  image.range = {base, base + size};
  in.skip(4);  // its checksum
  const u32 timestamp = in.read_u32();
  if (dump.image_format == Format::pe) {
    image.logged.timestamp = timestamp;
    image.logged.size_of_image = size;
  }
  const u32 name = in.read_u32();
  attempt(dump.problems, [&] { image.set_path(file.string_at(name)); });
  return image;
}

void read_loaded_modules(const minidump::File& file, Dump& dump) {
  Reader list = file.list(minidump::StreamType::modules, 108, "the list of modules");
  while (!list.at_end() && dump.images.size() <= limits::dump_images) {
    Reader in = list.take(108);
    ImageDescription& description = dump.images.emplace_back(read_module_start(file, in, dump)).logged;
    in.skip(52);  // its version
    attempt(dump.problems,
            [&] { read_code_view(file.follow_location(in, "a module's identity"), dump.image_format, description); });
  }
  // The program comes first, except that Apple's simulators put their own loader before it.
  for (const DumpImage& image : dump.images) {
    dump.process = base_name(image.logged.path);
    if (dump.process != "dyld_sim") break;
  }
}

void read_unloaded_modules(const minidump::File& file, Dump& dump) {
  constexpr u32 smallest_record = 24;
  Reader in = file.first_stream(minidump::StreamType::unloaded_modules, "the list of unloaded modules");
  if (in.at_end()) return;
  const u32 header_size = in.read_u32();
  const u32 record_size = std::max(in.read_u32(), smallest_record);
  const u64 count = std::min<u64>(in.read_u32(), limits::unloaded_images);
  for (in = in.at(header_size).take_records(count, record_size); !in.at_end();) {
    Reader record = in.take(record_size);
    dump.unloaded_images.push_back(read_module_start(file, record, dump));
  }
}

/// Where the loader put each library, from Breakpad's copy of its list.
std::set<u64> read_load_addresses(const minidump::File& file, const Dump& dump) {
  std::set<u64> addresses;
  const Reader in = file.first_stream(minidump::StreamType::linux_loader_list, "the loader's list");
  if (in.at_end()) return addresses;
  // The records are not packed, so each of their three fields takes a word.
  const bool is_64 = dump.arch.word_size() != 4;
  const u64 record_size = is_64 ? 24 : 12;
  Reader list(file.stored_part(in.at(4).read_u32(), in.at(8).read_u32() * record_size), ByteOrder::little,
              "the loader's list");
  while (list.remaining() >= record_size) addresses.insert(list.take(record_size).read_word(is_64));
  addresses.erase(0);
  return addresses;
}

void mark_program(const minidump::File& file, Dump& dump) {
  constexpr u64 at_entry = 9;
  const bool is_64 = dump.arch.word_size() != 4;
  Reader in = file.first_stream(minidump::StreamType::linux_auxiliary_vector, "the auxiliary vector");
  while (in.remaining() >= (is_64 ? 16U : 8U)) {
    const u64 key = in.read_word(is_64);
    const u64 value = in.read_word(is_64);
    if (key != at_entry) continue;
    const auto program =
        std::ranges::find_if(dump.images, [&](const DumpImage& image) { return image.range.contains(value); });
    if (program != dump.images.end()) program->entry_address = value;
    return;
  }
}

class LinuxModuleMender {
 public:
  LinuxModuleMender(const std::vector<LinuxMapping>& maps, std::set<u64> load_addresses, Dump& dump)
      : maps_(maps), load_addresses_(std::move(load_addresses)), images_(dump.images) {}

  void mend() {
    std::ranges::stable_sort(images_, {}, [](const DumpImage& image) { return image.range.begin; });
    std::map<std::string, size_t> latest;
    for (DumpImage& image : std::exchange(images_, {})) {
      start_at_load_address(image);
      const auto earlier = latest.find(image.logged.path);
      if (earlier != latest.end() && continues(images_[earlier->second], image)) {
        add_part(images_[earlier->second], image.range);
        continue;
      }
      if (!image.logged.path.empty()) latest[image.logged.path] = images_.size();
      image.parts = {image.range};
      images_.push_back(std::move(image));
    }
    add_later_mappings();
  }

 private:
  static void add_part(DumpImage& image, AddressRange part) {
    image.parts.push_back(part);
    image.range.end = std::max(image.range.end, part.end);
  }

  /// The first mapping that ends after the address.
  std::vector<LinuxMapping>::const_iterator mapping_from(u64 address) const {
    return std::ranges::upper_bound(maps_, address, {}, [](const LinuxMapping& mapping) { return mapping.range.end; });
  }

  bool has_code(AddressRange range) const {
    constexpr int most_mappings = 64;
    auto mapping = mapping_from(range.begin);
    for (int count = 0; count < most_mappings && mapping != maps_.end() && mapping->range.begin < range.end; ++count) {
      if (mapping++->is_executable) return true;
    }
    return false;
  }

  /// Breakpad joins adjacent mappings of one file, even where the first is only the file mapped as data.
  void start_at_load_address(DumpImage& image) const {
    const auto address = load_addresses_.lower_bound(image.range.begin);
    if (address == load_addresses_.end() || *address == image.range.begin || *address >= image.range.end) return;
    const auto first = mapping_from(image.range.begin);
    const auto loaded = mapping_from(*address);
    if (loaded != maps_.end() && first->path == loaded->path) image.range.begin = *address;
  }

  /// Breakpad starts a new module at each gap. It reads the ID from the file at the mapping's offset, so it finds none
  /// there, or the same again if the segment starts in the file's first page.
  bool continues(const DumpImage& earlier, const DumpImage& later) const {
    constexpr u64 widest_gap = u64{1} << 31, page_size = 4096, largest_page = 2 << 20;
    if (load_addresses_.contains(later.range.begin) || later.range.begin - earlier.range.begin > widest_gap)
      return false;
    const Identity& identity = later.logged.identity;
    if (identity != earlier.logged.identity) return !identity;
    if (maps_.empty()) return earlier.range.end - earlier.range.begin <= page_size;
    const auto first = mapping_from(later.range.begin);
    if (first == maps_.end()) return false;
    if (!has_code(earlier.range)) return first->is_executable;
    // It is the image's data, unless it is the start of a second copy, whose code would come next.
    const auto next = mapping_from(later.range.end);
    const bool leads_to_code = next != maps_.end() && next->is_executable && next->path == first->path;
    return !has_code(later.range) && !leads_to_code && later.range.begin - earlier.range.end <= largest_page;
  }

  /// lldb, and older versions of Breakpad, give a module only the size of its first few mappings.
  void add_later_mappings() {
    std::map<u64, DumpImage*> by_start;
    for (DumpImage& image : images_) by_start.emplace(image.range.begin, &image);
    struct Run {
      DumpImage* image = nullptr;
      u64 offset = 0;
      bool has_code = false;
    };
    std::map<std::string_view, Run> runs;
    for (const LinuxMapping& mapping : maps_) {
      if (mapping.path.empty()) continue;
      Run& run = runs[mapping.path];
      const auto first = by_start.find(mapping.range.begin);
      if (first != by_start.end()) run = {first->second};
      const bool is_mapped_anew =
          mapping.file_offset < run.offset ||
          (first == by_start.end() && mapping.file_offset == 0 && !mapping.is_executable && !run.has_code);
      if (is_mapped_anew) run = {};
      if (run.image == nullptr) continue;
      add_part(*run.image, mapping.range);
      run = {run.image, mapping.file_offset, run.has_code || mapping.is_executable};
    }
  }

  const std::vector<LinuxMapping>& maps_;
  std::set<u64> load_addresses_;
  std::vector<DumpImage>& images_;
};

}  // namespace

void read_minidump_images(const minidump::File& file, const std::vector<LinuxMapping>& maps, Dump& dump) {
  attempt(dump.problems, [&] { read_loaded_modules(file, dump); });
  attempt(dump.problems, [&] { read_unloaded_modules(file, dump); });
  if (dump.image_format != Format::elf) return;
  std::set<u64> load_addresses;
  attempt(dump.problems, [&] { load_addresses = read_load_addresses(file, dump); });
  mend_linux_modules(maps, std::move(load_addresses), dump);
  attempt(dump.problems, [&] { mark_program(file, dump); });
}

void mend_linux_modules(const std::vector<LinuxMapping>& maps, std::set<u64> load_addresses, Dump& dump) {
  LinuxModuleMender(maps, std::move(load_addresses), dump).mend();
}

}  // namespace inspect
