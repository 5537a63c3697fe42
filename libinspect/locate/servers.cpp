#include "locate/servers.h"

#include <algorithm>
#include <thread>

#include "support/text.h"

namespace inspect {
namespace {

/// A server that stalls costs a timeout for each request, and a dump asks for many files. A process that runs for hours
/// should still find it once it is back.
constexpr std::chrono::minutes rest_after_outage{5};
constexpr std::chrono::minutes rest_after_bare_429{1};
constexpr u64 longest_rest_seconds = u64{24} * 60 * 60;

/// A pause as short as this is waited out, a few times.
constexpr u64 longest_wait_seconds = 5;
constexpr unsigned most_waits = 2;

}  // namespace

std::string describe_failure(const http::Reply& reply) {
  const long status = reply.status;
  if (status == 0) return reply.failure;
  if (status == 401 || status == 407) return fmt::format("it wants other credentials (HTTP {})", status);
  if (status == 403) return "it refuses access (HTTP 403)";
  const std::string_view what = status == 429   ? "has had too many requests"
                                : status >= 500 ? "has failed"
                                                : "gave an unexpected reply";
  if (!reply.retry_after_seconds) return fmt::format("it {} (HTTP {})", what, status);
  return fmt::format("it {} (HTTP {}), and asks to be left alone for {}", what, status,
                     count_of(*reply.retry_after_seconds, "second"));
}

void Servers::rest(const std::string& server, std::chrono::seconds time, const std::string& why) {
  const std::lock_guard lock(mutex_);
  servers_[server].rests_until = Clock::now() + time;
  servers_[server].why_resting = why;
}

http::Reply Servers::get(const std::string& server, std::string_view path, http::Request request) {
  request.url = http::url_under(server, path);
  for (unsigned waits = 0;; ++waits) {
    {
      const std::lock_guard lock(mutex_);
      if (const Server& known = servers_[server]; Clock::now() < known.rests_until)
        return {.failure = known.why_resting, .is_outage = true};
    }
    http::Reply reply = client_.get(request);
    if (reply.is_outage) rest(server, rest_after_outage, reply.failure);
    const std::optional<u64> pause = reply.retry_after_seconds;
    if (reply.status != 429 && (reply.status != 503 || !pause)) return reply;
    if (pause && *pause <= longest_wait_seconds && waits < most_waits) {
      std::this_thread::sleep_for(std::chrono::seconds(*pause));
      continue;
    }
    const std::chrono::seconds asked(std::clamp(pause.value_or(0), longest_wait_seconds, longest_rest_seconds));
    rest(server, pause ? asked : rest_after_bare_429, describe_failure(reply));
    return {.failure = describe_failure(reply), .is_outage = true};
  }
}

bool Servers::has_marker(const std::string& server, std::string_view name, unsigned timeout_seconds) {
  {
    const std::lock_guard lock(mutex_);
    if (servers_[server].is_debuginfod) return false;
    const auto& markers = servers_[server].markers;
    if (const auto known = markers.find(name); known != markers.end()) return known->second;
  }
  const http::Reply reply = get(server, name, {.timeout_seconds = timeout_seconds});
  if (reply.status == 503 && turns_out_to_be_debuginfod(server, timeout_seconds)) return false;
  if (reply.status == 0 || reply.status == 401 || reply.status >= 500)
    fail(ReasonCode::server_failed, "{}", describe_failure(reply));
  const std::lock_guard lock(mutex_);
  servers_[server].markers.emplace(name, reply.status == 200);
  return reply.status == 200;
}

bool Servers::turns_out_to_be_debuginfod(const std::string& server, unsigned timeout_seconds) {
  const auto status_of = [&](std::string_view path) { return get(server, path, {.timeout_seconds = timeout_seconds}); };
  // No build has this ID, so any server that works says that it lacks it.
  const http::Reply of_protocol =
      status_of(store::path_of({Identity::Kind::build_id, std::string(40, '0')}, store::Part::debuginfo));
  if (of_protocol.status == 503) rest(server, rest_after_bare_429, describe_failure(of_protocol));
  if (!is_miss(of_protocol) || status_of(store::marker_name).status != 503) return false;
  const std::lock_guard lock(mutex_);
  return servers_[server].is_debuginfod = true;
}

bool Servers::is_known_as_debuginfod(const std::string& server) {
  const std::lock_guard lock(mutex_);
  return servers_[server].is_debuginfod;
}

bool Servers::count_download(u64 size, u64 step) {
  const std::lock_guard lock(mutex_);
  const bool ends_step = !bytes_in_this_step_ || *bytes_in_this_step_ + size >= step;
  bytes_in_this_step_ = ends_step ? 0 : *bytes_in_this_step_ + size;
  return ends_step;
}

}  // namespace inspect
