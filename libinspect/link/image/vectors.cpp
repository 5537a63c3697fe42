// A Cortex-M takes its stack pointer and its first address from the start of the image, whatever the entry point is.
// A table that collection removes has its own report. These checks are for one that never was, or is in the wrong
// place.
#include <algorithm>
#include <set>

#include "base/reader.h"
#include "formats/elf/file.h"
#include "link/diagnosis/edits.h"
#include "link/image/examination.h"
#include "link/inputs/toolchain.h"
#include "link/tables/bounds.h"
#include "link/tables/implicit_tables.h"
#include "link/tables/regions.h"
#include "support/error.h"
#include "support/text.h"

namespace inspect::link {
namespace {

/// VTOR holds no lower bits.
constexpr u64 vector_alignment = 128;
/// Code that starts further below the table than this is in another memory.
constexpr u64 largest_flash = 2 << 20;

bool is_for_arm(const Graph& graph) {
  return std::ranges::any_of(graph.files,
                             [](const LinkedFile& file) { return file.object->target == u32{elf::em::arm} << 1; });
}

/// The addresses of the tables in a section: a word before each that holds the entry point, which is Thumb code.
std::vector<u64> vector_addresses(const Binary& image, const Section& section) {
  std::vector<u64> addresses;
  const u64 entry = image.elf() != nullptr ? image.elf()->header().entry : 0;
  for (Reader in(image.contents(section), image.order(), "a vector table"); (entry & 1) != 0 && in.remaining() >= 4;) {
    const u64 address = section.address + in.offset();
    if (in.read_u32() == entry) addresses.push_back(address - 4);
  }
  return addresses;
}

bool has_aligned_vectors(const Binary& image) {
  return std::ranges::any_of(image.sections(), [&](const Section& section) {
    return section.is_loaded &&
           std::ranges::any_of(vector_addresses(image, section), [](u64 at) { return at % vector_alignment == 0; });
  });
}

/// The lowest section that starts below the address in the same memory. Null if there is none.
const Section* section_below(const Binary& image, u64 address, bool only_code) {
  const Section* lowest = nullptr;
  for (const Section& section : image.sections()) {
    const bool is_below =
        section.is_loaded && section.size > 0 && section.address < address && address - section.address < largest_flash;
    if (is_below && (section.is_code || !only_code) && (lowest == nullptr || section.address < lowest->address))
      lowest = &section;
  }
  return lowest;
}

/// The label of Thumb code at this address. Null if a script names the address too, since a table may hold such a place
/// as a plain number.
const Symbol* thumb_label_at(const Binary& image, const Script& script, u64 address) {
  const Section* section = image.section_at({address});
  if (section == nullptr || !section->is_code) return nullptr;
  const Symbol* label = nullptr;
  const Symbol* mapping = nullptr;
  for (const Symbol& symbol : image.symbols()) {
    if (symbol.address > address || symbol.section == Symbol::no_section) continue;
    if (symbol.kind == SymbolKind::marker) {
      if (symbol.name_onwards.starts_with('$') && (mapping == nullptr || symbol.address >= mapping->address))
        mapping = &symbol;
    } else if (symbol.address == address) {
      if (std::ranges::count(script.assignments, symbol.name(), &Assignment::symbol) != 0) return nullptr;
      label = &symbol;
    }
  }
  return mapping != nullptr && mapping->name().starts_with("$t") ? label : nullptr;
}

class VectorCheck {
 public:
  explicit VectorCheck(ImageExamination& exam)
      : exam_(exam), graph_(exam.graph), script_(exam.link.script), entry_(graph_.find(exam.link.entry())) {}

  void check_presence() {
    if (!exam_.has_bitcode() && !is_for_arm(graph_)) return;
    const Placement* rule = expectant_rule();
    if (rule == nullptr || has_other_table()) return;
    ImageFinding finding{.fault = ImageFault::vectors_missing,
                         .is_problem = true,
                         .symbol = rule->sections[0].glob,
                         .place = rule->place};
    if (!find_stray_table(finding) && exam_.has_bitcode()) blame_optimiser(*rule, finding);
    if (finding.fixes.empty()) {
      finding.fixes.push_back(fix_by({Change::link_vectors, finding.symbol}));
    }
    exam_.findings.push_back(std::move(finding));
  }

  void check_place(const std::vector<u32>& atoms) {
    std::vector<u32> tables;
    std::ranges::copy_if(atoms, back_inserter(tables),
                         [&](u32 atom) { return !graph_.atoms[atom].has(trait::code) && holds_entry(atom); });
    if (tables.empty() || !is_for_arm(graph_)) return;
    // Others may be copies for RAM, or for another core.
    std::optional<ImageFinding> first;
    for (const u32 table : tables) {
      std::optional<ImageFinding> finding = misplacement_of(table);
      if (!finding) return;
      if (!first) first = std::move(finding);
    }
    offer_move(tables[0], *first);
    exam_.findings.push_back(std::move(*first));
  }

  /// An assembler sets the Thumb bit only for a label that is marked as a function.
  void check_thumb_bits(u32 table) {
    constexpr u64 most_vectors = 512;
    const Section* output = exam_.image != nullptr ? exam_.image->find_section(exam_.link.output_of(table)) : nullptr;
    if (output == nullptr || !is_for_arm(graph_) || code_before(table) != none) return;
    Reader in(exam_.image->contents(*output), exam_.image->order(), "a vector table");
    std::set<u32> seen;
    for (u64 count = std::min(graph_.atoms[table].size / 4, most_vectors); count > 0 && in.remaining() >= 4; --count) {
      const u32 word = in.read_u32();
      const bool is_suspect = word != 0 && word % 2 == 0 && seen.insert(word).second;
      const Symbol* label = is_suspect ? thumb_label_at(*exam_.image, script_, word) : nullptr;
      if (label == nullptr) continue;
      ImageFinding finding{
          .fault = ImageFault::vector_not_thumb, .is_problem = true, .symbol = std::string(label->name())};
      finding.fixes.push_back(fix_by({Change::mark_as_thumb, finding.symbol}));
      exam_.findings.push_back(std::move(finding));
    }
  }

 private:
  bool holds_entry(u32 atom) const {
    return std::ranges::any_of(graph_.arrows_from(atom), [&](Arrow arrow) {
      return arrow.is_to_global && arrow.target == entry_ && arrow.kind == EdgeKind::relocation;
    });
  }

  /// The rule for a vector table. GCC's bitcode hides its sections' names, so there the first rule counts if it has
  /// KEEP.
  const Placement* expectant_rule() const {
    for (const Placement& rule : script_.placements) {
      if (rule.is_unloaded || rule.output == discard_output || rule.sections.empty()) continue;
      if (is_vector_section(rule.sections[0].glob.substr(0, rule.sections[0].glob.find('*')))) return &rule;
    }
    if (script_.placements.empty() || !exam_.has_bitcode() || !is_for_arm(graph_)) return nullptr;
    const Placement& first = script_.placements[0];
    const bool is_filled =
        std::ranges::any_of(graph_.atoms, [](const Atom& atom) { return atom.placement == 0 && atom.size > 0; });
    return first.is_kept && !first.sections.empty() && !is_filled ? &first : nullptr;
  }

  /// A table may be among the code, or be words of the script.
  bool has_other_table() const {
    if (exam_.image != nullptr && is_for_arm(graph_)) return has_aligned_vectors(*exam_.image);
    for (u32 atom = 0; atom < graph_.atoms.size(); ++atom) {
      if (exam_.stays(atom) && graph_.atoms[atom].has(trait::allocated) && holds_entry(atom)) return true;
    }
    return false;
  }

  bool find_stray_table(ImageFinding& finding) const {
    for (u32 index = 0; index < graph_.atoms.size(); ++index) {
      const Atom& atom = graph_.atoms[index];
      if (!atom.has(trait::allocated) || atom.has(trait::code) || atom.size == 0) continue;
      if (!holds_entry(index) && (atom.has(trait::ordinary) || !is_near(finding.symbol, atom.section))) continue;
      finding.other = atom.section;
      finding.file = graph_.files[atom.file].name();
      finding.fixes.push_back(fix_by({Change::put_in_section, exam_.names.name(index), finding.symbol}));
      return true;
    }
    return false;
  }

  /// LLVM's bitcode says which variable was in the section. For GCC's, only a name can show that.
  void blame_optimiser(const Placement& rule, ImageFinding& finding) const {
    finding.fault = ImageFault::vectors_dropped_by_lto;
    std::string_view variable;
    for (const LinkedFile& file : graph_.files) {
      if (!file.is_loaded() || !file.object->is_bitcode() || !variable.empty()) continue;
      for (const Label& label : file.object->read_labels()) {
        if (matches_glob(rule.sections[0].glob, file.object->atoms[label.atom].section)) variable = label.name;
      }
      for (const FileSymbol& symbol : file.object->symbols) {
        const bool may_be_table =
            file.object->kind == ObjectKind::gcc_bitcode && symbol.definition != Definition::undefined;
        if (may_be_table && variable.empty() && to_lower(symbol.name).find("vec") != std::string::npos &&
            exam_.bitcode_that_defined(symbol.name) != nullptr) {
          variable = symbol.name;
        }
      }
      if (!variable.empty()) finding.file = file.name();
    }
    // LLVM would have shown the table, so there never was one.
    if (variable.empty() && !exam_.link.has_gcc_bitcode) return void(finding.fault = ImageFault::vectors_missing);
    finding.other = readable(variable);
    finding.fixes.push_back(fix_by({Change::mark, finding.other, "__attribute__((used))"}));
    if (graph_.find(variable) == none) return;
    exam_.offer_flags(finding, {"-u", std::string(variable)}, [&](const Binary& fixed) {
      return find_defined_symbol(fixed, variable) != nullptr && (!is_for_arm(graph_) || has_aligned_vectors(fixed));
    });
  }

  const std::string& region_of(u32 placement) const {
    return script_.output_sections.at(script_.placements[placement].output).region;
  }

  /// The first rule that takes ordinary code, if that comes before the table in its memory. `none` if it does not.
  u32 code_before(u32 table) const {
    const u32 own = graph_.atoms[table].placement;
    u32 first = none;
    for (u32 index = 0; index < graph_.atoms.size(); ++index) {
      const Atom& atom = graph_.atoms[index];
      if (!atom.has(trait::code) || !atom.has(trait::ordinary) || atom.size == 0 || !exam_.stays(index)) continue;
      if (atom.placement >= std::min(own, first) || !gathers_ordinary_sections(script_.placements[atom.placement]))
        continue;
      if (own == none || region_of(own) == region_of(atom.placement)) first = atom.placement;
    }
    return first;
  }

  std::optional<ImageFinding> misplacement_of(u32 table) const {
    const u32 code = code_before(table);
    ImageFinding finding{.fault = ImageFault::vectors_misplaced,
                         .symbol = std::string(graph_.atoms[table].section),
                         .file = graph_.file_of(table).name()};
    if (code != none) finding.other = script_.placements[code].output;
    if (exam_.image == nullptr) {
      // Addresses are not modelled, and a script may give a later section a lower one.
      return code != none ? std::optional(finding) : std::nullopt;
    }
    const Section* output = exam_.image->find_section(exam_.link.output_of(table));
    const std::vector<u64> addresses = output != nullptr ? vector_addresses(*exam_.image, *output) : std::vector<u64>();
    const auto is_after_code = [&](u64 address) {
      return code != none && section_below(*exam_.image, address, true) != nullptr;
    };
    const auto is_sound = [&](u64 address) { return address % vector_alignment == 0 && !is_after_code(address); };
    if (addresses.empty() || std::ranges::any_of(addresses, is_sound)) return std::nullopt;
    const Section* below = section_below(*exam_.image, addresses[0], false);
    if (below == nullptr) return std::nullopt;
    finding.address = addresses[0];
    finding.other = below->name;
    // A program that takes the table's address may give it to VTOR itself, once a boot loader has started it.
    finding.is_problem = addresses[0] % vector_alignment != 0 || !is_referred_to(table);
    return finding;
  }

  bool is_referred_to(u32 table) const {
    bool is_found = false;
    exam_.for_each_live_reference(
        [&](u32 source, Arrow arrow) { is_found |= source != table && graph_.atom_of(arrow) == table; });
    return is_found;
  }

  void offer_move(u32 table, ImageFinding& finding) const {
    const ImageTest comes_first = [](const Binary& fixed) {
      return std::ranges::any_of(fixed.sections(), [&](const Section& section) {
        const std::vector<u64> addresses = section.is_loaded ? vector_addresses(fixed, section) : std::vector<u64>();
        return !addresses.empty() && section_below(fixed, addresses[0], false) == nullptr;
      });
    };
    if (finding.other == ".note.gnu.build-id") return exam_.offer_flags(finding, {"--build-id=none"}, comes_first);
    const u32 code = code_before(table);
    if (code == none) return finding.fixes.push_back(fix_by({Change::move_after_vectors, finding.other}));
    // The table goes first in the output section that has the code.
    const auto& rules = script_.placements;
    const Placement& first = *std::ranges::find(rules, rules[code].output, &Placement::output);
    const std::string rule = keep_rule_for(graph_, {table});
    finding.place = first.place;
    exam_.offer_script_edit(finding, {Change::add_rule_before, rule, "", first.place}, {{first.start, rule + " "}},
                            comes_first);
  }

  ImageExamination& exam_;
  const Graph& graph_;
  const Script& script_;
  const u32 entry_;
};

}  // namespace

std::vector<u32> live_vector_atoms(const ImageExamination& exam) {
  std::vector<u32> atoms;
  for (const Table& table : exam.collection.tables) {
    for (const u32 entry : table.entries) {
      // A table that the script also gives bounds is known by those.
      const bool is_vectors = table.holds_vectors || (table.kind == TableKind::script_symbols &&
                                                      is_vector_section(exam.graph.atoms[entry].section));
      if (is_vectors && exam.stays(entry)) atoms.push_back(entry);
    }
  }
  return atoms;
}

void check_vectors(ImageExamination& exam) {
  const Link& link = exam.link;
  if (link.format() != Format::elf || link.options.output != OutputKind::program ||
      !link.script.replaces_default_layout())
    return;
  VectorCheck check(exam);
  if (const std::vector<u32> atoms = live_vector_atoms(exam); !atoms.empty()) {
    check.check_thumb_bits(atoms[0]);
    return check.check_place(atoms);
  }
  if (std::ranges::none_of(exam.collection.tables, &Table::holds_vectors)) check.check_presence();
}

}  // namespace inspect::link
