#include "locate/stored_sources.h"

#include "locate/debuginfod.h"
#include "locate/downloads.h"
#include "locate/server_paths.h"
#include "locate/servers.h"
#include "support/path.h"

namespace inspect {
namespace {

constexpr u64 largest_stored_source = u64{256} << 20;

class SourceSearch {
 public:
  SourceSearch(const SearchContext& context, const Identity& identity, std::string name,
               const std::function<bool(Bytes)>& is_compiled)
      : context_(context), identity_(identity), name_(std::move(name)), is_compiled_(is_compiled) {}

  std::optional<std::string> run() {
    const std::vector<std::string> servers = servers_for(context_.options(), {identity_});
    const std::vector<std::string> debuginfod =
        identity_.kind == Identity::Kind::build_id ? debuginfod_servers() : std::vector<std::string>();
    for (const std::string& folder : context_.options().debug_dirs) try_folder(folder);
    // A download is held to its checksum at each use, so it never needs to be checked against the server.
    if (!servers.empty() || !debuginfod.empty()) try_folder(downloads_.folder());
    for (const std::string& server : servers)
      try_server(server, {.timeout_seconds = context_.options().server_timeout_seconds});
    for (const std::string& server : debuginfod) try_server(server, debuginfod_request());
    if (!text_ && failure_) throw Error(failure_);
    return std::move(text_);
  }

 private:
  void try_file(const std::string& path) {
    if (text_ || !FileStamp::of(path) || FileStamp::of(path).size > largest_stored_source) return;
    ignoring_damage([&] {
      const auto file = MappedFile::open(path, PathOrigin::recorded);
      if (is_compiled_(file->bytes())) text_ = as_text(file->bytes());
    });
  }

  void try_folder(const std::string& root) {
    if (!root.empty()) try_file(join_path(root, path_));
  }

  void try_server(const std::string& server, const http::Request& request) {
    if (!http::is_url(server)) return try_folder(server);
    if (text_) return;
    try {
      Receiver receiver(context_, downloads_.folder(), std::string(base_name(name_)), largest_stored_source);
      const http::Reply reply = receiver.get(server, path_, request);
      // An object store answers 403 for a key that it lacks, and some servers 400 for a layout that is not theirs.
      if (is_miss(reply) || reply.status == 403 || reply.status == 400) return;
      if (reply.status != 200) fail(ReasonCode::server_failed, "{}", describe_failure(reply));
      try_file(receiver.file().readable_path());
      if (text_) downloads_.keep_source(identity_, name_, receiver.file());
    } catch (const Error& error) {
      failure_ = failure_verdict(HomeKind::symbol_server, server, error.what()).reason();
    }
  }

  const SearchContext& context_;
  const Identity& identity_;
  const std::string name_;
  const std::function<bool(Bytes)>& is_compiled_;
  const std::string path_ = fmt::format("{}/{}", store::path_of(store::key_of(identity_)), name_);
  const Downloads downloads_{context_};
  std::optional<std::string> text_;
  Reason failure_;
};

}  // namespace

std::optional<std::string> find_stored_source(const SearchContext& context, const Identity& identity,
                                              std::string_view recorded_path,
                                              const std::function<bool(Bytes)>& is_compiled) {
  std::string name = store::source_name(recorded_path);
  if (!identity || name.empty()) return std::nullopt;
  return SourceSearch(context, identity, std::move(name), is_compiled).run();
}

}  // namespace inspect
