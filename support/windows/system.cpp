#include "support/windows/system.h"

#include <algorithm>
#include <random>

#include "support/error.h"
#include "support/new_file.h"
#include "support/path.h"
#include "support/stream.h"

namespace inspect::windows {
namespace {

/// Windows counts tenths of a microsecond from 1601.
i64 nanoseconds_from_ticks(u64 ticks) {
  constexpr u64 ticks_before_1970 = 116'444'736'000'000'000;
  // A file may be dated so far ahead that the product wraps.
  return static_cast<i64>((ticks - ticks_before_1970) * 100);
}

u64 joined(DWORD high, DWORD low) { return u64{high} << 32 | low; }

}  // namespace

std::wstring wide(std::string_view text) {
  // No character has more units in UTF-16 than bytes in UTF-8.
  std::wstring converted(text.size(), L'\0');
  const auto size = static_cast<int>(text.size());
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): `size` is its size.
  converted.resize(MultiByteToWideChar(CP_UTF8, 0, text.data(), size, converted.data(), size));
  return converted;
}

std::string narrow(std::wstring_view text) {
  std::string converted(3 * text.size(), '\0');
  converted.resize(WideCharToMultiByte(CP_UTF8, 0, text.data(), static_cast<int>(text.size()), converted.data(),
                                       static_cast<int>(converted.size()), nullptr, nullptr));
  return converted;
}

std::wstring wide_path(const std::string& path) {
  // A folder's path must leave room for a short name.
  constexpr size_t longest_plain = MAX_PATH - 13;
  const std::wstring given = wide(path);
  std::wstring whole =
      filled_by([&](wchar_t* text, DWORD size) { return GetFullPathNameW(given.c_str(), size, text, nullptr); });
  if (whole.size() <= longest_plain || whole.starts_with(LR"(\\?\)") || whole.starts_with(LR"(\\.\)")) return whole;
  return whole.starts_with(LR"(\\)") ? LR"(\\?\UNC)" + whole.substr(1) : LR"(\\?\)" + whole;
}

std::error_code last_error() {
  using enum std::errc;
  switch (const DWORD code = GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_INVALID_DRIVE: return std::make_error_code(no_such_file_or_directory);
    case ERROR_ACCESS_DENIED: return std::make_error_code(permission_denied);
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS: return std::make_error_code(file_exists);
    case ERROR_DIRECTORY: return std::make_error_code(not_a_directory);
    case ERROR_DIR_NOT_EMPTY: return std::make_error_code(directory_not_empty);
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL: return std::make_error_code(no_space_on_device);
    case ERROR_WRITE_PROTECT: return std::make_error_code(read_only_file_system);
    case ERROR_FILENAME_EXCED_RANGE: return std::make_error_code(filename_too_long);
    default: return {static_cast<int>(code), std::system_category()};
  }
}

Handle open_entry(const std::string& path, DWORD access, DWORD flags) {
  constexpr DWORD sharing = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
  return owned(CreateFileW(wide_path(path).c_str(), access | FILE_READ_ATTRIBUTES, sharing, nullptr, OPEN_EXISTING,
                           flags | FILE_FLAG_BACKUP_SEMANTICS, nullptr));
}

bool is_in_use(const std::string& path) {
  const Handle alone = owned(CreateFileW(wide_path(path).c_str(), DELETE, /*dwShareMode=*/0, nullptr, OPEN_EXISTING,
                                         FILE_FLAG_OPEN_REPARSE_POINT, nullptr));
  return alone == nullptr && GetLastError() == ERROR_SHARING_VIOLATION;
}

std::string hidden_path_in(std::string_view folder) {
  std::random_device random;
  return path_in(folder, fmt::format("{}{:08x}{:08x}", NewFile::hidden_prefix, random(), random()));
}

bool move_file(const std::string& from, const std::string& to, DWORD flags) {
  return MoveFileExW(wide_path(from).c_str(), wide_path(to).c_str(), flags);
}

std::string system_temporary_folder() {
  return narrow(filled_by([](wchar_t* text, DWORD size) { return GetTempPathW(size, text); }));
}

EntryStatus status_of(HANDLE handle) {
  BY_HANDLE_FILE_INFORMATION facts{};
  if (handle == nullptr || GetFileType(handle) != FILE_TYPE_DISK || !GetFileInformationByHandle(handle, &facts))
    return {};
  FILE_BASIC_INFO dates{};
  GetFileInformationByHandleEx(handle, FileBasicInfo, &dates, sizeof dates);
  const bool is_folder = (facts.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) != 0;
  return {.is_file = !is_folder,
          .is_folder = is_folder,
          .volume = facts.dwVolumeSerialNumber,
          .index = joined(facts.nFileIndexHigh, facts.nFileIndexLow),
          .size = joined(facts.nFileSizeHigh, facts.nFileSizeLow),
          .written = nanoseconds_from(facts.ftLastWriteTime),
          // FAT keeps no such time.
          .changed = dates.ChangeTime.QuadPart != 0 ? nanoseconds_from_ticks(dates.ChangeTime.QuadPart) : 0};
}

i64 nanoseconds_from(const FILETIME& time) {
  return nanoseconds_from_ticks(joined(time.dwHighDateTime, time.dwLowDateTime));
}

i64 nanoseconds_now() {
  FILETIME now{};
  GetSystemTimeAsFileTime(&now);
  return nanoseconds_from(now);
}

std::wstring path_of_module(HMODULE module) {
  return filled_by([&](wchar_t* text, DWORD size) { return GetModuleFileNameW(module, text, size); });
}

bool write_whole(HANDLE handle, std::string_view bytes) {
  for (DWORD count = 0; !bytes.empty(); bytes.remove_prefix(count)) {
    if (!WriteFile(handle, bytes.data(), static_cast<DWORD>(std::min(bytes.size(), longest_write)), &count, nullptr))
      return false;
  }
  return true;
}

}  // namespace inspect::windows
