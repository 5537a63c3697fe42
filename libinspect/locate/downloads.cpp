#include "locate/downloads.h"

#include <algorithm>
#include <ctime>
#include <tuple>

#include "locate/folders.h"
#include "locate/server_paths.h"
#include "locate/servers.h"
#include "locate/store_files.h"
#include "support/environment.h"
#include "support/file_age.h"
#include "support/files.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect {
namespace {

constexpr i64 seconds_between_checks = i64{60} * 60;
constexpr i64 longest_unused_seconds = i64{30} * 24 * 60 * 60;

std::string default_download_folder() {
  const std::string caches = user_cache_folder();
  return caches.empty() ? "" : caches + "/xinspect/symbols";
}

u64 download_limit() {
  constexpr u64 megabyte = 1'000'000, usual_megabytes = 10'000, most_megabytes = u64{1} << 40;
  const std::string setting = environment_value("XINSPECT_CACHE_MB").value_or("");
  return megabyte * std::min(parse_decimal(setting).value_or(usual_megabytes), most_megabytes);
}

/// A PE file with no GUID is filed by its timestamp and size.
std::string download_key(const ServerRequest& request, const Binary& file) {
  if (request.identity) return store::key_of(request.identity);
  return file.identity() ? store::key_of(file.identity()) : to_lower(store::image_key(request.names));
}

/// A receipt is five lines. The last is the file's date as it was written, by which it is known to be untouched.
std::vector<std::string> read_receipt_lines(const std::string& path) {
  constexpr size_t longest_receipt = 16 << 10;
  std::vector<std::string> lines;
  ignoring_damage([&] {
    const auto file = MappedFile::open(path, PathOrigin::recorded);
    for (const std::string_view line : store::split_at(as_text(file->bytes()).substr(0, longest_receipt), '\n'))
      lines.emplace_back(store::fits_on_a_line(line) ? line : "");
  });
  lines.resize(5);
  return lines;
}

bool is_as_it_was_downloaded(const std::string& root, const std::string& key, store::Part part, const Binary& file) {
  bool is_sound = false;
  ignoring_damage([&] {
    if (file.format() == Format::index) index_file_of(file).check_all();
    const store::Manifest manifest = store::read_manifest(root, key);
    const store::Manifest::File* recorded = manifest.is_written ? manifest.find(part) : nullptr;
    is_sound = recorded == nullptr || !recorded->checksum || recorded->checksum == store::checksum_of_file(file.path());
  });
  return is_sound;
}

struct CachedBuild {
  i64 unused_seconds = 0;
  u64 size = 0;
  store::Manifest manifest;
};

CachedBuild measure_download(const std::string& root, const std::string& key) {
  const std::string folder = join_path(root, store::path_of(key));
  CachedBuild build{.unused_seconds = seconds_since_written(folder).value_or(0),
                    .manifest = store::read_manifest(root, key)};
  Problems ignored;
  for (const std::string& entry : entries_of(folder, ignored))
    build.unused_seconds = std::min(build.unused_seconds, seconds_since_written(entry).value_or(build.unused_seconds));
  for (const auto& [name, file] : build.manifest.files) build.size += FileStamp::of(join_path(root, file.path)).size;
  return build;
}

}  // namespace

bool is_complete_download(const Binary& file, store::Part part) {
  if (part == store::Part::debuginfo) return file.has_dwarf() || file.format() == Format::pdb;
  bool is_complete = part != store::Part::index;
  if (!is_complete) ignoring_damage([&] { is_complete = index::read_provenance(index_file_of(file)).is_complete; });
  return is_complete;
}

Downloads::Downloads(const SearchContext& context) : context_(context), folder_(context.options().download_store) {
  if (folder_.empty()) folder_ = default_download_folder();
}

std::string Downloads::receipt_path(const std::string& key, store::Part part) const {
  return fmt::format("{}/{}/.{}.receipt", folder_, store::path_of(key), store::name_of(part));
}

std::optional<EarlierDownload> Downloads::find(const ServerRequest& request) const {
  if (folder_.empty()) return std::nullopt;
  EarlierDownload earlier;
  for (const std::string& stored : {stored_path_for(request), store::path_of(request.identity, request.part)}) {
    const std::string path = join_path(folder_, stored);
    if (earlier.file == nullptr && FileStamp::of(path))
      ignoring_damage([&] { earlier.file = open_requested(path, request); });
  }
  if (earlier.file == nullptr) return std::nullopt;

  const std::string key = download_key(request, *earlier.file);
  const std::vector<std::string> lines = read_receipt_lines(receipt_path(key, request.part));
  const bool is_untouched = lines[4] == fmt::format("{}", FileStamp::of(earlier.file->path()).modified_nanoseconds);
  if (!is_untouched && !is_as_it_was_downloaded(folder_, key, request.part, *earlier.file)) return std::nullopt;
  earlier.receipt = {lines[0], lines[1], {lines[2], lines[3]}};
  const i64 age = seconds_since_written(receipt_path(key, request.part)).value_or(seconds_between_checks);
  earlier.is_due = std::abs(age) >= seconds_between_checks || !is_complete_download(*earlier.file, request.part);
  return earlier;
}

void Downloads::file(const std::string& key, const Identity& identity, const std::string& name, const std::string& path,
                     NewFile& received) const {
  store::create_store(folder_);
  const FolderLock lock(join_path(folder_, store::path_of(key)));
  store::Manifest manifest = store::read_manifest(folder_, key);
  const store::Checksum checksum = store::checksum_of_file(received.readable_path());
  const store::Manifest::File* old = manifest.find(name);
  const bool is_stored_by_user = manifest.is_written && !manifest.is_download;
  // A build that was replaced on the server must not live on in its other files.
  if (old != nullptr && old->checksum != checksum && !is_stored_by_user) {
    store::remove_files(folder_, manifest);
    manifest = {.key = key};
  }
  // The index lists all that the server has of the build, of which we may have nothing.
  std::erase_if(manifest.files,
                [&](const auto& entry) { return !FileStamp::of(join_path(folder_, entry.second.path)); });
  manifest.identity = identity;
  manifest.is_download = !is_stored_by_user;
  if (manifest.is_download) manifest.added = std::time(nullptr);
  manifest.files[name] = {path, checksum};
  received.publish_over(join_path(folder_, path));
  store::make_links(folder_, manifest, name);
  store::write_manifest(folder_, manifest);
}

BinaryPtr Downloads::keep(const ServerRequest& request, NewFile& received, const Binary& binary,
                          const Receipt& receipt) const {
  const std::string key = download_key(request, binary);
  const std::string path = join_path(folder_, stored_path_for(request));
  BinaryPtr kept;
  writing_to_cache([&] {
    file(key, request.identity ? request.identity : binary.identity(), std::string(store::name_of(request.part)),
         stored_path_for(request), received);
    NewFile lines(folder_);
    lines.append(as_bytes(fmt::format("{}\n{}\n{}\n{}\n{}\n", receipt.server, receipt.path, receipt.validators.etag,
                                      receipt.validators.last_modified, FileStamp::of(path).modified_nanoseconds)));
    lines.publish_over(receipt_path(key, request.part));
    kept = open_requested(path, request);
  });
  trim(key, binary.origin().bytes.size());
  return kept;
}

void Downloads::keep_source(const Identity& identity, const std::string& name, NewFile& received) const {
  const std::string key = store::key_of(identity);
  const u64 size = FileStamp::of(received.readable_path()).size;
  writing_to_cache([&] { file(key, identity, name, fmt::format("{}/{}", store::path_of(key), name), received); });
  trim(key, size);
}

/// Measuring every build takes time, so it is done once in a session, and again whenever much more has come.
void Downloads::trim(const std::string& newest_key, u64 newest_size) const {
  constexpr u64 steps_in_the_limit = 16;
  const u64 limit = download_limit();
  if (!context_.servers().count_download(newest_size, limit / steps_in_the_limit)) return;
  std::vector<CachedBuild> builds;
  ignoring_damage([&] {
    for (const std::string& key : store::list_keys(folder_))
      ignoring_damage([&] { builds.push_back(measure_download(folder_, key)); });
  });
  // A folder that the user chose may hold builds that came from no server.
  const bool is_only_a_cache = context_.options().download_store.empty();
  std::erase_if(builds, [&](const CachedBuild& build) {
    return !build.manifest.is_download && (build.manifest.is_written || !is_only_a_cache);
  });
  std::ranges::sort(builds, {}, [&](const CachedBuild& build) {
    return std::pair(build.manifest.key != newest_key, build.unused_seconds);
  });
  u64 total = 0;
  for (const CachedBuild& build : builds) {
    total += build.size;
    if (build.manifest.key != newest_key && (total > limit || build.unused_seconds > longest_unused_seconds))
      ignoring_damage([&] { store::remove_files(folder_, build.manifest); });
  }
}

void Downloads::note_unchanged(const ServerRequest& request, const Binary& file) const {
  touch_file(receipt_path(download_key(request, file), request.part));
}

void Downloads::note_used_unchecked(const ServerRequest& request, const Binary& file) const {
  touch_file(join_path(folder_, store::path_of(download_key(request, file))));
}

void Downloads::note_withdrawn(const ServerRequest& request, const Binary& file) const {
  ignoring_damage([&] {
    const store::Manifest manifest = store::read_manifest(folder_, download_key(request, file));
    if (manifest.is_download) store::remove_files(folder_, manifest);
  });
}

void Downloads::distrust(const Binary& index) const {
  if (folder_.empty() || index.path() != join_path(folder_, store::path_of(index.identity(), store::Part::index)))
    return;
  std::ignore = remove_entry(receipt_path(store::key_of(index.identity()), store::Part::index));
}

}  // namespace inspect
