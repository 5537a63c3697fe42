#include "locate/image_match.h"

#include <algorithm>

#include "locate/file_keys.h"
#include "object/breakpad_binary.h"
#include "object/index_binary.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect {
namespace {

/// Breakpad spells a build ID, a UUID and a GUID alike: 16 bytes and an age.
std::vector<Identity> identities_of_breakpad_id(const std::string& id) {
  std::vector<Identity> identities = readings_of_identity(id);
  std::erase_if(identities, [](const Identity& identity) { return identity.kind != Identity::Kind::guid; });
  if (identities.empty() || identities[0].age != 0) return identities;
  const std::string digits = identities[0].digits;
  // breakpad_id() swaps the bytes of a build ID's first three fields, so a second pass puts them back.
  const std::string swapped = to_lower(breakpad_id({Identity::Kind::build_id, digits})).substr(0, digits.size());
  return {{Identity::Kind::build_id, swapped}, {Identity::Kind::uuid, digits}, identities[0]};
}

Fit differing(std::string difference) { return {Match::doubtful, std::move(difference)}; }

Fit fit_by_identity(const Binary& file, const std::vector<Identity>& wanted) {
  const Identity own = file.identity() ? file.identity() : text_hash_of(file);
  if (std::ranges::any_of(wanted, [&](const Identity& identity) { return is_same_build(own, identity); }))
    return {Match::proven};
  return differing("it has " + file.identity().describe());
}

/// Nothing if either lacks a timestamp, which some linkers leave at 0.
std::optional<Fit> fit_by_timestamp(const Binary& file, const ImageDescription& image, bool is_filed_under_name) {
  if (image.timestamp.value_or(0) == 0 || (file.coff() == nullptr && file.format() != Format::index))
    return std::nullopt;
  const ImageNames names = image_names_of(file);
  if (file.coff() == nullptr && names.image_size == 0) return std::nullopt;
  if (names.timestamp != *image.timestamp || names.image_size != image.size_of_image.value_or(names.image_size))
    return differing(fmt::format("it has the timestamp {:08X} and the size {:#x}", names.timestamp, names.image_size));
  // Two small libraries that one build linked in the same second have equal keys.
  return Fit{is_filed_under_name || is_called(file, image) ? Match::proven : Match::unverified};
}

bool has_same_code_sections(const Binary& one, const Binary& other) {
  return one.arch() == other.arch() && std::ranges::all_of(one.sections(), [&](const Section& section) {
           if (!section.is_code || !section.is_loaded || section.size == 0) return true;
           const Section* twin = other.section_at({section.address});
           return twin != nullptr && twin->range() == section.range();
         });
}

}  // namespace

bool is_name_of(std::string_view name, const ImageDescription& image) {
  const std::string_view wanted = image.file_name();
  if (wanted.empty() || name.empty()) return false;
  if (image.spelling == ImageDescription::Spelling::kernel) return name.starts_with(wanted);
  if (name == wanted || name.substr(0, name.rfind('.')) == wanted || name == image.pdb_name) return true;
  const bool is_its_pdb = to_lower(name).ends_with(".pdb") && is_file_called(name, wanted.substr(0, wanted.rfind('.')));
  // Windows ignores the case of a file's name.
  const bool is_loose = image.spelling == ImageDescription::Spelling::loose || image.timestamp;
  return is_its_pdb || (is_loose && is_file_called(name, wanted));
}

bool is_called(const Binary& file, const ImageDescription& image) {
  return is_name_of(base_name(file.origin().member.empty() ? file.path() : file.origin().member), image) ||
         (file.format() == Format::index && is_name_of(image_names_of(file).file, image)) ||
         is_name_of(soname_of(file), image);
}

bool may_be_program(const Binary& file, const ImageDescription& image) {
  if (file.format() != Format::elf || file.kind() == FileKind::object) return false;
  if (image.spelling == ImageDescription::Spelling::kernel)
    return file.find_section(".init.text") != nullptr || file.find_section("__ksymtab") != nullptr;
  const std::string_view name = base_name(file.path());
  if (image.title.empty() || file.kind() == FileKind::library || is_shared_library_name(name)) return false;
  const bool is_path = image.path.starts_with('/') || image.path.starts_with('.');
  return !is_path || image.title.find(name.substr(0, name.find('.'))) != std::string::npos;
}

std::vector<Identity> possible_identities(const ImageDescription& image) {
  return image.identity ? std::vector{image.identity} : identities_of_breakpad_id(image.breakpad_id);
}

Fit fit_of(const Binary& file, const ImageDescription& image, bool is_filed_under_name) {
  if (image.identity) return fit_by_identity(file, {image.identity});
  if (const std::vector<Identity> readings = possible_identities(image); !readings.empty()) {
    // Breakpad's ID for a file with no identity may be a hash of code that this file lacks.
    Fit fit = fit_by_identity(file, readings);
    if (fit.match == Match::proven || file.identity()) return fit;
  }
  const Cpu cpu = Arch(image.arch).cpu();
  if (cpu != Cpu::unknown && file.arch().cpu() != Cpu::unknown && file.arch().cpu() != cpu)
    return differing(fmt::format("it is for {}, not {}", file.arch().name(), image.arch));
  if (std::optional<Fit> fit = fit_by_timestamp(file, image, is_filed_under_name)) return *fit;
  if (!image.layout.difference) return {};
  std::string difference = "it is damaged";
  ignoring_damage([&] { difference = image.layout.difference(file); });
  return difference.empty() ? Fit() : differing(std::move(difference));
}

void keep_one_file_of_each_build(std::vector<BinaryPtr>& files) {
  std::ranges::stable_partition(files, [](const BinaryPtr& file) { return has_code(*file); });
  std::vector<BinaryPtr> kept;
  for (const BinaryPtr& file : files) {
    const auto is_same = [&](const BinaryPtr& other) {
      if (file->identity() || other->identity()) return is_same_build(other->identity(), file->identity());
      if (file->origin().file->stamp() == other->origin().file->stamp())
        return file->origin().member == other->origin().member && file->arch() == other->arch();
      return !has_code(*file) && has_code(*other) && has_same_code_sections(*other, *file);
    };
    if (std::ranges::none_of(kept, is_same)) kept.push_back(file);
  }
  files = std::move(kept);
}

}  // namespace inspect
