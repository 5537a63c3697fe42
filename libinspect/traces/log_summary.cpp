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

std::string_view kind_of_binary(std::string_view start) {
  if (start.starts_with("\177ELF")) return "an ELF file";
  if (start.starts_with("MDMP")) return "a minidump";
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

std::vector<Reason> shortfalls_of(const ImageNamer& namer, const SearchContext& search) {
  std::vector<Reason> shortfalls;
  std::vector<std::string> unlisted;
  for (const ImageNamer::Tally& tally : namer.tallies()) {
    const auto add = [&](std::string_view what, u64 count) {
      shortfalls.push_back(make_reason(tally.reason ? tally.reason.code : ReasonCode::no_line, "{}: no {} for {}: {}",
                                       label_of(tally.image), what, count_of(count, "frame"), tally.reason.text));
    };
    if (tally.unnamed > 0) {
      add("name", tally.unnamed);
    } else if (tally.frames == 0 || tally.with_lines > 0 || is_system_image(tally.image)) {
      continue;
    } else if (tally.module == nullptr && !tally.image.why_unidentified.empty()) {
      unlisted.push_back(label_of(tally.image));
    } else {
      add("line", tally.frames);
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

std::vector<std::string> warnings_about(const ImageNamer::Tally& tally) {
  if (tally.module == nullptr || tally.frames == 0) return {};
  std::vector<std::string> warnings = tally.module->search().take_warnings();
  if (!tally.inferred_bases.empty()) {
    warnings.push_back(
        fmt::format("the log does not say where {} was loaded; {:#x} was inferred, as the one address that puts every "
                    "return address after a call",
                    tally.module->binary().name(), tally.inferred_bases.back()));
  } else if (tally.doubt && !tally.is_doubtful) {
    warnings.push_back(tally.doubt.text);
  }
  return warnings;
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
