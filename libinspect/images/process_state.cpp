#include "images/process_state.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "images/frame_places.h"
#include "images/results.h"
#include "images/return_sites.h"
#include "object/patched_images.h"

namespace inspect {
namespace {

const Module& module_of(const Image& image) { return ApiAccess::unwrap(image).module; }

void count_frame(const FrameDescription& frame, const Result& result, ImageRecord& record) {
  const bool has_line = !result.frames.empty() && !result.frames.front().file.empty();
  const bool is_unnamed = result.frames.empty() && !frame.has_name();
  if ((is_unnamed && record.unnamed == 0) || (!has_line && !record.shortfall)) record.shortfall = result.reason;
  if (!record.doubt) record.doubt = result.doubt;
  ++record.frames;
  record.unnamed += is_unnamed ? 1 : 0;
  record.with_lines += has_line ? 1 : 0;
}

}  // namespace

ImageStatus ImageRecord::status() const {
  if (!resolution) return ImageStatus::unused;
  if (resolution->reason.code == ReasonCode::other_build) return ImageStatus::mismatch;
  return resolution->image ? ImageStatus::found : ImageStatus::missing;
}

Reason ImageRecord::why_misfit() const {
  return make_reason(ReasonCode::other_build, "{} seems to be from another build: the log's frames do not fit its code",
                     module()->binary().name());
}

ProcessImage ImageRecord::summary(LoadedImage loaded) const {
  if (!resolution) return {std::move(loaded)};
  const Match found = resolution->image ? resolution->match : Match::unverified;
  const Match match = doubt ? Match::doubtful : has_unproven_origin ? std::max(found, Match::unverified) : found;
  return {std::move(loaded), status(), resolution->image, match, doubt ? doubt : resolution->reason};
}

ProcessState::ProcessState(std::shared_ptr<SessionState> session, ReportPlaces places)
    : session_(std::move(session)), places_(std::move(places)) {
  session_->expect_changes();
}

ProcessState::ProcessState(std::shared_ptr<SessionState> session, const ProcessOptions& options)
    : ProcessState(std::move(session), ReportPlaces{.arch = options.arch,
                                                    .opens_recorded_paths = options.opens_recorded_paths,
                                                    .written = options.written}) {
  NamedFiles named = session_->open_named(options.binaries, options.arch);
  places_.named = std::move(named.binaries);
  places_.sysroot = session_->anchored(options.sysroot);
  if (session_->options().may_change_folder) places_.working_folder = session_->anchored(".");
  warnings_ = std::move(named.problems);
}

ImageRecord& ProcessState::record_of(const ImageDescription& image) {
  const std::string key =
      fmt::format("{} {} {} {} {} {} {} {} {} {}", image.identity.digits, image.identity.age, image.breakpad_id,
                  image.timestamp.value_or(0), image.package_offset.value_or(0), image.arch, image.is_deleted,
                  image.why_unidentified.size(), fmt::ptr(image.file.get()), image.path);
  ImageRecord*& record = by_description_[key];
  if (record != nullptr) return *record;
  if (!image.identity) return *(record = &add_record(image));
  // One build may come under several paths, of which only a later one leads to it.
  ImageRecord*& same_build = by_description_[image.identity.text()];
  if (same_build == nullptr) {
    same_build = &add_record(image);
  } else if (same_build->resolution && !same_build->resolution->image) {
    Resolution resolution = session_->resolve(image, places_);
    if (resolution.image) {
      same_build->description = image;
      same_build->resolution = std::move(resolution);
    }
  }
  return *(record = same_build);
}

void ProcessState::search(ImageRecord& record) {
  record.generation = generation_;
  Resolution resolution = session_->resolve(record.description, places_);
  // A build that has been deleted since it was opened still answers for the process that runs it.
  if (!resolution.image && record.module() != nullptr) return;
  if (record.module() != nullptr) gather_warnings(record);
  if (record.module() == nullptr && resolution.image && resolution.match == Match::proven)
    releasable_.push_back(&record);
  record.code.reset();
  record.resolution = std::move(resolution);
}

const Resolution& ProcessState::resolve(ImageRecord& record) {
  if (!record.resolution) search(record);
  return *record.resolution;
}

void ProcessState::look_again() {
  session_->expect_changes();
  ++generation_;
}

/// A live log outlasts deployments, so the image's files are looked for again if they have changed, or if some were
/// missing and may have come since.
void ProcessState::refresh(ImageRecord& record) {
  const bool is_new = !record.resolution;
  if (is_new) search(record);
  if (is_new || !session_->options().watches_files) return;
  const std::optional<Image> old = record.resolution->image;
  const Image::Freshness freshness = old ? old->freshness() : Image::Freshness::current;
  const auto is_old = [&](const BinaryPtr& file) { return file.get() == &module_of(*old).binary(); };
  if (!record.description.identity && freshness != Image::Freshness::current) {
    // The files that the user named were opened at the start, and stand for the build that they were then.
    if (std::ranges::any_of(places_.named, is_old)) return;
    session_->expect_changes();
    search(record);
    const Identity& build = record.module()->binary().identity();
    if (record.module() == &module_of(*old) || (build && build == module_of(*old).binary().identity())) return;
    constexpr size_t most_replaced = 8;
    if (record.replaced.size() == most_replaced) record.replaced.erase(record.replaced.begin());
    record.replaced.push_back(*old);
  } else if (freshness == Image::Freshness::overwritten) {
    std::erase_if(places_.named, is_old);
    record.resolution.reset();
    session_->expect_changes();
    search(record);
  } else if (!old || (record.with_lines == 0 && record.description.identity && record.frames > 0)) {
    // A caller that never says when it has waited still gets another look, at ever longer intervals.
    constexpr u64 shortest_interval = 64;
    const bool is_due = record.frames >= shortest_interval && std::has_single_bit(record.frames);
    if (is_due) session_->expect_changes();
    if (is_due || record.generation != generation_) search(record);
  }
}

/// The build that wrote the frame. If the log has no identities and a deployment has replaced the file, that is the
/// only one whose code has a call there.
const Image& ProcessState::build_for(const ImageRecord& record, const FrameDescription& frame) const {
  const Image& latest = *record.resolution->image;
  if (record.replaced.empty()) return latest;
  std::vector<const Image*> builds{&latest};
  for (const Image& build : record.replaced) builds.push_back(&build);
  for (const Image* build : builds) {
    if (build->freshness() == Image::Freshness::overwritten)
      fail(ReasonCode::file_changed, "{} was overwritten, and the log does not say which build it means",
           build->binary().path());
  }
  std::erase_if(builds, [&](const Image* build) {
    std::optional<ImageAddress> site;
    return !ignoring_damage([&] { site = return_site_of(module_of(*build), frame); }) ||
           (site && !may_follow_call(module_of(*build).binary(), *site));
  });
  if (builds.size() == 1 && frame.check != CodeCheck::may_be_interrupted) return *builds[0];
  fail(ReasonCode::file_changed, "{} was replaced, and the log does not say which build it means",
       latest.binary().path());
}

const Binary* ProcessState::code_of(ImageRecord& record) {
  resolve(record);
  if (record.module() == nullptr) return nullptr;
  const Binary& binary = record.module()->binary();
  if (has_code(binary)) return &binary;
  if (!record.code) record.code = find_code_file(record.description, binary.identity(), places_, session_->search());
  return record.code->get();
}

/// With no identity to go by, the sign of another build is a caller that makes no call.
bool ProcessState::fits_call(const Module* module, const FrameDescription& frame, const ImageRecord& record) {
  const bool is_in_call = frame.site == Site::in_call;
  const bool may_be_interrupted = std::exchange(may_follow_signal_, is_in_call && module == nullptr);
  if (!is_in_call || module == nullptr || record.description.identity) return true;
  const std::optional<ImageAddress> site = return_site_of(*module, frame);
  if (!site) return true;
  const bool is_stub = is_signal_return(*module, *site);
  const bool fits = is_stub || may_be_interrupted || may_follow_call(module->binary(), *site);
  may_follow_signal_ = is_stub || !fits || record.misfit;
  return fits;
}

void ProcessState::look_up(const Image& image, const FrameDescription& frame, const LookupOptions& options,
                           ImageRecord& record, Result& result) {
  const ApiAccess::ImageState& state = ApiAccess::unwrap(image);
  const Module& module = state.module;
  bool fits = fits_call(&module, frame, record);
  // A debug file does not know where its binary's segments lie in their file.
  const bool needs_binary =
      frame.base == FrameDescription::Base::file_offset && frame.mapping.begin == frame.mapping.end;
  const ImageAddress address = place_in(module, frame, needs_binary ? code_of(record) : nullptr);
  Role role = frame.site == Site::variable ? Role::variable
              : frame.is_return_address()  ? Role::return_address
                                           : Role::code;
  const bool is_stub = frame.check != CodeCheck::none && is_signal_return(module, address);
  if (is_stub) {
    role = Role::code;
  } else if (frame.check != CodeCheck::none && frame.is_return_address()) {
    const bool may_be_caller = may_follow_call(module.binary(), address);
    if (!may_be_caller && frame.check == CodeCheck::may_be_interrupted) {
      role = Role::code;
    } else {
      fits &= may_be_caller && (!frame.has_name() || fits_process(frame, address.value));
    }
  }

  const ResultMaker maker(state, options);
  const ImageAddress place{address.value - (role == Role::return_address ? 1 : 0)};
  Answer answer;
  maker.find(place, role, answer);
  maker.fill(place, role, answer, result);
  result.is_signal_return = is_stub;
  if (!fits && frame.is_optional) result.frames.clear();
  if (frame.is_optional) return;

  // Each run of a program loads it somewhere else, so an image that has moved belongs to another process's report.
  const std::optional<u64> slide =
      frame.runtime_address ? std::optional(*frame.runtime_address - address.value) : std::nullopt;
  if (slide && module.binary().format() == Format::breakpad && frame.base != FrameDescription::Base::symbol &&
      !breakpad_origin(module.binary(), *slide, record.entry_address).is_proven) {
    result.match = std::max(result.match, Match::unverified);
    record.has_unproven_origin = true;
  }
  if (record.misfit && *record.misfit && slide && frame.base != FrameDescription::Base::symbol &&
      **record.misfit != *slide)
    record.misfit.reset();
  if (!fits && !record.misfit)
    record.misfit.emplace(frame.base != FrameDescription::Base::symbol ? slide : std::nullopt);
}

Result ProcessState::name(ImageRecord& record, const FrameDescription& frame, const LookupOptions& options) {
  record.last_use = ++frames_;
  refresh(record);
  const Resolution& resolution = *record.resolution;
  Result result;
  try {
    if (resolution.image) {
      look_up(build_for(record, frame), frame, options, record, result);
    } else {
      fits_call(nullptr, frame, record);
      result.reason = resolution.reason;
    }
  } catch (const Error& error) {
    result = {.reason = error.reason()};
    if (error.code() == ReasonCode::other_build && !frame.is_optional) record.misfit.emplace();
  }
  if (!result.frames.empty() && result.frames.back().function.empty()) result.frames.clear();
  if (frame.is_optional && result.frames.empty()) return {};
  for (ResultFrame& named : result.frames) {
    if (named.function.empty()) named.function = "??";
  }

  result.match = std::max(result.match, resolution.match);
  if (resolution.match == Match::doubtful) result.doubt = resolution.reason;
  if (record.misfit && resolution.image) {
    result.match = Match::doubtful;
    result.doubt = record.why_misfit();
  }
  count_frame(frame, result, record);
  // A name alone adds nothing to a frame that has one.
  if (frame.has_name() && !result.frames.empty() && result.frames.front().file.empty()) result.frames.clear();
  return result;
}

void ProcessState::release_idle_images() {
  constexpr size_t most_held = 64;
  if (releasable_.size() <= most_held) return;
  std::ranges::sort(releasable_, std::greater(), &ImageRecord::last_use);
  for (ImageRecord* record : std::span(releasable_).subspan(most_held / 2)) {
    gather_warnings(*record);
    record->resolution.reset();
    record->code.reset();
  }
  releasable_.resize(most_held / 2);
}

void ProcessState::gather_warnings(const ImageRecord& record) {
  if (record.module() == nullptr || record.frames == 0) return;
  std::ranges::move(record.resolution->image->take_warnings(), std::back_inserter(warnings_));
  if (record.has_unproven_origin) warnings_.push_back(why_origin_is_unproven(record.module()->binary()));
  if (!record.inferred_bases.empty()) {
    warnings_.push_back(
        fmt::format("the log does not say where {} was loaded; {:#x} was inferred, as the one address that puts every "
                    "return address after a call",
                    record.module()->binary().name(), record.inferred_bases.back()));
  } else if (record.resolution->reason && !record.doubt) {
    warnings_.push_back(record.resolution->reason.text);
  }
}

std::vector<std::string> ProcessState::take_warnings() {
  for (const ImageRecord& record : records_) gather_warnings(record);
  return std::exchange(warnings_, {});
}

}  // namespace inspect
