#include "traces/log_summary.h"

#include "locate/folder_index.h"
#include "support/packed.h"
#include "support/text.h"

namespace inspect {
namespace {

/// Apple and Android publish no lines for these, and every report has dozens.
bool is_system_image(const ImageDescription& image) {
  if (image.identity.kind == Identity::Kind::uuid)
    return image.path.starts_with("/System/") || image.path.starts_with("/usr/lib/");
  return image.path.starts_with("/apex/") || image.path.starts_with("/system/");
}

std::string label_of(const ImageDescription& image) {
  const std::string name = image.path.empty() ? "an unknown image" : image.path;
  return image.identity ? fmt::format("{} ({})", name, image.identity.describe()) : name;
}

/// ELF's `e_type`, in either byte order, and Mach-O's `filetype` are both 4 for a core.
bool is_start_of_core(std::string_view start) {
  using namespace std::string_view_literals;
  if (start.size() < 18) return false;
  if (start.starts_with("\177ELF")) return start.substr(16, 2) == "\4\0"sv || start.substr(16, 2) == "\0\4"sv;
  return start.substr(1, 3) == "\xfa\xed\xfe" && start.substr(12, 4) == "\4\0\0\0"sv;
}

std::string_view kind_of_binary(std::string_view start) {
  if (is_start_of_core(start)) return "a core; use `xinspect stack`";
  if (start.starts_with("\177ELF")) return "an ELF file";
  if (start.starts_with("MDMP")) return "a minidump; use `xinspect stack`";
  if (start.starts_with("ElfFile")) return "a Windows event log (.evtx); export it as text";
  if (start.starts_with("LPKSHHRH")) return "a systemd journal; pass it through `journalctl --file`";
  if (start.starts_with("Microsoft C/C++ MSF")) return "a PDB";
  if (start.starts_with("!<arch>\n")) return "an archive";
  if (start.find('\0') == std::string_view::npos) return {};
  if (start.starts_with("MZ")) return "a PE file";
  if (start.starts_with("bplist")) return "a binary property list";
  for (const std::string_view magic : {"\xcf\xfa\xed\xfe", "\xce\xfa\xed\xfe", "\xca\xfe\xba\xbe"}) {
    if (start.starts_with(magic)) return "a Mach-O file";
  }
  return {};
}

/// ASCII text in UTF-16 has a NUL in every other byte.
bool looks_like_utf16(std::string_view start) {
  constexpr size_t sample = 8;
  if (start.size() < sample) return false;
  for (size_t index = 0; index + 1 < sample; ++index) {
    if ((start[index] == '\0') == (start[index + 1] == '\0')) return false;
  }
  return true;
}

}  // namespace

void LogSummary::add(const ProcessState& process) {
  // Nobody reads a longer list, and a log that never ends must not fill the memory with one.
  constexpr size_t most_images = 10'000;
  for (const ImageRecord& record : process.records()) {
    const ImageDescription& image = record.description;
    const std::string key = image.identity ? image.identity.text() : image.path + std::string(image.why_unidentified);
    if (record.frames == 0 || (images_.size() == most_images && !by_key_.contains(key))) continue;
    const auto [entry, is_new] = by_key_.try_emplace(key, images_.size());
    if (is_new)
      images_.push_back(
          {.label = label_of(image),
           .is_system_image = is_system_image(image),
           .is_unidentified = record.status() == ImageStatus::missing && !image.why_unidentified.empty()});
    Counts& counts = images_[entry->second];
    if (!counts.reason || (counts.unnamed == 0 && record.unnamed > 0)) counts.reason = record.shortfall;
    counts.frames += record.frames;
    counts.unnamed += record.unnamed;
    counts.with_lines += record.with_lines;
  }
}

std::vector<Reason> LogSummary::shortfalls(const SearchContext& search) const {
  std::vector<Reason> shortfalls;
  std::vector<std::string> unlisted;
  for (const Counts& image : images_) {
    const auto add = [&](std::string_view what, u64 count) {
      shortfalls.push_back(make_reason(image.reason ? image.reason.code : ReasonCode::no_line, "{}: no {} for {}: {}",
                                       image.label, what, count_of(count, "frame"), image.reason.text));
    };
    if (image.unnamed > 0) {
      add("name", image.unnamed);
    } else if (image.with_lines > 0 || image.is_system_image) {
      continue;
    } else if (image.is_unidentified) {
      unlisted.push_back(image.label);
    } else {
      add("line", image.frames);
    }
  }
  if (!unlisted.empty()) {
    shortfalls.push_back(make_reason(
        ReasonCode::no_identity,
        "no lines for {}: the log does not identify them; name their files on the command line", join(unlisted, ", ")));
  }
  if (shortfalls.empty()) return shortfalls;
  for (const std::string& problem : search.folders().unreadable_under(search.options().debug_dirs))
    shortfalls.push_back({ReasonCode::unreadable_file, problem});
  return shortfalls;
}

Reason why_no_log(std::string_view start) {
  const Bytes bytes(reinterpret_cast<const u8*>(start.data()), start.size());
  if (const std::string_view kind = kind_of_binary(start); !kind.empty())
    return make_reason(ReasonCode::unsupported, "this is not a log, but {}", kind);
  if (const Packing packing = packing_of(bytes); packing != Packing::none)
    return make_reason(ReasonCode::unsupported, "this is not a log, but a {} file; unpack it first", name_of(packing));
  if (looks_like_utf16(start))
    return {ReasonCode::unsupported, "this seems to be UTF-16 with no byte-order mark; convert it to UTF-8"};
  return {};
}

}  // namespace inspect
