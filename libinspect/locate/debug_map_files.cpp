#include "locate/debug_map_files.h"

#include <algorithm>

#include "base/path.h"
#include "macho/universal.h"
#include "object/open.h"

namespace inspect {
namespace {

/// Members with one name and the same symbols are compared one by one, so their number is capped.
constexpr size_t most_lookalikes = 64;

/// An x86_64h image may be linked from x86_64 objects, but a slice of its very own kind comes first.
Origin choose_slice(Origin origin, std::string_view arch) {
  if (!macho::is_universal(origin.bytes)) return origin;
  const std::vector<macho::Slice> slices = macho::read_slices(origin.bytes);
  auto chosen = std::ranges::find(slices, arch, &macho::Slice::arch);
  if (chosen == slices.end()) {
    chosen = std::ranges::find_if(slices, [&](const macho::Slice& slice) { return arch.starts_with(slice.arch); });
  }
  if (chosen == slices.end()) fail("it has no {} code", arch);
  origin.bytes = slice(origin.bytes, chosen->offset, chosen->size, "the slice");
  origin.slice = chosen->arch;
  return origin;
}

}  // namespace

ObjectFile::ObjectFile(const std::shared_ptr<const MappedFile>& file, std::string arch)
    : arch_(std::move(arch)),
      origin_(choose_slice({.file = file, .bytes = file->bytes(), .path = file->path(), .modified = file->modified()},
                           arch_)) {
  if (!archive::File::matches(origin_.bytes)) {
    whole_.emplace(open_binary(origin_));
    return;
  }
  const std::vector<archive::Member>& members = archive_.emplace(origin_.bytes).members();
  by_member_.reserve(members.size());
  for (const archive::Member& member : members) by_member_[member.name].members.push_back(&member);
}

bool ObjectFile::repeats(std::string_view member) const {
  const auto found = by_member_.find(member);
  return found != by_member_.end() && found->second.members.size() > 1;
}

bool ObjectFile::is_shadowed(const ObjectCandidate& member) const {
  const Namesakes& namesakes = by_member_.at(member.binary().origin().member);
  const auto& first_by_date = namesakes.first_by_date.get([&] {
    std::unordered_map<i64, const ObjectCandidate*> firsts{{0, open_all_of(namesakes).front().get()}};
    for (const auto& object : open_all_of(namesakes))
      firsts.try_emplace(object->binary().origin().modified, object.get());
    return firsts;
  });
  return first_by_date.at(member.binary().origin().modified) != &member;
}

std::unique_ptr<ObjectCandidate> ObjectFile::open_member(const archive::Member& member) const {
  Origin origin = origin_;
  origin.member = member.name;
  origin.modified = member.date;
  if (archive_->is_thin()) {
    origin.file = MappedFile::open(join_path(directory_of(origin.path), member.name), PathOrigin::recorded);
  }
  origin.bytes = archive_->is_thin() ? origin.file->bytes() : member.contents;
  return std::make_unique<ObjectCandidate>(open_binary(choose_slice(std::move(origin), arch_)));
}

/// Never empty. A damaged member does not hide its sound namesakes.
const std::vector<std::unique_ptr<ObjectCandidate>>& ObjectFile::open_all_of(const Namesakes& namesakes) const {
  return namesakes.opened.get([&] {
    std::vector<std::unique_ptr<ObjectCandidate>> objects;
    Problems damage;
    for (const archive::Member* member : namesakes.members) {
      attempt(damage, [&] {
        std::unique_ptr<ObjectCandidate> object = open_member(*member);
        object->atoms();
        objects.push_back(std::move(object));
      });
    }
    if (objects.empty()) fail("{}", damage.front());
    return objects;
  });
}

/// Null if no member defines any of its symbols.
const ObjectFile::Candidates* ObjectFile::defining_rarest_symbol(const Namesakes& namesakes,
                                                                 const stabs::MapObject& listed) const {
  const auto& by_symbol = namesakes.by_symbol.get([&] {
    std::unordered_map<std::string_view, Candidates> definers;
    for (const auto& object : open_all_of(namesakes)) {
      for (const macho::Atom& atom : object->atoms()) definers[atom.symbol.name()].push_back(object.get());
      for (const auto& [name, placeholder] : object->commons()) definers[name].push_back(object.get());
    }
    return definers;
  });
  const Candidates* fewest = nullptr;
  for (const stabs::MapSymbol& symbol : listed.symbols) {
    const auto found = by_symbol.find(symbol.name());
    if (found != by_symbol.end() && (fewest == nullptr || found->second.size() < fewest->size()))
      fewest = &found->second;
  }
  return fewest;
}

std::vector<const ObjectCandidate*> ObjectFile::candidates(const stabs::MapObject& listed) const {
  if (whole_) return listed.member.empty() ? Candidates{&*whole_} : Candidates();
  const auto found = by_member_.find(listed.member);
  if (found == by_member_.end()) {
    if (!archive_->problems().empty()) fail("{}", archive_->problems().front());
    return {};
  }
  const Namesakes& namesakes = found->second;
  const Candidates* definers = namesakes.members.size() > 1 ? defining_rarest_symbol(namesakes, listed) : nullptr;
  if (definers == nullptr) return {open_all_of(namesakes).front().get()};
  Candidates likely(definers->begin(), definers->begin() + std::min(definers->size(), most_lookalikes));
  std::ranges::stable_partition(likely, [&](const ObjectCandidate* object) {
    return static_cast<u64>(object->binary().origin().modified) == listed.timestamp;
  });
  return likely;
}

}  // namespace inspect
