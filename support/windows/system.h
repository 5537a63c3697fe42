// What the files of this folder share: Windows' own header, its handles, its UTF-16 and its errors.
#pragma once

#include <windows.h>

// These need windows.h before them.
#include <bcrypt.h>
#include <winioctl.h>

#include <memory>
#include <string>
#include <string_view>
#include <system_error>

#include "support/bytes.h"

namespace inspect::windows {

struct HandleCloser {
  void operator()(HANDLE handle) const { CloseHandle(handle); }
};
using Handle = std::unique_ptr<void, HandleCloser>;

/// Null for either of the two values by which Windows says that it has no handle to give.
inline Handle owned(HANDLE handle) { return Handle(handle == INVALID_HANDLE_VALUE ? nullptr : handle); }

/// Both put U+FFFD for what is not Unicode.
std::wstring wide(std::string_view text);
std::string narrow(std::wstring_view text);

/// As wide(), in a form to which the limit of 260 characters does not apply.
std::wstring wide_path(const std::string& path);

/// The text of a function that fills a buffer, and returns the size that it needs if that is more. Empty if it fails.
template <typename Fill>
std::wstring filled_by(const Fill& fill) {
  std::wstring text(MAX_PATH, L'\0');
  DWORD size = 0;
  while ((size = fill(text.data(), static_cast<DWORD>(text.size()))) >= text.size()) text.resize(2 * size_t{size});
  text.resize(size);
  return text;
}

/// GetLastError() as an `errno` value where one means the same, so that messages are those of other systems.
std::error_code last_error();

/// Others may still read, write, rename and delete it. With no `access` it serves to ask about a file or a folder.
Handle open_entry(const std::string& path, DWORD access = 0, DWORD flags = 0);

/// Whether some process, which may be this one, has the file open for reading or writing.
bool is_in_use(const std::string& path);

/// A name in `folder` that nothing has. It starts as those of a NewFile do.
std::string hidden_path_in(std::string_view folder);

/// Fails between volumes, and unless `flags` say otherwise if `to` is there.
bool move_file(const std::string& from, const std::string& to, DWORD flags = 0);

std::string system_temporary_folder();

/// What stat() would say.
struct EntryStatus {
  bool is_file = false;
  bool is_folder = false;
  u64 volume = 0;
  u64 index = 0;
  u64 size = 0;
  /// Nanoseconds since 1970.
  i64 written = 0;
  i64 changed = 0;
};

/// Neither a file nor a folder if `handle` is null, a pipe or a device.
EntryStatus status_of(HANDLE handle);
inline EntryStatus status_at(const std::string& path) { return status_of(open_entry(path).get()); }

/// Since 1970.
i64 nanoseconds_from(const FILETIME& time);
i64 nanoseconds_now();

/// The path of a loaded module's file. Null stands for the program.
std::wstring path_of_module(HMODULE module);

/// Returns false, with the cause in last_error(), unless all of it was written.
bool write_whole(HANDLE handle, std::string_view bytes);

/// Ends the process as an interrupt or a closed pipe would elsewhere: in silence, once its temporary folders are gone.
[[noreturn]] void end_as_if_signalled(UINT status);

}  // namespace inspect::windows
