#include "support/mapped_file.h"

#include "support/error.h"
#include "support/mapping_guard.h"
#include "support/read_to_end.h"
#include "support/windows/system.h"

namespace inspect {

using namespace windows;

namespace {

[[noreturn]] void fail_to_read() { fail(ReasonCode::unreadable_file, "{}", last_error().message()); }

FileStamp stamp_from(const EntryStatus& status) {
  return status.is_file ? FileStamp{status.volume, status.index, status.size, status.written} : FileStamp();
}

}  // namespace

FileStamp FileStamp::of(const std::string& path) { return stamp_from(status_at(path)); }

std::shared_ptr<const MappedFile> MappedFile::open(const std::string& path, PathOrigin origin, PipeCheck check) {
  const Handle handle = open_entry(path, GENERIC_READ);
  if (handle == nullptr) fail_to_read();
  const EntryStatus status = status_of(handle.get());
  if (status.is_folder) fail(ReasonCode::unreadable_file, "is a folder, not a file");
  if (!status.is_file) {
    if (origin != PathOrigin::user || GetFileType(handle.get()) != FILE_TYPE_PIPE)
      fail(ReasonCode::unreadable_file, "is not a regular file");
    return from_memory(path, read_to_end(
                                 [&](std::span<u8> block) -> size_t {
                                   DWORD count = 0;
                                   if (!ReadFile(handle.get(), block.data(), block.size(), &count, nullptr) &&
                                       GetLastError() != ERROR_BROKEN_PIPE)
                                     fail_to_read();
                                   return count;
                                 },
                                 check));
  }

  auto file = std::make_shared<MappedFile>();
  file->path_ = path;
  file->stamp_ = stamp_from(status);
  if (status.size == 0) return file;
  const Handle section(CreateFileMappingW(handle.get(), nullptr, PAGE_READONLY, 0, 0, nullptr));
  const void* start = section != nullptr ? MapViewOfFile(section.get(), FILE_MAP_READ, 0, 0, status.size) : nullptr;
  if (start == nullptr) fail(ReasonCode::unreadable_file, "cannot be mapped: {}", last_error().message());
  file->bytes_ = {static_cast<const u8*>(start), status.size};
  file->guard_ = std::make_unique<MappingGuard>(file->bytes_, file->path_.c_str());
  return file;
}

void MappedFile::release(Bytes part) const {
  constexpr size_t smallest_worth_a_call = 64 << 10;
  // For pages that are not locked, this takes them out of the process's working set.
  if (guard_ != nullptr && part.size() >= smallest_worth_a_call)
    VirtualUnlock(const_cast<u8*>(part.data()), part.size());
}

/// Windows refuses to shorten a file that is mapped, so no page is ever lost. The guard only keeps the file open, which
/// is how is_in_use() can tell.
struct MappingGuard::Slot {
  Handle file;
};

MappingGuard::MappingGuard(Bytes /*mapping*/, const char* path)
    : slot_(new Slot{open_entry(path, GENERIC_READ)}), needs_handler_(false) {}
MappingGuard::~MappingGuard() { delete slot_; }
Protection current_protection() { return Protection::own_handler; }
u64 count_of_page_losses() { return 0; }

bool MappedFile::has_lost_pages() const { return false; }
void MappedFile::detach() const {}

MappedFile::~MappedFile() {
  if (guard_ != nullptr) UnmapViewOfFile(bytes_.data());
}

}  // namespace inspect
