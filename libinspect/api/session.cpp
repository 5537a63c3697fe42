#include "inspect/session.h"

#include <list>
#include <mutex>
#include <unordered_map>

#include "api/access.h"
#include "locate/folder_index.h"
#include "object/open.h"
#include "support/text.h"
#include "traces/image_files.h"

namespace inspect {
namespace {

/// The same digits can be a build ID, a UUID without its dashes, or a GUID with its age after it.
std::vector<Identity> readings_of(std::string_view text) {
  constexpr size_t guid_digits = 32;
  std::vector<Identity> readings{parse_identity(Identity::Kind::build_id, text)};
  std::string digits = to_lower(text);
  std::erase(digits, '-');
  if (digits.size() == guid_digits) readings.push_back(parse_identity(Identity::Kind::uuid, digits));
  // An age has few digits, and a build ID of the usual 20 bytes has eight more than a GUID.
  if (digits.size() > guid_digits && digits.size() < guid_digits + 8) {
    Identity guid = parse_identity(Identity::Kind::uuid, digits.substr(0, guid_digits));
    const std::optional<u64> age = parse_hex(digits.substr(guid_digits));
    if (guid && age) readings.push_back({Identity::Kind::guid, std::move(guid.digits), static_cast<u32>(*age)});
  }
  std::erase(readings, Identity());
  return readings;
}

}  // namespace

struct Session::State {
  struct Kept {
    std::string key;
    Image image;
    /// Of the path that was asked for, which may be a link or a package that the image's own files do not show.
    FileStamp stamp;
  };

  /// The image that is kept under `key` if none of its files has changed, and otherwise a new one from `open`.
  Image get(const std::string& key, const FileStamp& stamp, const std::function<BinaryPtr()>& open);
  std::optional<Image> take_if_current(const std::string& key, const FileStamp& stamp);
  void let_oldest_go();

  SessionOptions options;
  SearchContext search;
  std::mutex mutex;
  /// The one that was asked for last comes first.
  std::list<Kept> kept;
  std::unordered_map<std::string, std::list<Kept>::iterator> by_key;
};

std::optional<Image> Session::State::take_if_current(const std::string& key, const FileStamp& stamp) {
  const auto found = by_key.find(key);
  if (found == by_key.end()) return std::nullopt;
  const auto entry = found->second;
  if (entry->stamp != stamp || entry->image.freshness() != Image::Freshness::current) {
    kept.erase(entry);
    by_key.erase(found);
    return std::nullopt;
  }
  kept.splice(kept.begin(), kept, entry);
  return entry->image;
}

void Session::State::let_oldest_go() {
  u64 bytes = 0;
  size_t count = 0;
  for (auto entry = kept.begin(); entry != kept.end();) {
    // An image opens its debug files as it needs them, so it is weighed anew each time.
    bytes += ApiAccess::unwrap(entry->image).module.search().files().total_size();
    const bool is_newest = count++ == 0;
    if (count <= options.most_images && (is_newest || bytes <= options.most_file_bytes)) {
      ++entry;
    } else {
      by_key.erase(entry->key);
      entry = kept.erase(entry);
    }
  }
}

Image Session::State::get(const std::string& key, const FileStamp& stamp, const std::function<BinaryPtr()>& open) {
  {
    const std::lock_guard lock(mutex);
    if (std::optional<Image> image = take_if_current(key, stamp)) return *image;
  }
  search.folders().expect_changes();
  // Opening may wait on a disk or a server, so other threads go on meanwhile. If two open one file, the first is kept.
  Image opened = ApiAccess::wrap(std::make_shared<const ApiAccess::ImageState>(open(), search));
  const std::lock_guard lock(mutex);
  if (std::optional<Image> image = take_if_current(key, stamp)) return *image;
  kept.push_front({key, opened, stamp});
  by_key[key] = kept.begin();
  let_oldest_go();
  return opened;
}

Session::Session(SessionOptions options) : state_(std::make_unique<State>()) {
  state_->search = SearchContext(options.search);
  state_->options = std::move(options);
}
Session::Session(Session&&) noexcept = default;
Session& Session::operator=(Session&&) noexcept = default;
Session::~Session() = default;

Image Session::open(const std::string& path, const std::string& arch) const {
  const PathOrigin origin = state_->options.reads_pipes ? PathOrigin::user : PathOrigin::recorded;
  return state_->get(fmt::format("path {}:{}", arch, path), FileStamp::of(path),
                     [&] { return open_one(path, {.arch = Arch(arch), .origin = origin}); });
}

Image Session::find(std::string_view identity) const {
  return state_->get(fmt::format("identity {}", identity), {}, [&] {
    for (const Identity& wanted : readings_of(identity)) {
      if (BinaryPtr binary = find_image_file(wanted, state_->search)) return binary;
    }
    fail(ReasonCode::image_missing, "no file has the identity {}", identity);
  });
}

}  // namespace inspect
