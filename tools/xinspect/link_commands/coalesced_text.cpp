#include "link_commands/coalesced_text.h"

#include <algorithm>
#include <map>
#include <utility>

#include "cli/advice.h"
#include "cli/output.h"
#include "demangle/demangle.h"
#include "link/inputs/atom_names.h"
#include "support/text.h"

namespace xinspect::coalesced_command {
namespace {

using namespace inspect;
using namespace inspect::coalescing;

void print_section(const CoalescedSection& split) {
  print("");
  print(Tone::strong, "{}: {},{}, {}", split.file->name(), split.section->segment, split.section->name,
        count_of(split.section->size, "byte"));
  print(Tone::faint, "  {:>8} {:>8}  atom", "offset", "size");
  if (split.unowned_size() != 0) print("  {:>#8x} {:>8}  (no symbol)", 0, split.unowned_size());
  for (const Atom& atom : split.atoms) {
    std::string block;
    if (atom.block) {
      block = fmt::format("  BNSYM at stab {}, {}", atom.block->first,
                          atom.block->last ? fmt::format("ENSYM at stab {}", *atom.block->last) : "no ENSYM");
    }
    print("  {:>#8x} {:>8}  {}{}{}", atom.offset, atom.size, atom.name, atom.is_weak ? "  weak" : "", block);
  }
}

/// How many copies, or kinds of difference, a definition shows without `--all`.
constexpr size_t most_listed = 4;

std::string title(const Resolution& symbol, Format format) {
  const bool has_prefix = format == Format::macho || symbol.name.starts_with("__Z");
  const auto readable = demangle(symbol.name.substr(has_prefix && !symbol.name.empty() ? 1 : 0));
  return readable ? fmt::format("{}  ({})", symbol.name, *readable) : std::string(symbol.name);
}

std::string_view verb(const Copy& copy, bool is_dynamic) {
  if (copy.fate == Fate::not_loaded) return "not loaded";
  if (copy.fate == Fate::unshared) return "own copy in";
  if (copy.fate == Fate::kept) return is_dynamic ? "provided by" : "kept";
  return copy.is_in_library() ? "also in" : "dropped";
}

void print_copy(const Copy& copy, bool is_dynamic) {
  print(copy.difference ? Tone::bad : Tone::plain, "  {:<11} {}  {}{}{}", verb(copy, is_dynamic), copy.file->name(),
        name_of(copy.rule), copy.size == 0 ? "" : ", " + count_of(copy.size, "byte"),
        copy.difference ? ", DIFFERS" : "");
}

void print_symbol(const Report& report, const Resolution& symbol, bool lists_everything) {
  print("");
  print(Tone::strong, "{}{}", title(symbol, report.format),
        symbol.saved == 0 ? "" : "  saves " + count_of(symbol.saved, "byte"));
  size_t equal_copies = 0;
  for (const Copy& copy : symbol.copies) {
    if (copy.difference || ++equal_copies <= most_listed || lists_everything) print_copy(copy, report.is_dynamic());
  }
  if (equal_copies > most_listed && !lists_everything) print("  and {} more", equal_copies - most_listed);
  if (symbol.ld64_keeps != nullptr) print("  ld64 keeps the copy in {} instead", symbol.ld64_keeps->name());
}

/// The kept copy, and then one copy for each way of differing from it.
void print_differences(const Report& report, const Resolution& symbol, bool lists_everything) {
  std::map<std::string_view, size_t> counts;
  for (const Copy& copy : symbol.copies) {
    if (copy.difference) ++counts[copy.difference->text];
  }
  print("");
  print(Tone::strong, "{}", title(symbol, report.format));
  print_copy(symbol.copies.front(), false);
  size_t shown = 0;
  size_t left_out = 0;
  for (const Copy& copy : symbol.copies) {
    if (!copy.difference) continue;
    const size_t alike = lists_everything ? 1 : std::exchange(counts[copy.difference->text], 0);
    if (alike == 0) continue;
    if (++shown > most_listed && !lists_everything) {
      left_out += alike;
      continue;
    }
    print_copy(copy, false);
    print("  {:<11} {}{}", "", copy.difference->text,
          alike > 1 ? fmt::format(" (and {} more like it)", alike - 1) : "");
  }
  if (left_out != 0) print("  and {} more", left_out);
}

std::string_view heading(Category category) {
  switch (category) {
    case Category::vtable: return "Vtables. Two classes share a name, or one was compiled with two definitions";
    case Category::type_info: return "Type information. Two classes share a name, or one has other bases";
    case Category::data: return "Variables. All the code uses the kept copy, whatever size and value it expects";
    case Category::function: return "Functions, by the gap in their sizes. Other flags and inlining change code too";
    case Category::overridden: return "Weak defaults that a strong definition replaces";
  }
  return "";
}

void print_differing(const Report& report, bool lists_everything) {
  std::optional<Category> last;
  for (const Resolution* symbol : rank_differing(report)) {
    if (std::exchange(last, symbol->category) != symbol->category) {
      print("");
      print(Tone::strong, "== {}", heading(symbol->category));
    }
    print_differences(report, *symbol, lists_everything);
  }
}

void print_counts(const Report& report, Listing listing) {
  u64 saved = 0;
  size_t repeated = 0;
  size_t compared = 0;
  size_t differing = 0;
  size_t undecided = 0;
  for (const Resolution& symbol : report.symbols) {
    const std::optional<bool> differs = symbol.differs();
    saved += symbol.saved;
    repeated += symbol.copies.size() > 1 ? 1 : 0;
    compared += std::ranges::count(symbol.copies, Fate::discarded, &Copy::fate) != 0 ? 1 : 0;
    differing += differs.value_or(false) ? 1 : 0;
    undecided += differs ? 0 : 1;
  }
  if (listing.only_differing) {
    print(
        "Of {} with several copies in the link: {} with copies that differ, {} the same, and {} not compared in full.",
        count_of(compared, "definition"), differing, compared - differing - undecided, undecided);
    return;
  }
  const bool has_listed_all = listing.lists_everything || repeated == report.symbols.size();
  print("{}, {} with several copies; {} saved.{}", count_of(report.symbols.size(), "coalescible definition"), repeated,
        count_of(saved, "byte"), has_listed_all ? "" : " --all lists the others.");
  if (differing == 0) return;
  print("The copies of {} differ: a violation of the one-definition rule, an override, or other compiler flags.",
        count_of(differing, "definition"));
  print("--differing says how, with the likeliest violations first.");
}

void print_static_summary(const Report& report, Listing listing) {
  print_counts(report, listing);
  if (report.assumes_whole_archives) print("No object was given, so every archive member is taken to be linked.");
  if (const size_t unloaded = report.unloaded_members(); unloaded != 0) {
    const std::string flag = advisable({"--whole-archive"});
    print("Nothing needs {}{}.", count_of(unloaded, "archive member"),
          flag.empty() ? "" : "; " + flag + " links every one");
  }
  if (report.late_members != 0) {
    print("In this order {} would pass over {} that later files need, so the archives are taken as a group.",
          report.linker->describe(), count_of(report.late_members, "member"));
  }
}

void print_heading(const Report& report) {
  const auto is_file = [](const link::LinkedFile& file) { return !file.bytes.empty(); };
  const auto count = std::ranges::count_if(report.graph->files, is_file);
  if (count == 1 && report.binaries.front()) {
    print(Tone::strong, "{}: {}", report.binaries.front()->name(), report.binaries.front()->describe());
  } else {
    print(Tone::strong, "{} ({}, {}){}", count_of(static_cast<u64>(count), "input"), name_of(report.format),
          report.arch.name(), report.linker ? ", as " + report.linker->describe() + " links them" : "");
  }
}

}  // namespace

void print_report(const Report& report, Listing listing) {
  print_heading(report);
  if (listing.only_differing) {
    print_differing(report, listing.lists_everything);
  } else {
    for (const CoalescedSection& section : report.sections) print_section(section);
    for (const Resolution& symbol : report.symbols) {
      if (listing.lists_everything || report.is_dynamic() || symbol.copies.size() > 1) {
        print_symbol(report, symbol, listing.lists_everything);
      }
    }
  }
  if (!report.problems.empty()) print("");
  for (const Problem& problem : report.problems)
    print(Tone::bad, "{}: {}: {}", problem.kind, problem.file, problem.text);
  print("");
  if (!report.is_dynamic()) {
    print_static_summary(report, listing);
  } else if (report.format == Format::macho) {
    print("The dynamic linker will unify {}.", count_of(report.symbols.size(), "weak definition"));
  } else if (report.binaries.size() == 1) {
    print("One image has nothing to coalesce; name its libraries with it, or the objects that went into it.");
  } else if (report.format == Format::elf) {
    print("{} exported by several images. The loader uses the first copy that it finds, weak or not.",
          report.symbols.empty()
              ? "No definition is"
              : count_of(report.symbols.size(), "definition") + (report.symbols.size() == 1 ? " is" : " are"));
  } else {
    print("Windows' loader unifies nothing: each image uses its own copies, except for what it imports.");
  }
  if (std::ranges::count(report.problems, "split-copies", &Problem::kind) != 0) {
    print(
        "To share a copy, give its class or function default visibility in every image, and do not link with "
        "-Bsymbolic.");
  }
  if (!report.stripped.empty()) {
    print("Hidden copies cannot be seen in what is stripped: {}.", link::in_words(report.stripped));
  }
}

}  // namespace xinspect::coalesced_command
