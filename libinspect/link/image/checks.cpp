#include "link/image/checks.h"

#include <algorithm>
#include <array>

#include "link/image/examination.h"

namespace inspect::link {

std::string_view name_of(ImageFault fault) {
  constexpr std::array<std::string_view, 19> names{
      "entry-undefined",        "entry-not-named",        "entry-discarded",        "empty-image",
      "vectors-missing",        "vectors-dropped-by-lto", "vectors-misplaced",      "handler-mangled",
      "handler-static",         "handler-misspelt",       "handler-weak",           "vector-not-thumb",
      "constructors-never-run", "probe-base-collected",   "local-import-collected", "tls-directory-missing",
      "function-cut",           "section-emptied",        "looked-up-name-removed"};
  return names[static_cast<size_t>(fault)];
}

std::vector<ImageFinding> check_image(const ImageEvidence& evidence) {
  // A partial link makes no image.
  if (evidence.collection.link.options.output == OutputKind::relocatable) return {};
  ImageExamination exam(evidence);
  check_entry(exam);
  // With no code left, all else that is missing has the same cause.
  if (std::ranges::any_of(exam.findings, &ImageFinding::leaves_no_code)) return std::move(exam.findings);
  check_vectors(exam);
  check_handlers(exam);
  check_constructors(exam);
  check_collected_targets(exam);
  check_emptied_sections(exam);
  check_looked_up_names(exam);
  std::ranges::stable_partition(exam.findings, &ImageFinding::is_problem);
  return std::move(exam.findings);
}

}  // namespace inspect::link
