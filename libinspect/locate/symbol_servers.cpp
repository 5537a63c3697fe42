#include "locate/symbol_servers.h"

#include <algorithm>

#include "locate/debuginfod.h"
#include "locate/downloads.h"
#include "locate/index_homes.h"
#include "locate/server_paths.h"
#include "locate/servers.h"
#include "object/breakpad_binary.h"
#include "support/files.h"
#include "support/input_limits.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect {
namespace {

using store::Part;

/// Whether `one` is worth having in place of `other`, which may be null and is not complete.
bool is_more_complete(const Binary& one, const BinaryPtr& other, Part part) {
  if (other == nullptr || is_complete_download(one, part)) return true;
  bool is_more = false;
  const auto completeness = [](const Binary& file) {
    return completeness_of(index::read_provenance(index_file_of(file)));
  };
  if (part == Part::index) ignoring_damage([&] { is_more = completeness(one) > completeness(*other); });
  return is_more;
}

/// Asks one server for one file, under each path that it may have there.
class ServerVisit {
 public:
  /// `earlier` may be null, and otherwise came from this server. `to_beat` is what other servers have, or null.
  ServerVisit(const std::string& server, const ServerRequest& request, const SearchContext& context,
              const EarlierDownload* earlier, const BinaryPtr& to_beat)
      : server_(server), request_(request), context_(context), earlier_(earlier), to_beat_(to_beat) {}

  /// Null if the server has nothing better than `to_beat`.
  BinaryPtr run() {
    std::vector<ServerPath> paths = server_paths_for(request_, !is_url_);
    if (earlier_ != nullptr)
      std::ranges::stable_partition(paths, [&](const ServerPath& path) { return path.path == earlier_->receipt.path; });
    try {
      for (const ServerPath& path : paths) {
        BinaryPtr file = is_url_ ? try_url(path) : try_local(join_path(server_, path.path), path.is_pointer);
        if (file == nullptr) continue;
        set_verdict(HomeStatus::found, fmt::format("{} {}", is_url_ && !is_unchanged_ ? "sent" : "has", what_));
        return is_more_complete(*file, to_beat_, request_.part) ? file : nullptr;
      }
    } catch (const Error& error) {
      verdict_ = failure_verdict(HomeKind::symbol_server, server_, error.what());
      may_be_a_miss_ = false;
    }
    return nullptr;
  }

  const Home& verdict() const { return verdict_; }

  /// The verdict is a refusal that an object store also gives for a file that it lacks.
  bool may_be_a_miss() const { return may_be_a_miss_; }

 private:
  void set_verdict(HomeStatus status, std::string detail) {
    verdict_.status = status;
    verdict_.detail = std::move(detail);
  }

  /// Null, with a verdict, if `open` turns the file down.
  template <typename Open>
  BinaryPtr judge(const Open& open) {
    try {
      return open();
    } catch (const Error& error) {
      if (error.code() == ReasonCode::unreadable_file) throw;
      verdict_ = unusable_file_verdict(HomeKind::symbol_server, server_, request_, error);
      may_be_a_miss_ = false;
      return nullptr;
    }
  }

  BinaryPtr try_local(const std::string& path, bool is_pointer) {
    if (!FileStamp::of(path)) {
      // A build that we may not look into is no miss.
      const bool is_hidden = path == join_path(server_, store::path_of(request_.identity, request_.part));
      if (const Reason reason = is_hidden ? store::why_unreadable(server_, request_.identity) : Reason();
          reason.code == ReasonCode::unreadable_file)
        throw Error(reason);
      return nullptr;
    }
    if (is_pointer) return follow_pointer(as_text(MappedFile::open(path, PathOrigin::recorded)->bytes()));
    return judge([&] { return open_requested(path, request_); });
  }

  /// A pointer holds `PATH:` and a path, or `MSG:` and why there is no file. The user has not named a server that it
  /// may point to, so only a file on this machine is taken.
  BinaryPtr follow_pointer(std::string_view text) {
    constexpr size_t longest_pointer = 4096;
    text = without_bom(text.substr(0, longest_pointer));
    text = trim(text.substr(0, text.find_first_of("\r\n")));
    if (text.starts_with("MSG:")) {
      set_verdict(HomeStatus::missing,
                  fmt::format("lacks {}, and says: {}", what_, http::hide_credentials(trim(text.substr(4)))));
      return nullptr;
    }
    if (text.starts_with("PATH:")) text = trim(text.substr(5));
    std::string path = remap_path(context_.options(), text);
    std::ranges::replace(path, '\\', '/');
    if (is_local_absolute_path(path) && FileStamp::of(path)) return try_local(path, false);
    set_verdict(HomeStatus::missing, fmt::format("has only a pointer for {}, to {}, which is no file on this machine",
                                                 what_, http::hide_credentials(text, "")));
    return nullptr;
  }

  /// Throws if it is no use to ask the server for another path.
  void require_miss(const http::Reply& reply, const ServerPath& path) {
    // Some servers answer 400 for a layout that is not theirs.
    if (is_miss(reply) || reply.status == 400) return;
    if (reply.status == 503 && !path.is_for_debuginfod && servers_.turns_out_to_be_debuginfod(server_, timeout_))
      return;
    if (reply.status != 403) fail(ReasonCode::server_failed, "{}", describe_failure(reply));
    if (verdict_.status != HomeStatus::missing) return;
    verdict_ = failure_verdict(HomeKind::symbol_server, server_, describe_failure(reply));
    may_be_a_miss_ = true;
  }

  BinaryPtr try_url(const ServerPath& path) {
    if (!path.is_for_debuginfod && servers_.is_known_as_debuginfod(server_)) return nullptr;
    if (path.is_two_tier && !servers_.has_marker(server_, two_tier_marker, timeout_)) return nullptr;
    const Downloads downloads(context_);
    Receiver receiver(context_, downloads.folder(),
                      request_.names.file.empty() ? request_.identity.digits : request_.names.file,
                      limits::unpacked_size);
    const bool is_known = earlier_ != nullptr && earlier_->receipt.path == path.path;
    const http::Reply reply =
        receiver.get(server_, path.path,
                     {.timeout_seconds = timeout_,
                      .unless_unchanged = is_known ? earlier_->receipt.validators : http::Validators()});
    if (reply.status == 304 && is_known) {
      downloads.note_unchanged(request_, *earlier_->file);
      is_unchanged_ = true;
      return earlier_->file;
    }
    if (reply.status != 200) {
      require_miss(reply, path);
      return nullptr;
    }
    if (path.is_pointer) return try_local(receiver.file().readable_path(), true);
    BinaryPtr file = judge([&] { return receiver.unwrap(request_); });
    if (file == nullptr || !is_more_complete(*file, to_beat_, request_.part)) return file;
    return downloads.keep(request_, receiver.file(), *file, {verdict_.path, path.path, reply.validators});
  }

  const std::string& server_;
  const ServerRequest& request_;
  const SearchContext& context_;
  const EarlierDownload* earlier_;
  const BinaryPtr& to_beat_;
  Servers& servers_ = context_.servers();
  const unsigned timeout_ = context_.options().server_timeout_seconds;
  const bool is_url_ = http::is_url(server_);
  const std::string what_ = describe_request(request_);
  bool is_unchanged_ = false;
  bool may_be_a_miss_ = false;
  Home verdict_{
      .kind = HomeKind::symbol_server, .path = http::without_credentials(server_), .detail = "lacks " + what_};
};

bool is_optional(Part part) { return part == Part::index || part == Part::breakpad; }

void use_earlier(const EarlierDownload& earlier, const Downloads& downloads, const ServerRequest& request,
                 ServerResult& result) {
  result.file = earlier.file;
  result.homes.push_back({.kind = HomeKind::symbol_server,
                          .path = downloads.folder(),
                          .status = HomeStatus::found,
                          .detail = "has an earlier download of " + describe_request(request)});
}

/// For a download that was due to be checked, and that no server has now sent or vouched for.
void settle_unconfirmed(const EarlierDownload& earlier, const Downloads& downloads, const ServerRequest& request,
                        ServerResult& result) {
  const auto is_withdrawal = [&](const Home& home) {
    return home.path == earlier.receipt.server && home.status == HomeStatus::missing;
  };
  if (std::ranges::any_of(result.homes, is_withdrawal)) return downloads.note_withdrawn(request, *earlier.file);
  downloads.note_used_unchecked(request, *earlier.file);
  result.warnings.clear();
  for (const Home& home : result.homes) {
    if (home.is_turned_down()) result.warnings.push_back(home.verdict() + "; earlier downloads are used unchecked");
  }
  // The failure is no reason for a line that the download lacks.
  result.homes.clear();
  use_earlier(earlier, downloads, request, result);
}

/// The builds that the servers list under the request's name. Only our own stores have such lists.
std::vector<Identity> builds_listed_for(const ServerRequest& request, const SearchContext& context, Reason* failure) {
  const std::string list = store::name_list_path(request.names.file);
  const unsigned timeout = context.options().server_timeout_seconds;
  std::vector<Identity> builds;
  const auto add = [&](const std::vector<Identity>& more) {
    std::ranges::copy_if(more, std::back_inserter(builds), [&](const Identity& identity) {
      return std::ranges::count(builds, identity) == 0 &&
             (!request.identity || is_same_build(identity, request.identity));
    });
  };
  for (const std::string& server :
       list.empty() ? std::vector<std::string>() : servers_for(context.options(), request)) {
    if (!http::is_url(server)) {
      if (store::is_store(server)) add(context.servers().builds_called(server, request.names));
      continue;
    }
    try {
      if (!context.servers().has_marker(server, store::marker_name, timeout)) continue;
      std::string text;
      const auto keep = [&](Bytes piece) {
        if (text.size() > store::longest_list) fail(ReasonCode::over_limit, "its list of builds is too long");
        text += as_text(piece);
      };
      const http::Reply reply = context.servers().get(server, list, {.timeout_seconds = timeout, .on_data = keep});
      if (reply.status == 200) add(store::identities_for(store::parse_name_list(text), request.names));
      if (reply.status != 200 && reply.status != 403 && !is_miss(reply)) fail("{}", describe_failure(reply));
    } catch (const Error& error) {
      if (failure != nullptr) *failure = failure_verdict(HomeKind::symbol_server, server, error.what()).reason();
    }
  }
  return builds;
}

BinaryPtr fetch_by_key(ServerRequest request, std::span<const Part> parts, const SearchContext& context,
                       Reason* failure) {
  // No server is asked while an earlier download will do.
  for (const bool is_offline : {true, false}) {
    for (const Part part : parts) {
      if (part == Part::index && !context.options().use_indexes) continue;
      request.part = part;
      for (const auto ask : {ask_symbol_servers, ask_debuginfod}) {
        ServerResult result = ask(request, context, is_offline);
        if (result.file != nullptr) return result.file;
        const Home* worst = most_telling_failure(result.homes);
        if (worst != nullptr && failure != nullptr && (!*failure || part == Part::debuginfo))
          *failure = worst->reason();
      }
    }
  }
  return nullptr;
}

}  // namespace

bool has_symbol_servers(const SearchOptions& options, const Identity& identity) {
  return !servers_for(options, {identity}).empty();
}

ServerResult ask_symbol_servers(const ServerRequest& request, const SearchContext& context, bool is_offline) {
  ServerResult result;
  std::vector<std::string> servers = servers_for(context.options(), request);
  if (servers.empty() || (!request.identity && !store::is_named_path(stored_path_for(request)))) return result;
  const Downloads downloads(context);
  const std::optional<EarlierDownload> earlier =
      std::ranges::any_of(servers, http::is_url) ? downloads.find(request) : std::nullopt;
  if (earlier && !earlier->is_due) {
    use_earlier(*earlier, downloads, request, result);
    return result;
  }
  const auto sent_earlier = [&](const std::string& server) {
    return earlier && http::without_credentials(server) == earlier->receipt.server;
  };
  std::ranges::stable_partition(servers, sent_earlier);
  for (const std::string& server : servers) {
    if (is_offline && http::is_url(server)) continue;
    ServerVisit visit(server, request, context, sent_earlier(server) ? &*earlier : nullptr, result.file);
    if (BinaryPtr file = visit.run()) result.file = std::move(file);
    const Home& verdict = result.homes.emplace_back(visit.verdict());
    if (verdict.is_turned_down() && !(visit.may_be_a_miss() && is_optional(request.part)))
      result.warnings.push_back(verdict.verdict());
    if (result.file != nullptr && is_complete_download(*result.file, request.part)) break;
  }
  if (earlier && result.file == nullptr && !is_offline) settle_unconfirmed(*earlier, downloads, request, result);
  return result;
}

std::vector<Home> news_for(Search& search, const ServerRequest& request, ServerResult result) {
  for (std::string& warning : result.warnings) search.warn(std::move(warning));
  const std::vector<Home> known = search.homes();
  std::erase_if(result.homes, [&](const Home& home) {
    if (home.status == HomeStatus::missing) return is_optional(request.part);
    return std::ranges::count(known, home.verdict(), &Home::verdict) != 0;
  });
  return std::move(result.homes);
}

void try_symbol_servers(Candidates& candidates, HomeKind kind, const ServerRequest& request) {
  if (candidates.has_match()) return;
  Search& search = candidates.search();
  ServerResult result = ask_symbol_servers(request, search.context(), search.is_offline());
  const BinaryPtr file = result.file;
  for (Home& home : news_for(search, request, std::move(result))) candidates.note(std::move(home));
  if (file != nullptr) candidates.try_path(kind, file->path());
}

BinaryPtr fetch_first_part(ServerRequest request, std::span<const Part> parts, const SearchContext& context,
                           Reason* failure) {
  // A PE file's timestamp and size find only the file itself, which then leads to the rest.
  constexpr Part binary_alone[] = {Part::executable};
  if (BinaryPtr file = fetch_by_key(request, request.identity ? parts : binary_alone, context, failure)) return file;

  // Breakpad's ID holds only the first 16 bytes of a build ID, and a store's list of names has the rest.
  const bool may_be_cut =
      request.identity.kind == Identity::Kind::build_id && request.identity.digits == build_key(request.identity);
  if (request.identity && !may_be_cut) return nullptr;
  const std::vector<Identity> builds = builds_listed_for(request, context, failure);
  if (builds.size() > 1 && failure != nullptr)
    *failure =
        make_reason(ReasonCode::no_identity, "the symbol servers have {} builds called {}, and nothing says which ran",
                    builds.size(), request.names.file);
  if (builds.size() != 1 || builds[0] == request.identity) return nullptr;
  request.identity = builds[0];
  return fetch_by_key(request, parts, context, failure);
}

}  // namespace inspect
