// An image is placed by what the loader did: its list, the auxiliary vector and the program headers. The list of mapped
// files names it, and is otherwise only evidence. It may have strangers in an image's gaps, second mappings of the
// image's file, and nothing where code was moved to huge pages.

#include "dumps/core_images.h"

#include <set>

#include "dumps/limits.h"
#include "dumps/loaded_elf.h"
#include "dumps/loader_list.h"
#include "support/path.h"

namespace inspect {
namespace {

/// Keys of the auxiliary vector.
namespace at {
constexpr u64 phdr = 3, base = 7, entry = 9, execfn = 31, sysinfo_ehdr = 33;
}

/// Linux lists shared and huge-page memory as files.
bool is_anonymous_file(std::string_view path) {
  return path.starts_with("/anon_hugepage") || path.starts_with("/dev/zero") || path.starts_with("/SYSV") ||
         base_name(path).starts_with("libhugetlbfs.tmp.");
}

class CoreImageFinder {
 public:
  CoreImageFinder(const CoreClues& clues, Dump& dump) : clues_(clues), dump_(dump), memory_(dump.memory) {
    std::ranges::copy_if(clues.files, std::back_inserter(files_),
                         [](const MappedPart& part) { return !is_anonymous_file(part.path); });
    std::ranges::stable_sort(files_, {}, [](const MappedPart& part) { return part.range.begin; });
    for (const MappedPart& part : files_) by_path_[part.path].push_back(&part);
  }

  void find() {
    // A debugger's core of a board has registers and memory, and nothing of a process.
    if (clues_.auxiliary.empty() && clues_.files.empty() && dump_.process.empty()) return add_firmware();
    find_headers();
    const std::optional<LoadedElf> program = program_headers();
    const std::vector<LoaderEntry> listed = loader_list(program);
    add_program(program, listed.empty() ? nullptr : listed.data());
    if (const u64 vdso = auxiliary(at::sysinfo_ehdr); vdso != 0) add_vdso(vdso);
    for (size_t index = 1; index < listed.size(); ++index) add_library(listed[index]);
    // A static program's libraries and those of dlmopen() are in no list that we reach, and the list may be damaged.
    for (const u64 base : headers_) {
      const auto loaded = is_full() || is_claimed(base) ? std::nullopt : LoadedElf::at(memory_, base);
      if (loaded && is_mapped_as_image(*loaded)) add(*loaded, {});
    }
    for (const MappedPart& head : files_) {
      if (is_full() || head.file_offset != 0 || is_claimed(head.range.begin) || headers_.contains(head.range.begin))
        continue;
      if (const std::vector<AddressRange> parts = run_from(head); has_code(parts)) add(head.path, parts);
    }
    for (DumpImage& image : dump_.images) {
      if (!std::ranges::any_of(image.parts, [&](AddressRange part) { return part.contains(auxiliary(at::entry)); }))
        continue;
      image.entry_address = auxiliary(at::entry);
      // The note has only 15 letters of the name, and a thread may have changed those.
      if (!image.logged.path.empty()) dump_.process = image.name();
    }
  }

 private:
  u64 auxiliary(u64 key) const {
    const auto found = clues_.auxiliary.find(key);
    return found == clues_.auxiliary.end() ? 0 : found->second;
  }

  bool is_full() const { return dump_.images.size() > limits::dump_images; }

  bool is_claimed(u64 address) const {
    const auto next = claims_.upper_bound(address);
    return next != claims_.begin() && address < std::prev(next)->second;
  }

  const MappedPart* file_at(u64 address) const {
    const auto next = std::ranges::upper_bound(files_, address, {}, [](const auto& part) { return part.range.begin; });
    return next != files_.begin() && next[-1].range.contains(address) ? &next[-1] : nullptr;
  }

  /// Null if the core has no segment for the address, as gdb's has none for code.
  const unwind::Memory::Regions::Entry* region_at(u64 address) const {
    const auto& regions = memory_.regions();
    const auto next =
        std::ranges::upper_bound(regions, address, {}, [](const auto& region) { return region.range.begin; });
    return next != regions.begin() && next[-1].range.contains(address) ? &next[-1] : nullptr;
  }

  u64 end_of_region(u64 address) const {
    const auto* region = region_at(address);
    return region != nullptr ? region->range.end : address;
  }

  bool has_code(const std::vector<AddressRange>& parts) const {
    return std::ranges::any_of(parts, [&](AddressRange part) { return memory_.is_executable(part.begin); });
  }

  void look_for_headers(u64 base) {
    if (headers_.size() > 8 * limits::dump_images || headers_.contains(base)) return;
    const std::optional<LoadedElf> loaded = LoadedElf::at(memory_, base);
    if (!loaded) return;
    headers_.insert(base);
    if (const auto address = loaded->dynamic_address())
      by_loader_entry_.emplace(std::pair(loaded->slide(), *address), base);
  }

  void find_headers() {
    // Android maps a library straight from its package, so there an image starts anywhere in the file.
    for (const MappedPart& part : files_) {
      if (part.file_offset == 0 || part.path.ends_with(".apk")) look_for_headers(part.range.begin);
    }
    for (const u64 key : {at::phdr, at::base}) look_for_headers(auxiliary(key) & -LoadedElf::page_size);
  }

  std::optional<LoadedElf> program_headers() const {
    for (const u64 base : headers_) {
      std::optional<LoadedElf> loaded = LoadedElf::at(memory_, base);
      if (loaded && loaded->headers().header().entry + loaded->slide() == auxiliary(at::entry)) return loaded;
    }
    return std::nullopt;
  }

  std::vector<LoaderEntry> loader_list(const std::optional<LoadedElf>& program) const {
    std::optional<u64> record;
    if (program) {
      if (const auto table = program->dynamic_address()) record = loader_record_in_table(memory_, *table);
    } else if (auxiliary(at::phdr) != 0) {
      record = search_for_loader_record(memory_, auxiliary(at::phdr), auxiliary(at::base));
    }
    if (!record && files_.empty() && auxiliary(at::base) != 0)
      dump_.problems.emplace_back("it lists no mapped files, and the loader's list of libraries was not found");
    return record ? read_loader_list(memory_, *record) : std::vector<LoaderEntry>();
  }

  void add_program(const std::optional<LoadedElf>& headers, const LoaderEntry* entry) {
    const std::string_view started = path_at(memory_, auxiliary(at::execfn));
    const std::string_view path = started.empty() ? std::string_view(clues_.program_path) : started;
    if (headers) {
      add(*headers, path);
    } else if (auxiliary(at::phdr) != 0) {
      const u64 landmark = entry != nullptr ? entry->dynamic_address : auxiliary(at::entry);
      DumpImage& program = add_without_headers(auxiliary(at::phdr) & -LoadedElf::page_size, landmark, path);
      if (entry != nullptr) program.dynamic_address = landmark;
    }
  }

  /// Cortex-M runs no code from its system region, which has the special return addresses of exceptions.
  void add_firmware() {
    DumpImage& image = add("", {{0, memory_.word_size() == 4 ? 0xe0000000 : ~u64{0}}});
    image.is_firmware = true;
  }

  void add_vdso(u64 base) {
    const std::optional<LoadedElf> loaded = LoadedElf::at(memory_, base);
    DumpImage& image = add("[vdso]", {loaded ? loaded->range() : AddressRange{base, end_of_region(base)}});
    if (loaded) image.logged.identity = loaded->build_id(memory_);
  }

  void add_library(const LoaderEntry& entry) {
    if (entry.slide == auxiliary(at::sysinfo_ehdr) || is_claimed(entry.dynamic_address)) return;
    // Unless it is prelinked, a library is linked at 0, and its dynamic table lies after its code.
    look_for_headers(entry.slide);
    const auto found = by_loader_entry_.find({entry.slide, entry.dynamic_address});
    const auto loaded = found != by_loader_entry_.end() ? LoadedElf::at(memory_, found->second) : std::nullopt;
    if (!loaded && !files_.empty() && file_at(entry.slide) == nullptr && !memory_.is_executable(entry.slide)) return;
    DumpImage& library =
        loaded ? add(*loaded, entry.path) : add_without_headers(entry.slide, entry.dynamic_address, entry.path);
    library.dynamic_address = entry.dynamic_address;
    library.is_loader = entry.slide == auxiliary(at::base);
  }

  /// Whether each segment is where a loader would put it. A file that is mapped as data has its header too.
  bool is_mapped_as_image(const LoadedElf& loaded) const {
    const MappedPart* head = file_at(loaded.range().begin);
    if (head == nullptr) return loaded.range().begin == auxiliary(at::base);
    bool has_second_mapping = false;
    bool is_executable = false;
    for (const elf::Segment& segment : loaded.headers().segments()) {
      if (segment.type != elf::pt::load || segment.file_size == 0) continue;
      const u64 address = segment.address + loaded.slide();
      if ((segment.flags & elf::pf::execute) != 0 && region_at(address) != nullptr) {
        if (!memory_.is_executable(address)) return false;
        is_executable = true;
      }
      const MappedPart* part = file_at(address);
      if (part == nullptr || part == head) continue;
      const u64 offset = part->file_offset + (address - part->range.begin);
      if (part->path != head->path || offset != head->file_offset + segment.offset) return false;
      has_second_mapping = true;
    }
    return is_executable || has_second_mapping;
  }

  /// The mappings of one file from `head` on, up to where the file is mapped anew.
  std::vector<AddressRange> run_from(const MappedPart& head) const {
    constexpr size_t most_parts = 256;
    const std::vector<const MappedPart*>& same_file = by_path_.at(head.path);
    std::vector<AddressRange> parts{head.range};
    u64 offset = head.file_offset;
    bool has_had_code = memory_.is_executable(head.range.begin);
    for (auto next = std::ranges::upper_bound(same_file, &head); next != same_file.end() && parts.size() < most_parts;
         ++next) {
      const MappedPart& part = **next;
      const bool is_code = memory_.is_executable(part.range.begin);
      // Several segments of a small file may start in its first page, but code is the second of those.
      const bool starts_anew = part.file_offset < offset || (part.file_offset == 0 && !is_code && !has_had_code);
      if (starts_anew || is_claimed(part.range.begin)) break;
      parts.push_back(part.range);
      offset = part.file_offset;
      has_had_code |= is_code;
    }
    return parts;
  }

  /// `landmark` is an address in the image, at or after its code.
  DumpImage& add_without_headers(u64 base, u64 landmark, std::string_view path) {
    std::vector<AddressRange> parts;
    if (const MappedPart* head = file_at(base)) {
      parts = run_from(*head);
      path = head->path;
    } else if (const MappedPart* tail = file_at(landmark)) {
      path = tail->path;
    }
    const u64 end = std::max({base, end_of_region(landmark), align_up(landmark, LoadedElf::page_size)});
    if (parts.empty() || parts.back().end <= landmark) parts = {{base, end}};
    return add(path, std::move(parts));
  }

  /// `path` is the loader's name for it, which the kernel's overrides: that one is absolute, and has no symbolic links.
  DumpImage& add(const LoadedElf& loaded, std::string_view path) {
    std::vector<AddressRange> parts;
    const MappedPart* named = nullptr;
    for (const elf::Segment& segment : loaded.headers().segments()) {
      if (segment.type != elf::pt::load || segment.memory_size == 0) continue;
      const u64 address = segment.address + loaded.slide();
      parts.push_back({address & -LoadedElf::page_size, align_up(address + segment.memory_size, LoadedElf::page_size)});
      if (const MappedPart* part = segment.file_size != 0 ? file_at(address) : nullptr) named = part;
    }
    DumpImage& image = add(named != nullptr ? named->path : path, std::move(parts));
    image.range = loaded.range();
    image.logged.identity = loaded.build_id(memory_);
    image.package = loaded.package_note(memory_);
    return image;
  }

  DumpImage& add(std::string_view path, std::vector<AddressRange> parts) {
    DumpImage& image = dump_.images.emplace_back();
    image.set_path(path);
    if (!parts.empty()) image.range = {parts.front().begin, parts.back().end};
    for (const AddressRange part : parts) claims_[part.begin] = std::max(claims_[part.begin], part.end);
    image.parts = std::move(parts);
    return image;
  }

  const CoreClues& clues_;
  Dump& dump_;
  const unwind::Memory& memory_;
  /// By address.
  std::vector<MappedPart> files_;
  std::map<std::string_view, std::vector<const MappedPart*>> by_path_;
  /// Where ELF headers are. Not each of them is a loaded image's.
  std::set<u64> headers_;
  /// The same, by their slide and the address of their dynamic table.
  std::map<std::pair<u64, u64>, u64> by_loader_entry_;
  /// The end of each part of the images so far, by its start.
  std::map<u64, u64> claims_;
};

}  // namespace

void add_core_images(const CoreClues& clues, Dump& dump) { CoreImageFinder(clues, dump).find(); }

}  // namespace inspect
