#include "link/explanation/why.h"

#include <algorithm>

#include "link/explanation/extraction.h"
#include "link/script/patterns.h"
#include "link/tables/bounds.h"
#include "support/error.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect::link {
namespace {

/// A pattern can match a whole program, whose chains together would be quadratic in length.
constexpr size_t many_answers = 100, hops_among_many = 6;

/// The ways to read a question, in the order in which they are tried.
enum class Reading { exact, source_name, pattern };

class Answerer {
 public:
  Answerer(const std::string& question, const Collection& collection, Narrator& narrator)
      : question_(question), marks_(collection.marks.atoms), link_(collection.link), narrator_(narrator) {}

  std::vector<WhyAnswer> answers(Reading reading) {
    reading_ = reading;
    const std::vector<u32> atoms = matching_atoms();
    const std::vector<u32> globals = matching_globals(atoms);
    const std::vector<u32> files = matching_files();
    most_hops_ = atoms.size() + globals.size() + files.size() < many_answers ? none : hops_among_many;
    std::vector<WhyAnswer> answers;
    answers.reserve(atoms.size() + globals.size() + files.size());
    for (const u32 atom : atoms) answers.push_back(about_atom(atom));
    const std::vector<u32> referrers = globals.empty() ? std::vector<u32>() : nearest_referrers();
    for (const u32 global : globals) answers.push_back(about_global(global, referrers[global]));
    if (!files.empty()) {
      const Extractions extractions(link_);
      for (const u32 file : files) answers.push_back(about_file(file, extractions));
    }
    // Of an inline function's many copies, or an archive's many members, those in the program are of most interest.
    std::ranges::stable_partition(answers, &WhyAnswer::is_kept);
    return answers;
  }

 private:
  bool matches(std::string_view text) const {
    return reading_ == Reading::pattern ? matches_glob(question_, text) : text == question_;
  }

  bool matches_symbol(std::string_view symbol) const {
    if (matches(symbol)) return true;
    if (reading_ == Reading::exact) return false;
    // Mach-O, and COFF for i386, put an underscore before each C name.
    if (link_.format() != Format::elf && symbol.starts_with('_') && matches(symbol.substr(1))) return true;
    const std::string name = readable(symbol);
    return matches(name) || name.starts_with(question_ + "(");
  }

  std::vector<u32> matching_atoms() {
    std::vector<u32> atoms;
    for (u32 atom = 0; atom < graph_.atoms.size(); ++atom) {
      if (!graph_.is_section(atom)) continue;
      const std::string_view section = graph_.atoms[atom].section;
      const bool is_in_every_member = !graph_.file_of(atom).is_loaded() && is_compilers_section(section);
      const bool is_section = !is_in_every_member && matches(section);
      if (is_section || !matching_symbol(atom).empty()) atoms.push_back(atom);
    }
    return atoms;
  }

  std::string_view matching_symbol(u32 atom) {
    for (const std::string_view symbol : narrator_.names().symbols(atom)) {
      if (matches_symbol(symbol)) return symbol;
    }
    return {};
  }

  /// Symbols that no section of the link defines: undefined, imported, absolute, or assigned by a script.
  std::vector<u32> matching_globals(const std::vector<u32>& atoms) const {
    const bool is_only_in_archive = std::ranges::none_of(atoms, [&](u32 atom) { return graph_.is_in_link(atom); });
    std::vector<u32> globals;
    for (u32 index = 0; index < graph_.globals.size(); ++index) {
      const Global& global = graph_.globals[index];
      if (global.atom != none && graph_.is_section(global.atom)) continue;
      // Link-time optimisation makes most symbols local, and the section that it made answers for one.
      if (!is_only_in_archive && global.definition == Definition::undefined &&
          narrator_.bitcode_origin(global.name) != none)
        continue;
      // A pattern would otherwise list all that the C library exports.
      const bool is_used = global.is_mentioned || global.needed_by != none;
      const bool is_on_offer = global.definition != Definition::undefined && reading_ != Reading::pattern;
      const bool is_of_interest =
          reading_ == Reading::pattern ? global.is_mentioned : is_used || (is_on_offer && is_only_in_archive);
      if (is_of_interest && matches_symbol(global.name)) globals.push_back(index);
    }
    return globals;
  }

  std::vector<u32> matching_files() const {
    std::vector<u32> files;
    for (u32 index = 0; reading_ != Reading::source_name && index < graph_.files.size(); ++index) {
      const LinkedFile& file = graph_.files[index];
      const std::string name = file.name();
      const std::string short_name = name.substr(file.path.size() - base_name(file.path).size());
      const bool is_named =
          matches(name) || matches(short_name) || (!file.member.empty() && matches(base_name(file.member)));
      const bool is_in_named_archive = file.is_loaded() && (matches(file.path) || matches(base_name(file.path)));
      if (is_named || is_in_named_archive) files.push_back(index);
    }
    if (!files.empty() || reading_ != Reading::exact) return files;
    // An archive that gave nothing is answered by its members.
    for (u32 index = 0; index < graph_.files.size(); ++index) {
      if (matches(graph_.files[index].path) || matches(base_name(graph_.files[index].path))) files.push_back(index);
    }
    return files;
  }

  Hop hop_to(u32 atom, Reason reason, Hop::Kind kind = Hop::Kind::edge) {
    return {kind, reason, narrator_.step(atom), graph_.is_section(atom) ? narrator_.file_name(atom) : ""};
  }

  /// Adds the steps from a live atom, which is not among them, to its root.
  void add_chain(u32 atom, WhyAnswer& answer) {
    const u32 root = marks_[atom].root;
    for (size_t count = 0; marks_[atom].parent != none; atom = marks_[atom].parent) {
      if (count++ == most_hops_) {
        answer.chain.push_back(hop_to(root, Reason::relocation, Hop::Kind::shortcut));
        break;
      }
      answer.chain.push_back(hop_to(marks_[atom].parent, marks_[atom].reason));
    }
    answer.root = narrator_.why_root(root);
  }

  Fate fate_of(u32 atom) const {
    if (!graph_.file_of(atom).is_loaded()) return Fate::not_extracted;
    if (graph_.atoms[atom].has(trait::duplicate)) return Fate::duplicate;
    if (link_.output_of(atom) == discard_output) return Fate::discarded;
    return marks_[atom].is_live() ? Fate::kept : Fate::collected;
  }

  WhyAnswer about_atom(u32 atom) {
    const Subject found = narrator_.subject(atom);
    const Fate fate = fate_of(atom);
    WhyAnswer answer{found.name, found.file, found.section, found.size, fate == Fate::kept};
    if (narrator_.names().symbols(atom).size() > 2) {
      const std::string_view symbol = matching_symbol(atom);
      answer.name = symbol.empty() ? found.section : readable(symbol);
    }
    answer.why = answer.is_kept ? narrator_.why_kept(atom, most_hops_) : narrator_.why_gone(atom, fate);
    answer.verdict = answer.is_kept ? "kept" : "dropped";
    if (answer.is_kept && marks_[atom].parent != none) {
      add_chain(atom, answer);
    } else {
      answer.verdict += ": " + answer.why;
    }
    return answer;
  }

  /// By global: something that refers to it, and is live if anything that does is.
  std::vector<u32> nearest_referrers() const {
    std::vector<u32> referrers(graph_.globals.size(), none);
    for (u32 atom = 0; atom < graph_.atoms.size(); ++atom) {
      if (!graph_.is_in_link(atom) || !graph_.atoms[atom].has(trait::allocated)) continue;
      for (const Arrow arrow : graph_.arrows_from(atom)) {
        if (!arrow.is_to_global) continue;
        u32& known = referrers[arrow.target];
        if (known == none || (marks_[atom].is_live() && !marks_[known].is_live())) known = atom;
      }
    }
    return referrers;
  }

  WhyAnswer about_global(u32 index, u32 referrer) {
    const Global& global = graph_.globals[index];
    const bool is_defined = global.definition != Definition::undefined;
    WhyAnswer answer{.name = readable(global.name), .file = is_defined ? graph_.files[global.file].name() : ""};
    answer.is_kept = is_defined;
    if (const u32 origin = is_defined ? none : narrator_.bitcode_origin(global.name); origin != none) {
      answer.file = graph_.files[origin].name();
      answer.why = answer.verdict = "link-time optimisation inlined it or dropped it";
      return answer;
    }
    if (global.definition == Definition::library) {
      answer.verdict = "a shared library defines it";
    } else if (is_defined) {
      answer.verdict = "it is in no section that could be dropped";
    } else {
      answer.verdict = global.is_wanted ? "no input defines it" : "no input defines it, and it is weak";
    }
    if (referrer != none && marks_[referrer].is_live()) {
      answer.chain = {hop_to(referrer, Reason::relocation)};
      add_chain(referrer, answer);
      answer.why = fmt::format("{}; referred to by {}", answer.verdict, narrator_.chain(referrer, most_hops_));
      return answer;
    }
    if (referrer != none) {
      answer.verdict += fmt::format("; only dropped sections refer to it, such as {} in {}", narrator_.step(referrer),
                                    graph_.file_of(referrer).name());
    } else if (global.needed_by != none) {
      answer.verdict += fmt::format("; {} refers to it", graph_.files[global.needed_by].name());
    } else {
      answer.verdict += "; no section refers to it";
    }
    answer.why = answer.verdict;
    return answer;
  }

  WhyAnswer about_file(u32 index, const Extractions& extractions) {
    const LinkedFile& file = graph_.files[index];
    WhyAnswer answer{.name = file.name(), .file = file.name(), .is_kept = file.is_loaded()};
    u64 whole_size = 0;
    const size_t atom_count = file.object->kind == ObjectKind::library ? 0 : file.object->atoms.size();
    for (u32 atom = file.first_atom; atom < file.first_atom + atom_count; ++atom) {
      if (!graph_.is_section(atom) || !graph_.atoms[atom].has(trait::allocated)) continue;
      whole_size += graph_.atoms[atom].size;
      if (marks_[atom].is_live()) answer.size += graph_.atoms[atom].size;
    }
    answer.verdict = atom_count == 0
                         ? "linked"
                         : fmt::format("linked, and {} of its {} stay", answer.size, count_of(whole_size, "byte"));
    if (!file.is_loaded()) answer.verdict = "not linked: no undefined symbol asks for it";
    answer.why = answer.verdict;
    if (!file.is_loaded()) return answer;
    Demand step = extractions.of(index);
    for (; step.file != none && answer.chain.size() < most_hops_; step = extractions.of(step.file)) {
      const Hop& hop = answer.chain.emplace_back(
          Hop{.kind = Hop::Kind::extraction, .name = readable(step.symbol), .file = graph_.files[step.file].name()});
      answer.why += fmt::format("; {} needs {}", hop.file, hop.name);
    }
    answer.root = step.file == none ? step.reason : "and so on";
    answer.why += fmt::format(" ({})", answer.root);
    return answer;
  }

  const std::string& question_;
  const std::vector<Mark>& marks_;
  const Link& link_;
  const Graph& graph_ = link_.graph;
  Narrator& narrator_;
  Reading reading_ = Reading::exact;
  size_t most_hops_ = none;
};

}  // namespace

std::vector<WhyAnswer> answer_why(const std::string& question, const Collection& collection, Narrator& narrator) {
  Answerer answerer(question, collection, narrator);
  std::vector<WhyAnswer> answers = answerer.answers(Reading::exact);
  if (answers.empty()) answers = answerer.answers(Reading::source_name);
  if (answers.empty() && has_wildcard(question)) answers = answerer.answers(Reading::pattern);
  return answers;
}

}  // namespace inspect::link
