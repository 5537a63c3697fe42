#include "locate/debug_map_dates.h"

#include "debuginfo/dwarf/info_file.h"
#include "debuginfo/dwarf/unit.h"
#include "support/path.h"

namespace inspect {
namespace {

constexpr i64 one_second = 1'000'000'000;

/// How far apart the dates of one copy or checkout may be. One that puts an object back at the very path that the map
/// records is rare, and a compiler always does that.
constexpr i64 slack_in_place = one_second, slack_elsewhere = 600 * one_second;

/// 0 if it came from no regular file.
i64 date_of_file(const Binary& binary) {
  return binary.origin().file != nullptr ? binary.origin().file->stamp().modified_nanoseconds : 0;
}

/// In an archive that was made to be reproducible, a member has 0 or a count of its namesakes.
bool is_real_date(u64 seconds) { return seconds >= 100'000'000 && seconds <= 9'000'000'000; }

i64 date_of_object(const Binary& object) {
  const i64 seconds = object.origin().modified;
  const bool has_own = !object.origin().member.empty() && is_real_date(static_cast<u64>(seconds));
  return has_own ? seconds * one_second : date_of_file(object);
}

bool has_recorded_date(const stabs::MapObject& listed, i64 date) {
  return listed.timestamp != 0 && listed.timestamp == static_cast<u64>(date / one_second);
}

/// The files of its line tables, headers included.
std::vector<std::string> sources_of(const Binary& object, const stabs::MapObject& listed) {
  std::vector<std::string> paths{listed.source()};
  ignoring_damage([&] {
    const dwarf::InfoFile file(object.debug_sections(), /*is_split=*/false);
    for (const u64 offset : file.directory().offsets) {
      const dwarf::Unit& unit = file.unit_at(offset);
      // Only DWARF 5 has a file 0.
      for (u64 number = 0; number == 0 || !unit.file_path(number).empty(); ++number)
        paths.emplace_back(unit.file_path(number));
    }
  });
  return paths;
}

}  // namespace

bool is_dated_after_link(const Binary& object, const stabs::MapObject& listed, const Binary& image) {
  const i64 date = date_of_object(object);
  return date_of_file(image) != 0 && date > date_of_file(image) && !has_recorded_date(listed, date);
}

SiblingDates read_sibling_dates(const stabs::DebugMap& map, const Binary& image) {
  SiblingDates dates;
  for (const stabs::MapObject& listed : map.objects()) {
    const FileStamp stamp = listed.member.empty() ? FileStamp::of(std::string(listed.path)) : FileStamp();
    if (!stamp) continue;
    dates.has_older |= stamp.modified_nanoseconds <= date_of_file(image);
    if (dates.is_original_tree || !is_real_date(listed.timestamp)) continue;
    // An edit to a header has every object compiled again, and leaves their own sources alone.
    const FileStamp source = FileStamp::of(listed.source());
    dates.is_original_tree = has_recorded_date(listed, stamp.modified_nanoseconds) ||
                             (source && source.modified_nanoseconds / one_second <= static_cast<i64>(listed.timestamp));
  }
  return dates;
}

std::string why_recompiled(const Binary& object, const stabs::MapObject& listed, const Binary& image,
                           const std::function<SiblingDates()>& siblings) {
  const i64 compiled = date_of_object(object);
  if (has_recorded_date(listed, compiled)) return {};
  const bool is_in_place = is_absolute_path(listed.path) && object.path() == listed.path;
  // Signing or stripping a binary renews its date, so the date that ld64 records is better where it can be trusted.
  const bool is_by_record = is_in_place && is_real_date(listed.timestamp) &&
                            listed.timestamp < static_cast<u64>(compiled / one_second) && siblings().is_original_tree;
  if (!is_by_record && !is_dated_after_link(object, listed, image)) return {};
  const i64 linked = is_by_record ? static_cast<i64>(listed.timestamp + 1) * one_second : date_of_file(image);
  if (!is_by_record && compiled - linked < (is_in_place ? slack_in_place : slack_elsewhere)) return {};

  bool has_source = false;
  for (const std::string& path : sources_of(object, listed)) {
    const FileStamp source = FileStamp::of(path);
    if (!source) continue;
    has_source |= base_name(path) == base_name(listed.source());
    // A copy that was put aside before the edit is the object that was linked.
    if (source.modified_nanoseconds > linked && (is_in_place || source.modified_nanoseconds <= compiled))
      return fmt::format("was compiled again after the link, and {} has changed too, so its lines may have moved",
                         path);
  }
  if (has_source || !is_in_place || !listed.member.empty() || !siblings().has_older) return {};
  return "is newer than the binary though other objects are not, so it may have been compiled again with its lines "
         "moved";
}

}  // namespace inspect
