#include "images/source_text.h"

#include <algorithm>

#include "debuginfo/index/source_files.h"
#include "locate/stored_sources.h"
#include "object/index_binary.h"
#include "support/files.h"
#include "support/path.h"
#include "support/text.h"
#include "support/text_input.h"
#include "symbolize/module.h"

namespace inspect {
namespace {

/// Returns whether the text has the excerpt's own line.
bool cut_excerpt(std::string_view text, unsigned radius, SourceExcerpt& excerpt) {
  // Visual Studio saves a file as UTF-16 if it has letters that the code page lacks.
  const std::string decoded = has_utf16_mark(text) ? decoded_text(text) : "";
  text = without_bom(decoded.empty() ? text : decoded);
  excerpt.first_line = excerpt.line > radius ? excerpt.line - radius : 1;
  u64 number = 1;
  for (; !text.empty() && number <= u64{excerpt.line} + radius; ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    if (number >= excerpt.first_line) excerpt.lines.emplace_back(line.substr(0, line.size() - line.ends_with('\r')));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return number > excerpt.line;
}

}  // namespace

/// Returns whether the module has an index that lists them. The debug info stands in for a table that is damaged.
bool SourceText::read_index() {
  if (index_lists_files_) return *index_lists_files_;
  index_lists_files_ = false;
  ignoring_damage([&] {
    if (module_.index() == nullptr) return;
    const auto add = [&](const SourceRecord& record) { indexed_.emplace(module_.search().remap(record.path), record); };
    index_lists_files_ = index::read_source_files(index_file_of(*module_.index()->found().file), add);
  });
  return *index_lists_files_;
}

/// There are several only where an index answers alone, and the file changed between two units' compilations.
std::vector<SourceText::Version> SourceText::versions_of(ImageAddress address, std::string_view file) {
  std::vector<Version> indexed;
  std::vector<Version> in_unit;
  const auto add = [](std::vector<Version>& versions, const SourceRecord& record) {
    const std::string_view checksum = as_text(record.checksum);
    const auto same = std::ranges::find(versions, checksum, &Version::checksum);
    if (same == versions.end()) {
      versions.push_back({std::string(record.path), record.kind, std::string(checksum), std::string(record.text)});
    } else if (same->text.empty()) {
      same->text = record.text;
    }
  };
  if (read_index()) {
    for (auto [entry, end] = indexed_.equal_range(file); entry != end; ++entry) add(indexed, entry->second);
    if (indexed.size() <= 1 && is_absolute_path(file)) return indexed;
  }
  const std::string relative_tail = is_absolute_path(file) ? "" : fmt::format("/{}", file);
  module_.list_source_files({.address = address, .needs_evidence = true}, [&](const SourceRecord& record) {
    const std::string path = module_.search().remap(record.path);
    if (path == file || (!relative_tail.empty() && path.ends_with(relative_tail))) add(in_unit, record);
  });
  return in_unit.empty() ? indexed : in_unit;
}

/// A copy, because an editor may overwrite the file at any time.
SourceText::DiskFile& SourceText::read_file(const std::string& path) {
  constexpr u64 largest_source = 256 << 20;
  constexpr u64 most_kept = 32 << 20;
  const auto leads_there = [&](const PrefixMapping& mapping) {
    return reaches_network(mapping.to) && path.starts_with(mapping.to);
  };
  if (reaches_network(path) && std::ranges::none_of(module_.search().options().prefix_map, leads_there))
    fail(ReasonCode::unreadable_file, "no source: it is on a network share that no prefix map leads to");
  const auto known = disk_files_.find(path);
  if (known != disk_files_.end() && known->second.stamp == FileStamp::of(path)) return known->second;
  const auto file = with_context("no source", [&] { return MappedFile::open(path, PathOrigin::recorded); });
  if (file->bytes().size() > largest_source)
    fail(ReasonCode::over_limit, "no source: it is too large to be source text");
  if (bytes_kept_ > most_kept) {
    disk_files_.clear();
    bytes_kept_ = 0;
  }
  bytes_kept_ += file->bytes().size();
  return disk_files_[path] = {file->stamp(), std::string(as_text(file->bytes()))};
}

/// Sets the excerpt's match and its reason. Throws if there is no text that may be shown.
std::string_view SourceText::compiled_text(const std::vector<Version>& versions, const std::string& path,
                                           SourceExcerpt& excerpt) {
  const auto doubt = [&](ReasonCode code, std::string text) {
    excerpt.match = Match::doubtful;
    excerpt.problem = {code, std::move(text)};
  };
  if (!versions.empty()) excerpt.match = Match::proven;
  if (versions.size() == 1 && !versions[0].text.empty()) return versions[0].text;

  DiskFile& file = read_file(path);
  if (versions.empty()) {
    // A checkout elsewhere is newer than any build, so its date says nothing.
    const auto& built = module_.binary().origin().file;
    const bool is_in_place = module_.search().options().prefix_map.empty() && built != nullptr && built->stamp();
    if (is_in_place && file.stamp.modified_nanoseconds > built->stamp().modified_nanoseconds)
      doubt(ReasonCode::other_build, "the source is newer than the build, which has no checksum to compare it with");
    return file.contents;
  }
  const auto is_match = [&](const Version& version) {
    if (version.checksum.empty()) return version.text == file.contents;
    if (const auto known = file.verdicts.find(version.checksum); known != file.verdicts.end()) return known->second;
    const SourceRecord record{.kind = version.kind, .checksum = as_bytes(version.checksum)};
    return file.verdicts[version.checksum] = has_checksum(record, as_bytes(file.contents));
  };
  const auto matches = static_cast<size_t>(std::ranges::count_if(versions, is_match));
  if (matches == 0)
    fail(ReasonCode::other_build, "no source: the file has changed since the build; its checksum differs");
  if (matches < versions.size())
    doubt(ReasonCode::other_build, "several revisions of this file were compiled, and this code may be of another");
  return file.contents;
}

/// Null if no store or server has this very text.
const std::string* SourceText::stored_text(const Version& version) {
  constexpr size_t most_kept = 256;
  if (version.checksum.empty()) return nullptr;
  if (!stored_files_.contains(version.checksum)) {
    const SourceRecord record{.kind = version.kind, .checksum = as_bytes(version.checksum)};
    std::optional<std::string> text = with_context("no source", [&] {
      return find_stored_source(module_.search().context(), module_.binary().identity(), version.recorded_path,
                                [&](Bytes contents) { return has_checksum(record, contents); });
    });
    if (stored_files_.size() >= most_kept) stored_files_.clear();
    stored_files_[version.checksum] = std::move(text);
  }
  const std::optional<std::string>& text = stored_files_[version.checksum];
  return text ? &*text : nullptr;
}

SourceExcerpt SourceText::around(ImageAddress address, std::string_view file, u32 line, unsigned radius) {
  if (line == 0 || file.empty()) return {};
  const std::lock_guard lock(mutex_);
  try {
    SourceExcerpt excerpt{.line = line};
    const std::vector<Version> versions = versions_of(address, file);
    std::string_view text;
    try {
      text = compiled_text(versions, std::string(file), excerpt);
    } catch (const Error&) {
      const std::string* stored = versions.size() == 1 ? stored_text(versions[0]) : nullptr;
      if (stored == nullptr) throw;
      text = *stored;
    }
    if (!cut_excerpt(text, radius, excerpt))
      fail(ReasonCode::other_build, "the source is shorter than this; it has changed since the build");
    return excerpt;
  } catch (const Error& error) {
    return {.line = line, .problem = error.reason()};
  }
}

}  // namespace inspect
