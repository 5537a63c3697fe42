#include "object/container.h"

#include <algorithm>

#include "base/reader.h"
#include "formats/macho/universal.h"
#include "support/files.h"
#include "support/path.h"

namespace inspect {

Origin whole_file(const std::shared_ptr<const MappedFile>& file) {
  return {.file = file, .bytes = file->bytes(), .path = file->path(), .modified = file->modified()};
}

std::vector<Arch> slice_archs(const Origin& origin) {
  std::vector<Arch> archs;
  if (!macho::is_universal(origin.bytes)) return archs;
  for (macho::Slice& listed : macho::read_slices(origin.bytes)) archs.push_back(std::move(listed.arch));
  return archs;
}

Origin slice_at(const Origin& universal, size_t index) {
  const macho::Slice listed = macho::read_slices(universal.bytes)[index];
  Origin part = universal;
  part.bytes = slice(universal.bytes, listed.offset, listed.size, "the slice");
  part.slice = listed.arch;
  return part;
}

Origin choose_slice(const Origin& origin, const Arch& arch) {
  if (!macho::is_universal(origin.bytes)) return origin;
  const std::vector<Arch> archs = slice_archs(origin);
  auto chosen = std::ranges::find(archs, arch);
  if (chosen == archs.end()) chosen = std::ranges::find_if(archs, [&](const Arch& base) { return arch.extends(base); });
  if (chosen == archs.end()) fail(ReasonCode::no_such_part, "it has no {} code", arch.name());
  return slice_at(origin, static_cast<size_t>(chosen - archs.begin()));
}

ArchiveMembers::ArchiveMembers(Origin archive) : origin_(std::move(archive)), file_(origin_.bytes) {
  // ar flattens a thin archive that it adds to another, and one that named itself would multiply without end.
  if (file_.is_thin() && !origin_.member.empty()) fail("a thin archive inside another archive");
}

Origin ArchiveMembers::origin_of(const archive::Member& member) const {
  Origin part = origin_;
  part.member = member.name;
  part.modified = member.date;
  part.bytes = member.contents;
  if (file_.is_thin()) {
    if (reaches_network(member.name)) fail(ReasonCode::unreadable_file, "it is on a network share");
    part.file = MappedFile::open(join_path(directory_of(origin_.path), member.name), PathOrigin::recorded);
    part.bytes = part.file->bytes();
  }
  return part;
}

}  // namespace inspect
