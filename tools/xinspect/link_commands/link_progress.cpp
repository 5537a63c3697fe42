#include "link_commands/link_progress.h"

#include <fmt/format.h>

#include <chrono>

#include "support/stream.h"

namespace xinspect::gc_sections_command {

using namespace inspect;
using link::Stage;

LinkProgress::LinkProgress() {
  if (is_terminal(Stream::errors)) thread_ = std::thread([this] { show_until_done(); });
}

LinkProgress::~LinkProgress() {
  {
    const std::lock_guard lock(mutex_);
    is_done_ = true;
  }
  ended_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void LinkProgress::enter(Stage stage) {
  const std::lock_guard lock(mutex_);
  activity_ = stage == Stage::compiling ? "compiling"
              : stage == Stage::linking ? "linking in a temporary folder"
                                        : fmt::format("trying fix {}", ++trial_count_);
}

void LinkProgress::show_until_done() {
  std::unique_lock lock(mutex_);
  size_t width = 0;
  for (unsigned seconds = 1; !ended_.wait_for(lock, std::chrono::seconds(1), [&] { return is_done_; }); ++seconds) {
    const std::string line = fmt::format("xinspect: {} ({} s)", activity_, seconds);
    write_all(Stream::errors, fmt::format("\r{:<{}}\r", line, width));
    width = line.size();
  }
  if (width != 0) write_all(Stream::errors, fmt::format("\r{:<{}}\r", "", width));
}

}  // namespace xinspect::gc_sections_command
