#include "support/files.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "support/path.h"
#include "support/windows/system.h"

namespace inspect {

using namespace windows;

namespace {

/// The usual spelling of a path that Windows gives.
std::string plain_path(std::wstring_view path) {
  if (path.starts_with(LR"(\\?\UNC\)")) return "/" + with_forward_slashes(narrow(path.substr(7)));
  if (path.starts_with(LR"(\\?\)") && path.find(L':') == 5) path.remove_prefix(4);
  return with_forward_slashes(narrow(path));
}

std::error_code error_unless(BOOL has_succeeded) { return has_succeeded ? std::error_code() : last_error(); }

}  // namespace

EntryKind kind_at(const std::string& path) {
  const Handle entry = open_entry(path);
  if (entry == nullptr) {
    const DWORD cause = GetLastError();
    return cause == ERROR_ACCESS_DENIED || cause == ERROR_SHARING_VIOLATION ? EntryKind::forbidden : EntryKind::missing;
  }
  const EntryStatus status = status_of(entry.get());
  return status.is_file ? EntryKind::file : status.is_folder ? EntryKind::folder : EntryKind::other;
}

/// For a folder, the same bit is the right to add a file.
bool may_write(const std::string& path) { return open_entry(path, FILE_WRITE_DATA) != nullptr; }

bool may_replace(const std::string& file) { return may_write(file); }

bool is_symbolic_link(const std::string& path) {
  const DWORD attributes = GetFileAttributesW(wide_path(path).c_str());
  if (attributes == INVALID_FILE_ATTRIBUTES || (attributes & FILE_ATTRIBUTE_REPARSE_POINT) == 0) return false;
  // Files in cloud storage are reparse points too, but stand for no other name.
  FILE_ATTRIBUTE_TAG_INFO tag{};
  const Handle entry = open_entry(path, 0, FILE_FLAG_OPEN_REPARSE_POINT);
  return !GetFileInformationByHandleEx(entry.get(), FileAttributeTagInfo, &tag, sizeof tag) || tag.ReparseTag == 0 ||
         IsReparseTagNameSurrogate(tag.ReparseTag);
}

std::string symbolic_link_text(const std::string& path) {
  // The symbolic link's case of REPARSE_DATA_BUFFER, which only the headers for drivers declare.
  struct {
    ULONG tag;
    USHORT size, reserved, name_offset, name_size, shown_offset, shown_size;
    ULONG flags;
    std::array<wchar_t, MAXIMUM_REPARSE_DATA_BUFFER_SIZE / 2> text;
  } link{};
  DWORD count = 0;
  const Handle entry = open_entry(path, 0, FILE_FLAG_OPEN_REPARSE_POINT);
  if (!DeviceIoControl(entry.get(), FSCTL_GET_REPARSE_POINT, nullptr, 0, &link, sizeof link, &count, nullptr) ||
      link.tag != IO_REPARSE_TAG_SYMLINK || size_t{link.name_offset} + link.name_size > sizeof link.text)
    return {};
  return narrow({link.text.data() + link.name_offset / 2, size_t{link.name_size} / 2});
}

bool is_same_entry(const std::string& one, const std::string& other) {
  const EntryStatus first = status_at(one), second = status_at(other);
  return (first.is_file || first.is_folder) && first.volume == second.volume && first.index == second.index;
}

std::string with_forward_slashes(std::string path) {
  std::ranges::replace(path, '\\', '/');
  return path;
}

bool is_local_absolute_path(std::string_view path) { return is_absolute_path(path) && !reaches_network(path); }

bool reaches_network(std::string_view path) {
  // The kernel's own names, which start with `\??\`, can lead to a share as well.
  const std::string start = with_forward_slashes(std::string(path.substr(0, 4)));
  return start.starts_with("//") || start ==
                                        "/?"
                                        "?/";
}

std::string absolute_path(const std::string& path) {
  const std::wstring whole = wide_path(path);
  return whole.empty() ? path : plain_path(whole);
}

std::string real_path(const std::string& path) {
  std::string whole = absolute_path(path);
  for (size_t end = whole.size(); end != 0 && end != std::string::npos; end = whole.rfind('/', end - 1)) {
    // A drive without its slash would be that drive's working folder.
    const Handle entry = open_entry(whole.substr(0, std::max<size_t>(end, 3)));
    if (entry == nullptr) continue;
    const std::string real = plain_path(
        filled_by([&](wchar_t* text, DWORD size) { return GetFinalPathNameByHandleW(entry.get(), text, size, 0); }));
    if (real.empty()) break;
    return path_in(real, std::string_view(whole).substr(std::min(end + 1, whole.size())));
  }
  return whole;
}

std::vector<std::string> names_in(const std::string& folder, std::error_code& error) {
  WIN32_FIND_DATAW entry{};
  const HANDLE listing = FindFirstFileExW(wide_path(path_in(folder, "*")).c_str(), FindExInfoBasic, &entry,
                                          FindExSearchNameMatch, nullptr, FIND_FIRST_EX_LARGE_FETCH);
  if (listing == INVALID_HANDLE_VALUE) {
    // The root of an empty drive does not even have `.`.
    error = error_unless(GetLastError() == ERROR_FILE_NOT_FOUND);
    return {};
  }
  const std::unique_ptr<void, decltype(&FindClose)> closer(listing, FindClose);
  std::vector<std::string> names;
  do {
    const std::wstring_view name = entry.cFileName;
    if (name != L"." && name != L"..") names.push_back(narrow(name));
  } while (FindNextFileW(listing, &entry));
  error = error_unless(GetLastError() == ERROR_NO_MORE_FILES);
  return names;
}

std::error_code make_folders(const std::string& folder) {
  if (folder.empty() || is_folder(folder)) return {};
  if (const std::string parent(directory_of(folder)); parent != folder && !is_present(parent)) {
    if (const std::error_code error = make_folders(parent)) return error;
  }
  const std::error_code error = error_unless(CreateDirectoryW(wide_path(folder).c_str(), nullptr));
  // Another process may have made it meanwhile.
  return error && !is_folder(folder) ? error : std::error_code();
}

std::error_code remove_entry(const std::string& path) {
  const std::wstring name = wide_path(path);
  const DWORD attributes = GetFileAttributesW(name.c_str());
  if (attributes == INVALID_FILE_ATTRIBUTES) return error_unless(last_error() == std::errc::no_such_file_or_directory);
  if ((attributes & FILE_ATTRIBUTE_READONLY) != 0)
    SetFileAttributesW(name.c_str(), attributes & ~DWORD{FILE_ATTRIBUTE_READONLY});
  if ((attributes & FILE_ATTRIBUTE_DIRECTORY) != 0) return error_unless(RemoveDirectoryW(name.c_str()));
  if (!is_in_use(path)) return error_unless(DeleteFileW(name.c_str()));
  // A file that is open keeps its name until it is closed, and so its folder could not be removed either.
  const std::string whole = absolute_path(path);
  const std::string folder(directory_of(whole));
  for (const std::string& refuge : {system_temporary_folder(), std::string(directory_of(folder)), folder}) {
    const std::string aside = hidden_path_in(refuge);
    if (move_file(path, aside))
      return error_unless(open_entry(aside, DELETE, FILE_FLAG_DELETE_ON_CLOSE | FILE_FLAG_OPEN_REPARSE_POINT) !=
                          nullptr);
  }
  return last_error();
}

std::error_code remove_tree(const std::string& path) {
  std::error_code first;
  if (is_folder(path) && !is_symbolic_link(path)) {
    for (const std::string& name : names_in(path)) {
      if (const std::error_code error = remove_tree(path_in(path, name)); !first) first = error;
    }
  }
  return first ? first : remove_entry(path);
}

std::error_code copy_contents(const std::string& from, const std::string& to) {
  return error_unless(CopyFileW(wide_path(from).c_str(), wide_path(to).c_str(), /*bFailIfExists=*/TRUE));
}

std::error_code copy_permissions(const std::string& /*from*/, const std::string& /*to*/) { return {}; }

std::error_code forbid_writing(const std::string& /*path*/) { return {}; }

std::error_code change_working_folder(const std::string& folder) {
  return error_unless(SetCurrentDirectoryW(wide_path(folder).c_str()));
}

}  // namespace inspect
