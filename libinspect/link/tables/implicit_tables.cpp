#include "link/tables/implicit_tables.h"

#include <algorithm>
#include <map>

#include "link/tables/regions.h"
#include "support/name_set.h"
#include "support/text.h"

namespace inspect::link {
namespace {

// The names that vendors' start-up files use, in lower case.
constexpr auto vector_sections =
    name_set(".exception_vectors", starting(".interrupt_vector"), ".interrupts", starting(".intvec"),
             starting(".isr_vector"), ".reset_vector", ".resetvec", ".vector", starting(".vector_table"), ".vectors",
             starting(".vectors."), ".vectortable", starting("__interrupt_vector_"));
constexpr auto boot_sections =
    name_set(".boot2", starting(".boot_hdr"), ".ccfg", ".cfmconfig", ".flash_config", ".flashconfig", ".fuse",
             ".image_def", starting(".limine_requests"), starting(".multiboot"));

struct Role {
  std::string_view table;
  std::string_view reader;
  bool is_vectors = false;
};

Role role_of_constructors(std::string_view section) {
  if (section.starts_with(".CRT$XL")) return {".CRT$XL*", "the loader, for each thread"};
  if (section.starts_with(".CRT$")) return {section.starts_with(".CRT$XI") ? ".CRT$XI*" : ".CRT$XC*", "start-up code"};
  return {section.substr(0, section.find('.', 1)), "start-up code"};
}

class ImplicitFinder {
 public:
  explicit ImplicitFinder(const Link& link) : link_(link), graph_(link.graph), entry_(graph_.find(link.entry())) {}

  /// An empty role if nothing reads the section unasked.
  Role role_of(u32 index) const {
    const Atom& atom = graph_.atoms[index];
    // A constructor in a member that is never taken is a registration, and is reported as one.
    if (atom.has(trait::constructors)) return graph_.is_in_link(index) ? role_of_constructors(atom.section) : Role();
    if (link_.format() != Format::elf || !has_contents(atom)) return {};
    if (atom.has(trait::ordinary) && !has_own_rule(atom)) return {};
    const std::string name = to_lower(atom.section);
    if (is_among(name, boot_sections) && is_firmware(index)) return {atom.section, "the boot loader or the chip"};
    const bool is_vectors = is_vector_section(name) || holds_entry_point(index);
    return is_vectors && is_firmware(index) ? Role{atom.section, "the processor", true} : Role();
  }

 private:
  bool has_contents(const Atom& atom) const {
    const bool is_unloaded = atom.placement != none && link_.script.placements[atom.placement].is_unloaded;
    return atom.has(trait::allocated) && atom.size > 0 && !is_unloaded &&
           !atom.has(trait::zero_filled | trait::unwind_table | trait::link_order | trait::bookkeeping);
  }

  /// Whether a script names the section, as `*(.rodata.vectors)` does.
  bool has_own_rule(const Atom& atom) const {
    if (atom.placement == none || !link_.script.has_layout) return false;
    const std::vector<SectionPattern>& patterns = link_.script.placements[atom.placement].sections;
    return std::ranges::count(patterns, atom.section, &SectionPattern::glob) > 0 &&
           !gathers_ordinary_sections(link_.script.placements[atom.placement]);
  }

  bool is_firmware(u32 atom) const {
    return link_.script.replaces_default_layout() || graph_.file_of(atom).object->read_producer().is_bare_metal;
  }

  /// Data that holds the address of the entry point is a vector table, whatever its name.
  bool holds_entry_point(u32 atom) const {
    return !graph_.atoms[atom].has(trait::code) && std::ranges::any_of(graph_.arrows_from(atom), [&](Arrow arrow) {
      return arrow.is_to_global && arrow.target == entry_ && arrow.kind == EdgeKind::relocation;
    });
  }

  const Link& link_;
  const Graph& graph_;
  const u32 entry_;
};

}  // namespace

bool is_vector_section(std::string_view name) { return is_among(to_lower(name), vector_sections); }

void add_implicit_tables(const Link& link, std::vector<Table>& tables) {
  const Graph& graph = link.graph;
  std::vector<bool> is_entry(graph.atoms.size());
  for (const Table& table : tables) {
    for (const u32 entry : table.entries) is_entry[entry] = true;
  }
  const ImplicitFinder finder(link);
  std::map<std::string_view, Table> found;
  for (u32 atom = 0; atom < graph.atoms.size(); ++atom) {
    const Role role = is_entry[atom] ? Role() : finder.role_of(atom);
    if (role.table.empty()) continue;
    Table& table = found[role.table];
    table.implicit_reader = role.reader;
    table.holds_vectors = role.is_vectors;
    table.entries.push_back(atom);
  }
  for (auto& [name, table] : found) {
    // A vendor's library may hold a vector table for each chip, of which the link needs only one.
    const auto is_left_out = [&](u32 atom) { return !graph.file_of(atom).is_loaded(); };
    if (!std::ranges::all_of(table.entries, is_left_out)) std::erase_if(table.entries, is_left_out);
    table.kind = TableKind::implicit;
    table.name = name;
    table.output = link.output_of(table.entries[0]);
    tables.push_back(std::move(table));
  }
}

}  // namespace inspect::link
