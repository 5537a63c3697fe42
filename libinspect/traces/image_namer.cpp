#include "traces/image_namer.h"

#include <algorithm>
#include <utility>

#include "locate/folder_index.h"
#include "support/path.h"
#include "symbolize/addresses.h"
#include "traces/frame_places.h"
#include "traces/image_files.h"
#include "traces/image_map.h"
#include "traces/load_address.h"
#include "traces/return_sites.h"

namespace inspect {
namespace {

using SearchClock = std::chrono::steady_clock;

/// Whether the frame is a return address after all. Notes in `naming` what the code shows.
bool weigh_return_address(const Module& module, const LoggedFrame& frame, ImageAddress address, Naming& naming) {
  if (!frame.needs_code_check) return frame.is_return_address;
  naming.is_signal_return = is_signal_return(module, address);
  if (naming.is_signal_return || !frame.is_return_address) return false;
  const bool may_be_caller = may_follow_call(module.binary(), address);
  if (!may_be_caller && frame.may_be_interrupted) return false;
  naming.is_doubtful = !may_be_caller || (frame.has_name && !fits_process(frame, address.value));
  return true;
}

}  // namespace

ImageNamer::ImageNamer(Options options) : options_(std::move(options)) {
  if (options_.source_lines) source_text_.emplace(*options_.source_lines);
}

ImageNamer::Tally& ImageNamer::tally_for(const ImageDescription& image) {
  const std::string build = fmt::format("{} {} {} {}", image.identity.digits, image.identity.age, image.breakpad_id,
                                        image.timestamp.value_or(0));
  const auto [described, is_new] = by_description_.try_emplace(
      {image.path, build, image.arch, image.why_unidentified, image.file.get()}, tallies_.size());
  if (!is_new) return tallies_[described->second];
  // One build may come under several paths, of which only a later one leads to it.
  if (image.identity)
    described->second = by_identity_.try_emplace(image.identity.digits, tallies_.size()).first->second;
  if (described->second == tallies_.size()) tallies_.push_back({image});
  Tally& tally = tallies_[described->second];
  if (tally.module == nullptr) find_module(tally, image);
  return tally;
}

void ImageNamer::find_module(Tally& tally, const ImageDescription& image) {
  const SearchClock::time_point start = SearchClock::now();
  options_.search.folders().expect_changes();
  ImageFile file = find_image_file(image, options_.given, options_.arch, options_.search, options_.sysroot);
  // Searching again for what is missing takes at most a tenth of the time.
  tally.next_search = SearchClock::now() + std::max<SearchClock::duration>(10 * (SearchClock::now() - start),
                                                                           std::chrono::milliseconds(200));
  if (file.binary == nullptr && tally.module != nullptr) return;
  tally.doubt = std::move(file.doubt);
  if (file.binary == nullptr) return;
  SearchOptions search = options_.search.options();
  // A log has many images, and --debug-file is for one of them.
  const auto is_its_own = [&](const BinaryPtr& given) { return given->identity() == file.binary->identity(); };
  if (std::ranges::none_of(options_.given, is_its_own)) search.debug_file.clear();
  for (const BinaryPtr& given : options_.given) {
    const bool is_its_debug_file = given != file.binary && given->identity() && is_its_own(given) &&
                                   given->origin().member.empty() &&
                                   (given->has_dwarf() || given->format() == Format::pdb);
    if (is_its_debug_file && search.debug_file.empty()) search.debug_file = given->path();
  }
  tally.code.reset();
  tally.module =
      modules_.emplace_back(std::make_unique<Module>(std::move(file.binary), options_.search.with(std::move(search))))
          .get();
}

/// Looks for the image's files again if they have changed, or if some were missing and may have come since.
void ImageNamer::refresh(Tally& tally) {
  const Module* old = tally.module;
  const FileChange change = old != nullptr ? old->search().files().check().change : FileChange::none;
  const bool is_due = SearchClock::now() >= tally.next_search;
  if (!tally.image.identity && change != FileChange::none) {
    // The files that the user named were opened at the start, and stand for the build that they were then.
    if (std::ranges::count(options_.given, &old->binary(), &BinaryPtr::get) != 0) return;
    if (!is_due && !tally.replaced.empty()) return;
    find_module(tally, tally.image);
    if (tally.module == old) return;
    const Identity& build = tally.module->binary().identity();
    if (!build || build != old->binary().identity()) tally.replaced.push_back(old);
  } else if (change == FileChange::overwritten) {
    std::erase_if(options_.given, [&](const BinaryPtr& given) { return given.get() == &old->binary(); });
    tally.module = nullptr;
    find_module(tally, tally.image);
  } else if (old == nullptr && is_due) {
    find_module(tally, tally.image);
  } else if (old != nullptr && is_due && tally.frames > 0 && tally.with_lines == 0 && tally.image.identity) {
    tally.next_search = SearchClock::now() + std::chrono::seconds(1);
    options_.search.folders().expect_changes();
    if (has_newer_debug_file(*old, options_.search)) find_module(tally, tally.image);
  }
}

/// The build that wrote the frame. If the log has no identities and a deployment has replaced the file, that is the
/// only one whose code has a call there.
const Module& ImageNamer::module_for(const Tally& tally, const LoggedFrame& frame) const {
  std::vector<const Module*> builds = tally.replaced;
  builds.push_back(tally.module);
  for (const Module* build : builds) {
    const FileWatch::Finding finding = build->search().files().check();
    if (finding.change == FileChange::overwritten)
      fail(ReasonCode::file_changed, "{} was overwritten, and the log does not say which build it means", finding.path);
  }
  if (builds.size() == 1) return *builds[0];
  std::erase_if(builds, [&](const Module* build) {
    std::optional<ImageAddress> site;
    return !ignoring_damage([&] { site = return_site_of(*build, frame); }) ||
           (site && !may_follow_call(build->binary(), *site));
  });
  if (builds.size() == 1 && !frame.may_be_interrupted) return *builds[0];
  fail(ReasonCode::file_changed, "{} was replaced, and the log does not say which build it means",
       tally.module->binary().path());
}

const Binary* ImageNamer::code_of(const ImageDescription& image) {
  Tally& tally = tally_for(image);
  if (tally.module == nullptr) return nullptr;
  if (has_code(tally.module->binary())) return &tally.module->binary();
  if (!tally.code)
    tally.code = find_code_file(image, tally.module->binary(), options_.given, options_.search, options_.sysroot);
  return tally.code->get();
}

Naming ImageNamer::look_up(const Module& module, const LoggedFrame& frame) {
  const ImageAddress address = place_in(module, frame);
  Naming naming;
  const u64 step_back = weigh_return_address(module, frame, address, naming) ? 1 : 0;
  Answer answer;
  if (frame.is_data) {
    module.find_data(address, answer);
  } else {
    module.find_code({.address = {address.value - step_back}, .folding = true}, answer);
  }
  naming.reason = std::move(answer.reason);
  if (answer.frames.empty() || answer.frames.back().function.empty()) return naming;

  naming.frames.assign(options_.inlines ? answer.frames.begin() : answer.frames.end() - 1, answer.frames.end());
  naming.folded = std::move(answer.folded);
  if (answer.start && *answer.start <= address) naming.offset = address.value - answer.start->value;
  for (Frame& named : naming.frames) {
    if (options_.demangle) named.function = names_.readable(named);
    if (named.function.empty()) named.function = "??";
  }
  for (std::string_view& name : naming.folded) name = options_.demangle ? names_.readable(name) : name;
  for (const Frame& named : naming.frames) {
    if (source_text_)
      naming.excerpts.push_back(named.line != 0 ? source_text_->around(named.file, named.line) : SourceText::Excerpt());
  }
  return naming;
}

/// With no identity to go by, the sign of another build is a caller that makes no call.
void ImageNamer::weigh_call(const Module* module, const LoggedFrame& frame, Tally& tally) {
  const bool may_be_interrupted = std::exchange(may_follow_signal_, frame.is_in_call && module == nullptr);
  if (!frame.is_in_call || module == nullptr || tally.image.identity) return;
  const std::optional<ImageAddress> site = return_site_of(*module, frame);
  if (!site) return;
  const bool is_stub = is_signal_return(*module, *site);
  tally.is_doubtful |= !is_stub && !may_be_interrupted && !may_follow_call(module->binary(), *site);
  may_follow_signal_ = is_stub || tally.is_doubtful;
}

void ImageNamer::count(const LoggedFrame& frame, const Naming& naming, Tally& tally) {
  const bool has_line = !naming.frames.empty() && !naming.frames.front().file.empty();
  const bool is_unnamed = naming.frames.empty() && !frame.has_name;
  if ((is_unnamed && tally.unnamed == 0) || (!has_line && !tally.reason)) tally.reason = naming.reason;
  ++tally.frames;
  tally.unnamed += is_unnamed ? 1 : 0;
  tally.with_lines += has_line ? 1 : 0;
}

Naming ImageNamer::name(const ImageDescription& image, const LoggedFrame& frame) {
  Tally& tally = tally_for(image);
  Naming naming;
  try {
    refresh(tally);
    const Module* module = tally.module != nullptr ? &module_for(tally, frame) : nullptr;
    weigh_call(module, frame, tally);
    naming = module != nullptr ? look_up(*module, frame) : Naming{.reason = tally.doubt};
  } catch (const Error& error) {
    naming.reason = error.reason();
    naming.is_doubtful = error.code() == ReasonCode::other_build;
  }
  if (frame.is_optional && (naming.frames.empty() || naming.is_doubtful)) return {};
  tally.is_doubtful |= naming.is_doubtful;
  naming.is_doubtful = tally.is_doubtful;
  count(frame, naming, tally);
  // A name alone adds nothing to a frame that has one.
  if (frame.has_name && !naming.frames.empty() && naming.frames.front().file.empty()) naming.frames.clear();
  return naming;
}

}  // namespace inspect
