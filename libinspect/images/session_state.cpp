#include "images/session_state.h"

#include <algorithm>

#include "locate/folder_index.h"
#include "locate/folders.h"
#include "locate/symbol_servers.h"
#include "object/bundle.h"
#include "object/open.h"
#include "support/files.h"

namespace inspect {
namespace {

SessionOptions with_anchored_paths(SessionOptions options) {
  if (!options.may_change_folder) return options;
  SearchOptions& search = options.search;
  for (std::string& folder : search.debug_dirs) folder = absolute_path(folder);
  for (std::string& server : search.symbol_servers) {
    if (is_folder(server)) server = absolute_path(server);
  }
  search.debug_file = absolute_path(search.debug_file);
  search.download_store = absolute_path(search.download_store);
  return options;
}

std::string state_of_file(const FileStamp& stamp) {
  return fmt::format("{:x} {:x} {:x} {:x}", stamp.device, stamp.inode, stamp.size, stamp.modified_nanoseconds);
}

std::string key_of_file(const Binary& file) {
  const FileStamp& stamp = file.origin().file->stamp();
  // Bytes in memory, such as a dump's vDSO, have nothing else to be known by.
  const std::string state = stamp             ? state_of_file(stamp)
                            : file.identity() ? file.identity().text()
                                              : fmt::format("{}", fmt::ptr(&file));
  return fmt::format("{} {} {}", state, file.arch().name(), file.name());
}

/// All that the search's result depends on, other than the disks and servers.
std::string question_about(const ImageDescription& image, const ReportPlaces& places) {
  std::string text = fmt::format(
      "{} {} {} {} {} {} {} {} {} {} {} {} {} {} {} {} {}", image.identity.text(), image.breakpad_id,
      image.timestamp.value_or(0), image.size_of_image.value_or(0), image.package_offset.value_or(0), image.arch,
      static_cast<int>(image.spelling), image.is_deleted, image.why_unidentified.size(), places.arch,
      places.opens_recorded_paths, image.identity ? 0 : places.written.value_or(0), places.folder.has_value(),
      image.path.size(), image.pdb_name.size(), image.title.size(), places.sysroot.size());
  text.append(" ")
      .append(image.path)
      .append(image.pdb_name)
      .append(image.title)
      .append(places.sysroot)
      .append(places.folder.value_or(""));
  for (const BinaryPtr& file : places.named) text.append(1, '\0').append(key_of_file(*file));
  return text;
}

/// A report has many images, and a debug file that the user named is for one of them.
std::string named_debug_file(const BinaryPtr& binary, const ReportPlaces& places, const SearchOptions& options) {
  std::string debug_file;
  for (const BinaryPtr& file : places.named) {
    if (file->identity() != binary->identity()) continue;
    if (file->path() == options.debug_file || (file == binary && !options.debug_file.empty()))
      return options.debug_file;
    const bool is_debug_file =
        file->identity() && file->origin().member.empty() && (file->has_dwarf() || file->format() == Format::pdb);
    if (file != binary && is_debug_file && debug_file.empty()) debug_file = file->path();
  }
  return debug_file;
}

}  // namespace

SessionState::SessionState(SessionOptions options)
    : options_(with_anchored_paths(std::move(options))), search_(options_.search) {}

std::string SessionState::anchored(const std::string& path) const {
  return options_.may_change_folder ? absolute_path(path) : path;
}

void SessionState::expect_changes() const {
  if (options_.watches_files) search_.folders().expect_changes();
}

/// A file that was renamed over has another key from then on, so only one that was written in place is unfit.
std::optional<Image> SessionState::kept_image(const std::string& key) {
  std::unique_lock lock(mutex_);
  const auto found = by_key_.find(key);
  if (found == by_key_.end()) return std::nullopt;
  kept_.splice(kept_.begin(), kept_, found->second);
  const Image image = found->second->image;
  lock.unlock();
  return options_.watches_files && image.freshness() == Image::Freshness::overwritten ? std::nullopt
                                                                                      : std::optional(image);
}

Image SessionState::keep(const std::string& key, Image image) {
  const std::lock_guard lock(mutex_);
  if (const auto old = by_key_.find(key); old != by_key_.end()) kept_.erase(old->second);
  kept_.push_front({key, image});
  by_key_[key] = kept_.begin();
  let_oldest_go();
  return image;
}

void SessionState::let_oldest_go() {
  // A process of a deleted build may still be running and logging, but each such file that is mapped holds its disk
  // space.
  constexpr size_t most_deleted = 16;
  u64 bytes = 0;
  size_t count = 0;
  size_t deleted = 0;
  for (auto entry = kept_.begin(); entry != kept_.end();) {
    const Module& module = ApiAccess::unwrap(entry->image).module;
    // An image opens its debug files as it needs them, so it is weighed anew each time.
    bytes += module.search().files().total_size();
    const MappedFile& file = *module.binary().origin().file;
    const bool is_deleted = options_.watches_files && file.stamp() && FileStamp::of(file.path()) != file.stamp();
    const bool is_newest = count++ == 0;
    if (count <= options_.most_images && (is_newest || bytes <= options_.most_file_bytes) &&
        (!is_deleted || ++deleted <= most_deleted)) {
      ++entry;
    } else {
      by_key_.erase(entry->key);
      entry = kept_.erase(entry);
    }
  }
}

Image SessionState::open(const std::string& path, const std::string& arch) {
  const std::string place = anchored(path);
  // The stamp is that of the path itself, which may be a link or a package that the image's own files do not show.
  const std::string key = fmt::format("path {} {} {}", state_of_file(FileStamp::of(place)), arch, place);
  const std::optional<Image> kept = kept_image(key);
  if (kept && (!options_.watches_files || kept->freshness() == Image::Freshness::current)) return *kept;
  expect_changes();
  const PathOrigin origin = options_.reads_pipes ? PathOrigin::user : PathOrigin::recorded;
  return keep(key, make_image(open_one(place, {.arch = Arch(arch), .origin = origin}), search_));
}

NamedFiles SessionState::open_named(std::vector<std::string> paths, const std::string& arch) {
  if (!options_.search.debug_file.empty()) paths.push_back(options_.search.debug_file);
  NamedFiles named;
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    const std::string place = anchored(path);
    if (!is_folder(place) || is_bundle(place)) {
      files.push_back(place);
      continue;
    }
    // Xcode's archive is a folder of an app and its dSYMs.
    const std::vector<std::string> inside = binary_files_under(place, named.problems).paths;
    if (inside.empty()) fail(ReasonCode::not_a_binary, "{}: the folder holds no binary", path);
    files.insert(files.end(), inside.begin(), inside.end());
  }
  std::string key = arch;
  bool is_lasting = true;
  for (const std::string& file : files) {
    const FileStamp stamp = FileStamp::of(file);
    is_lasting &= static_cast<bool>(stamp);
    key += fmt::format("\n{} {}", state_of_file(stamp), file);
  }
  if (const std::lock_guard lock(mutex_); is_lasting && key == last_named_.first) return last_named_.second;
  for (const std::string& file : files) {
    Contents contents =
        open_all(file, {.arch = Arch(arch), .origin = options_.reads_pipes ? PathOrigin::user : PathOrigin::recorded});
    std::ranges::move(contents.problems, std::back_inserter(named.problems));
    std::ranges::move(contents.binaries, std::back_inserter(named.binaries));
  }
  const std::lock_guard lock(mutex_);
  last_named_ = {std::move(key), named};
  return named;
}

/// A stripped binary is often uploaded before its debug file, and a server may have been down.
bool SessionState::may_have_gained_debug_info(const Image& image) const {
  const Module& module = ApiAccess::unwrap(image).module;
  const std::vector<Home> homes = module.search().homes();
  const auto has_lines = [](const Home& home) {
    return home.status == HomeStatus::found && home.kind != HomeKind::minidebuginfo &&
           home.kind != HomeKind::symbol_server;
  };
  if (!options_.watches_files || homes.empty() || std::ranges::any_of(homes, has_lines)) return false;
  const Identity& identity = module.binary().identity();
  if (identity && has_symbol_servers(options_.search, identity)) return true;
  return std::ranges::any_of(search_.folders().find(options_.search.debug_dirs, identity), [&](const BinaryPtr& file) {
    return file->name() != module.binary().name() && (file->has_dwarf() || !has_code(*file));
  });
}

std::optional<Resolution> SessionState::recall(const std::string& question) {
  std::unique_lock lock(mutex_);
  const auto found = remembered_.find(question);
  if (found == remembered_.end()) return std::nullopt;
  const Remembered known = found->second;
  lock.unlock();
  if (known.image_key.empty()) return Resolution{.reason = known.reason};
  std::optional<Image> image = kept_image(known.image_key);
  if (!image || may_have_gained_debug_info(*image)) return std::nullopt;
  return Resolution{std::move(image), known.match, known.reason};
}

Resolution SessionState::resolve(const ImageDescription& image, const ReportPlaces& places) {
  const bool can_recall = image.file == nullptr && (image.identity || !image.layout.difference);
  const std::string question = can_recall ? question_about(image, places) : "";
  if (std::optional<Resolution> known = can_recall ? recall(question) : std::nullopt) return std::move(*known);

  ImageFile file = find_image_file(image, places, search_);
  Resolution resolution{.match = file.match, .reason = std::move(file.reason)};
  std::string key;
  if (file.binary != nullptr) {
    SearchOptions options = options_.search;
    options.debug_file = named_debug_file(file.binary, places, options);
    key = fmt::format("file {} {} {}", options.debug_file.size(), options.debug_file, key_of_file(*file.binary));
    resolution.image = kept_image(key);
    if (!resolution.image || may_have_gained_debug_info(*resolution.image))
      resolution.image = keep(key, make_image(file.binary, search_.with(std::move(options))));
  }
  // While files may change, only a proven build is sure to stay the answer.
  if (can_recall && (!options_.watches_files || (resolution.image && resolution.match == Match::proven))) {
    constexpr size_t most_remembered = 8192;
    const std::lock_guard lock(mutex_);
    if (remembered_.size() >= most_remembered) remembered_.clear();
    remembered_[question] = {key, resolution.match, resolution.reason};
  }
  return resolution;
}

}  // namespace inspect
