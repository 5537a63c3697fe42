#include "locate/debug_map_files.h"

#include <algorithm>

namespace inspect {
namespace {

/// Members with one name and the same symbols are compared one by one, so their number is capped.
constexpr size_t most_lookalikes = 64;

}  // namespace

ObjectFile::ObjectFile(const Contents& contents, const Binary& image) {
  // An x86_64h or arm64e image may be linked from plain objects, but a universal file's exact slice comes first.
  const bool has_exact_slice = std::ranges::any_of(
      contents.binaries, [&](const BinaryPtr& binary) { return binary->origin().slice == image.arch(); });
  for (const BinaryPtr& binary : contents.binaries) {
    const macho::File* file = binary->macho();
    if (file == nullptr || file->header().cpu_type != image.macho()->header().cpu_type) continue;
    const Origin& origin = binary->origin();
    if (has_exact_slice && !origin.slice.empty() && origin.slice != image.arch()) continue;
    by_member_[origin.member].all.push_back(&objects_.emplace_back(binary));
  }
}

bool ObjectFile::repeats(std::string_view member) const {
  const auto found = by_member_.find(member);
  return found != by_member_.end() && found->second.all.size() > 1;
}

const ObjectFile::Candidates& ObjectFile::defining_rarest_symbol(const Namesakes& namesakes,
                                                                 const stabs::MapObject& listed) {
  const auto& by_symbol = namesakes.by_symbol.get([&] {
    std::unordered_map<std::string_view, Candidates> definers;
    Problems ignored;  // A damaged member is reported if it turns out to be the one that is meant.
    for (const ObjectCandidate* object : namesakes.all) {
      attempt(ignored, [&] {
        for (const macho::Atom& atom : object->atoms()) definers[atom.symbol.name()].push_back(object);
      });
    }
    return definers;
  });
  const Candidates* fewest = &namesakes.all;
  for (const stabs::MapSymbol& symbol : listed.symbols) {
    const auto found = by_symbol.find(symbol.name());
    if (found != by_symbol.end() && found->second.size() < fewest->size()) fewest = &found->second;
  }
  return *fewest;
}

std::vector<const ObjectCandidate*> ObjectFile::candidates(const stabs::MapObject& listed) const {
  const auto found = by_member_.find(listed.member);
  if (found == by_member_.end()) return {};
  const Namesakes& namesakes = found->second;
  if (namesakes.all.size() == 1) return namesakes.all;
  const Candidates& definers = defining_rarest_symbol(namesakes, listed);
  Candidates likely(definers.begin(), definers.begin() + std::min(definers.size(), most_lookalikes));
  std::ranges::stable_partition(likely, [&](const ObjectCandidate* object) {
    return static_cast<u64>(object->binary().origin().modified) == listed.timestamp;
  });
  return likely;
}

}  // namespace inspect
