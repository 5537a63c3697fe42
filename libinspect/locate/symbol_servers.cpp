#include "locate/symbol_servers.h"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <map>

#include "locate/folders.h"
#include "locate/server_paths.h"
#include "object/breakpad_binary.h"
#include "object/open.h"
#include "support/http.h"
#include "support/input_limits.h"
#include "support/new_file.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect {
namespace {

using store::Part;

constexpr std::string_view not_asked = "could not be asked";

/// A server that stalls costs a timeout for each request, and a dump asks for many files. A process that runs for hours
/// should still find it once it is back.
class Outages {
 public:
  /// Why the server is being left alone, or nothing.
  static std::string of(const std::string& server) {
    const std::lock_guard lock(mutex);
    const auto found = outages.find(server);
    return found != outages.end() && Clock::now() < found->second.first ? found->second.second : "";
  }

  static void note(const std::string& server, const std::string& cause) {
    constexpr std::chrono::minutes rest{5};
    const std::lock_guard lock(mutex);
    outages[server] = {Clock::now() + rest, cause};
  }

 private:
  using Clock = std::chrono::steady_clock;
  static inline std::mutex mutex;
  static inline std::map<std::string, std::pair<Clock::time_point, std::string>> outages;
};

/// Empty if the user has no cache folder.
std::string download_store_of(const SearchOptions& options) {
  if (!options.download_store.empty()) return options.download_store;
#ifdef __APPLE__
  constexpr const char* under_home = "/Library/Caches";
#else
  constexpr const char* under_home = "/.cache";
#endif
  for (const auto& [variable, below] : {std::pair("XDG_CACHE_HOME", ""), std::pair("HOME", under_home)}) {
    const char* root = std::getenv(variable);
    if (root != nullptr && root[0] == '/') return fmt::format("{}{}/xinspect/symbols", root, below);
  }
  return {};
}

std::string describe_request(const ServerRequest& request) {
  const std::string path = stored_path_for(request);
  if (!path.starts_with(store::builds_folder)) return std::string(base_name(path));
  constexpr std::array nouns{"index", "debug file", "binary", "Breakpad file"};
  return fmt::format("the {} for {}", nouns[static_cast<size_t>(request.part)], request.identity.describe());
}

bool is_of_part(const Binary& file, const ServerRequest& request) {
  if (file.format() == Format::index || request.part == Part::index)
    return file.format() == Format::index && request.part == Part::index;
  if (file.format() == Format::breakpad || request.part == Part::breakpad)
    return file.format() == Format::breakpad && request.part == Part::breakpad;
  return request.part == Part::debuginfo || file.format() != Format::pdb;
}

/// The binary that was asked for, from a plain file, a cabinet or a universal file. Throws if it is not there.
BinaryPtr open_requested(const std::string& path, const ServerRequest& request) {
  Contents contents;
  try {
    contents = open_all(MappedFile::open(path, PathOrigin::recorded));
  } catch (const Error& error) {
    fail("that cannot be read: {}", without_context(path, error.what()));
  }
  for (const BinaryPtr& file : contents.binaries) {
    if (!is_same_build(file->identity(), request.identity)) continue;
    if (!is_of_part(*file, request)) fail("of another kind ({})", file->describe());
    // A file that was cut short must not stay among the downloads.
    if (!file->problems().empty()) fail("that is damaged: {}", file->problems().front());
    return file;
  }
  if (contents.binaries.empty()) fail("that holds no readable binary");
  fail(ReasonCode::other_build, "from another build: {}",
       identity_difference(contents.binaries[0]->identity(), request.identity));
}

std::string describe_status(long status) {
  if (status == 401 || status == 407) return fmt::format("it wants other credentials (HTTP {})", status);
  if (status == 403) return "it refuses access (HTTP 403)";
  return fmt::format("it {} (HTTP {})", status >= 500 ? "has failed" : "gave an unexpected reply", status);
}

/// Asks one server for one file, under each path that it may have there.
class ServerVisit {
 public:
  ServerVisit(const std::string& server, const ServerRequest& request, const SearchOptions& options)
      : server_(server), request_(request), options_(options), downloads_(download_store_of(options)) {}

  /// Returns the file's path on this machine, or nothing.
  std::string run() {
    try {
      for (const ServerPath& path : server_paths_for(request_, !is_url_)) {
        std::string found = is_url_ ? try_url(path) : try_local(join_path(server_, path.path), path.is_pointer);
        if (found.empty()) continue;
        set_verdict(HomeStatus::found, fmt::format("{} {}", is_url_ ? "sent" : "has", what_));
        return found;
      }
    } catch (const Error& error) {
      set_verdict(HomeStatus::unreadable, fmt::format("{} for {}: {}", not_asked, what_, error.what()));
    }
    return {};
  }

  const Home& verdict() const { return verdict_; }

 private:
  void set_verdict(HomeStatus status, std::string detail) {
    verdict_.status = status;
    verdict_.detail = std::move(detail);
  }

  /// Null, with a verdict, if the file is not the one that is wanted.
  BinaryPtr judge(const std::string& path) {
    try {
      BinaryPtr file = open_requested(path, request_);
      if (is_url_ && file->format() == Format::index)
        with_context("that is damaged", [&] { index_file_of(*file).check_all(); });
      return file;
    } catch (const Error& error) {
      set_verdict(error.code() == ReasonCode::other_build ? HomeStatus::mismatch : HomeStatus::unreadable,
                  fmt::format("has, for {}, a file {}", what_, error.what()));
      return nullptr;
    }
  }

  std::string try_local(const std::string& path, bool is_pointer) {
    if (!FileStamp::of(path)) return {};
    if (is_pointer) return follow_pointer(as_text(MappedFile::open(path, PathOrigin::recorded)->bytes()));
    return judge(path) != nullptr ? path : "";
  }

  /// A pointer holds `PATH:` and a path, or `MSG:` and why there is no file. The user has not named a server that it
  /// may point to, so only a file on this machine is taken.
  std::string follow_pointer(std::string_view text) {
    constexpr size_t longest_pointer = 4096;
    text = without_bom(text.substr(0, longest_pointer));
    text = trim(text.substr(0, text.find_first_of("\r\n")));
    if (text.starts_with("MSG:")) {
      set_verdict(HomeStatus::missing, fmt::format("lacks {}, and says: {}", what_, trim(text.substr(4))));
      return {};
    }
    if (text.starts_with("PATH:")) text = trim(text.substr(5));
    std::string path = remap_path(options_, text);
    std::ranges::replace(path, '\\', '/');
    const bool is_local = path.starts_with('/') && !path.starts_with("//");
    if (is_local && FileStamp::of(path)) return try_local(path, false);
    set_verdict(HomeStatus::missing,
                fmt::format("has only a pointer for {}, to {}, which is no file on this machine", what_,
                            http::is_url(text) ? http::without_credentials(text) : std::string(text)));
    return {};
  }

  /// Returns whether the server has the path. Throws if it is no use to ask it for another.
  bool download(const std::string& path, std::optional<NewFile>& file) {
    if (const std::string outage = Outages::of(server_); !outage.empty()) fail("{}", outage);
    u64 size = 0;
    const auto keep = [&](Bytes piece) {
      size += piece.size();
      if (size > limits::unpacked_size) fail("it sent over {} bytes", limits::unpacked_size);
      if (!file && downloads_.empty()) fail("there is no cache folder for downloads, since HOME is not set");
      if (!file) file.emplace(downloads_);
      file->append(piece);
    };
    const auto tell = [&](u64 received, u64 total, bool has_ended = false) {
      if (options_.on_download)
        options_.on_download(
            {request_.names.file.empty() ? request_.identity.digits : request_.names.file, received, total, has_ended});
    };
    http::Reply reply;
    try {
      reply = http::get({http::url_under(server_, path), options_.server_timeout_seconds, keep, tell});
    } catch (const Error& error) {
      reply.failure = error.what();
    }
    tell(size, size, true);

    if (reply.status == 200 && !file) keep({});
    if (reply.status == 200 || reply.status == 404 || reply.status == 410) return reply.status == 200;
    if (reply.is_outage) Outages::note(server_, reply.failure);
    // An object store answers 403 for a key that it lacks, and some servers 400 for a layout that is not theirs.
    if (reply.status != 403 && reply.status != 400)
      fail("{}", reply.status == 0 ? reply.failure : describe_status(reply.status));
    if (reply.status == 403 && verdict_.status == HomeStatus::missing) {
      set_verdict(HomeStatus::unreadable,
                  fmt::format("{} for {}: {}", not_asked, what_, describe_status(reply.status)));
    }
    return false;
  }

  std::string try_url(const ServerPath& path) {
    std::optional<NewFile> received;
    if (!download(path.path, received)) return {};
    if (path.is_pointer) return try_local(received->readable_path(), true);
    const BinaryPtr file = judge(received->readable_path());
    if (file == nullptr) return {};

    // A cabinet, a compressed file or a universal one is kept as the plain file that was wanted from it.
    const bool is_whole =
        file->origin().member.empty() && file->origin().bytes.size() == FileStamp::of(received->readable_path()).size;
    if (!is_whole) received.emplace(downloads_).append(file->origin().bytes);
    const std::string stored = stored_path_for(request_);
    store::create_store(downloads_);
    received->publish_over(join_path(downloads_, stored));
    store::add_links(downloads_, request_.identity, request_.part, stored);
    return join_path(downloads_, stored);
  }

  const std::string& server_;
  const ServerRequest& request_;
  const SearchOptions& options_;
  const std::string downloads_;
  const bool is_url_ = http::is_url(server_);
  const std::string what_ = describe_request(request_);
  Home verdict_{
      .kind = HomeKind::symbol_server, .path = http::without_credentials(server_), .detail = "lacks " + what_};
};

/// Nothing if the file has not been downloaded, or has been damaged since.
std::string earlier_download(const ServerRequest& request, const std::string& downloads) {
  if (downloads.empty()) return {};
  for (const std::string& stored : {stored_path_for(request), store::path_of(request.identity, request.part)}) {
    std::string path = join_path(downloads, stored);
    if (FileStamp::of(path) && ignoring_damage([&] { open_requested(path, request); })) return path;
  }
  return {};
}

}  // namespace

bool has_symbol_servers(const SearchOptions& options, const Identity& identity) {
  return !servers_for(options, identity).empty();
}

ServerResult ask_symbol_servers(const ServerRequest& request, const SearchContext& context, bool is_offline) {
  const SearchOptions& options = context.options();
  const std::vector<std::string> servers = servers_for(options, request.identity);
  ServerResult result;
  if (std::ranges::any_of(servers, http::is_url)) {
    const std::string downloads = download_store_of(options);
    result.path = earlier_download(request, downloads);
    if (!result.path.empty()) {
      result.homes.push_back({.kind = HomeKind::symbol_server,
                              .path = downloads,
                              .status = HomeStatus::found,
                              .detail = "has an earlier download of " + describe_request(request)});
    }
  }
  for (const std::string& server : servers) {
    if (!result.path.empty() || (is_offline && http::is_url(server))) continue;
    ServerVisit visit(server, request, options);
    result.path = visit.run();
    result.homes.push_back(visit.verdict());
  }
  return result;
}

bool is_verdict_on_file(const Home& home) {
  return home.status != HomeStatus::missing && !home.detail.starts_with(not_asked);
}

void try_symbol_servers(Candidates& candidates, HomeKind kind, const ServerRequest& request) {
  if (candidates.has_match()) return;
  Search& search = candidates.search();
  ServerResult result = ask_symbol_servers(request, search.context(), search.is_offline());
  for (Home& home : result.homes) {
    // Most servers have no Breakpad files, and a failure would only repeat the one for the debug file.
    if (request.part == Part::breakpad && !is_verdict_on_file(home)) continue;
    if (home.is_turned_down()) search.warn(home.verdict());
    candidates.note(std::move(home));
  }
  if (!result.path.empty()) candidates.try_path(kind, result.path);
}

BinaryPtr fetch_first_part(ServerRequest request, std::span<const Part> parts, const SearchContext& context,
                           Reason* failure) {
  // No server is asked while an earlier download will do.
  for (const bool is_offline : {true, false}) {
    for (const Part part : parts) {
      if (part == Part::index && !context.options().use_indexes) continue;
      request.part = part;
      const ServerResult result = ask_symbol_servers(request, context, is_offline);
      BinaryPtr file;
      if (!result.path.empty() && ignoring_damage([&] { file = open_requested(result.path, request); })) return file;
      const Home* worst = most_telling_failure(result.homes);
      if (worst != nullptr && failure != nullptr && (!*failure || part == Part::debuginfo)) *failure = worst->reason();
    }
  }
  return nullptr;
}

}  // namespace inspect
