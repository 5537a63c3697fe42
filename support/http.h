// HTTP through libcurl, which is loaded for the first request. No text from here holds a URL, which may hold a
// password.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "support/bytes.h"

namespace inspect::http {

/// What a server says of a file so that it can later be asked whether the file has changed.
struct Validators {
  std::string etag;
  std::string last_modified;
};

struct Request {
  std::string url;
  /// How long to wait for a connection, or with next to nothing arriving. 0 is for ever, as it is below.
  unsigned timeout_seconds = 0;
  /// How long the whole transfer may take.
  unsigned longest_seconds = 3600;
  /// Each is `Name: value`.
  std::vector<std::string> headers;
  /// With these the reply is 304 if the file is the same.
  Validators unless_unchanged;
  /// Takes each piece of a successful reply, and may throw to end the transfer. If it is null, only the status is read.
  std::function<void(Bytes)> on_data;
  /// May be null. It is called at least once a second, and may throw too. `total` is 0 until the server says.
  std::function<void(u64 received, u64 total)> on_progress;
};

struct Reply {
  /// After redirects. 0 if no whole reply came.
  long status = 0;
  /// Why not.
  std::string failure;
  /// The fault is the network's or the whole server's, so another request would fare no better.
  bool is_outage = false;
  /// Empty if the file changed so lately that another change could get the same ones.
  Validators validators;
  std::optional<u64> retry_after_seconds;
};

/// Keeps connections open between requests. Threads use it side by side, and a forked child opens its own connections.
class Client {
 public:
  Client();
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  /// Throws Error if libcurl is not installed, and throws what a callback throws.
  Reply get(const Request& request);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// An http or https URL.
bool is_url(std::string_view text);

/// A URL of any kind.
bool has_scheme(std::string_view text);

/// `base` with more components in its path. They are escaped, and a query stays at the end.
std::string url_under(std::string_view base, std::string_view path);

/// Some services put a token in the path. A link to a commit or a job has such a component too, and is useless without
/// it.
enum class PathTokens { hidden, kept };

/// Without the user, the password and the query, and with `...` for each component of an http URL's path that may be a
/// token.
std::string without_credentials(std::string_view url);

/// `text` with each URL in it as without_credentials() gives it. A URL ends at one of `url_ends`.
std::string hide_credentials(std::string_view text, std::string_view url_ends = " \t\r\n",
                             PathTokens tokens = PathTokens::hidden);

}  // namespace inspect::http
