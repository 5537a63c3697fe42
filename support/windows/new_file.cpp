#include "support/new_file.h"

#include <array>
#include <bit>
#include <tuple>
#include <utility>

#include "support/error.h"
#include "support/files.h"
#include "support/mapped_file.h"
#include "support/path.h"
#include "support/windows/system.h"

namespace inspect {

using namespace windows;

namespace {

/// Twice the longest tick of Windows' clock.
constexpr DWORD clock_tick_milliseconds = 32;

[[noreturn]] void fail_to_write(std::string_view folder, std::error_code cause) {
  fail(ReasonCode::unreadable_file, "cannot write in {}: {}", folder, cause.message());
}

void require_folder(std::string_view folder) {
  if (const std::error_code error = make_folders(std::string(folder))) fail_to_write(folder, error);
}

/// Only 32 bits of a handle are significant.
HANDLE as_handle(int descriptor) { return std::bit_cast<HANDLE>(intptr_t{descriptor}); }

}  // namespace

NewFile::NewFile(const std::string& folder) : folder_(folder), readable_path_(hidden_path_in(folder)) {
  require_folder(folder);
  constexpr DWORD sharing = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
  const HANDLE file = CreateFileW(wide_path(readable_path_).c_str(), GENERIC_READ | GENERIC_WRITE, sharing, nullptr,
                                  CREATE_NEW, FILE_ATTRIBUTE_NORMAL, nullptr);
  if (file == INVALID_HANDLE_VALUE) fail_to_write(folder, last_error());
  descriptor_ = HandleToLong(file);
  has_hidden_name_ = true;
}

NewFile::~NewFile() {
  if (descriptor_ != -1) CloseHandle(as_handle(descriptor_));
  if (has_hidden_name_) std::ignore = remove_entry(readable_path_);
}

void NewFile::append(Bytes bytes) {
  if (!write_whole(as_handle(descriptor_), as_text(bytes))) fail_to_write(folder_, last_error());
}

void NewFile::prepare_to_publish(const std::string& path, Flush flush) {
  if (descriptor_ != -1) {
    // Most programs refuse to open a file that is open for writing, and its date is not final until it is closed.
    const Handle file(as_handle(std::exchange(descriptor_, -1)));
    if (flush == Flush::yes && !FlushFileBuffers(file.get())) fail_to_write(folder_, last_error());
  }
  require_folder(directory_of(path));
}

bool NewFile::link_to(const std::string& path) {
  if (move_file(readable_path_, path)) {
    readable_path_ = path;
    has_hidden_name_ = false;
    return true;
  }
  if (last_error() != std::errc::file_exists) fail_to_write(directory_of(path), last_error());
  return false;
}

bool NewFile::publish(const std::string& path) {
  prepare_to_publish(path, Flush::yes);
  return link_to(path);
}

void NewFile::publish_over(const std::string& path, Flush flush) {
  constexpr int most_tries = 20;
  prepare_to_publish(path, flush);
  for (int tries = 1; !move_file(readable_path_, path, MOVEFILE_REPLACE_EXISTING); ++tries) {
    const std::error_code cause = last_error();
    if (tries == most_tries || (tries > 2 && !is_in_use(path))) fail_to_write(directory_of(path), cause);
    // A file that is open cannot be replaced, but can be moved aside. A virus scanner may hold either for a moment.
    const std::string aside = hidden_path_in(folder_);
    if (!is_in_use(path) || !move_file(path, aside)) {
      Sleep(50);
    } else if (move_file(readable_path_, path, MOVEFILE_REPLACE_EXISTING)) {
      std::ignore = remove_entry(aside);
      break;
    } else if (!move_file(aside, path)) {
      std::ignore = remove_entry(aside);
    }
  }
  readable_path_ = path;
  has_hidden_name_ = false;
}

bool publish_link(const std::string& path, const std::string& target) {
  const std::string folder(directory_of(path));
  const std::string original = join_path(folder, target);
  require_folder(folder);
  if (CreateHardLinkW(wide_path(path).c_str(), wide_path(original).c_str(), nullptr)) return true;
  if (is_present(path)) return false;
  // FAT and some network shares have no links of any kind.
  NewFile copy(folder);
  copy.append(with_context(original, [&] { return MappedFile::open(original, PathOrigin::recorded); })->bytes());
  return copy.publish(path);
}

/// A folder cannot be locked, so a mutex that is named after it stands in. It does not reach other machines.
FolderLock::FolderLock(const std::string& folder) {
  require_folder(folder);
  const EntryStatus status = status_at(folder);
  const std::wstring name = wide(fmt::format(R"(Global\xinspect-{:x}-{:x})", status.volume, status.index));
  const HANDLE mutex = CreateMutexW(nullptr, FALSE, name.c_str());
  if (mutex == nullptr) return;
  WaitForSingleObject(mutex, INFINITE);
  descriptor_ = HandleToLong(mutex);
}

FolderLock::~FolderLock() {
  if (descriptor_ != -1) ReleaseMutex(Handle(as_handle(descriptor_)).get());
}

u64 change_mark(const std::string& path) {
  const EntryStatus status = status_at(path);
  if (!status.is_file || status.changed == 0) return 0;
  if (nanoseconds_now() < status.changed + i64{clock_tick_milliseconds} * 1'000'000) return 0;
  const std::array fields{status.index, status.size, static_cast<u64>(status.changed)};
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(fields.data()), sizeof fields}) | 1;
}

u64 settled_change_mark(const std::string& path) {
  if (const u64 mark = change_mark(path)) return mark;
  Sleep(clock_tick_milliseconds);
  return change_mark(path);
}

}  // namespace inspect
