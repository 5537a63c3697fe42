#include "inspect/session.h"

#include "images/session_state.h"

namespace inspect {

Session::Session(SessionOptions options) : state_(std::make_shared<SessionState>(std::move(options))) {}
Session::Session(Session&&) noexcept = default;
Session& Session::operator=(Session&&) noexcept = default;
Session::~Session() = default;

Image Session::open(const std::string& path, const std::string& arch) const { return state_->open(path, arch); }

Image Session::find(std::string_view identity) const {
  state_->expect_changes();
  Reason failure;
  for (const Identity& reading : readings_of_identity(identity)) {
    Resolution resolution = state_->resolve({.identity = reading}, {});
    if (resolution.image) return std::move(*resolution.image);
    if (resolution.reason.code != ReasonCode::image_missing) failure = std::move(resolution.reason);
  }
  if (failure) fail(failure.code, "no file with the identity {} can be used: {}", identity, failure.text);
  fail(ReasonCode::image_missing, "no file has the identity {}", identity);
}

}  // namespace inspect
