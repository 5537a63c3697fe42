#include "locate/debuginfod.h"

#include <algorithm>
#include <atomic>
#include <tuple>

#include "locate/folders.h"
#include "locate/servers.h"
#include "support/environment.h"
#include "support/file_age.h"
#include "support/files.h"
#include "support/input_limits.h"
#include "support/parallel.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect {
namespace {

std::string debuginfod_setting(const char* variable) {
  return std::string(trim(environment_value(variable).value_or("")));
}

/// A negative number, like 0, means that there is no limit.
u64 debuginfod_number(const char* variable, u64 otherwise, u64 most) {
  const std::string text = debuginfod_setting(variable);
  return text.starts_with('-') ? 0 : std::min(parse_decimal(text).value_or(otherwise), most);
}

std::string small_file_text(const std::string& path) {
  constexpr size_t most = 64 << 10;
  std::string text;
  ignoring_damage([&] { text = as_text(MappedFile::open(path, PathOrigin::recorded)->bytes()).substr(0, most); });
  return text;
}

/// elfutils' client keeps `ID/debuginfo` and `ID/executable`, marks a miss with an empty file, and takes its limits
/// from files at the root.
class ClientCache {
 public:
  ClientCache() : folder_(debuginfod_setting("DEBUGINFOD_CACHE_PATH")) {
    if (!folder_.empty()) return;
    const std::string home(debuginfod_setting("HOME"));
    const std::string caches(debuginfod_setting("XDG_CACHE_HOME"));
    if (!home.empty()) folder_ = home + "/.debuginfod_client_cache";
    if (!folder_.empty() && is_folder(folder_)) return;
    // elfutils uses `~/.cache` on macOS too.
    const std::string root = !caches.empty() ? caches : !home.empty() ? home + "/.cache" : user_cache_folder();
    if (!root.empty()) folder_ = root + "/debuginfod_client";
  }

  const std::string& folder() const { return folder_; }

  std::string path_for(const ServerRequest& request) const {
    return fmt::format("{}/{}/{}", folder_, request.identity.digits, store::name_of(request.part));
  }

  /// Null if the file is not there, or is of no use and so is to be fetched again.
  BinaryPtr find(const ServerRequest& request) const {
    BinaryPtr file;
    if (!folder_.empty() && FileStamp::of(path_for(request)).size > 0)
      ignoring_damage([&] { file = open_requested(path_for(request), request); });
    return file;
  }

  bool has_recent_miss(const ServerRequest& request) const {
    const std::string path = path_for(request);
    return !folder_.empty() && FileStamp::of(path) && FileStamp::of(path).size == 0 &&
           std::abs(seconds_since_written(path).value_or(0)) < limit("cache_miss_s", 600);
  }

  void note_miss(const ServerRequest& request) const {
    if (!folder_.empty()) ignoring_damage([&] { NewFile(folder_).publish_over(path_for(request)); });
  }

  /// The date of the file that gives the interval is when the cache was last cleaned.
  void clean_if_due() const {
    constexpr i64 day = i64{24} * 60 * 60;
    constexpr std::string_view interval_name = "cache_clean_interval_s";
    const std::optional<i64> age = seconds_since_written(join_path(folder_, interval_name));
    if (age && *age < limit(interval_name, day)) return;
    if (!age)
      ignoring_damage([&] { store::write_text_file(folder_, std::string(interval_name), fmt::format("{}", day)); });
    touch_file(join_path(folder_, interval_name));

    const i64 longest_unused = limit("max_unused_age_s", 7 * day);
    Problems problems;
    for (const std::string& build : entries_of(folder_, problems)) {
      if (!store::is_key(base_name(build)) || !is_folder(build)) continue;
      for (const store::Part part : {store::Part::debuginfo, store::Part::executable}) {
        const std::string path = join_path(build, store::name_of(part));
        if (seconds_since_read_or_written(path).value_or(-1) >= longest_unused) std::ignore = remove_entry(path);
      }
      std::ignore = remove_entry(build);  // Only if it is now empty.
    }
  }

 private:
  i64 limit(std::string_view name, i64 otherwise) const {
    const std::optional<u64> number = parse_decimal(trim(small_file_text(join_path(folder_, name))));
    return number ? static_cast<i64>(std::min(*number, u64{1} << 62)) : otherwise;
  }

  std::string folder_;
};

/// Asks all the servers at once whether they have the path, and puts first the one that first says so. One that stalls
/// then holds nobody up. Those that lack it are left out.
std::vector<std::string> likeliest_first(const std::vector<std::string>& urls, const std::string& path,
                                         Servers& servers) {
  if (urls.size() <= 1) return urls;
  std::atomic<size_t> winner = urls.size();
  std::vector<http::Reply> replies(urls.size());
  parallel_for(urls.size(), static_cast<unsigned>(urls.size()), [&](size_t index, unsigned /*worker*/) {
    if (!http::is_url(urls[index])) return;
    http::Request request = debuginfod_request();
    request.on_progress = [&](u64 /*received*/, u64 /*total*/) {
      if (winner != urls.size()) fail("another server was faster");
    };
    ignoring_damage([&] { replies[index] = servers.get(urls[index], path, request); });
    size_t none = urls.size();
    if (replies[index].status == 200) winner.compare_exchange_strong(none, index);
  });
  std::vector<std::string> ordered;
  for (size_t index = 0; index < urls.size(); ++index) {
    if (!is_miss(replies[index])) ordered.insert(index == winner ? ordered.begin() : ordered.end(), urls[index]);
  }
  return ordered;
}

/// Null if the server lacks the file, or has one of no use, which `homes` then says. Throws if it cannot be asked.
BinaryPtr fetch_from_debuginfod(const std::string& server, const ServerRequest& request, const SearchContext& context,
                                const ClientCache& cache, std::vector<Home>& homes) {
  const std::string path = store::path_of(request.identity, request.part);
  const u64 size_limit = debuginfod_number("DEBUGINFOD_MAXSIZE", 0, limits::unpacked_size);
  Receiver receiver(context, cache.folder(), request.identity.digits,
                    size_limit == 0 ? limits::unpacked_size : size_limit);
  const bool is_url = http::is_url(server);
  if (!is_url && !FileStamp::of(join_path(server, path))) return nullptr;
  for (u64 retries = debuginfod_number("DEBUGINFOD_RETRY_LIMIT", 2, 100); is_url; --retries) {
    const http::Reply reply = receiver.get(server, path, debuginfod_request());
    if (reply.status == 200) break;
    if (is_miss(reply)) return nullptr;
    if (retries == 0 || reply.is_outage || (reply.status != 0 && reply.status < 500))
      fail(ReasonCode::server_failed, "{}", describe_failure(reply));
  }
  try {
    if (!is_url) return open_requested(join_path(server, path), request);
    receiver.unwrap(request);
  } catch (const Error& error) {
    if (error.code() == ReasonCode::unreadable_file) throw;
    homes.push_back(unusable_file_verdict(HomeKind::debuginfod, server, request, error));
    return nullptr;
  }
  cache.clean_if_due();
  writing_to_cache([&] { receiver.file().publish_over(cache.path_for(request)); });
  return open_requested(cache.path_for(request), request);
}

}  // namespace

std::vector<std::string> debuginfod_servers() {
  std::vector<std::string> urls;
  bool needs_signatures = false;
  const std::string setting = debuginfod_setting("DEBUGINFOD_URLS");
  for (const std::string_view entry : store::split_at(setting, ' ')) {
    const std::string_view word = trim(entry);
    // The servers after `ima:enforcing` are trusted only for signed files, and we check no signature.
    if (word.starts_with("ima:")) needs_signatures = word == "ima:enforcing";
    if (word.empty() || word.starts_with("ima:") || needs_signatures) continue;
    if (word.starts_with("file://")) {
      urls.emplace_back(word.substr(7));
    } else {
      urls.push_back(fmt::format("{}{}", http::has_scheme(word) ? "" : "http://", word));
    }
  }
  return urls;
}

http::Request debuginfod_request() {
  constexpr u64 most_seconds = 1'000'000;
  http::Request request{
      .timeout_seconds = static_cast<unsigned>(debuginfod_number("DEBUGINFOD_TIMEOUT", 90, most_seconds)),
      .longest_seconds = static_cast<unsigned>(debuginfod_number("DEBUGINFOD_MAXTIME", 0, most_seconds))};
  const std::string headers = small_file_text(debuginfod_setting("DEBUGINFOD_HEADERS_FILE"));
  for (const std::string_view line : store::split_at(without_bom(headers), '\n')) {
    if (line.find(':') != std::string_view::npos) request.headers.emplace_back(trim(line));
  }
  return request;
}

ServerResult ask_debuginfod(const ServerRequest& request, const SearchContext& context, bool is_offline) {
  const bool is_of_protocol = request.identity.kind == Identity::Kind::build_id &&
                              (request.part == store::Part::debuginfo || request.part == store::Part::executable);
  const std::vector<std::string> urls = is_of_protocol ? debuginfod_servers() : std::vector<std::string>();
  if (urls.empty()) return {};
  const ClientCache cache;
  ServerResult result{.file = cache.find(request)};
  if (result.file != nullptr || is_offline) return result;

  if (!cache.has_recent_miss(request)) {
    for (const std::string& url :
         likeliest_first(urls, store::path_of(request.identity, request.part), context.servers())) {
      try {
        result.file = fetch_from_debuginfod(url, request, context, cache, result.homes);
      } catch (const Error& error) {
        result.homes.push_back(failure_verdict(HomeKind::debuginfod, url, error.what()));
      }
      if (result.file != nullptr) return {.file = result.file};
    }
    if (!result.homes.empty()) return result;
    cache.note_miss(request);
  }
  std::vector<std::string> shown;
  std::ranges::transform(urls, std::back_inserter(shown), http::without_credentials);
  result.homes.push_back(
      {.kind = HomeKind::debuginfod, .path = join(shown, " "), .detail = "lacks " + request.identity.describe()});
  return result;
}

void try_debuginfod(Candidates& candidates, HomeKind kind, const Identity& build_id) {
  if (candidates.has_match() || candidates.search().is_offline()) return;
  ServerResult result = ask_debuginfod({build_id}, candidates.context(), false);
  for (Home& home : result.homes) {
    if (home.status == HomeStatus::missing) home.kind = kind;
    candidates.note(std::move(home));
  }
  if (result.file != nullptr) candidates.try_path(kind, result.file->path());
}

}  // namespace inspect
