#include <algorithm>
#include <array>
#include <map>

#include "link/inputs/atom_names.h"
#include "link/inputs/input_file.h"
#include "link/inputs/resolver.h"
#include "link/survey/survey.h"
#include "link/tables/bounds.h"

namespace inspect::link {
namespace {

class Surveyor {
 public:
  Surveyor(const std::vector<BinaryPtr>& objects, Problems& problems) : format_(objects[0]->format()), names_(graph_) {
    const Rules rules;
    Resolver resolver(graph_, rules);
    for (const BinaryPtr& binary : objects) {
      attempt(problems, [&] {
        ObjectPtr object = with_context(
            binary->name(), [&] { return read_object(binary->origin().bytes, format_, false, /*with_edges=*/true); });
        if (object->is_bitcode()) fail("{}: GCC bitcode, which has no sections until it is linked", binary->name());
        // Damaged relocations would otherwise show only once all the objects are in, and cost the others' report.
        with_context(binary->name(), [&] { object->read_edges(); });
        resolver.load(resolver.add({.path = binary->name(), .object = std::move(object)}));
      });
    }
    resolver.finish();
  }

  std::map<std::string, SurveyedSection> survey() {
    find_referrers();
    add_readers_of_bounds();
    std::map<std::string, std::vector<u32>> members;
    for (u32 atom = 0; atom < graph_.atoms.size(); ++atom) {
      if (!graph_.is_section(atom)) continue;
      for (std::string& name : enclosing_names(graph_.atoms[atom])) members[std::move(name)].push_back(atom);
    }
    for (auto& [name, atoms] : members) {
      SurveyedSection& section = sections_[name];
      if (format_ == Format::coff) add_readers_of_markers(atoms, section);
      for (const u32 atom : atoms) section.inputs.push_back(describe(atom));
    }
    return std::move(sections_);
  }

 private:
  struct Referrer {
    u32 atom = none;
    EdgeKind kind = EdgeKind::relocation;
  };

  void find_referrers() {
    referrers_.resize(graph_.atoms.size());
    for (u32 source = 0; source < graph_.atoms.size(); ++source) {
      const bool is_loaded = graph_.atoms[source].has(trait::allocated | trait::retain);
      for (const Arrow arrow : graph_.arrows_from(source)) {
        if (!is_loaded && arrow.kind <= EdgeKind::no_op) continue;
        const u32 target = graph_.atom_of(arrow);
        if (target == none || graph_.atoms[target].section == graph_.atoms[source].section) continue;
        if (referrers_[target].empty() || referrers_[target].back().atom != source) {
          referrers_[target].push_back({source, arrow.kind});
        }
      }
    }
  }

  void add_readers_of_bounds() {
    for (const LinkedFile& file : graph_.files) {
      for (const FileSymbol& symbol : file.object->symbols) {
        const auto bound = parse_bound(symbol.name, format_);
        if (!bound || graph_.globals[graph_.intern(symbol.name)].is_defined_here()) continue;
        Names& readers = sections_[bound->section].readers;
        if (readers.empty() || readers.back() != file.path) readers.push_back(file.path);
      }
    }
  }

  /// A PE linker sorts `name$X` by X, so a program marks the two ends with sections of its own.
  void add_readers_of_markers(std::vector<u32>& atoms, SurveyedSection& section) const {
    const auto name_of = [&](u32 atom) { return graph_.atoms[atom].section; };
    std::ranges::stable_sort(atoms, {}, name_of);
    if (name_of(atoms.front()) == name_of(atoms.back())) return;
    std::set<std::string> readers(section.readers.begin(), section.readers.end());
    for (const u32 atom : atoms) {
      if (name_of(atom) != name_of(atoms.front()) && name_of(atom) != name_of(atoms.back())) continue;
      for (const Referrer& referrer : referrers_[atom]) readers.insert(graph_.file_of(referrer.atom).path);
    }
    section.readers.assign(readers.begin(), readers.end());
  }

  Names enclosing_names(const Atom& atom) const {
    const std::string name(atom.section);
    if (format_ == Format::macho) {
      Names names;
      if (sections_.contains(name) || !is_compilers_section(name)) names.push_back(name);
      const std::string segment = name.substr(0, name.find(','));
      if (sections_.contains(segment)) names.push_back(segment);
      return names;
    }
    const size_t dollar = format_ == Format::coff ? name.find('$') : name.npos;
    const std::string stem = name.substr(0, dollar);
    const bool can_be_bounded = dollar != name.npos || is_identifier(name, true);
    return can_be_bounded && !is_compilers_section(stem) ? Names{stem} : Names();
  }

  std::string_view retention_of(const Atom& atom) const {
    if (format_ == Format::coff && !atom.has(trait::grouped)) {
      return "not being COMDAT, except from MinGW's GNU ld with --gc-sections";
    }
    if (format_ == Format::coff) return atom.has(trait::retain) ? "/INCLUDE" : "";
    if (!atom.has(trait::retain)) return "";
    if (format_ == Format::macho) return "no_dead_strip";
    return atom.has(trait::foreign_abi) ? "SHF_GNU_RETAIN, which GNU ld and gold ignore with this OS/ABI"
                                        : "SHF_GNU_RETAIN";
  }

  SurveyedInput describe(u32 index) {
    const Atom& atom = graph_.atoms[index];
    SurveyedInput input{graph_.file_of(index).path, std::string(atom.section), names_.name(index), atom.size};
    input.is_retained = !retention_of(atom).empty();
    if (input.is_retained) input.protections.emplace_back(retention_of(atom));
    std::set<EdgeKind> kinds;
    for (const auto [source, kind] : referrers_[index]) {
      if (kind > EdgeKind::live_support || !kinds.insert(kind).second) continue;
      constexpr std::array<std::string_view, 5> phrases{"a relocation from", "a .reloc from", "a group with",
                                                        "link order to", "live_support for"};
      const bool is_elsewhere = graph_.atoms[source].file != atom.file;
      input.protections.push_back(fmt::format("{} {}{}", phrases[static_cast<size_t>(kind)], names_.name(source),
                                              is_elsewhere ? " in " + graph_.file_of(source).path : ""));
    }
    if (atom.has(trait::live_support) && !kinds.contains(EdgeKind::live_support))
      input.protections.emplace_back("live_support");
    return input;
  }

  Format format_;
  Graph graph_;
  AtomNames names_;
  /// By atom: what refers to it from another section.
  std::vector<std::vector<Referrer>> referrers_;
  std::map<std::string, SurveyedSection> sections_;
};

}  // namespace

std::vector<SurveyedSection> survey_objects(const std::vector<BinaryPtr>& objects, Problems& problems) {
  std::map<std::pair<Format, std::string>, std::vector<BinaryPtr>> by_target;
  for (const BinaryPtr& object : objects) by_target[{object->format(), object->arch().name()}].push_back(object);
  std::vector<SurveyedSection> sections;
  for (const auto& [target, together] : by_target) {
    for (auto& [name, section] : Surveyor(together, problems).survey()) {
      section.name = name;
      section.arch = target.second;
      sections.push_back(std::move(section));
    }
  }
  return sections;
}

}  // namespace inspect::link
