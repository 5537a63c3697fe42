#include "support/stream.h"

#include <fcntl.h>
#include <io.h>

#include <algorithm>
#include <array>
#include <bit>

#include "support/error.h"
#include "support/windows/system.h"

namespace inspect {

using namespace windows;

namespace {

/// Bytes go straight to the handle, past the C library, which would rewrite the ends of lines and stop at Ctrl-Z.
HANDLE handle_of(int descriptor) { return std::bit_cast<HANDLE>(_get_osfhandle(descriptor)); }

bool is_console(HANDLE handle) {
  DWORD mode = 0;
  return GetFileType(handle) == FILE_TYPE_CHAR && GetConsoleMode(handle, &mode);
}

/// A console takes UTF-16, whatever its code page is.
bool write_to_console(HANDLE console, std::string_view text) {
  constexpr size_t most_units = 16 << 10;
  const std::wstring converted = wide(text);
  DWORD count = 0;
  for (std::wstring_view rest = converted; !rest.empty(); rest.remove_prefix(count)) {
    size_t size = std::min(rest.size(), most_units);
    if (size < rest.size() && IS_HIGH_SURROGATE(rest[size - 1])) --size;
    if (!WriteConsoleW(console, rest.data(), static_cast<DWORD>(size), &count, nullptr)) return false;
  }
  return true;
}

size_t read_from_console(HANDLE console, std::span<char> buffer) {
  constexpr wchar_t control_z = 0x1a;
  // A unit makes at most three bytes, and one more may be needed to complete a pair.
  std::wstring units(std::clamp<size_t>(buffer.size() / 3, 2, 4096), L'\0');
  DWORD count = 0, more = 0;
  if (!ReadConsoleW(console, units.data(), static_cast<DWORD>(units.size() - 1), &count, nullptr))
    fail("cannot read the input: {}", last_error().message());
  if (count == 0 || units[0] == control_z) return 0;
  if (IS_HIGH_SURROGATE(units[count - 1])) ReadConsoleW(console, &units[count], 1, &more, nullptr);
  return narrow({units.data(), count + more}).copy(buffer.data(), buffer.size());
}

}  // namespace

bool is_terminal(Stream stream) {
  const HANDLE handle = handle_of(static_cast<int>(stream));
  DWORD mode = 0;
  if (!GetConsoleMode(handle, &mode)) return false;
  // A console shows control sequences as text until it is asked to obey them.
  return stream == Stream::input || SetConsoleMode(handle, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

void write_all(Stream stream, std::string_view text) {
  constexpr UINT status_of_closed_pipe = 141;
  const HANDLE handle = handle_of(static_cast<int>(stream));
  if (text.empty() || (is_console(handle) ? write_to_console(handle, text) : write_whole(handle, text))) return;
  if (stream == Stream::errors) return;
  const DWORD cause = GetLastError();
  if (cause == ERROR_NO_DATA || cause == ERROR_BROKEN_PIPE || cause == ERROR_PIPE_NOT_CONNECTED)
    end_as_if_signalled(status_of_closed_pipe);
  fail("cannot write the results: {}", last_error().message());
}

StreamedFile::StreamedFile(const std::string& path) : is_ours_(true) {
  Handle file = open_entry(path, GENERIC_READ);
  if (file == nullptr) fail(ReasonCode::unreadable_file, "{}: {}", path, last_error().message());
  descriptor_ = _open_osfhandle(std::bit_cast<intptr_t>(file.release()), _O_RDONLY | _O_BINARY);
}

StreamedFile::~StreamedFile() {
  if (is_ours_) _close(descriptor_);
}

std::optional<i64> StreamedFile::modified() const {
  const EntryStatus status = status_of(handle_of(descriptor_));
  return status.is_file ? std::optional(status.written / 1'000'000'000) : std::nullopt;
}

size_t read_some(int descriptor, std::span<char> buffer) {
  const HANDLE handle = handle_of(descriptor);
  if (is_console(handle)) return read_from_console(handle, buffer);
  const auto size = static_cast<DWORD>(std::min(buffer.size(), longest_write));
  DWORD count = 0;
  if (ReadFile(handle, buffer.data(), size, &count, nullptr) || GetLastError() == ERROR_BROKEN_PIPE ||
      GetLastError() == ERROR_HANDLE_EOF)
    return count;
  fail("cannot read the input: {}", last_error().message());
}

bool has_input_ready(int descriptor, int milliseconds) {
  const HANDLE handle = handle_of(descriptor);
  // A console is ready at any key, long before the line is, so it is never said to be.
  if (const DWORD type = GetFileType(handle); type != FILE_TYPE_PIPE) return type == FILE_TYPE_DISK;
  // A pipe cannot be waited on.
  for (const ULONGLONG end = GetTickCount64() + milliseconds;; Sleep(1)) {
    DWORD waiting = 0;
    if (!PeekNamedPipe(handle, nullptr, 0, nullptr, &waiting, nullptr)) return GetLastError() == ERROR_BROKEN_PIPE;
    if (waiting != 0 || GetTickCount64() >= end) return waiting != 0;
  }
}

}  // namespace inspect
