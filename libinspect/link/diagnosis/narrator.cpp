#include "link/diagnosis/narrator.h"

#include <algorithm>

#include "link/diagnosis/file_names.h"
#include "link/tables/bounds.h"
#include "support/error.h"
#include "support/path.h"

namespace inspect::link {
namespace {

/// Each entry of a table gets a chain, so theirs are cut short.
constexpr size_t brief_chain = 6;

}  // namespace

std::string_view edge_in_words(Reason reason) {
  switch (reason) {
    case Reason::no_op: return "a .reloc ties it to";
    case Reason::bounds: return "its bounds are read by";
    case Reason::group: return "in a group with";
    case Reason::link_order: return "tied by link order to";
    case Reason::live_support: return "live_support, and it points at";
    case Reason::unwinding: return "needed to unwind by";
    default: return "referred to by";
  }
}

u32 Narrator::bitcode_origin(std::string_view symbol) {
  if (!bitcode_origins_) bitcode_origins_ = bitcode_origins(graph_);
  const auto origin = bitcode_origins_->find(name_before_lto(symbol));
  return origin == bitcode_origins_->end() ? none : origin->second;
}

std::string Narrator::file_name(u32 atom) {
  const LinkedFile& file = graph_.file_of(atom);
  if (!file.is_merged) return file.name();
  for (const std::string_view symbol : names_.symbols(atom)) {
    if (const u32 origin = bitcode_origin(symbol); origin != none) return graph_.files[origin].name();
  }
  return file.name();
}

Subject Narrator::subject(u32 atom) {
  return {.name = names_.name(atom),
          .file = file_name(atom),
          .section = std::string(graph_.atoms[atom].section),
          .size = graph_.atoms[atom].size,
          .is_kept = collection_.marks.atoms[atom].is_live()};
}

Subject Narrator::reader(u32 atom) {
  Subject reader = subject(atom);
  reader.why = reader.is_kept ? chain(atom, brief_chain) : reader.name + ", which is itself dropped";
  return reader;
}

Subject Narrator::entry(u32 atom, Verdict verdict) {
  Subject entry = subject(atom);
  entry.is_kept = verdict.fate == Fate::kept;
  entry.is_lost = verdict.is_lost;
  entry.why = entry.is_kept ? why_kept(atom, brief_chain) : why_gone(atom, verdict.fate);
  if (entry.is_kept && entry.size == 0) entry.why += "; it is empty, and protects no other entry";
  return entry;
}

std::string Narrator::step(u32 atom) {
  if (collection_.marks.atoms[atom].reason == Reason::entry) return link_.entry();
  if (names_.symbols(atom).size() <= 2) return names_.name(atom);
  // Without -ffunction-sections there is no telling which of the symbols is meant.
  const LinkedFile& file = graph_.file_of(atom);
  return fmt::format("{} of {}", graph_.atoms[atom].section, base_name(file.member.empty() ? file.path : file.member));
}

std::string Narrator::chain(u32 atom, size_t most_steps) {
  const std::vector<Mark>& marks = collection_.marks.atoms;
  const u32 root = marks[atom].root;
  std::string text;
  for (; atom != root && most_steps > 0; --most_steps, atom = marks[atom].parent) text += step(atom) + " <- ";
  text += (atom != root ? "... <- " : "") + step(root);
  const bool is_plain = marks[root].reason == Reason::entry || marks[root].reason == Reason::no_collection;
  return is_plain ? text : fmt::format("{} ({})", text, why_root(root));
}

std::string Narrator::why_kept(u32 atom, size_t most_steps) {
  const Mark& mark = collection_.marks.atoms[atom];
  if (mark.parent == none) return why_root(atom);
  return fmt::format("{} {}", edge_in_words(mark.reason), chain(mark.parent, most_steps));
}

std::string Narrator::why_root(u32 atom) const {
  const bool is_macho = collection_.link.format() == Format::macho;
  const bool is_microsoft = collection_.linker.has_microsoft_options();
  switch (collection_.marks.atoms[atom].reason) {
    case Reason::no_collection:
      if (is_microsoft) return "the link has no /OPT:REF";
      return is_macho ? "the link has no -dead_strip" : "the link has no --gc-sections";
    case Reason::entry: return "the entry point";
    case Reason::not_comdat: return "it is not COMDAT";
    case Reason::asked_for:
      if (is_microsoft) return "named by /INCLUDE";
      return is_macho ? "named by -u or an export list" : "named by -u or EXTERN";
    case Reason::exported: return "exported";
    case Reason::needed_by_library: return "a shared library names it";
    case Reason::retained:
      if (link_.format() == Format::coff) return "its object says /INCLUDE";
      return is_macho ? "marked used or no_dead_strip" : "marked retain";
    case Reason::script_keep: return "KEEP in the linker script";
    case Reason::script_assignment: return "an assignment";
    case Reason::identifier_name: return "mold keeps every section named like a C identifier";
    case Reason::unsplit: return "its object lacks .subsections_via_symbols";
    case Reason::unallocated: return "it is not loaded at run time";
    case Reason::unwind_table: return "the unwind table";
    default: return "the linker always keeps it";
  }
}

u32 Narrator::referrer(u32 atom) {
  if (referrers_.empty()) {
    referrers_.assign(graph_.atoms.size(), none);
    for (u32 source = 0; source < graph_.atoms.size(); ++source) {
      for (const Arrow arrow : graph_.arrows_from(source)) {
        const u32 target = graph_.atom_of(arrow);
        if (target == none || target == source || collection_.marks.atoms[source].is_live()) continue;
        if (referrers_[target] == none || arrow.kind > EdgeKind::no_op) referrers_[target] = source;
      }
    }
  }
  return referrers_[atom];
}

std::string Narrator::why_collected(u32 index) {
  const Atom& atom = graph_.atoms[index];
  const std::string linker = collection_.linker.describe();
  if (atom.has(trait::uncompiled)) return "link-time optimisation drops it, since it is not marked used";
  if (atom.has(trait::retain) && !honours_retain(atom, collection_.rules)) {
    if (link_.format() == Format::coff) return linker + " ignores an object's /INCLUDE";
    return collection_.rules.knows_retain ? linker + " ignores retain, because the object's OS/ABI byte is not GNU's"
                                          : linker + " is too old to know retain";
  }
  const u32 source = referrer(index);
  if (source != none) {
    const std::string other = names_.name(source);
    if (atom.has(trait::link_order)) return fmt::format("tied by link order to {}, which is dropped", other);
    if (atom.has(trait::live_support)) return fmt::format("live_support, and {} is dropped", other);
    if (atom.has(trait::accompanies)) return fmt::format("in a group with {}, which is dropped", other);
    return fmt::format("only dropped sections refer to it, such as {} in {}", other, graph_.file_of(source).name());
  }
  return "nothing refers to it";
}

std::string Narrator::why_gone(u32 atom, Fate fate) {
  const u32 placement = graph_.atoms[atom].placement;
  const std::string place = placement == none ? "the script" : link_.script.placements[placement].place;
  switch (fate) {
    case Fate::not_extracted: return "no undefined symbol pulls this member from its archive";
    case Fate::duplicate: return "a duplicate; another file's copy is used";
    case Fate::discarded: return place + " sends it to /DISCARD/";
    case Fate::renamed: return fmt::format("{} puts it in {}, outside the bounds", place, link_.output_of(atom));
    default: return why_collected(atom);
  }
}

}  // namespace inspect::link
