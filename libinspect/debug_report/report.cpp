#include "debug_report/report.h"

#include <algorithm>
#include <set>

#include "formats/macho/file.h"
#include "locate/debug_map_objects.h"
#include "locate/links.h"

namespace inspect {
namespace {

/// Asks for each file that the main DWARF refers to, in the order of its units.
void follow_references(const DwarfHomes& homes, unsigned threads, DebugReport& result) {
  if (homes.main() == nullptr) return;
  Problems ignored;  // Each failure is on record as a home, or comes up again in the survey.
  const auto count = [&](Tally& tally, const auto& find) {
    ++tally.wanted;
    tally.usable += attempt(ignored, find) ? 1 : 0;
  };
  if (homes.needs_supplementary()) count(result.supplements, [&] { homes.supplementary(); });
  attempt(ignored, [&] {
    for (const dwarf::SplitReference& unit : dwarf::split_references(homes.main()->debug_sections(), threads)) {
      count(result.split_units, [&] { homes.split_file(unit); });
    }
  });
}

void add_sources(const Module& module, unsigned threads, DebugReport& result) {
  for (const Module::Survey& survey : module.survey(threads)) {
    if (!survey.problem.empty()) result.damage.push_back(survey.problem);
    if (survey.abilities.lines) result.sources.push_back(survey.source);
    result.abilities.names |= survey.abilities.names;
    result.abilities.lines |= survey.abilities.lines;
    result.abilities.inlined_calls |= survey.abilities.inlined_calls;
  }
}

void count_map_objects(const Search& search, DebugReport& result) {
  for (const Home& home : result.homes) {
    // A binary with no map is on record under its own name.
    if (home.kind != HomeKind::debug_map || home.path == search.binary().name()) continue;
    const bool is_forced = home.status == HomeStatus::mismatch && search.options().allow_mismatch;
    ++result.map_objects.wanted;
    result.map_objects.usable += home.status == HomeStatus::found || is_forced ? 1 : 0;
  }
}

bool is_map_exact(const Search& search, const std::vector<Home>& homes) {
  std::set<std::string_view> found;
  for (const Home& home : homes) {
    if (home.kind == HomeKind::debug_map && home.status == HomeStatus::found) found.insert(home.path);
  }
  if (found.empty()) return false;
  const DebugMapObjects objects(search);
  std::set<std::pair<std::string, u64>> seen;
  return std::ranges::all_of(objects.map().objects(), [&](const stabs::MapObject& object) {
    const std::string name = Origin{.path = std::string(object.path), .member = std::string(object.member)}.name();
    return found.contains(name) && seen.emplace(name, object.timestamp).second;
  });
}

std::vector<SectionSize> sum_sections(const std::vector<Home>& homes) {
  std::vector<SectionSize> sizes;
  std::map<std::pair<HomeKind, std::string_view>, size_t> places;
  for (const Home& home : homes) {
    if (home.file == nullptr) continue;
    for (const auto& section : home.file->debug_sections().all()) {
      const auto [place, is_new] = places.try_emplace({home.kind, section->stored_name()}, sizes.size());
      if (is_new) sizes.push_back({home.kind, section->stored_name()});
      SectionSize& size = sizes[place->second];
      size.stored += section->stored_size();
      size.unpacked += section->size();
      size.compression = std::max(size.compression, section->compression());
    }
  }
  return sizes;
}

std::optional<DwarfSegment> describe_segment(const Binary& binary) {
  const macho::File* file = binary.macho();
  const macho::Segment* dwarf = file != nullptr ? file->find_segment("__DWARF") : nullptr;
  if (dwarf == nullptr || binary.kind() == FileKind::debug_info) return std::nullopt;
  constexpr u32 lc_code_signature = 0x1d;
  const macho::Segment* linkedit = file->find_segment("__LINKEDIT");
  auto signature = file->find_command(lc_code_signature);
  const bool has_signature = signature && signature->remaining() >= 4;
  return DwarfSegment{
      .has_no_access = dwarf->initial_protection == 0,
      .is_before_linkedit = linkedit != nullptr && fits(dwarf->offset, dwarf->file_size, linkedit->offset),
      .has_signature = has_signature,
      .is_signed = has_signature && fits(dwarf->offset, dwarf->file_size, signature->read_u32())};
}

bool has_stale_crc(const Binary& binary, const Home& home) {
  if (home.kind != HomeKind::debuglink || home.status != HomeStatus::found) return false;
  Problems ignored;
  std::optional<DebugLink> link;
  attempt(ignored, [&] { link = read_debug_link(binary); });
  return link && link->crc != crc32_of(home.file->origin().bytes);
}

/// MinGW's start-up code and many static libraries bring DWARF into a program that was compiled without -g.
bool lacks_main(const Module& module) {
  const SymbolIndex& symbols = module.symbols();
  const std::vector<const Symbol*> mains = symbols.named("main");
  // rustc writes `main` itself, and gives it no line.
  const auto is_rust = [](const Symbol* symbol) { return symbol->name().find("lang_start") != std::string_view::npos; };
  if (mains.size() != 1 || mains[0]->kind != SymbolKind::function) return false;
  Answer answer;
  module.find_code({{mains[0]->address}}, answer);
  return (answer.frames.empty() || answer.frames[0].file.empty()) && std::ranges::none_of(symbols.all(), is_rust);
}

}  // namespace

const Home* DebugReport::find(HomeKind kind, HomeStatus status) const {
  const auto found =
      std::ranges::find_if(homes, [&](const Home& home) { return home.kind == kind && home.status == status; });
  return found == homes.end() ? nullptr : &*found;
}

const Home* DebugReport::find(Home::Objection objection) const {
  const auto found = std::ranges::find(homes, objection, &Home::objection);
  return found == homes.end() ? nullptr : &*found;
}

bool DebugReport::has_lost_files() const {
  if (!damage.empty()) return true;
  if (!sources.empty()) return !are_sources_usable() || split_units.lost() != 0 || supplements.lost() != 0;
  // The binary does not point to a Breakpad file, so one from an earlier build is no loss.
  const Home* failure = most_telling_failure(homes);
  return map_objects.wanted != 0 ||
         (failure != nullptr && failure->is_turned_down() && failure->kind != HomeKind::breakpad);
}

bool DebugReport::is_go() const { return std::ranges::find(homes, HomeKind::pclntab, &Home::kind) != homes.end(); }

bool DebugReport::has_zdebug() const {
  const auto is_zdebug = [](const auto& section) { return section->stored_name().find("zdebug") != std::string::npos; };
  return dwarf && std::ranges::any_of(dwarf->file->debug_sections().all(), is_zdebug);
}

bool DebugReport::rests_on_index() const {
  if (index == nullptr || !index->provenance.abilities.lines) return false;
  const bool is_whole = are_sources_usable() && split_units.lost() == 0 && supplements.lost() == 0;
  const bool is_better = !index->provenance.sources.empty() && index->provenance.sources[0].kind < best_source();
  return sources.empty() || (index->provenance.is_complete && (!is_whole || is_better));
}

bool DebugReport::is_usable() const { return rests_on_index() || are_sources_usable(); }

bool DebugReport::are_sources_usable() const {
  return !sources.empty() && (best_source() != SourceKind::debug_map || map_objects.lost() == 0);
}

bool DebugReport::is_complete() const {
  if (lacks_coverage()) return false;
  if (rests_on_index()) return index->provenance.is_complete && !lacks_main;
  return is_usable() && damage.empty() && split_units.lost() == 0 && supplements.lost() == 0 && !lacks_main;
}

bool DebugReport::travels() const {
  if (rests_on_index()) return index->file == &binary;
  switch (best_source()) {
    case SourceKind::dwarf: return dwarf->file == &binary && split_units.wanted == 0 && supplements.wanted == 0;
    case SourceKind::pdb: return binary.format() == Format::pdb;
    case SourceKind::breakpad: return binary.format() == Format::breakpad;
    case SourceKind::stabs:
    case SourceKind::pclntab: return true;
    default: return false;
  }
}

DebugReport make_debug_report(const Module& module, unsigned threads) {
  DebugReport result{module.binary()};
  follow_references(module.dwarf_homes(), threads, result);
  add_sources(module, threads, result);
  if (module.index() != nullptr) {
    result.index = &module.index()->found();
    const Abilities& indexed = result.index->provenance.abilities;
    result.abilities = {result.abilities.names || indexed.names, result.abilities.lines || indexed.lines,
                        result.abilities.inlined_calls || indexed.inlined_calls};
  }
  result.homes = module.search().homes();
  if (const Binary* holder = module.dwarf_homes().main()) {
    result.dwarf = *std::ranges::find(result.homes, holder, &Home::file);
    result.has_stale_crc = has_stale_crc(result.binary, *result.dwarf);
  }
  result.mini_debug_info_problem = module.dwarf_homes().mini_debug_info_problem();
  count_map_objects(module.search(), result);
  result.is_map_exact = is_map_exact(module.search(), result.homes);
  result.lacks_main = result.is_usable() && lacks_main(module);
  result.sections = sum_sections(result.homes);
  result.segment = describe_segment(result.binary);
  return result;
}

void add_coverage(const Module& module, unsigned threads, double least_percent, DebugReport& report) {
  if (!report.is_usable()) return;
  report.coverage =
      measure_coverage(module, report.rests_on_index() ? SourceKind::none : report.best_source(), threads);
  report.least_coverage = least_percent;
  if (report.damage.empty() && !report.coverage->damage.empty()) report.damage.push_back(report.coverage->damage);
}

}  // namespace inspect
