#include "link/inputs/elf_edges.h"

#include <algorithm>

#include "formats/call_frames/table.h"

namespace inspect::link {
namespace {

/// Debug info has most of a link's relocations, and no linker follows them.
bool is_debug_info(const Atom& atom) {
  return atom.section.starts_with(".debug") || atom.section.starts_with(".zdebug");
}

class ElfEdgeReader {
 public:
  ElfEdgeReader(const ObjectFile& object, const ElfNumbering& numbering, std::vector<Edge>& edges)
      : object_(object), numbering_(numbering), edges_(edges) {}

  [[gnu::flatten]] void read(const elf::File& file) {
    for (u32 index = 0; index < file.sections().size(); ++index) {
      const elf::Section& section = file.sections()[index];
      if ((section.flags & elf::shf::link_order) != 0 && section.link != 0) {
        edges_.push_back({{numbering_.atom_of(section.link)}, {numbering_.atom_of(index)}, EdgeKind::link_order});
      }
      const u32 source = elf::holds_relocations(section) ? numbering_.atom_of(section.info) : none;
      if (source == none) continue;
      const Atom& atom = object_.atoms[source];
      if (atom.has(trait::unwind_table)) {
        const call_frames::Table frames(file.contents(file.section(section.info)), 0, call_frames::Flavour::eh_frame,
                                        file.header().order, file.header().is_64);
        add_frame_edges(source, frames, elf::read_relocations(file, section));
      } else if (atom.has(trait::allocated | trait::retain) || !is_debug_info(atom)) {
        add_relocation_edges(source, elf::read_relocations(file, section));
      }
    }
  }

 private:
  /// The section of this file that holds the node, whichever definition the link chooses.
  u32 own_atom(Node node) const { return node.is_symbol ? object_.symbols[node.index].atom : node.index; }

  void add_relocation_edges(u32 source, const std::vector<elf::Relocation>& relocations) {
    for (const elf::Relocation& relocation : relocations) {
      const Node to = numbering_.target_of(relocation);
      if (to.index == none || (!to.is_symbol && to.index == source)) continue;
      edges_.push_back({{source}, to, relocation.type == 0 ? EdgeKind::no_op : EdgeKind::relocation});
    }
  }

  /// An FDE points at its function, but must not keep it: the function keeps what the FDE and its CIE point at.
  void add_frame_edges(u32 frames, const call_frames::Table& table, std::vector<elf::Relocation> relocations) {
    if (!std::ranges::is_sorted(relocations, {}, &elf::Relocation::offset)) {
      std::ranges::stable_sort(relocations, {}, &elf::Relocation::offset);
    }
    const auto between = [&](u64 begin, u64 end) {
      return std::span(std::ranges::lower_bound(relocations, begin, {}, &elf::Relocation::offset),
                       std::ranges::lower_bound(relocations, end, {}, &elf::Relocation::offset));
    };
    for (u64 offset = 0; offset < table.size();) {
      const call_frames::Record record = table.record_at(offset);
      offset = record.end;
      const auto own = between(record.offset, record.end);
      if (own.empty()) continue;
      if (record.kind != call_frames::Record::Kind::fde) {
        edges_.push_back({{frames}, numbering_.target_of(own[0]), EdgeKind::any_personality});
        continue;
      }
      const Node function{own_atom(numbering_.target_of(own[0]))};
      if (const auto shared = between(record.cie_offset, table.record_at(record.cie_offset).end); !shared.empty()) {
        edges_.push_back({function, numbering_.target_of(shared[0]), EdgeKind::personality});
      }
      for (const elf::Relocation& relocation : own.subspan(1))
        add_table_edges(frames, function, numbering_.target_of(relocation));
    }
  }

  void add_table_edges(u32 frames, Node function, Node table) {
    // RISC-V gives the function's length, and each step in it, as a pair of relocations.
    const u32 atom = own_atom(table);
    if (atom != none && atom == function.index) return;
    edges_.push_back({function, table, EdgeKind::exception_table});
    if (atom == none || !object_.atoms[atom].has(trait::grouped | trait::link_order)) {
      edges_.push_back({{frames}, table, EdgeKind::any_exception_table});
    }
  }

  const ObjectFile& object_;
  const ElfNumbering& numbering_;
  std::vector<Edge>& edges_;
};

}  // namespace

std::vector<Edge> read_elf_edges(const elf::File& file, const ObjectFile& object, const ElfNumbering& numbering,
                                 std::vector<Edge> edges) {
  ElfEdgeReader(object, numbering, edges).read(file);
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  edges.shrink_to_fit();
  return edges;
}

}  // namespace inspect::link
