#include "dumps/dump_images.h"

#include "dumps/image_fit.h"
#include "formats/elf/file.h"
#include "object/open.h"
#include "support/name_set.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect {

DumpImages::DumpImages(const Dump& dump, std::shared_ptr<SessionState> session, const ProcessOptions& options)
    : dump_(dump), process_(std::move(session), options) {
  ReportPlaces& places = process_.places();
  if (dump.file != nullptr && dump.file->stamp()) {
    if (options.opens_recorded_paths) places.folder = std::string(directory_of(process_.session().anchored(dump.path)));
    if (!places.written) places.written = dump.file->modified();
  }
  for (const DumpImage& image : dump.images) records_.push_back(&process_.add_record(image.logged));
}

/// The kernel maps the whole file of its vDSO, which is nowhere on disk.
BinaryPtr DumpImages::file_in_dump(const DumpImage& image) const {
  constexpr size_t largest_vdso = 1 << 20;
  Bytes bytes = dump_.memory.bytes_from(image.range.begin);
  if (!is_among(image.logged.path, {starting("[vdso]"), starting("linux-vdso.so"), starting("linux-gate.so")}) ||
      !elf::File::matches(bytes))
    return nullptr;
  bytes = bytes.first(std::min(bytes.size(), largest_vdso));
  const auto file = MappedFile::from_memory("[vdso]", {bytes.begin(), bytes.end()});
  BinaryPtr binary;
  ignoring_damage([&] { binary = open_binary({.file = file, .bytes = file->bytes(), .path = file->path()}); });
  return binary != nullptr && binary->problems().empty() ? binary : nullptr;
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

/// Most of a dump's images are never wanted, so what the dump's memory adds to a description is read only now.
ImageRecord& DumpImages::resolved(const DumpImage& image) {
  using Strength = ImageLayout::Strength;
  ImageRecord& record = *records_[index_of(image)];
  if (record.resolution) return record;
  record.entry_address = image.entry_address;
  ImageDescription& description = record.description;
  description.file = file_in_dump(image);
  description.is_file_checked = true;
  if (image.is_loader && description.path.empty()) description.path = loader_path();
  if (!description.identity) {
    const bool has_landmarks = image.entry_address || image.dynamic_address;
    description.layout = {[this, &image](const Binary& file) { return image_difference(dump_, image, file); },
                          can_tell_builds_apart(dump_, image) ? Strength::contents
                          : has_landmarks                     ? Strength::landmarks
                                                              : Strength::none,
                          image.entry_address && !image.is_loader};
  }
  process_.resolve(record);
  try {
    if (record.module() != nullptr) image.slide_of(record.module()->binary());
  } catch (const Error& error) {
    record.resolution = Resolution{.reason = error.reason()};
  }
  return record;
}

Result DumpImages::name(const DumpImage& image, u64 address, bool is_return_address, const LookupOptions& options) {
  ImageRecord& record = resolved(image);
  const Binary* file = record.module() != nullptr ? &record.module()->binary() : nullptr;
  return process_.name(record,
                       {.base = FrameDescription::Base::file_address,
                        .value = address - (file != nullptr ? image.slide_of(*file) : 0),
                        .runtime_address = address,
                        .site = site_of_frame(is_return_address)},
                       options);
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

}  // namespace inspect
