#include "support/file_watch.h"

#include <algorithm>
#include <utility>

#include "support/error.h"
#include "support/mapping_guard.h"
#include "support/signals.h"

namespace inspect {
namespace {

/// How much of one image is worth copying, so that its files need no handler.
u64 most_detached(Protection protection) {
  switch (protection) {
    // This takes about as long as an image's first lookup.
    case Protection::own_handler: return 4 << 20;
    // The host's handler is then back in place. Copying gigabytes would harm it more than ours does.
    case Protection::chained_handler: return 32 << 20;
    default: return ~u64{0};
  }
}

FileChange change_since(const FileStamp& then, const FileStamp& now) {
  if (now == then) return FileChange::none;
  return now.device == then.device && now.inode == then.inode ? FileChange::overwritten : FileChange::replaced;
}

}  // namespace

void FileWatch::add(const MappedFile& file) { add_to(files_, file); }

void FileWatch::add_part(const MappedFile& file) { add_to(parts_, file); }

void FileWatch::add_to(std::vector<Watched>& list, const MappedFile& file) {
  const std::lock_guard lock(mutex_);
  total_size_ += file.bytes().size();
  const auto is_same = [&](const Watched& known) { return known.mapping.lock().get() == &file; };
  if (!file.stamp() || std::ranges::any_of(files_, is_same)) return;
  list.push_back({file.path(), file.stamp(), file.weak_from_this()});
  if (program_owns_signals()) return;
  if (detached_size_ + file.bytes().size() > most_detached(current_protection())) {
    needs_handler_ = true;
  } else {
    detached_size_ += file.bytes().size();
    file.detach();
  }
}

/// The caller holds the lock.
void FileWatch::detach_if_unprotected() const {
  if (!needs_handler_ || current_protection() != Protection::none) return;
  needs_handler_ = false;
  for (const auto* list : {&files_, &parts_}) {
    for (const Watched& file : *list) {
      if (const auto mapping = file.mapping.lock()) mapping->detach();
    }
  }
}

u64 FileWatch::total_size() const {
  const std::lock_guard lock(mutex_);
  return total_size_;
}

/// The caller holds the lock.
FileWatch::Finding FileWatch::look_at(std::span<const Watched> files) const {
  for (const Watched& file : files) {
    // `cp -p` can leave the size and the date as they were.
    const auto mapping = file.mapping.lock();
    const bool has_shrunk = mapping != nullptr && mapping->has_lost_pages();
    const FileChange change = has_shrunk ? FileChange::overwritten : change_since(file.stamp, FileStamp::of(file.path));
    if (change > worst_.change) worst_ = {change, file.path};
  }
  return worst_;
}

FileWatch::Finding FileWatch::check() const {
  const std::lock_guard lock(mutex_);
  ++checks_;
  detach_if_unprotected();
  look_at(std::exchange(parts_in_use_, {}));
  return look_at(files_);
}

FileWatch::Finding FileWatch::check_now() const {
  const std::lock_guard lock(mutex_);
  look_at(parts_);
  return look_at(files_);
}

bool FileWatch::has_lost_pages() const {
  const u64 losses = count_of_page_losses();
  if (losses == losses_of_others_) return false;
  if (check_now().change == FileChange::overwritten) return true;
  losses_of_others_ = losses;
  return false;
}

void FileWatch::check_part(const MappedFile& file, std::atomic<u64>& last_look) const {
  const u64 checks = checks_;
  if (last_look == checks || !file.stamp()) return;
  // A batch's threads would queue for the lock if it were held during the system call.
  const bool is_unchanged = !file.has_lost_pages() && FileStamp::of(file.path()) == file.stamp();
  const std::lock_guard lock(mutex_);
  const Watched& part = parts_in_use_.emplace_back(Watched{file.path(), file.stamp(), file.weak_from_this()});
  if ((is_unchanged ? worst_.change : look_at({&part, 1}).change) == FileChange::overwritten) {
    parts_in_use_.pop_back();
    fail(ReasonCode::file_changed, "{} was overwritten while it was open", worst_.path);
  }
  last_look = checks;
}

}  // namespace inspect
