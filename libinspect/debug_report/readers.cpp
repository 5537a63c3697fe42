// Who reads which layout. This table is the only place that says so; test/interop/test_readers.py runs the tools
// themselves against it.
#include "debug_report/readers.h"

#include <algorithm>
#include <array>

#include "base/reader.h"
#include "locate/store_layout.h"
#include "support/path.h"

namespace inspect {
namespace {

enum Trait : u32 {
  elf = 1 << 0,
  macho = 1 << 1,
  pe = 1 << 2,
  dwarf = 1 << 3,
  debug_map = 1 << 4,
  pdb = 1 << 5,
  stabs = 1 << 6,
  pclntab = 1 << 7,
  go = 1 << 8,
  zdebug = 1 << 9,
  dsym = 1 << 10,
  separate = 1 << 11,
  dwz = 1 << 12,
  split = 1 << 13,
  stale_crc = 1 << 14,
  debug_sup = 1 << 15,
  dwarf5_package = 1 << 16,
  renamed_dsym = 1 << 17,
  breakpad_file = 1 << 18,
  split_in_store = 1 << 19,
};

enum Tool : u32 {
  lldb = 1 << 0,
  atos = 1 << 1,
  dwarfdump = 1 << 2,
  gdb = 1 << 3,
  addr2line = 1 << 4,
  llvm_symbolizer = 1 << 5,
  perf = 1 << 6,
  delve = 1 << 7,
  windbg = 1 << 8,
};

constexpr std::array tool_names{"lldb", "atos",  "dwarfdump", "gdb", "addr2line", "llvm-symbolizer",
                                "perf", "delve", "windbg"};

struct Rule {
  u32 tools;
  /// The rule applies to a layout that has all of these.
  u32 traits;
  bool reads;
  std::string_view why;
  std::string_view evidence;
};

constexpr std::string_view tested = "tested with LLVM 22, gdb 13 and binutils 2.40";
constexpr std::string_view apple = "Apple's documentation of atos";
constexpr std::string_view go_reports = "reports in Go's issue tracker";
constexpr std::string_view delve_source = "Delve's source";
constexpr std::string_view microsoft = "Microsoft's debugger documentation";
constexpr std::string_view perf_runs = "perf gets its lines from addr2line";
constexpr std::string_view gnu_source = "gdb's source, which shares its file readers with addr2line";

/// For each tool, the first rule that applies decides.
constexpr Rule rules[] = {
    {atos, elf, false, "reads only Mach-O", apple},
    {atos, pe, false, "reads only Mach-O", apple},
    {perf, macho, false, "profiles only Linux programs", perf_runs},
    {perf, pe, false, "profiles only Linux programs", perf_runs},
    {windbg, macho, false, "does not debug macOS programs", microsoft},

    {lldb, breakpad_file, true, "reads a Breakpad symbol file that `target symbols add` names", tested},
    {~0U, breakpad_file, false, "does not read Breakpad symbol files", "the tools' lists of formats"},

    {delve, go | dwarf, true, "reads Go's DWARF, packed or not, on Linux, macOS and Windows", delve_source},
    {delve, go, false, "needs DWARF for variables and inlined calls", delve_source},
    {delve, 0, false, "debugs only Go programs", delve_source},
    {atos, pclntab, false, "does not read Go's pclntab", apple},
    {windbg, pclntab, false, "does not read Go's pclntab", microsoft},
    {~0U, pclntab, false, "does not read Go's pclntab", tested},

    {windbg, pdb, true, "reads PDBs", microsoft},
    {lldb | llvm_symbolizer, pdb, true, "reads PDBs", tested},
    {~0U, pdb, false, "does not read PDBs", tested},
    {windbg, pe | go, false, "reads PDBs, and not Go's DWARF", microsoft},
    {windbg, pe, false, "reads PDBs, and not DWARF in a Windows program", microsoft},
    {windbg, dwarf, true, "reads the DWARF of Linux programs since version 1.2402", microsoft},

    {gdb | addr2line, elf | stabs, true, "reads stabs", tested},
    {perf, elf | stabs, true, "reads stabs", perf_runs},
    {gdb, stabs, true, "reads stabs", gnu_source},
    {atos, stabs, false, "reads DWARF, and not stabs", apple},
    {windbg, stabs, false, "does not read stabs", microsoft},
    {~0U, stabs, false, "does not read stabs", tested},

    {lldb, debug_map, true, "follows debug maps", tested},
    {atos, debug_map, true, "follows debug maps", apple},
    {gdb, debug_map, true, "follows debug maps, in a build for macOS", gnu_source},
    {~0U, debug_map, false, "does not follow debug maps", tested},

    {atos, macho | zdebug, false, "does not unpack __zdebug sections, so ThreadSanitizer reports have no lines either",
     go_reports},
    {gdb | addr2line, macho | zdebug, false, "does not unpack __zdebug sections", go_reports},
    {lldb | dwarfdump | llvm_symbolizer, macho | zdebug, false, "does not unpack __zdebug sections", tested},
    {lldb | dwarfdump | llvm_symbolizer, zdebug, false, "does not unpack .zdebug sections", tested},
    {atos, dsym, true, "reads dSYMs", apple},
    {atos, macho, true, "reads a plain __DWARF segment", go_reports},
    {gdb | addr2line, macho, true, "reads it, in a build for macOS", gnu_source},
    {llvm_symbolizer, renamed_dsym, false, "finds only NAME.dSYM with NAME inside, unless it is given the file",
     tested},
    {~0U, dsym, true, "reads dSYMs", tested},

    {dwarfdump, separate, false, "does not look for debug files, but reads one that it is given", tested},
    {gdb | addr2line | llvm_symbolizer, stale_crc, false, "refuses a debug file whose CRC has changed", tested},
    {lldb | dwarfdump | llvm_symbolizer, dwz, false, "gets no names from a dwz file", tested},
    {addr2line, dwz, false, "gets wrong names or none from a dwz file", tested},
    {perf, dwz, false, "gets wrong names or none from a dwz file", perf_runs},
    {gdb, debug_sup, false, "reads dwz's GNU forms, but not those of DWARF 5", tested},
    {gdb | lldb | llvm_symbolizer, split_in_store, false, "does not find the split DWARF that a store keeps", tested},
    {gdb, dwarf5_package, false, "release 13 fails on a package of DWARF 5, though 16 reads it", tested},
    {addr2line, split, false, "gets lines, but no inlined calls, from split DWARF", tested},
    {perf, split, false, "gets lines, but no inlined calls, from split DWARF", perf_runs},
    {dwarfdump, split, false, "lists only the skeletons, but reads a split file that it is given", tested},
    {perf, 0, true, "reads DWARF", perf_runs},
    {~0U, 0, true, "reads DWARF", tested},
};

u32 format_traits(const DebugReport& found) {
  const Format format = found.binary.image_format();
  return (format == Format::elf ? elf : format == Format::macho ? macho : pe) | (found.is_go() ? go : 0U);
}

bool has_usual_dsym_name(const DebugReport& found) {
  const std::string& path = found.binary.path();
  return found.dwarf->path == fmt::format("{}.dSYM/Contents/Resources/DWARF/{}", path, base_name(path));
}

bool has_dwarf5_package(const DebugReport& found) {
  const Home* package = found.find(HomeKind::dwp);
  const DebugSection* index = package != nullptr ? package->file->debug_sections().find(".debug_cu_index") : nullptr;
  return index != nullptr && Reader(index->bytes(), package->file->order(), ".debug_cu_index").read_u16() == 5;
}

/// A store keeps it under names of its own, and other tools look only for those that the skeletons record.
bool has_split_dwarf_in_store(const DebugReport& found) {
  return std::ranges::any_of(found.homes, [&](const Home& home) {
    const bool is_split = home.kind == HomeKind::dwo || home.kind == HomeKind::dwp;
    return is_split && home.file != nullptr && store::is_in_folder_of(found.binary.identity(), home.path);
  });
}

u32 dwarf_traits(const DebugReport& found) {
  const auto when = [](bool holds, Trait trait) { return holds ? trait : 0U; };
  const HomeKind kind = found.dwarf->kind;
  return dwarf | when(found.has_zdebug(), zdebug) | when(kind == HomeKind::dsym, dsym) |
         when(kind != HomeKind::dsym && kind != HomeKind::embedded, separate) |
         when(found.supplements.wanted != 0, dwz) | when(found.split_units.wanted != 0, split) |
         when(found.has_stale_crc, stale_crc) |
         when(found.dwarf->file->debug_sections().find(".debug_sup") != nullptr, debug_sup) |
         when(has_dwarf5_package(found), dwarf5_package) | when(has_split_dwarf_in_store(found), split_in_store) |
         when(kind == HomeKind::dsym && !has_usual_dsym_name(found), renamed_dsym);
}

u32 source_traits(const DebugReport& found, SourceKind source) {
  switch (source) {
    case SourceKind::dwarf: return dwarf_traits(found);
    case SourceKind::debug_map: return debug_map;
    case SourceKind::pdb: return pdb;
    case SourceKind::breakpad: return breakpad_file;
    case SourceKind::stabs: return stabs;
    default: return pclntab;
  }
}

u32 relevant_tools(u32 traits) {
  const u32 native = (traits & elf) != 0     ? gdb | addr2line | perf
                     : (traits & macho) != 0 ? atos | dwarfdump
                                             : gdb | addr2line | windbg;
  return native | lldb | llvm_symbolizer | ((traits & go) != 0 ? delve : 0U);
}

/// A tool reads the binary if it reads any of its sources. Otherwise the best source gives the reason.
const Rule* rule_for(u32 tool, const DebugReport& found) {
  const Rule* verdict = nullptr;
  for (const SourceKind source : found.sources) {
    const u32 traits = format_traits(found) | source_traits(found, source);
    const Rule* rule = std::ranges::find_if(
        rules, [&](const Rule& row) { return (row.tools & tool) != 0 && (row.traits & traits) == row.traits; });
    if (rule->reads) return rule;
    if (verdict == nullptr) verdict = rule;
  }
  return verdict;
}

}  // namespace

std::vector<ReaderVerdict> judge_readers(const DebugReport& found) {
  constexpr std::string_view nothing = "there are no lines to read";
  const bool has_lines = !found.sources.empty() || found.rests_on_index();
  std::vector<ReaderVerdict> verdicts{
      {"xinspect", has_lines, has_lines ? "reads every place that it searches" : nothing, "this search", true}};
  for (size_t index = 0; index < tool_names.size(); ++index) {
    const u32 tool = 1U << index;
    const bool is_relevant = (relevant_tools(format_traits(found)) & tool) != 0;
    const Rule* rule = rule_for(tool, found);
    verdicts.push_back(rule != nullptr
                           ? ReaderVerdict{tool_names[index], rule->reads, rule->why, rule->evidence, is_relevant}
                           : ReaderVerdict{tool_names[index], false, nothing, "this search", is_relevant});
  }
  return verdicts;
}

}  // namespace inspect
