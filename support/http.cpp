#include "support/http.h"

#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cctype>
#include <ctime>
#include <exception>

#include "support/environment.h"
#include "support/error.h"
#include "support/files.h"
#include "support/lazy.h"
#include "support/name_set.h"
#include "support/process.h"
#include "support/shared_library.h"
#include "support/signals.h"
#include "support/text.h"

namespace inspect::http {
namespace {

constexpr long most_redirects = 10;
constexpr long slowest_bytes_a_second = 1024;
/// The page that comes with an error is read so that the connection can be kept, but only this far.
constexpr size_t longest_error_page = 64 << 10;

/// The file of the certificates to trust. Empty leaves the choice to libcurl, but a bundled one cannot know where this
/// host keeps them.
std::string certificates_file() {
  std::string chosen = environment_value("SSL_CERT_FILE").value_or("");
#ifdef INSPECT_BUNDLED
  for (const char* path :
       {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
        "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (chosen.empty() && is_file(path)) chosen = path;
  }
#endif
  return chosen;
}

class Transfer {
 public:
  Transfer(const SharedLibrary& curl, CURL* handle, const Request& request)
      : curl_(curl), handle_(handle), request_(request) {}
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer() {
    // Closing a connection can call the callbacks, which must not outlive this object.
    INSPECT_FUNCTION_IN(curl_, curl_easy_reset)(handle_);
    INSPECT_FUNCTION_IN(curl_, curl_slist_free_all)(headers_);
  }

  Reply run() {
    set_options();
    const CURLcode result = INSPECT_FUNCTION_IN(curl_, curl_easy_perform)(handle_);
    if (thrown_) std::rethrow_exception(thrown_);
    if (result == CURLE_OK || has_read_enough_ || status() >= 400) return finish();
    if (result == CURLE_OPERATION_TIMEDOUT) {
      const bool is_too_long = request_.longest_seconds != 0 && std::time(nullptr) - start_ >= request_.longest_seconds;
      const unsigned seconds = is_too_long ? request_.longest_seconds : request_.timeout_seconds;
      return {.failure = "it timed out after " + count_of(seconds, "second"),
              .is_outage = !is_too_long || status() == 0};
    }
    if (result == CURLE_UNSUPPORTED_PROTOCOL) return {.failure = "it redirects to a protocol that is not allowed"};
    constexpr std::array outages{CURLE_URL_MALFORMAT,   CURLE_COULDNT_RESOLVE_PROXY, CURLE_COULDNT_RESOLVE_HOST,
                                 CURLE_COULDNT_CONNECT, CURLE_SSL_CONNECT_ERROR,     CURLE_PEER_FAILED_VERIFICATION};
    // The longer message that libcurl offers may quote the URL.
    return {.failure = INSPECT_FUNCTION_IN(curl_, curl_easy_strerror)(result),
            .is_outage = std::ranges::count(outages, result) != 0};
  }

 private:
  template <typename Value>
  void set(CURLoption option, Value value) {
    if (INSPECT_FUNCTION_IN(curl_, curl_easy_setopt)(handle_, option, value) != CURLE_OK)
      fail(ReasonCode::server_failed, "this libcurl refuses its option {}", static_cast<int>(option));
  }

  void add_header(const std::string& header) {
    if (curl_slist* longer = INSPECT_FUNCTION_IN(curl_, curl_slist_append)(headers_, header.c_str())) headers_ = longer;
  }

  void set_options() {
    // The options that replace these two are in no libcurl before 7.85.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    const long both = CURLPROTO_HTTP | CURLPROTO_HTTPS;
    set(CURLOPT_PROTOCOLS, both);
    set(CURLOPT_REDIR_PROTOCOLS, to_lower(request_.url).starts_with("https:") ? long{CURLPROTO_HTTPS} : both);
#pragma GCC diagnostic pop
    set(CURLOPT_URL, request_.url.c_str());
    if (const std::string file = certificates_file(); !file.empty()) set(CURLOPT_CAINFO, file.c_str());
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_FOLLOWLOCATION, 1L);
    set(CURLOPT_MAXREDIRS, most_redirects);
    set(CURLOPT_NETRC, long{CURL_NETRC_OPTIONAL});
    // Some servers give symbols only to a client that names itself as Microsoft's does.
    set(CURLOPT_USERAGENT, "Microsoft-Symbol-Server/10.0.0.0 xinspect");
    set(CURLOPT_ACCEPT_ENCODING, "");
    set(CURLOPT_CONNECTTIMEOUT, static_cast<long>(request_.timeout_seconds));
    set(CURLOPT_LOW_SPEED_TIME, static_cast<long>(request_.timeout_seconds));
    set(CURLOPT_LOW_SPEED_LIMIT, slowest_bytes_a_second);
    set(CURLOPT_TIMEOUT, static_cast<long>(request_.longest_seconds));
    set(CURLOPT_WRITEFUNCTION, &Transfer::take_data);
    set(CURLOPT_WRITEDATA, this);
    set(CURLOPT_HEADERFUNCTION, &Transfer::take_header);
    set(CURLOPT_HEADERDATA, this);
    set(CURLOPT_NOPROGRESS, 0L);
    set(CURLOPT_XFERINFOFUNCTION, &Transfer::take_progress);
    set(CURLOPT_XFERINFODATA, this);
    for (const std::string& header : request_.headers) add_header(header);
    const Validators& known = request_.unless_unchanged;
    if (!known.etag.empty()) add_header("If-None-Match: " + known.etag);
    if (!known.last_modified.empty()) add_header("If-Modified-Since: " + known.last_modified);
    set(CURLOPT_HTTPHEADER, headers_);
  }

  long status() const {
    long code = 0;
    INSPECT_FUNCTION_IN(curl_, curl_easy_getinfo)(handle_, CURLINFO_RESPONSE_CODE, &code);
    return code;
  }

  /// -1 if it is no date.
  std::time_t parse_date(const std::string& text) const {
    return INSPECT_FUNCTION_IN(curl_, curl_getdate)(text.c_str(), nullptr);
  }

  Reply finish() const {
    Reply reply{.status = status(), .retry_after_seconds = parse_decimal(fields_.retry_after)};
    const std::time_t now = fields_.date.empty() ? start_ : parse_date(fields_.date);
    // A date has only seconds, and many servers make their tags from it.
    if (parse_date(fields_.validators.last_modified) != now) reply.validators = fields_.validators;
    if (const std::time_t then = parse_date(fields_.retry_after); !reply.retry_after_seconds && then != -1)
      reply.retry_after_seconds = static_cast<u64>(std::max<std::time_t>(then - now, 0));
    return reply;
  }

  /// An exception must not pass through libcurl's frames, so it is kept until they have returned.
  template <typename Action>
  bool guarded(const Action& action) {
    try {
      action();
    } catch (...) {
      thrown_ = std::current_exception();
    }
    return !thrown_;
  }

  void note_header(std::string_view line) {
    // Each redirect has headers of its own.
    if (line.starts_with("HTTP/")) fields_ = {};
    const size_t colon = line.find(':');
    const std::string name = to_lower(line.substr(0, colon));
    const std::string_view value = colon == std::string_view::npos ? "" : trim(line.substr(colon + 1));
    if (printable(value) != value) return;
    if (name == "etag") fields_.validators.etag = value;
    if (name == "last-modified") fields_.validators.last_modified = value;
    if (name == "date") fields_.date = value;
    if (name == "retry-after") fields_.retry_after = value;
  }

  static size_t take_header(const char* data, size_t /*one*/, size_t size, Transfer* self) {
    return self->guarded([&] { self->note_header({data, size}); }) ? size : 0;
  }

  static size_t take_data(const char* data, size_t /*one*/, size_t size, Transfer* self) {
    if (self->status() == 200 && self->request_.on_data)
      return self->guarded([&] { self->request_.on_data(as_bytes({data, size})); }) ? size : 0;
    self->skipped_ += size;
    self->has_read_enough_ = self->skipped_ > longest_error_page;
    return self->has_read_enough_ ? 0 : size;
  }

  static int take_progress(Transfer* self, curl_off_t total, curl_off_t received, curl_off_t /*to_send*/,
                           curl_off_t /*sent*/) {
    const auto& tell = self->request_.on_progress;
    const auto count = [&](curl_off_t bytes) { return self->status() == 200 ? static_cast<u64>(bytes) : 0; };
    return !tell || self->guarded([&] { tell(count(received), count(total)); }) ? 0 : 1;
  }

  struct Fields {
    Validators validators;
    std::string date;
    std::string retry_after;
  };

  const SharedLibrary& curl_;
  CURL* handle_;
  const Request& request_;
  const std::time_t start_ = std::time(nullptr);
  curl_slist* headers_ = nullptr;
  Fields fields_;
  size_t skipped_ = 0;
  bool has_read_enough_ = false;
  std::exception_ptr thrown_;
};

/// A handle of libcurl's, which keeps the connections that it has made.
class Connections {
 public:
  explicit Connections(const SharedLibrary& curl) : curl_(curl), handle_(INSPECT_FUNCTION_IN(curl, curl_easy_init)()) {
    if (handle_ == nullptr) fail(ReasonCode::server_failed, "libcurl did not start");
  }
  Connections(const Connections&) = delete;
  Connections& operator=(const Connections&) = delete;
  ~Connections() {
    // Closing them in a forked child would end the parent's TLS sessions.
    const PipeSignalBlock block;
    if (are_ours()) INSPECT_FUNCTION_IN(curl_, curl_easy_cleanup)(handle_);
  }

  bool are_ours() const { return process_ == process_id(); }

  Reply get(const Request& request) {
    // Left to itself libcurl ignores SIGPIPE for the whole process. Told not to, some of its TLS libraries raise it.
    const PipeSignalBlock block;
    return Transfer(curl_, handle_, request).run();
  }

 private:
  const SharedLibrary& curl_;
  CURL* handle_;
  const u64 process_ = process_id();
};

/// The length of the scheme that ends where `before` does.
size_t length_of_scheme(std::string_view before) {
  const auto is_letter = [](char character) { return std::isalnum(static_cast<u8>(character)) != 0; };
  return static_cast<size_t>(std::find_if_not(before.rbegin(), before.rend(), is_letter) - before.rbegin());
}

}  // namespace

struct Client::State {
  Lazy<SharedLibrary> curl;
  /// Those that no thread is using. They are taken without a lock, which a fork could leave held.
  std::array<std::atomic<Connections*>, 8> idle{};
};

Client::Client() : state_(std::make_unique<State>()) {}

Client::~Client() {
  for (std::atomic<Connections*>& slot : state_->idle) delete slot.load();
}

Reply Client::get(const Request& request) {
  const SharedLibrary& curl = state_->curl.get([] {
    return SharedLibrary::first_of({"libcurl.so.4", "libcurl-gnutls.so.4", "libcurl.4.dylib", "libcurl.dll"},
                                   "libcurl is not installed");
  });
  std::unique_ptr<Connections> connections;
  for (std::atomic<Connections*>& slot : state_->idle) {
    if (connections == nullptr || !connections->are_ours()) connections.reset(slot.exchange(nullptr));
  }
  if (connections == nullptr || !connections->are_ours()) connections = std::make_unique<Connections>(curl);
  Reply reply = connections->get(request);
  for (std::atomic<Connections*>& slot : state_->idle) {
    if (connections != nullptr) connections.reset(slot.exchange(connections.release()));
  }
  return reply;
}

bool is_url(std::string_view text) {
  const std::string start = to_lower(text.substr(0, 8));
  return start.starts_with("http://") || start.starts_with("https://");
}

bool has_scheme(std::string_view text) {
  const size_t end = text.find("://");
  // One letter is a drive.
  return end != std::string_view::npos && end > 1 && length_of_scheme(text.substr(0, end)) == end;
}

std::string url_under(std::string_view base, std::string_view path) {
  const size_t query = std::min(base.find('?'), base.size());
  std::string url(base.substr(0, query));
  if (!url.ends_with('/')) url += '/';
  for (const char character : path) {
    const bool is_plain = (character > 0 && std::isalnum(character) != 0) ||
                          std::string_view("-._~/").find(character) != std::string_view::npos;
    url += is_plain ? std::string(1, character) : fmt::format("%{:02X}", static_cast<u8>(character));
  }
  return url += base.substr(query);
}

namespace {

/// A long run of letters and digits together, or whatever follows a word that announces a secret.
bool may_be_token(std::string_view component, std::string_view previous) {
  constexpr size_t shortest = 16;
  if (previous == "buildid") return false;
  const auto has = [&](std::string_view characters) { return component.find_first_of(characters) != component.npos; };
  const bool is_mixed = has("0123456789") || (has("abcdefghijklmnopqrstuvwxyz") && has("ABCDEFGHIJKLMNOPQRSTUVWXYZ"));
  return (component.size() >= shortest && is_mixed) ||
         is_among(to_lower(previous), {"token", "key", "apikey", "api-key", "auth", "secret", "t"});
}

std::string without_path_tokens(std::string_view url) {
  const size_t scheme = url.find("://");
  if (scheme == url.npos || !is_among(to_lower(url.substr(0, scheme)), {"http", "https"})) return std::string(url);
  size_t slash = url.find('/', scheme + 3);
  std::string shown(url.substr(0, slash));
  for (std::string_view previous; slash != url.npos;) {
    const size_t start = slash + 1;
    slash = url.find('/', start);
    const std::string_view component = url.substr(start, slash - start);
    shown += fmt::format("/{}", !component.empty() && may_be_token(component, previous) ? "..." : component);
    previous = component;
  }
  return shown;
}

std::string without_user_and_query(std::string_view url) {
  // The scheme may be missing, and a password that was not escaped may hold any character.
  const size_t scheme = url.find("://");
  const size_t at = url.rfind('@');
  const size_t query = url.find_first_of("?#");
  const size_t user = scheme < std::min(at, query) ? scheme + 3 : 0;
  const std::string start(url.substr(0, user));
  if (at == std::string_view::npos) return std::string(url.substr(0, query));
  // Either the password has a question mark or the token has an at sign, so no part is safe to show.
  if (query < at) return start + "...";
  return start + std::string(url.substr(0, query).substr(at + 1));
}

}  // namespace

std::string without_credentials(std::string_view url) { return without_path_tokens(without_user_and_query(url)); }

std::string hide_credentials(std::string_view text, std::string_view url_ends, PathTokens tokens) {
  std::string hidden;
  for (size_t mark = text.find("://"); mark != std::string_view::npos; mark = text.find("://")) {
    const size_t start = mark - length_of_scheme(text.substr(0, mark));
    const size_t end = std::min(text.find_first_of(url_ends, mark + 3), text.size());
    hidden += text.substr(0, start);
    const std::string_view url = text.substr(start, end - start);
    hidden += tokens == PathTokens::hidden ? without_credentials(url) : without_user_and_query(url);
    text.remove_prefix(end);
  }
  return hidden += text;
}

}  // namespace inspect::http
