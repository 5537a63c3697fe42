#include "inspect/process.h"

#include "images/process_state.h"

namespace inspect {

struct Process::State {
  struct Added {
    LoadedImage loaded;
    ImageRecord* record = nullptr;
  };

  ProcessState process;
  std::vector<Added> added;
  /// Each image's index in `added`, by its start.
  std::map<u64, size_t> by_start;
};

std::string_view name_of(ImageStatus status) {
  switch (status) {
    case ImageStatus::unused: return "unused";
    case ImageStatus::found: return "found";
    case ImageStatus::missing: return "missing";
    case ImageStatus::mismatch: return "mismatch";
  }
  return {};
}

Process::Process(const Session& session, const ProcessOptions& options)
    : state_(new State{{ApiAccess::unwrap(session), options}}) {}
Process::Process(Process&&) noexcept = default;
Process& Process::operator=(Process&&) noexcept = default;
Process::~Process() = default;

void Process::add_image(const LoadedImage& image) {
  ImageDescription description{.path = image.path, .pdb_name = image.pdb_name};
  if (image.timestamp != 0) {
    description.timestamp = image.timestamp;
    description.size_of_image = static_cast<u32>(image.size);
  }
  const std::vector<Identity> readings = readings_of_identity(image.identity);
  if (!image.identity.empty() && readings.empty())
    fail("{}: {} is no build ID, UUID or GUID", image.path, image.identity);
  if (!readings.empty()) description.identity = readings.back();
  // Sixteen bytes with no dashes may be a UUID or a build ID, and only the files can say which.
  for (const Identity& reading : readings) {
    ImageDescription guess = description;
    guess.identity = reading;
    if (readings.size() > 1 && state_->process.session().resolve(guess, state_->process.places()).image) {
      description = std::move(guess);
      break;
    }
  }
  state_->by_start[image.start] = state_->added.size();
  state_->added.push_back({image, &state_->process.add_record(std::move(description))});
}

Result Process::lookup(u64 address, Role role, const LookupOptions& options) {
  // A call may be the last instruction of its image.
  const u64 inside = address - (role == Role::return_address ? 1 : 0);
  const auto next = state_->by_start.upper_bound(inside);
  const State::Added* image = next != state_->by_start.begin() ? &state_->added[std::prev(next)->second] : nullptr;
  if (image == nullptr || (image->loaded.size != 0 && inside - image->loaded.start >= image->loaded.size))
    return {.reason = {ReasonCode::outside_image, "the address is in no image"}};
  FrameDescription frame{.base = FrameDescription::Base::image_offset,
                         .value = address - image->loaded.start,
                         .runtime_address = address,
                         .site = role == Role::variable ? Site::variable : site_of_frame(role == Role::return_address)};
  Result result = state_->process.name(*image->record, frame, options);
  if (role != Role::any || result.reason.code != ReasonCode::not_code) return result;
  frame.site = Site::variable;
  return state_->process.name(*image->record, frame, options);
}

std::vector<ProcessImage> Process::images() const {
  std::vector<ProcessImage> images;
  for (const auto& [loaded, record] : state_->added) images.push_back(record->summary(loaded));
  return images;
}

std::vector<std::string> Process::take_warnings() { return state_->process.take_warnings(); }

}  // namespace inspect
