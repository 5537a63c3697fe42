#include "support/stream.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "support/error.h"
#include "support/signals.h"

namespace inspect {
namespace {

bool wait_for(int descriptor, short event, int milliseconds) {
  pollfd request{.fd = descriptor, .events = event, .revents = 0};
  // macOS cannot poll a device, such as a terminal, and calls its descriptor invalid.
  return poll(&request, 1, milliseconds) > 0 && (request.revents & POLLNVAL) == 0;
}

/// A parent may hand us a descriptor that does not block.
bool should_retry(int descriptor, short event) {
  if (errno != EAGAIN) return errno == EINTR;
  wait_for(descriptor, event, -1);
  return true;
}

}  // namespace

bool is_terminal(Stream stream) { return isatty(static_cast<int>(stream)) != 0; }

void write_all(Stream stream, std::string_view text) {
  const int descriptor = static_cast<int>(stream);
  while (!text.empty()) {
    const ssize_t count = write(descriptor, text.data(), std::min(text.size(), longest_write));
    if (count >= 0) {
      text.remove_prefix(static_cast<size_t>(count));
    } else if (!should_retry(descriptor, POLLOUT)) {
      const int cause = errno;
      end_if_signalled();
      if (stream == Stream::errors) return;
      fail("cannot write the results: {}", system_message(cause));
    }
  }
}

StreamedFile::StreamedFile(const std::string& path)
    : descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY)), is_ours_(true) {
  if (descriptor_ < 0) fail(ReasonCode::unreadable_file, "{}: {}", path, system_message(errno));
}

StreamedFile::~StreamedFile() {
  if (is_ours_) close(descriptor_);
}

std::optional<i64> StreamedFile::modified() const {
  struct stat status{};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return status.st_mtime;
}

size_t read_some(int descriptor, std::span<char> buffer) {
  while (true) {
    const ssize_t count = read(descriptor, buffer.data(), buffer.size());
    if (count >= 0) return static_cast<size_t>(count);
    if (!should_retry(descriptor, POLLIN)) fail("cannot read the input: {}", system_message(errno));
  }
}

bool has_input_ready(int descriptor, int milliseconds) { return wait_for(descriptor, POLLIN, milliseconds); }

}  // namespace inspect
