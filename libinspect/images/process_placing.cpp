// The part of ProcessState that finds which of the user's files lie under bare run-time addresses.
#include <set>

#include "images/load_address.h"
#include "images/process_state.h"
#include "locate/file_keys.h"
#include "locate/image_match.h"
#include "object/patched_images.h"
#include "support/path.h"

namespace inspect {
namespace {

/// Does nothing if another image is there.
void add_slid(const ImageDescription& image, const Binary& binary, u64 slide, ImageMap& images) {
  const AddressRange extent = extent_of(binary);
  const AddressRange range{extent.begin + slide, extent.end + slide};
  const auto next = images.mappings().lower_bound(range.begin);
  if (images.at(range.begin) != nullptr || (next != images.mappings().end() && next->first < range.end)) return;
  images.add(
      {range, std::make_shared<const ImageDescription>(image), FrameDescription::Base::file_address, extent.begin});
}

ImageDescription image_of_file(const BinaryPtr& file) { return {.path = file->name(), .file = file}; }

/// Whether another of the files has fixed addresses that overlap this one's, as two builds of firmware do.
bool has_rival(const Binary& binary, const std::vector<BinaryPtr>& files, std::span<const BareAddress> addresses) {
  return std::ranges::any_of(files, [&](const BinaryPtr& other) {
    const bool is_same = other.get() == &binary || (binary.identity() && other->identity() == binary.identity());
    const auto is_in_both = [&](const BareAddress& bare) {
      return other->section_at({bare.address}) != nullptr && binary.section_at({bare.address}) != nullptr;
    };
    return !is_same && has_fixed_addresses(*other) && std::ranges::any_of(addresses, is_in_both) &&
           SlideFinder(*other, addresses).fits(0);
  });
}

/// The one of the writer's fixed bases that puts the program's frames in its code.
std::optional<u64> fixed_base_of(const ImageDescription& image, const Binary& binary,
                                 std::span<const BareAddress> addresses, const SlideFinder& finder) {
  if (!soname_of(binary).empty() || is_shared_library_name(image.path)) return std::nullopt;
  const auto is_own = [&](const BareAddress& bare) {
    return !bare.program_bases.empty() && !bare.path.empty() && !is_shared_library_name(bare.path);
  };
  const auto first = std::ranges::find_if(addresses, is_own);
  if (first == addresses.end() ||
      (image.file != nullptr && !is_name_of(base_name(binary.path()), {std::string(first->path)})))
    return std::nullopt;
  for (const u64 base : first->program_bases) {
    const auto is_placed = [&](const BareAddress& bare) {
      const Section* section = binary.section_at({bare.address - base + binary.image_base()});
      return bare.path != first->path || (section != nullptr && section->is_code);
    };
    if (std::ranges::all_of(addresses, is_placed) && finder.fits(base - binary.image_base())) return base;
  }
  return std::nullopt;
}

}  // namespace

void ProcessState::place_image(ImageDescription image, std::span<const BareAddress> addresses, ImageMap& images) {
  ImageRecord& record = record_of(image);
  refresh(record);
  if (record.module() == nullptr) return;
  if (session_->options().watches_files && record.resolution->image->freshness() == Image::Freshness::overwritten)
    return;
  const Binary& binary = record.module()->binary();
  const Binary* code = code_of(record);
  const SlideFinder finder(code != nullptr ? *code : binary, addresses);
  if (has_fixed_addresses(binary)) {
    if (!finder.fits(0)) {
      record.misfit.emplace();
      record.doubt = record.why_misfit();
    }
    if (finder.fits(0) && !has_rival(binary, places_.named, addresses)) add_slid(image, binary, 0, images);
    return;
  }
  if (const std::optional<u64> base = fixed_base_of(image, binary, addresses, finder))
    return add_slid(image, binary, *base - binary.image_base(), images);
  if (code == nullptr) return;

  // A short trace cannot show its process's load address, but it can bear out one that an earlier trace has shown.
  constexpr size_t most_bases = 16;
  std::vector<u64>& bases = record.inferred_bases;
  image.has_inferred_base = true;
  for (const u64 slide : finder.find_slides()) {
    add_slid(image, binary, slide, images);
    std::erase(bases, binary.image_base() + slide);
    if (bases.size() == most_bases) bases.erase(bases.begin());
    bases.push_back(binary.image_base() + slide);
  }
  for (const u64 base : bases) {
    if (finder.fits(base - binary.image_base())) add_slid(image, binary, base - binary.image_base(), images);
  }
}

void ProcessState::place(std::span<const BareAddress> addresses, std::optional<u64> load_address, ImageMap& images) {
  std::vector<ImageDescription> candidates;
  candidates.reserve(places_.named.size());
  for (const BinaryPtr& file : places_.named) candidates.push_back(image_of_file(file));
  if (load_address && !candidates.empty()) {
    const Binary& first = *places_.named.front();
    add_slid(candidates.front(), first, *load_address - first.image_base(), images);
    candidates.erase(candidates.begin());
  }
  std::set<std::string_view> paths;
  for (const BareAddress& bare : addresses) {
    if (!bare.path.empty() && paths.insert(bare.path).second) candidates.push_back({std::string(bare.path)});
  }

  for (const ImageDescription& image : candidates) {
    // A frame that names its file is evidence about that file alone. The user's copy may have another name.
    std::vector<BareAddress> own;
    for (const BareAddress& bare : addresses) {
      const bool may_be_own = image.file != nullptr || bare.path.empty() || bare.path == image.path;
      if (may_be_own && images.at(bare.address) == nullptr) own.push_back(bare);
    }
    if (!own.empty()) ignoring_damage([&] { place_image(image, own, images); });
  }
}

}  // namespace inspect
