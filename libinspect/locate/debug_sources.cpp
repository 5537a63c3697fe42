#include "locate/debug_sources.h"

#include <algorithm>
#include <set>

#include "locate/breakpad_homes.h"
#include "locate/debug_map_dates.h"
#include "locate/debug_map_objects.h"
#include "locate/dwarf_homes.h"
#include "locate/folders.h"
#include "locate/pdb_homes.h"
#include "locate/store_layout.h"
#include "object/stab_table.h"
#include "support/name_set.h"
#include "support/new_file.h"
#include "support/text.h"

namespace inspect {
namespace {

/// `info` for `.debug_info`, `.zdebug_info` and `__debug_info`. Empty for a section that is not DWARF's.
std::string_view dwarf_section_kind(std::string_view name) {
  for (const std::string_view prefix : {".debug_", ".zdebug_", "__debug_", "__zdebug_"}) {
    if (name.starts_with(prefix)) return name.substr(prefix.size());
  }
  return {};
}

bool holds_lines(SourceKind kind, const Section& section) {
  if (kind == SourceKind::stabs) return is_among(section.name, {".stab", ".stabstr"});
  if (kind == SourceKind::pclntab) return section.name.ends_with("gopclntab");
  return is_among(dwarf_section_kind(section.name), {starting("info"), starting("abbrev"), starting("line"),
                                                     starting("str"), "addr", starting("rang"), starting("rng")});
}

std::vector<Bytes> bytes_of_lines(SourceKind kind, const Binary& file) {
  if (kind == SourceKind::pdb || kind == SourceKind::breakpad) return {file.origin().bytes};
  std::vector<Bytes> parts;
  for (const Section& section : file.sections()) {
    if (holds_lines(kind, section)) ignoring_damage([&] { parts.push_back(file.contents(section)); });
  }
  std::erase_if(parts, [](Bytes part) { return part.empty(); });
  return parts;
}

u64 total_size_of(const std::vector<Bytes>& parts) {
  u64 size = 0;
  for (const Bytes part : parts) size += part.size();
  return size;
}

/// 0 unless the file on disk is still the one that is mapped.
u64 mark_of(const Binary& file) {
  const MappedFile* mapping = file.origin().file.get();
  if (mapping == nullptr) return 0;
  const u64 mark = change_mark(mapping->path());
  return FileStamp::of(mapping->path()) == mapping->stamp() ? mark : 0;
}

/// The sources of an index that are of one kind.
class KnownSources {
 public:
  KnownSources(const index::Provenance& provenance, SourceKind kind) : kind_(kind) {
    for (const index::SourceFile& source : provenance.sources) {
      if (source.kind != kind) continue;
      fingerprints_.insert(source.fingerprint);
      marks_.insert(source.change_marks.begin(), source.change_marks.end());
    }
  }

  bool is_empty() const { return fingerprints_.empty(); }
  bool has_mark(u64 mark) const { return marks_.contains(mark); }

  /// Reads the file only if neither its size nor its mark can tell.
  bool has(const Binary& file) const {
    const u64 size = total_size_of(bytes_of_lines(kind_, file));
    const auto nearest = fingerprints_.lower_bound({size, 0});
    if (nearest == fingerprints_.end() || nearest->size != size) return false;
    return has_mark(mark_of(file)) || fingerprints_.contains(fingerprint_of(kind_, file));
  }

 private:
  SourceKind kind_;
  std::set<index::Fingerprint> fingerprints_;
  std::set<u64> marks_;
};

const Binary* usable_object(const DebugMapObjects& objects, size_t index) {
  const ObjectVerdict& verdict = objects.verdict(index);
  return verdict.home.status == HomeStatus::found ? &verdict.object->binary() : nullptr;
}

/// An object that has been rebuilt with other code is of no use to this binary, and does not count. Nor does one that
/// differs and is newer than the binary: only a later link could have made its lines the binary's.
InfoAtHand compare_debug_map(const Search& search, const index::Provenance& provenance) {
  const DebugMapObjects objects(search);
  const KnownSources known(provenance, SourceKind::debug_map);
  // A store's copy of the binary has the date on which it was stored or fetched, and its index is of that very link.
  const bool is_stored_copy = store::is_in_folder_of(search.binary().identity(), search.binary().path());
  InfoAtHand at_hand;
  for (size_t index = 0; index < objects.map().objects().size(); ++index) {
    const std::optional<std::string> path = objects.find_file(objects.map().objects()[index].path);
    if (path && known.has_mark(change_mark(*path))) {
      at_hand.exists = true;
    } else if (const Binary* object = usable_object(objects, index)) {
      if (known.has(*object)) {
        at_hand.exists = true;
      } else if (!is_stored_copy && !is_dated_after_link(*object, objects.map().objects()[index], search.binary())) {
        return {true, object->name()};
      }
    }
  }
  return at_hand;
}

InfoAtHand compare_best_source(Search& search, const index::Provenance& provenance) {
  const auto compare = [&](SourceKind kind, const Binary& file) {
    return InfoAtHand{true, KnownSources(provenance, kind).has(file) ? "" : file.name()};
  };
  const Binary& binary = search.binary();
  if (const Binary* file = DwarfHomes(search).main()) return compare(SourceKind::dwarf, *file);
  if (InfoAtHand objects = compare_debug_map(search, provenance); objects.exists) return objects;
  if (const Binary* file = find_pdb(search)) return compare(SourceKind::pdb, *file);
  if (!bytes_of_lines(SourceKind::stabs, binary).empty()) return compare(SourceKind::stabs, binary);

  // These two only repeat part of a debug file. They speak against an index if it was made from another of their kind,
  // and are no reason to do without one.
  InfoAtHand lesser;
  const auto weigh = [&](SourceKind kind, const Binary* file) {
    const bool is_comparable =
        file != nullptr && !bytes_of_lines(kind, *file).empty() && !KnownSources(provenance, kind).is_empty();
    if (is_comparable && lesser.differing_file.empty()) lesser.differing_file = compare(kind, *file).differing_file;
  };
  weigh(SourceKind::pclntab, &binary);
  if (!provenance.sources.empty() && provenance.sources[0].kind == SourceKind::breakpad)
    weigh(SourceKind::breakpad, find_breakpad_file(search));
  return lesser;
}

std::optional<SourceKind> source_kind_of(const Home& home) {
  switch (home.kind) {
    case HomeKind::pdb: return SourceKind::pdb;
    case HomeKind::stabs: return SourceKind::stabs;
    case HomeKind::pclntab: return SourceKind::pclntab;
    case HomeKind::breakpad: return SourceKind::breakpad;
    default:
      return home.file != nullptr && home.file->has_dwarf() && home.kind != HomeKind::dwz
                 ? std::optional(SourceKind::dwarf)
                 : std::nullopt;
  }
}

}  // namespace

index::Fingerprint fingerprint_of(SourceKind kind, const Binary& file) {
  const std::vector<Bytes> parts = bytes_of_lines(kind, file);
  u32 checksum = 0;
  for (const Bytes part : parts) checksum = crc32_of(part, checksum);
  return {total_size_of(parts), checksum};
}

std::string source_path_of(const Binary& file) {
  return Origin{.path = real_path(file.path()), .member = file.origin().member}.name();
}

index::SourceFile describe_source(SourceKind kind, const Binary& file) {
  index::SourceFile source{.kind = kind, .path = source_path_of(file)};
  // The mark comes first, so that a change while the file is read makes it useless and not wrong.
  if (const u64 mark = mark_of(file)) source.change_marks.push_back(mark);
  source.fingerprint = fingerprint_of(kind, file);
  return source;
}

std::vector<index::SourceFile> describe_sources(Search& search) {
  std::vector<index::SourceFile> sources;
  for (const Home& home : search.homes()) {
    const std::optional<SourceKind> kind = home.status == HomeStatus::found ? source_kind_of(home) : std::nullopt;
    if (kind) sources.push_back(describe_source(*kind, home.file != nullptr ? *home.file : search.binary()));
  }
  ignoring_damage([&] {
    const DebugMapObjects objects(search);
    std::set<const Binary*> seen{nullptr};
    for (size_t index = 0; index < objects.map().objects().size(); ++index) {
      const Binary* object = usable_object(objects, index);
      if (seen.insert(object).second) sources.push_back(describe_source(SourceKind::debug_map, *object));
    }
  });
  std::ranges::stable_sort(sources, {}, &index::SourceFile::kind);
  return sources;
}

InfoAtHand compare_info_at_hand(Search& search, const index::Provenance& provenance) {
  Search offline(search.shared_binary(), search.context());
  offline.stay_offline();
  InfoAtHand at_hand;
  ignoring_damage([&] { at_hand = compare_best_source(offline, provenance); });
  for (std::string& warning : offline.take_warnings()) search.warn(std::move(warning));
  return at_hand;
}

}  // namespace inspect
