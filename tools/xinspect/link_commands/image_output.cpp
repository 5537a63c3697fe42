#include "link_commands/image_output.h"

#include <fmt/format.h>

namespace xinspect::gc_sections_command {
namespace {

using inspect::link::ImageFault;
using inspect::link::ImageFinding;

std::string about_undefined_entry(const ImageFinding& finding) {
  std::string text = fmt::format("the entry point {} is not defined, so {}", finding.symbol,
                                 finding.leaves_no_code ? "everything is collected and the image is empty"
                                                        : "the image starts at the wrong address");
  if (!finding.other.empty()) text += fmt::format("; {} defines {}", finding.file, finding.other);
  return text;
}

std::string about_missing_vectors(const ImageFinding& finding) {
  std::string text =
      fmt::format("the image has no vector table: no input has {}, which {} expects", finding.symbol, finding.place);
  if (!finding.other.empty()) text += fmt::format("; {} has {}", finding.file, finding.other);
  return text;
}

std::string about_misplaced_vectors(const ImageFinding& finding) {
  const std::string table = fmt::format("the vector table {} of {}", finding.symbol, finding.file);
  if (!finding.address)
    return fmt::format("{} is placed after {}; the processor looks for it at the start of the image", table,
                       finding.other);
  return fmt::format("{} is at {:#x}, after {}, where the processor does not look{}", table, *finding.address,
                     finding.other, finding.is_problem ? "" : " until VTOR is set");
}

/// One sentence, which says what is wrong and what follows from it.
std::string image_summary(const ImageFinding& finding) {
  const std::string& symbol = finding.symbol;
  const std::string& other = finding.other;
  const std::string& file = finding.file;
  const auto about_handler = [&](std::string_view why) {
    return fmt::format("the weak default of {} stays in use: {} in {} {}, and so does not replace it", symbol, other,
                       file, why);
  };
  switch (finding.fault) {
    case ImageFault::entry_undefined: return about_undefined_entry(finding);
    case ImageFault::entry_not_named:
      return fmt::format("the script has no ENTRY, so {} in {} is collected{}", symbol, file,
                         finding.leaves_no_code ? " and the image is empty" : "");
    case ImageFault::entry_discarded:
      return fmt::format("the entry point {} in {} is sent to /DISCARD/ by {}", symbol, file, finding.place);
    case ImageFault::empty_image: return "the image is empty: no root leads to any code";
    case ImageFault::vectors_missing: return about_missing_vectors(finding);
    case ImageFault::vectors_dropped_by_lto:
      return fmt::format(
          "the image has no vector table: {} at {} is empty, since link-time optimisation drops {} unless it is marked "
          "used",
          symbol, finding.place, other.empty() ? "a table" : other + " in " + file);
    case ImageFault::vectors_misplaced: return about_misplaced_vectors(finding);
    case ImageFault::handler_mangled: return about_handler("has C++ linkage");
    case ImageFault::handler_static: return about_handler("is static");
    case ImageFault::handler_misspelt: return about_handler("is spelt differently");
    case ImageFault::handler_weak: return about_handler("is weak too, and comes later");
    case ImageFault::vector_not_thumb:
      return fmt::format("the vector for {} lacks the Thumb bit, so the processor faults when it takes it", symbol);
    case ImageFault::constructors_never_run:
      return fmt::format("constructors never run: no code in the image walks {}, which has {} of {}", symbol,
                         other.empty() ? "one" : other, file);
    case ImageFault::probe_base_collected:
      return fmt::format("{} is collected, so the probes of {} record a base of 0, and tracers misplace them", symbol,
                         file);
    case ImageFault::local_import_collected:
      return fmt::format("{} is dropped though {} in {} uses it, through a dllimport that the linker does not follow",
                         symbol, other, file);
    case ImageFault::tls_directory_missing:
      return fmt::format("the image has no TLS directory, {}, so the loader does not set up {} of {}", symbol, other,
                         file);
    case ImageFault::function_cut:
      return fmt::format(
          "{} in {} loses its code from the label {} on{}: the label starts a new atom, to which nothing refers",
          symbol, file, other, finding.is_problem ? "" : ", if it runs that far");
    case ImageFault::section_emptied:
      return fmt::format("the output section {} ({}) is empty: nothing refers to {} in {}", symbol, finding.place,
                         other, file);
    case ImageFault::looked_up_name_removed:
      return fmt::format("{} is removed, though {} in {} looks symbols up at run time and has that name", symbol, other,
                         file);
  }
  return "";
}

}  // namespace

void print_image_finding(const ImageFinding& finding) {
  print(finding.is_problem ? Tone::strong : Tone::plain, "{}{}",
        finding.is_problem ? "" : "note: ", image_summary(finding));
  print_fixes(finding.fixes);
}

Json image_finding_json(const ImageFinding& finding) {
  return {{"kind", name_of(finding.fault)},
          {"problem", finding.is_problem},
          {"symbol", json_text_or_null(finding.symbol)},
          {"file", json_text_or_null(finding.file)},
          {"summary", image_summary(finding)},
          {"fixes", fixes_json(finding.fixes)}};
}

}  // namespace xinspect::gc_sections_command
