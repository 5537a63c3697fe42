// A unit owns the code that its ranges cover, the variables that it describes, and its own DWARF.
#include <algorithm>

#include "debuginfo/dwarf/batch.h"
#include "debuginfo/dwarf/declaration.h"
#include "debuginfo/dwarf/definitions.h"
#include "debuginfo/dwarf/ranges.h"
#include "debuginfo/dwarf/type_size.h"
#include "size/owners.h"
#include "support/parallel.h"
#include "support/path.h"
#include "symbolize/sources.h"

namespace inspect::size {
namespace {

using dwarf::Unit;

struct UnitName {
  std::string_view name;
  std::string_view folder;

  bool operator==(const UnitName&) const = default;
};

/// Some addresses of a unit, which for a function or a variable come with its name.
struct UnitRange {
  AddressRange range;
  UnitName unit;
  std::string_view symbol;
};

struct UnitFindings {
  UnitName name;
  std::vector<UnitRange> ranges;
  /// Offsets in `.debug_info` and `.debug_line`.
  AddressRange entries;
  AddressRange lines;
  Problems problems;
};

UnitName name_of(const Unit& unit) {
  UnitName name{dwarf::source_name_of(unit), unit.text(unit.root().compile_directory)};
  if (name.name.empty()) name.name = unit.text(unit.root().split_name);
  if (name.folder.empty() && unit.skeleton() != nullptr) name.folder = name_of(*unit.skeleton()).folder;
  return name;
}

class UnitSurveyor {
 public:
  UnitSurveyor(const Module& module, const dwarf::LinkedFiles& files, Wanted wanted, UnitFindings& found)
      : module_(module), files_(files), wanted_(wanted), found_(found) {}

  void survey(const Unit& unit) {
    const u16 tag = unit.root().tag;
    if ((tag != dwarf::tag::compile_unit && tag != dwarf::tag::skeleton_unit) || unit.is_module_reference()) return;
    const Unit* split = nullptr;
    attempt(found_.problems, [&] { split = files_.split_unit(unit); });
    const Unit& entries = split != nullptr ? *split : unit;
    found_.name = name_of(entries);
    found_.entries = {unit.header().offset, unit.header().end};
    if (unit.root().line_program) {
      Reader in = unit.file().reader(dwarf::SectionId::line).at(unit.root().line_program.number);
      u8 offset_size = 0;
      dwarf::take_contribution(in, offset_size);
      found_.lines = {unit.root().line_program.number, in.offset()};
    }
    // GCC's link-time optimisation makes units of its own, whose entries refer to those of the source files.
    is_artificial_ = found_.name.name == "<artificial>";
    const bool are_ranges_enough = !is_artificial_ && add_unit_ranges(unit);
    if (!are_ranges_enough || wanted_.symbols) add_functions(entries);
    add_variables(entries);
  }

 private:
  /// Linkers point dropped code at 0 or 1, where firmware has live code too. Returns false if that leaves a doubt.
  bool add_unit_ranges(const Unit& unit) {
    const dwarf::CodeAttributes& code = unit.root().code;
    if (!code.ranges && !code.high_pc) return !dwarf::may_describe(unit, dwarf::tag::subprogram);
    bool is_certain = true;
    dwarf::read_ranges(unit, code, ranges_);
    for (const auto& [range, anchor] : ranges_) {
      if (!files_.image().is_loaded(anchor)) continue;
      is_certain &= anchor > 1;
      if (anchor > 1) found_.ranges.push_back({range, found_.name, {}});
    }
    return is_certain;
  }

  void add_functions(const Unit& unit) {
    const auto index = dwarf::read_function_index(unit, dwarf::Thoroughness::everything, files_.image());
    if (!index.problem.empty()) found_.problems.push_back(index.problem);
    for (const auto& entry : index.ranges.entries()) {
      const dwarf::EntryReference function{&unit, index.functions[entry.value].entry};
      const std::string_view name = dwarf::read_name(function).text;
      if (entry.range.begin > 1 || is_kept(entry.range, name)) add(entry.range, function, name);
    }
  }

  void add_variables(const Unit& unit) {
    std::vector<dwarf::Variable> variables;
    dwarf::add_variables(unit, variables);
    for (const auto& [address, entry] : variables) {
      if (!files_.image().is_loaded(address)) continue;
      const std::string_view name = dwarf::read_name(entry).text;
      if (!name.empty() && !is_kept({address, address}, name)) continue;
      if (name.empty() && address == 0) continue;
      // An array with no bound has only its symbol's size.
      const auto symbols = module_.symbols().starting_at({address});
      const u64 size = !symbols.empty() && symbols[0]->size != 0 ? symbols[0]->size : dwarf::size_of(entry);
      add({address, address + size}, entry, name);
    }
  }

  bool is_kept(AddressRange range, std::string_view name) const {
    bool is_kept = false;
    ignoring_damage([&] { is_kept = files_.image().is_kept(range, name); });
    return is_kept;
  }

  void add(AddressRange range, dwarf::EntryReference entry, std::string_view name) {
    dwarf::Value origin;
    if (is_artificial_) {
      entry.unit->read_entry(entry.offset, [&](u16 attribute, const dwarf::Value& value) {
        if (attribute == dwarf::at::abstract_origin || attribute == dwarf::at::specification) origin = value;
      });
    }
    const dwarf::EntryReference source = entry.unit->reference(origin);
    // An inlined function's copy first refers to an abstract entry of this same unit.
    if (source.unit == entry.unit && source.offset < entry.offset && ++steps_ < 4) return add(range, source, name);
    steps_ = 0;
    const UnitName unit = source.unit != nullptr ? name_of(*source.unit) : found_.name;
    found_.ranges.push_back({range, unit.name.empty() ? found_.name : unit, name});
  }

  const Module& module_;
  const dwarf::LinkedFiles& files_;
  Wanted wanted_;
  UnitFindings& found_;
  bool is_artificial_ = false;
  unsigned steps_ = 0;
  std::vector<dwarf::CodeRange> ranges_;
};

/// A unit is called what the compiler was told, unless units from several folders were all called that.
class UnitOwners {
 public:
  UnitOwners(const std::vector<UnitFindings>& all, Claims& claims) : claims_(claims) {
    for (const UnitFindings& found : all) {
      const auto [entry, is_new] = only_folder_.emplace(found.name.name, found.name.folder);
      if (!is_new && entry->second != found.name.folder) entry->second.reset();
    }
  }

  u32 owner(const UnitName& unit) {
    if (last_owner_ != nobody && unit == last_) return last_owner_;
    const auto found = only_folder_.find(unit.name);
    const bool is_ambiguous = found != only_folder_.end() && !found->second;
    last_ = unit;
    return last_owner_ = claims_.owner(is_ambiguous ? join_path(unit.folder, unit.name) : std::string(unit.name));
  }

 private:
  Claims& claims_;
  std::unordered_map<std::string_view, std::optional<std::string_view>> only_folder_;
  UnitName last_;
  u32 last_owner_ = nobody;
};

/// Null unless the binary itself holds that section, and uncompressed.
const Part* own_dwarf_part(const Module& module, const Layout& layout, std::string_view name) {
  const Binary& binary = module.binary();
  const DebugSection* section = module.dwarf_homes().main() == &binary ? binary.debug_sections().find(name) : nullptr;
  if (section == nullptr || section->compression() != Compression::none) return nullptr;
  const Section* stored = binary.find_section(section->stored_name());
  return stored == nullptr ? nullptr : &layout.parts()[static_cast<size_t>(stored - binary.sections().data())];
}

}  // namespace

void claim_by_dwarf(const Module& module, const Layout& layout, Wanted wanted, Owners& owners) {
  const Binary* holder = module.dwarf_homes().main();
  if (holder == nullptr) return;
  const auto image = image_context(module, *holder);
  const dwarf::LinkedFiles files(holder->debug_sections(), *image);
  const unsigned threads = available_threads();
  dwarf::unpack_sections(files.main(), threads, [&] { module.symbols(); });
  const dwarf::InfoFile::Directory& directory =
      with_context(holder->name(), [&]() -> const auto& { return files.main().directory(); });
  std::vector<UnitFindings> all(directory.offsets.size());
  parallel_for(all.size(), threads, [&](size_t index, unsigned) {
    attempt(all[index].problems, [&] {
      const Unit& unit = files.main().unit_at(directory.offsets[index]);
      UnitSurveyor(module, files, wanted, all[index]).survey(unit);
      const dwarf::UnitHeader& header = unit.header();
      files.main().section(dwarf::SectionId::info).release(header.offset, header.end - header.offset);
    });
  });

  for (const std::string& problem : directory.problems) owners.problems.push_back(holder->name() + ": " + problem);
  const Part* info = own_dwarf_part(module, layout, ".debug_info");
  const Part* lines = own_dwarf_part(module, layout, ".debug_line");
  UnitOwners units(all, owners.units);
  for (const UnitFindings& found : all) {
    for (const std::string& problem : found.problems) owners.problems.push_back(holder->name() + ": " + problem);
    if (found.name.name.empty()) continue;
    for (const auto& [part, offsets] : {std::pair(info, found.entries), std::pair(lines, found.lines)}) {
      if (part == nullptr) continue;
      owners.units.add(part, {part->address + offsets.begin, part->address + offsets.end}, units.owner(found.name));
    }
    for (const UnitRange& piece : found.ranges) {
      const Part* part = layout.part_at(piece.range.begin);
      owners.units.add(part, piece.range, units.owner(piece.unit));
      if (wanted.symbols && !piece.symbol.empty()) {
        owners.symbols.add(part, piece.range, owners.symbols.owner(piece.symbol));
      }
    }
  }
}

}  // namespace inspect::size
