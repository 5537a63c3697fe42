#include "support/mapped_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "support/error.h"
#include "support/mapping_guard.h"
#include "support/read_to_end.h"

namespace inspect {
namespace {

class Descriptor {
 public:
  Descriptor(const std::string& path, int flags) : number_(::open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY)) {
    if (number_ < 0) fail(ReasonCode::unreadable_file, "{}", system_message(errno));
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(number_); }

  int number() const { return number_; }

 private:
  int number_;
};

std::vector<u8> read_stream(int descriptor, MappedFile::PipeCheck check) {
  const auto read_block = [&](std::span<u8> block) {
    ssize_t count = 0;
    while ((count = read(descriptor, block.data(), block.size())) < 0) {
      if (errno != EINTR) fail(ReasonCode::unreadable_file, "{}", system_message(errno));
    }
    return static_cast<size_t>(count);
  };
  return read_to_end(read_block, check);
}

void require_readable_kind(const struct stat& status, PathOrigin origin) {
  if (S_ISDIR(status.st_mode)) fail(ReasonCode::unreadable_file, "is a folder, not a file");
  const bool is_stream = S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode);
  if (!S_ISREG(status.st_mode) && !(is_stream && origin == PathOrigin::user))
    fail(ReasonCode::unreadable_file, "is not a regular file");
}

FileStamp stamp_from(const struct stat& status) {
#ifdef __APPLE__
  const timespec& modified = status.st_mtimespec;
#else
  const timespec& modified = status.st_mtim;
#endif
  // A file may be dated so far ahead that the product wraps.
  const u64 nanoseconds = static_cast<u64>(modified.tv_sec) * 1'000'000'000 + static_cast<u64>(modified.tv_nsec);
  return {static_cast<u64>(status.st_dev), status.st_ino, static_cast<u64>(status.st_size),
          static_cast<i64>(nanoseconds)};
}

/// Whether the file was still in that state once it had been read. Unlike a read of its mapping, this raises no signal.
[[maybe_unused]] bool read_again(const std::string& path, const FileStamp& stamp, std::span<u8> rest) {
  if (FileStamp::of(path) != stamp) return false;
  const bool is_read = ignoring_damage([&] {
    const Descriptor descriptor(path, O_RDONLY | O_NONBLOCK);
    for (ssize_t count = 0; !rest.empty() && (count = read(descriptor.number(), rest.data(), rest.size())) > 0;)
      rest = rest.subspan(static_cast<size_t>(count));
  });
  return is_read && rest.empty() && FileStamp::of(path) == stamp;
}

}  // namespace

FileStamp FileStamp::of(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) ? stamp_from(status) : FileStamp();
}

std::shared_ptr<const MappedFile> MappedFile::open(const std::string& path, PathOrigin origin, PipeCheck check) {
  // Merely opening a device can have effects, so look first. O_NONBLOCK covers a swap between the two steps.
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) fail(ReasonCode::unreadable_file, "{}", system_message(errno));
  require_readable_kind(status, origin);
  const Descriptor descriptor(path, origin == PathOrigin::user ? O_RDONLY : O_RDONLY | O_NONBLOCK);
  if (fstat(descriptor.number(), &status) != 0) fail(ReasonCode::unreadable_file, "{}", system_message(errno));
  require_readable_kind(status, origin);
  if (!S_ISREG(status.st_mode)) return from_memory(path, read_stream(descriptor.number(), check));

  auto file = std::make_shared<MappedFile>();
  file->path_ = path;
  file->stamp_ = stamp_from(status);
  if (status.st_size == 0) return file;
  const auto size = static_cast<size_t>(status.st_size);
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor.number(), 0);
  if (start == MAP_FAILED) fail(ReasonCode::unreadable_file, "cannot be mapped: {}", system_message(errno));
  file->bytes_ = {static_cast<const u8*>(start), size};
  file->guard_ = std::make_unique<MappingGuard>(file->bytes_, file->path_.c_str());
  if (current_protection() != Protection::none) return file;
  return from_memory(path, read_stream(descriptor.number(), nullptr), file->stamp_);
}

void MappedFile::release(Bytes part) const {
  constexpr size_t smallest_worth_a_call = 16 << 10;
  if (guard_ == nullptr || is_detached_ || part.size() < smallest_worth_a_call) return;
  // Linux maps up to this much of a cached file along with one page, so the neighbours are let go too.
  constexpr u64 neighbourhood = 2 << 20;
  const auto offset = static_cast<u64>(part.data() - bytes_.data());
  const u64 begin = offset / neighbourhood * neighbourhood;
  const u64 end = std::min<u64>(align_up(offset + part.size(), neighbourhood), bytes_.size());
  madvise(const_cast<u8*>(bytes_.data()) + begin, end - begin, MADV_DONTNEED);
}

bool MappedFile::has_lost_pages() const { return guard_ != nullptr && guard_->has_lost_pages(); }

void MappedFile::detach() const {
#ifdef MREMAP_FIXED
  if (guard_ == nullptr || is_detached_.exchange(true)) return;
  const size_t size = bytes_.size();
  void* copy = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
  if (copy == MAP_FAILED) return;
  // The swap is one step, because other threads may be reading.
  if (read_again(path_, stamp_, {static_cast<u8*>(copy), size}) &&
      mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, const_cast<u8*>(bytes_.data())) != MAP_FAILED) {
    guard_->stand_down();
  } else {
    munmap(copy, size);
  }
#endif
}

MappedFile::~MappedFile() {
  if (guard_ == nullptr) return;
  guard_.reset();
  munmap(const_cast<u8*>(bytes_.data()), bytes_.size());
}

}  // namespace inspect
