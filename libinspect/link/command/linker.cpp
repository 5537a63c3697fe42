#include "link/command/linker.h"

#include <algorithm>
#include <array>

#include "link/command/programs.h"
#include "support/error.h"
#include "support/path.h"
#include "support/text.h"
#include "support/words.h"

namespace inspect::link {
namespace {

struct Known {
  Linker newest;
  Format format;
  std::string_view id;
  std::string_view title;
  /// What comes just before the version in the banner.
  std::string_view mark;
};

/// In the order of Family.
constexpr std::array<Known, 10> known{{
    {{Family::lld, 2200}, Format::elf, "lld", "lld", "LLD "},
    {{Family::bfd, 246}, Format::elf, "bfd", "GNU ld", "GNU ld "},
    {{Family::gold, 240}, Format::elf, "gold", "gold", "GNU gold "},
    {{Family::mold, 240}, Format::elf, "mold", "mold", "mold "},
    {{Family::ld64, 95600}, Format::macho, "ld64", "ld64", "PROJECT:ld64-"},
    {{Family::ld64_lld, 2200}, Format::macho, "ld64.lld", "ld64.lld", "LLD "},
    {{Family::lld_link, 2200}, Format::coff, "lld-link", "lld-link", "LLD "},
    {{Family::msvc, 1400}, Format::coff, "link", "link.exe", "Linker Version "},
    {{Family::lld_mingw, 2200}, Format::coff, "lld", "MinGW lld", "LLD "},
    {{Family::bfd_mingw, 240}, Format::coff, "bfd", "MinGW GNU ld", "GNU ld "},
}};

const Known& entry_of(Family family) { return known[static_cast<size_t>(family)]; }

/// Takes the digits at the start of `text`.
std::optional<u64> take_number(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits.size() <= 6 ? parse_decimal(digits) : std::nullopt;
}

std::optional<unsigned> parse_version(std::string_view text) {
  const auto major = take_number(text);
  if (!major) return std::nullopt;
  if (!text.starts_with('.')) return *major * 100;
  text.remove_prefix(1);
  return *major * 100 + take_number(text).value_or(0) % 100;
}

/// Vendors put their own release, in brackets, before GNU ld's version. gold has the binutils' version there.
std::optional<unsigned> version_in(std::string_view text, Family family) {
  const bool is_gnu_ld = family == Family::bfd || family == Family::bfd_mingw;
  if (const size_t close = text.rfind(") "); is_gnu_ld && close != text.npos) text.remove_prefix(close);
  return parse_version(text.substr(std::min(text.find_first_of("0123456789"), text.size())));
}

}  // namespace

Format Linker::format() const { return entry_of(family).format; }

std::string_view Linker::id() const { return entry_of(family).id; }

std::string Linker::describe() const {
  const Known& entry = entry_of(family);
  if (family == Family::msvc) return "link.exe, taken to follow lld-link";
  const bool goes_by_major_number = entry.newest.version % 100 == 0;
  if (goes_by_major_number) return fmt::format("{} {}", entry.title, version / 100);
  return fmt::format("{} {}.{}", entry.title, version / 100, version % 100);
}

std::vector<Linker> Linker::peers() const {
  std::vector<Linker> peers;
  // lld-link and link.exe share one set of rules, so neither has anything to add.
  if (has_microsoft_options()) return peers;
  for (const Known& other : known) {
    const bool takes_command = other.format == format() && !other.newest.has_microsoft_options();
    if (takes_command && other.newest.family != family) peers.push_back(other.newest);
  }
  return peers;
}

Linker Linker::ported_to(Format format, bool has_microsoft_options) const {
  if (format != Format::coff) return *this;
  if (family == Family::lld || family == Family::lld_link) {
    return {has_microsoft_options ? Family::lld_link : Family::lld_mingw, version};
  }
  return family == Family::bfd && !has_microsoft_options ? Linker{Family::bfd_mingw, version} : *this;
}

std::string_view title_of(Format format) {
  return format == Format::elf ? "ELF" : format == Format::macho ? "Mach-O" : "COFF";
}

Linker linker_named(std::string_view name) {
  const std::string lower = to_lower(name);
  const std::string_view full = std::string_view(lower).substr(lower.starts_with("ld.") ? 3 : 0);
  Names ids;
  for (const Known& candidate : known) {
    if (std::ranges::count(ids, candidate.id) == 0) ids.emplace_back(candidate.id);
    if (!full.starts_with(candidate.id)) continue;
    const std::string_view rest = full.substr(candidate.id.size());
    if (rest.empty() || rest == ".exe") return candidate.newest;
    const auto version = rest.starts_with('-') ? parse_version(rest.substr(1)) : std::nullopt;
    if (version) return {candidate.newest.family, *version};
  }
  fail("the linker {} is not one of {}; a version may follow, as in lld-12 or bfd-2.35", name, join(ids, ", "));
}

Linker linker_from_program(std::string_view program, Format format) {
  const std::string_view name = base_name(program);
  const auto has = [&](std::string_view part) { return name.find(part) != name.npos; };
  if (!has("lld")) {
    if (is_microsoft_linker(name)) return entry_of(Family::msvc).newest;
    if (format == Format::macho) return entry_of(Family::ld64).newest;
    return entry_of(has("gold") ? Family::gold : has("mold") ? Family::mold : Family::bfd).newest;
  }
  Linker linker = entry_of(format == Format::macho ? Family::ld64_lld : Family::lld).newest;
  linker.version = parse_version(name.substr(name.rfind('-') + 1)).value_or(linker.version);
  return linker;
}

std::optional<Linker> linker_from_banner(std::string_view banner, Format format) {
  for (const std::string& line : split_lines(banner)) {
    for (const Known& candidate : known) {
      const size_t place = line.find(candidate.mark);
      if (place == line.npos || candidate.format != format) continue;
      const Family family = candidate.newest.family;
      if (const auto version = version_in(line.substr(place + candidate.mark.size()), family)) {
        return Linker{family, *version};
      }
    }
    // The linker that Xcode 15 brought calls itself ld or dyld, and carries on ld64's numbering.
    for (const std::string_view mark : {"PROJECT:ld-", "PROJECT:dyld-"}) {
      const size_t place = line.find(mark);
      const auto version = place == line.npos ? std::nullopt : parse_version(line.substr(place + mark.size()));
      if (version) return Linker{Family::ld64, *version};
    }
  }
  return std::nullopt;
}

}  // namespace inspect::link
