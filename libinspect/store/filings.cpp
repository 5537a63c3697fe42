#include "store/filings.h"

#include <algorithm>

#include "debuginfo/breakpad/file.h"
#include "locate/links.h"
#include "object/breakpad_binary.h"

namespace inspect::store {
namespace {

size_t count_symbols(const Binary& file) {
  size_t count = 0;
  ignoring_damage([&] { count = file.symbols().size(); });
  return count;
}

auto merit_as_debug_file(const Binary& file) {
  bool stands_alone = false;
  ignoring_damage([&] { stands_alone = !read_supplement_link(file); });
  return std::tuple(file.has_dwarf(), count_symbols(file) != 0, stands_alone, file.debug_sections().all().size());
}

}  // namespace

Filing breakpad_filing(const Binary& file) {
  return {std::string(name_of(Part::breakpad)), &file,
          breakpad_path(breakpad_file_of(file).header().name, file.identity())};
}

std::vector<Filing> filings_of(const DebugReport& report, const ImageNames& names, Search& search) {
  const Binary& binary = report.binary;
  const Identity& identity = binary.identity();
  std::vector<Filing> filings;
  const auto add = [&](std::string_view name, const Binary& file, std::string named_path = {}) {
    if (std::ranges::count(filings, name, &Filing::name) == 0)
      filings.push_back({std::string(name), &file, std::move(named_path)});
  };
  // Where one file is two parts, the first holds it and the second is a link.
  if (binary.format() == Format::pe && has_code(binary)) add(name_of(Part::executable), binary, image_path(names));
  if (report.dwarf) add(name_of(Part::debuginfo), *report.dwarf->file);
  if (has_code(binary)) add(name_of(Part::executable), binary);

  for (const Home& home : report.homes) {
    if (home.file == nullptr) continue;
    const Binary& file = *home.file;
    if (home.kind == HomeKind::pdb) {
      add(report.dwarf ? pdb_name : name_of(Part::debuginfo), file, pdb_path(names.pdb, identity));
    } else if (home.kind == HomeKind::breakpad) {
      add(name_of(Part::breakpad), file, breakpad_filing(file).named_path);
    } else if (home.kind == HomeKind::dwz && file.identity()) {
      add(dwz_name, file);
    } else if (home.kind == HomeKind::dwz) {
      search.warn(file.name() + " has no build ID to be filed by, so only the index has its names");
    } else if (home.kind == HomeKind::dwp) {
      add("debuginfo.dwp", file);
    } else if (home.kind == HomeKind::dwo) {
      add(fmt::format("{:016x}.dwo", dwarf::split_unit_ids(file.debug_sections()).at(0)), file);
    }
  }
  // A debug file with no DWARF still has the symbols.
  if (filings.empty()) add(name_of(Part::debuginfo), binary);
  return filings;
}

bool is_fuller_form(const Filing& offered, const Binary& stored) {
  const Binary& file = *offered.file;
  if (offered.name == name_of(Part::executable)) {
    // More symbols are not worth a second copy of the DWARF, since the debug file has them too.
    if (file.sections().empty() != stored.sections().empty()) return stored.sections().empty();
    return !file.has_dwarf() && count_symbols(file) > count_symbols(stored);
  }
  if (file.format() != stored.format()) return file.has_dwarf();
  if (file.format() == Format::pdb || file.format() == Format::breakpad)
    return file.origin().bytes.size() > stored.origin().bytes.size();
  if (offered.name.ends_with(".dwp"))
    return dwarf::split_unit_ids(file.debug_sections()).size() > dwarf::split_unit_ids(stored.debug_sections()).size();
  return merit_as_debug_file(file) > merit_as_debug_file(stored);
}

}  // namespace inspect::store
