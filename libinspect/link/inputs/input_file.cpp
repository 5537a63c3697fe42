#include "link/inputs/input_file.h"

#include "formats/coff/file.h"
#include "formats/macho/file.h"
#include "link/command/linker.h"
#include "link/inputs/bitcode.h"
#include "link/inputs/text_stub.h"
#include "object/container.h"
#include "support/parallel.h"
#include "support/path.h"

namespace inspect::link {
namespace {

struct ObjectReader {
  Format format = Format::elf;
  bool prefers_bitcode = false;

  ObjectPtr operator()(Bytes bytes) const { return read_object(bytes, format, prefers_bitcode); }
};

/// A compiled resource file, which holds no section that could be lost, starts with an empty record of 32 bytes.
bool is_resource_file(Bytes bytes) {
  return as_text(bytes).starts_with(std::string_view("\0\0\0\0\x20\0\0\0\xff\xff", 10));
}

void read_members(InputFile& input, const ArchiveMembers& archive, const ObjectReader& read) {
  if (!archive.problems().empty()) fail("{}", archive.problems()[0]);
  for (const archive::Member& member : archive.listed()) {
    LinkedFile file{.path = input.storage->path(), .member = std::string(member.name), .storage = input.storage};
    with_context(member.name, [&] {
      const Origin origin = archive.origin_of(member);
      file.storage = origin.file;
      file.bytes = origin.bytes;
      file.object = read(file.bytes);
    });
    if (file.object && file.object->kind != ObjectKind::library) input.objects.push_back(std::move(file));
  }
}

}  // namespace

ObjectPtr read_object(Bytes bytes, Format format, bool prefers_bitcode, bool with_edges) {
  if (is_llvm_bitcode(bytes)) return read_llvm_bitcode(bytes);
  if (format == Format::macho) return macho::File::matches(bytes) ? read_macho_object(bytes) : nullptr;
  if (format == Format::coff && is_resource_file(bytes)) return std::make_shared<ObjectFile>();
  if (format == Format::coff) return coff::File::matches(bytes) ? read_coff_object(bytes, prefers_bitcode) : nullptr;
  return elf::File::matches(bytes) ? read_elf_object(bytes, prefers_bitcode, with_edges) : nullptr;
}

InputFile open_input(const std::string& path, const Options& options, bool prefers_bitcode, bool with_edges) {
  return with_context(path, [&] {
    const ObjectReader read{options.format, prefers_bitcode};
    InputFile input{.storage = MappedFile::open(path, PathOrigin::recorded)};
    const Origin origin = choose_slice(whole_file(input.storage), Arch(options.target));
    const Bytes bytes = origin.bytes;
    if (archive::File::matches(bytes)) {
      input.kind = InputFile::Kind::archive;
      read_members(input, ArchiveMembers(origin), read);
      const bool is_sorted = archive::has_sorted_index(bytes);
      for (LinkedFile& member : input.objects) member.has_sorted_index = is_sorted;
    } else if (ObjectPtr object = path.ends_with(".tbd")
                                      ? read_text_stub(as_text(bytes), options.target)
                                      : read_object(bytes, options.format, prefers_bitcode, with_edges)) {
      input.objects.push_back({.path = path, .storage = input.storage, .bytes = bytes, .object = std::move(object)});
    } else if (options.format == Format::macho || as_text(bytes).find('\0') != std::string_view::npos) {
      fail("is not {} {} object, library or archive", options.format == Format::elf ? "an" : "a",
           title_of(options.format));
    } else {
      input.kind = InputFile::Kind::script;
    }
    return input;
  });
}

void InputCache::open_ahead(const FilePaths& paths) {
  std::vector<std::pair<const std::string, InputFile>*> places;
  for (const std::string& path : paths) {
    if (const auto [place, is_new] = files_.try_emplace(path); is_new) places.push_back(&*place);
  }
  parallel_for(places.size(), available_threads(), [&](size_t index, unsigned /*worker*/) {
    ignoring_damage(
        [&] { places[index]->second = open_input(places[index]->first, options_, prefers_bitcode_, true); });
  });
}

const InputFile* InputCache::find(const std::string& path) const {
  const auto found = files_.find(path);
  return found != files_.end() && found->second.storage ? &found->second : nullptr;
}

const InputFile& InputCache::open(const std::string& path) {
  InputFile& input = files_[path];
  if (!input.storage) input = open_input(path, options_, prefers_bitcode_);
  return input;
}

u32 peek_target(const std::string& path) {
  u32 target = 0;
  ignoring_damage([&] {
    const auto file = MappedFile::open(path, PathOrigin::recorded);
    Bytes bytes = file->bytes();
    if (archive::File::matches(bytes)) {
      const archive::File archive(bytes);
      bytes = archive.members().empty() ? Bytes() : archive.members()[0].contents;
    }
    if (elf::File::matches(bytes)) target = elf_target(elf::File(bytes).header());
  });
  return target;
}

}  // namespace inspect::link
