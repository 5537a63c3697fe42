// What a session has learnt of its symbol servers, debuginfod servers and stores.
#pragma once

#include <chrono>
#include <map>
#include <mutex>

#include "locate/store_names.h"
#include "support/http.h"

namespace inspect {

/// Safe to use from several threads. No lock is held while a server is being waited for.
class Servers {
 public:
  /// Asks for `path` under the server's URL. A server that is down, or has asked to be left alone, is not asked: the
  /// reply has the failure that it gave before. Throws what a callback throws.
  http::Reply get(const std::string& server, std::string_view path, http::Request request);

  /// Whether the server has a file at its root, such as one that marks a layout. It is asked once. Throws Error if
  /// it fails to say.
  bool has_marker(const std::string& server, std::string_view name, unsigned timeout_seconds);

  /// Whether a 503 was only elfutils' way to refuse a path that is not of its protocol. This asks the server.
  bool turns_out_to_be_debuginfod(const std::string& server, unsigned timeout_seconds);
  bool is_known_as_debuginfod(const std::string& server);

  /// See store::NameCache.
  std::vector<Identity> builds_called(const std::string& store_root, const ImageNames& names) {
    return names_.builds_called(store_root, names);
  }

  /// Counts a download. Returns true for the first, and then each time that `step` more bytes have come.
  bool count_download(u64 size, u64 step);

 private:
  using Clock = std::chrono::steady_clock;

  struct Server {
    Clock::time_point rests_until;
    std::string why_resting;
    bool is_debuginfod = false;
    std::map<std::string, bool, std::less<>> markers;
  };

  void rest(const std::string& server, std::chrono::seconds time, const std::string& why);

  http::Client client_;
  store::NameCache names_;
  std::mutex mutex_;
  std::map<std::string, Server> servers_;
  std::optional<u64> bytes_in_this_step_;
};

/// Why a reply is neither the file nor word that the server lacks it.
std::string describe_failure(const http::Reply& reply);

inline bool is_miss(const http::Reply& reply) { return reply.status == 404 || reply.status == 410; }

}  // namespace inspect
