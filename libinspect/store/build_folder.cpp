#include "store/build_folder.h"

#include <algorithm>

#include "locate/store_files.h"
#include "locate/store_names.h"
#include "object/breakpad_binary.h"
#include "object/open.h"
#include "support/path.h"

namespace inspect::store {
namespace {

std::string folder_in_created_store(const std::string& root, const Identity& identity) {
  create_store(root);
  return join_path(root, path_of(key_of(identity)));
}

/// Null if nothing is there, or it cannot be read.
BinaryPtr open_if_readable(const std::string& path) {
  BinaryPtr file;
  if (FileStamp::of(path)) ignoring_damage([&] { file = open_one(path, {.origin = PathOrigin::recorded}); });
  return file;
}

}  // namespace

StorePart part_of(std::string_view name) {
  if (name.starts_with(source_prefix)) return StorePart::source;
  // Split DWARF is known by its suffix.
  const std::string_view word = name.substr(name.rfind('.') + 1);
  for (auto number = 0; number < static_cast<int>(StorePart::source); ++number) {
    if (inspect::name_of(static_cast<StorePart>(number)) == word) return static_cast<StorePart>(number);
  }
  return StorePart::other;
}

BuildFolder::BuildFolder(const std::string& root, const Identity& identity)
    : root_(root),
      lock_(folder_in_created_store(root, identity)),
      manifest_(with_context(join_path(root, path_of(key_of(identity))),
                             [&] { return read_manifest(root, key_of(identity)); })) {
  manifest_.identity = identity;
  if (manifest_.problem.code == ReasonCode::unreadable_file)
    fail(ReasonCode::unreadable_file, "{}/{}/{}: {}", root, path_of(manifest_.key), manifest_name,
         manifest_.problem.text);
}

std::string BuildFolder::path_to(std::string_view name) const {
  const Manifest::File* file = manifest_.find(name);
  return file == nullptr ? "" : join_path(root_, file->path);
}

bool BuildFolder::is_intact(std::string_view name) const {
  const std::string path = path_to(name);
  if (!FileStamp::of(path)) return false;
  // A file that we may not read may well be sound, so that is an error and no reason to replace it.
  const Checksum checksum = with_context(path, [&] { return checksum_of_file(path); });
  return manifest_.find(name)->checksum.value_or(checksum) == checksum;
}

BinaryPtr BuildFolder::open(std::string_view name) const {
  const BinaryPtr file = is_intact(name) ? open_if_readable(path_to(name)) : nullptr;
  const bool is_ours = file != nullptr && (!file->identity() || is_same_build(file->identity(), manifest_.identity));
  return is_ours && (manifest_.find(name)->checksum || file->problems().empty()) ? file : nullptr;
}

bool BuildFolder::holds(std::string_view name, Bytes bytes) const {
  const std::string path = path_to(name);
  if (!FileStamp::of(path) || FileStamp::of(path).size != bytes.size()) return false;
  const auto file = with_context(path, [&] { return MappedFile::open(path, PathOrigin::recorded); });
  return as_text(file->bytes()) == as_text(bytes);
}

/// An unstripped binary is two parts in one file, and only one of them may be about to be replaced.
void BuildFolder::give_own_copies(std::string_view name, const std::string& path, Checksum checksum) {
  for (auto& [other_name, other] : manifest_.files) {
    if (other_name == name || other.path != path || other.checksum == checksum) continue;
    const std::string own = fmt::format("{}/{}", path_of(manifest_.key), other_name);
    if (own == path || !FileStamp::of(path_to(other_name))) continue;
    NewFile copy(root_);
    copy.append(MappedFile::open(path_to(other_name), PathOrigin::recorded)->bytes());
    copy.publish_over(join_path(root_, own));
    other.path = own;
    make_links(root_, manifest_, other_name);
  }
}

void BuildFolder::put(const std::string& name, Bytes bytes, const std::string& named_path,
                      const std::function<void()>& before_publishing) {
  const Checksum checksum = checksum_of(bytes);
  // Timestamps can repeat, so another build may have taken that place.
  const BinaryPtr occupant = named_path.empty() ? nullptr : open_if_readable(join_path(root_, named_path));
  const bool is_named =
      !named_path.empty() && (occupant == nullptr || is_same_build(occupant->identity(), manifest_.identity));
  std::string path = is_named ? named_path : fmt::format("{}/{}", path_of(manifest_.key), name);
  const std::string old_path = manifest_.find(name) != nullptr ? manifest_.find(name)->path : "";
  give_own_copies(name, path, checksum);

  const StorePart part = part_of(name);
  const std::string_view twin = name_of(part == StorePart::executable ? Part::debuginfo : Part::executable);
  const bool may_share = !is_named && (part == StorePart::executable || part == StorePart::debuginfo);
  if (may_share && holds(twin, bytes)) {
    path = manifest_.find(twin)->path;
  } else {
    NewFile file(root_);
    file.append(bytes);
    before_publishing();
    file.publish_over(join_path(root_, path));
  }
  record(name, path, checksum);

  const auto is_at_old_path = [&](const auto& entry) { return entry.second.path == old_path; };
  if (is_named_path(old_path) && std::ranges::none_of(manifest_.files, is_at_old_path)) {
    // On a disk that ignores case, the two paths may be one file.
    if (FileStamp::of(join_path(root_, old_path)) != FileStamp::of(path_to(name))) remove_file(root_, old_path);
  }
}

void BuildFolder::record(const std::string& name, const std::string& path, Checksum checksum) {
  manifest_.files[name] = {path, checksum};
  make_links(root_, manifest_, name);
}

StoreFile BuildFolder::describe(std::string_view name, bool is_new) const {
  return {part_of(name), manifest_.find(name)->path, FileStamp::of(path_to(name)).size, is_new};
}

void BuildFolder::commit() {
  list_under_names(root_, manifest_);
  write_manifest(root_, manifest_);
}

}  // namespace inspect::store
