#include "dumps/dump_images.h"

#include "dumps/image_fit.h"
#include "formats/elf/file.h"
#include "locate/folders.h"
#include "object/breakpad_binary.h"
#include "object/open.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect {

DumpImages::DumpImages(const Dump& dump, ImageNamer::Options options)
    : dump_(dump), options_(options), namer_(std::move(options)), outcomes_(dump.images.size()) {}

/// The kernel maps the whole file of its vDSO, which is nowhere on disk.
BinaryPtr DumpImages::file_in_dump(const DumpImage& image) const {
  constexpr size_t largest_vdso = 1 << 20;
  Bytes bytes = dump_.memory.bytes_from(image.range.begin);
  if (!is_listed(image.logged.path, "[vdso]* linux-vdso.so* linux-gate.so*") || !elf::File::matches(bytes))
    return nullptr;
  bytes = bytes.first(std::min(bytes.size(), largest_vdso));
  const auto file = MappedFile::from_memory("[vdso]", {bytes.begin(), bytes.end()});
  BinaryPtr binary;
  ignoring_damage([&] { binary = open_binary({.file = file, .bytes = file->bytes(), .path = file->path()}); });
  return binary != nullptr && binary->problems().empty() ? binary : nullptr;
}

std::vector<BinaryPtr> DumpImages::files_at(const std::string& path) const {
  Contents contents;
  if (FileStamp::of(path)) ignoring_damage([&] { contents = open_all(path, {.origin = PathOrigin::recorded}); });
  return contents.is_archive ? std::vector<BinaryPtr>() : contents.binaries;
}

std::string DumpImages::path_beside_dump(const DumpImage& image) const {
  return join_path(directory_of(dump_.path), base_name(image.logged.path));
}

/// A dump is often sent with its program. Files that the user named still come first.
BinaryPtr DumpImages::file_beside_dump(const DumpImage& image) const {
  const auto is_its_build = [&](const BinaryPtr& file) {
    return is_same_build(file->identity(), image.logged.identity);
  };
  if (std::ranges::any_of(options_.given, is_its_build)) return nullptr;
  const std::vector<BinaryPtr> files = files_at(path_beside_dump(image));
  const auto match = std::ranges::find_if(files, is_its_build);
  return match == files.end() ? nullptr : *match;
}

/// The loader's name for itself lies in the program's `.interp`, which QEMU leaves out of its cores.
std::string DumpImages::loader_path() {
  const auto program = std::ranges::find_if(
      dump_.images, [](const DumpImage& image) { return image.entry_address.has_value() && !image.is_loader; });
  const Binary* binary = program == dump_.images.end() ? nullptr : code_of(*program);
  if (binary == nullptr || binary->elf() == nullptr) return {};
  const elf::Segment* interpreter = binary->elf()->find_segment(elf::pt::interp);
  if (interpreter == nullptr) return {};
  return std::string(until_nul(as_text(binary->elf()->loaded_bytes_from(interpreter->address))));
}

BinaryPtr DumpImages::find_unidentified(const DumpImage& image, Reason& doubt) {
  const std::string path = image.is_loader && image.logged.path.empty() ? loader_path() : image.logged.path;
  const std::string_view name = base_name(path);
  const bool can_tell = can_tell_builds_apart(dump_, image);
  const bool has_landmark = can_tell || image.entry_address || image.dynamic_address;
  std::vector<BinaryPtr> files;
  std::ranges::copy_if(options_.given, std::back_inserter(files),
                       [&](const BinaryPtr& file) { return has_landmark || base_name(file->path()) == name; });
  const auto add_files_at = [&](const std::string& place) {
    std::ranges::copy(files_at(place), std::back_inserter(files));
  };
  if (!options_.sysroot.empty()) add_files_at(options_.sysroot + "/" + path);
  for (const std::string& folder : options_.search.options().debug_dirs) add_files_at(join_path(folder, name));
  // Otherwise only the user's word speaks for a file, and these may have been rebuilt since.
  if (can_tell) add_files_at(remap_path(options_.search.options(), path));
  if (can_tell) add_files_at(path_beside_dump(image));

  doubt = {ReasonCode::image_missing,
           can_tell ? "no file was found" : "the dump has no identity for it; name its file on the command line"};
  BinaryPtr other_build;
  for (const BinaryPtr& file : files) {
    std::string difference = "it is damaged";
    ignoring_damage([&] { difference = image_difference(dump_, image, *file); });
    if (difference.empty()) {
      const bool is_proven = image.logged.timestamp.value_or(0) != 0;
      doubt = is_proven ? Reason()
                        : make_reason(
                              ReasonCode::no_identity,
                              "the dump has no identity for {}, so only its layout shows that it is the build that ran",
                              file->path());
      return file;
    }
    const bool is_meant =
        base_name(file->path()) == name || (image.entry_address && file->kind() == FileKind::executable);
    if (!is_meant || other_build != nullptr) continue;
    other_build = file;
    doubt = make_reason(ReasonCode::other_build, "{} is from another build: {}", file->path(), difference);
  }
  return options_.search.options().allow_mismatch ? other_build : nullptr;
}

const DumpImages::Outcome& DumpImages::find(const DumpImage& image) {
  using Status = Outcome::Status;
  Outcome& outcome = outcomes_[index_of(image)];
  if (outcome.status != Status::unused) return outcome;
  outcome.logged = image.logged;
  BinaryPtr file = file_in_dump(image);
  if (file == nullptr) file = image.logged.identity ? file_beside_dump(image) : find_unidentified(image, outcome.doubt);
  outcome.logged.file = file;
  outcome.logged.is_file_checked = true;
  if (file != nullptr && !image.logged.identity) {
    outcome.logged.path = file->name();
    outcome.logged.identity = file->identity();
  }
  if (file != nullptr || image.logged.identity) {
    const ImageNamer::Tally& tally = namer_.find(outcome.logged);
    outcome.module = tally.module;
    if (!outcome.doubt) outcome.doubt = tally.doubt;
  }
  const bool is_other_build = outcome.doubt.code == ReasonCode::other_build;
  outcome.status = is_other_build ? Status::mismatch : outcome.module != nullptr ? Status::found : Status::missing;
  return outcome;
}

const Binary* DumpImages::code_of(const DumpImage& image) {
  const Outcome& outcome = find(image);
  return outcome.module == nullptr ? nullptr : namer_.code_of(outcome.logged);
}

Naming DumpImages::name(const DumpImage& image, u64 address, bool is_return_address) {
  const Outcome& outcome = find(image);
  if (outcome.module == nullptr) return {.reason = outcome.doubt};
  const Binary& binary = outcome.module->binary();
  return namer_.name(outcome.logged, {.base = LoggedFrame::Base::image_offset,
                                      .value = address - image.slide_of(binary) - binary.image_base(),
                                      .runtime_address = address,
                                      .is_return_address = is_return_address});
}

std::string DumpImages::describe_binary(const DumpImage& image) const {
  const ImageDescription& logged = image.logged;
  if (logged.timestamp)
    return fmt::format("{0}/{1:08X}{2:x}/{0}", image.name(), *logged.timestamp, logged.size_of_image.value_or(0));
  return logged.identity ? fmt::format("{} with {}", image.name(), logged.identity.describe()) : image.name();
}

std::string DumpImages::describe_debug_info(const DumpImage& image) const {
  const ImageDescription& logged = image.logged;
  if (!logged.identity) return describe_binary(image);
  if (!logged.pdb_name.empty()) return fmt::format("{0}/{1}/{0}", logged.pdb_name, logged.identity.text());
  return fmt::format("the {} with {}", dump_.image_format == Format::macho ? "dSYM" : "debug file",
                     logged.identity.describe());
}

std::string_view name_of(DumpImages::Outcome::Status status) {
  using Status = DumpImages::Outcome::Status;
  switch (status) {
    case Status::unused: return "unused";
    case Status::found: return "found";
    case Status::missing: return "missing";
    case Status::mismatch: return "mismatch";
  }
  return {};
}

}  // namespace inspect
