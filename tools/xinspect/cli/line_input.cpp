#include "cli/line_input.h"

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "cli/output.h"
#include "support/input_limits.h"
#include "support/parallel.h"
#include "support/text.h"

namespace xinspect {

using namespace inspect;

namespace {

constexpr size_t first_buffer_size = 16 << 10;
/// Such as `0x1000` and its end. Room for lines that never come is never touched, and so costs nothing.
constexpr size_t short_line = 7;
constexpr size_t batch_size = 4 * limits::line_length;

}  // namespace

/// Reads once. Returns whether that brought much, which is the sign that more may be waiting.
bool LineInput::fill() {
  if (filled_ == capacity_) {
    capacity_ = capacity_ == 0 ? first_buffer_size : std::max(batch_size, 2 * capacity_);
    std::unique_ptr<char[]> larger(new char[capacity_]);
    std::copy_n(buffer_.get(), filled_, larger.get());
    buffer_ = std::move(larger);
  }
  const size_t count = input_.read({buffer_.get() + filled_, capacity_ - filled_});
  filled_ += count;
  is_finished_ = count == 0;
  return count >= first_buffer_size / 4;
}

/// A client that waits for each reply sends the next request within microseconds, and being woken for it takes longer
/// than the lookup. With one processor, staying awake would only delay the client.
void LineInput::linger() const {
  static const bool has_spare_processor = available_threads() > 1;
  if (!has_spare_processor) return;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(100);
  while (!input_.is_ready() && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
}

bool LineInput::next_batch(std::vector<std::string_view>& lines) {
  lines.clear();
  std::copy(buffer_.get() + consumed_, buffer_.get() + filled_, buffer_.get());
  filled_ -= consumed_;
  consumed_ = 0;
  while (lines.empty() && !(is_finished_ && filled_ == 0)) {
    flush_output();
    if (had_lines_ && !is_finished_) linger();
    // A small read is one client's request, and is answered at once.
    while (!is_finished_ && fill() && filled_ < batch_size && input_.is_ready()) {
    }
    lines.reserve(filled_ / short_line);
    std::string_view rest(buffer_.get() + consumed_, filled_ - consumed_);
    while (!rest.empty()) {
      const size_t window = std::min<size_t>(rest.size(), limits::line_length);
      const size_t newline = rest.substr(0, window).find('\n');
      if (newline == std::string_view::npos && window < limits::line_length && !is_finished_) break;
      const size_t size = newline == std::string_view::npos ? window : newline + 1;
      lines.emplace_back(rest.data(), size);
      rest.remove_prefix(size);
    }
    consumed_ = filled_ - rest.size();
  }
  had_lines_ = true;
  return !lines.empty();
}

bool LineInput::next_requests(std::vector<std::string_view>& lines) {
  constexpr std::string_view overlong_request = "(a line of over 1 MiB)";
  if (!next_batch(lines)) return false;
  size_t kept = 0;
  for (std::string_view line : lines) {
    const bool is_continuation = std::exchange(is_inside_line_, !line.ends_with('\n'));
    if (is_continuation) continue;
    const bool is_overlong = is_inside_line_ && line.size() == limits::line_length;
    lines[kept++] = is_overlong ? overlong_request : trim(without_bom(line));
  }
  lines.resize(kept);
  return true;
}

}  // namespace xinspect
