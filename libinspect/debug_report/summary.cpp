#include "debug_report/summary.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect {
namespace {

/// A dSYM is known by its bundle's name.
std::string short_path(const Home& home) {
  const size_t inside = home.path.rfind("/Contents/Resources/DWARF/");
  return home.kind == HomeKind::dsym ? home.path.substr(0, inside) : home.path;
}

std::string why_none(const DebugReport& found) {
  if (found.binary.is_managed()) return "There are no lines: this is a .NET assembly, which is not read";
  if (const Home* outside = found.find(Home::Objection::outside))
    return fmt::format("The debug info does not ship: it is in {}, outside the folders that were named",
                       short_path(*outside));
  if (!found.damage.empty()) return "There are no lines, because the debug info is damaged: " + found.damage.front();
  if (found.dwarf)
    return fmt::format("There are no lines: the DWARF in {} has no line table", short_path(*found.dwarf));
  if (const Home* pdb = found.find(HomeKind::pdb))
    return fmt::format("There are no lines: {} has only names", pdb->path);
  if (const Home* symbols = found.find(HomeKind::breakpad))
    return fmt::format("There are no lines: {} has only names", symbols->path);
  if (found.map_objects.wanted != 0 && found.find(HomeKind::dsym, HomeStatus::mismatch) == nullptr) {
    return fmt::format("There are no lines: the debug map names {}, and none is as it was when linked",
                       count_of(found.map_objects.wanted, "object file"));
  }
  if (found.mini_debug_info_problem) return "There are no lines, and " + found.mini_debug_info_problem.text;
  const Home* failure = most_telling_failure(found.homes);
  if (failure == nullptr) return "No debug info was found: the binary was built without it, or stripped";
  if (failure->status == HomeStatus::missing) {
    return fmt::format("There are no lines: the binary names the debug file {}, which was not found",
                       base_name(failure->path));
  }
  const bool is_stale = failure->status == HomeStatus::mismatch;
  return fmt::format("There are no lines: {} {}", short_path(*failure),
                     is_stale ? "is from another build" : failure->detail);
}

std::string dwarf_place(const DebugReport& found) {
  const bool is_embedded = found.dwarf->kind == HomeKind::embedded;
  std::string text = !is_embedded                                  ? short_path(*found.dwarf)
                     : found.binary.kind() == FileKind::debug_info ? "this debug file"
                                                                   : "the binary itself";
  if (found.dwarf->status == HomeStatus::mismatch) text += " (from another build)";
  if (found.supplements.wanted != 0) text += " and a dwz file";
  if (found.split_units.wanted != 0) text += " and " + count_of(found.split_units.wanted, "split unit");
  return text;
}

std::string place_of(const DebugReport& found) {
  switch (found.best_source()) {
    case SourceKind::dwarf: return dwarf_place(found);
    case SourceKind::debug_map: return count_of(found.map_objects.wanted, "object file") + ", through the debug map";
    case SourceKind::pdb: {
      const Home* home = found.find(HomeKind::pdb);
      return home != nullptr ? home->path : "a PDB from another build";
    }
    case SourceKind::breakpad: {
      const Home* home = found.find(HomeKind::breakpad);
      return home != nullptr ? home->path + ", a Breakpad symbol file" : "a Breakpad symbol file from another build";
    }
    case SourceKind::stabs: return "the binary itself, as stabs";
    default: return "Go's pclntab alone, which has lines but no variables";
  }
}

/// What is wrong with debug info that gives some lines. Empty if nothing is.
std::string shortfall_of(const DebugReport& found) {
  const Home* outside = found.find(Home::Objection::outside);
  if (outside != nullptr && found.has_lost_files()) return outside->verdict();
  if (const Home* object = found.find(Home::Objection::recompiled); object != nullptr && !found.is_usable())
    return object->verdict();
  if (!found.is_usable())
    return fmt::format("{} of them cannot be used, so part of the code has no lines", found.map_objects.lost());
  if (!found.damage.empty()) return "the rest is damaged: " + found.damage.front();
  if (found.split_units.lost() != 0) {
    return fmt::format("{} of those cannot be used, so there are lines without inlined calls or variables",
                       found.split_units.lost());
  }
  if (found.supplements.lost() != 0)
    return "the dwz file cannot be used, so there are lines without all of their names";
  if (found.lacks_main) return "it has no lines for main, and may cover only libraries";
  if (found.lacks_coverage()) return describe(*found.coverage);
  if (found.best_source() != SourceKind::dwarf || !found.has_zdebug()) return {};
  if (found.binary.format() == Format::macho) return "it is packed in a way that Apple's tools cannot read";
  return "it is packed in a way that LLVM's tools cannot read";
}

}  // namespace

std::string summary_of(const DebugReport& found) {
  if (found.rests_on_index()) {
    return fmt::format("Lines are in {}, which was {}{}.",
                       found.travels() ? "this index" : "the index " + found.index->file->name(),
                       describe_origin(found.index->provenance),
                       found.lacks_main         ? ", but it has none for main"
                       : found.lacks_coverage() ? ", but " + describe(*found.coverage)
                                                : "");
  }
  if (found.sources.empty()) return why_none(found) + ".";
  const std::string shortfall = shortfall_of(found);
  if (!shortfall.empty()) return fmt::format("Debug info is in {}, but {}.", place_of(found), shortfall);
  if (found.binary.kind() == FileKind::debug_info) return fmt::format("Debug info is in {}.", place_of(found));
  return fmt::format("Debug info is in {}, so it {} with a copy of the binary.", place_of(found),
                     found.travels() ? "travels" : "will not travel");
}

std::string describe(const DwarfSegment& segment) {
  const std::string_view access =
      segment.has_no_access ? "is mapped with no access" : "is mapped with access, which tools do not need";
  if (!segment.is_before_linkedit) {
    return fmt::format("{}, and does not lie before __LINKEDIT, so codesign will refuse the file", access);
  }
  return fmt::format("{}, and lies before __LINKEDIT, where {}", access,
                     segment.is_signed       ? "the code signature covers it"
                     : segment.has_signature ? "the code signature should cover it and does not"
                                             : "a code signature would cover it");
}

}  // namespace inspect
