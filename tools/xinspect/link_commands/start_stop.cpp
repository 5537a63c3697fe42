#include <algorithm>

#include "commands/report.h"
#include "link/survey/survey.h"
#include "object/open.h"
#include "support/text.h"

namespace xinspect::start_stop_command {
namespace {

using namespace inspect;
using link::BoundsFlaw;
using link::SurveyedInput;
using link::SurveyedSection;

constexpr std::string_view image_caveat =
    "A linked image cannot show whether some of a table's entries were lost. For that, give its link command to "
    "`xinspect gc-sections`.";

struct Survey {
  std::vector<SurveyedSection> sections;
  Problems problems;
  bool has_image = false;
};

Survey survey(const ReportOptions& options) {
  Survey result;
  std::vector<BinaryPtr> objects;
  const auto add = [&](const BinaryPtr& binary) {
    for (const std::string& problem : binary->problems()) fail("{}", problem);
    if (binary->kind() == FileKind::object) objects.push_back(binary);
    if (binary->kind() == FileKind::object || binary->kind() == FileKind::import_stub) return;
    result.has_image = true;
    std::ranges::move(link::survey_image(*binary), back_inserter(result.sections));
  };
  for (const std::string& path : options.paths) {
    Contents contents;
    attempt(result.problems, [&] { contents = open_all(path, {.arch = Arch(options.arch)}); });
    for (const BinaryPtr& binary : contents.binaries) {
      attempt(result.problems, [&] { with_context(binary->name(), [&] { add(binary); }); });
    }
    for (const std::string& member : contents.skipped) warn(member);
    std::ranges::move(contents.problems, back_inserter(result.problems));
  }
  std::ranges::move(link::survey_objects(objects, result.problems), back_inserter(result.sections));
  return result;
}

Json flaw_json(BoundsFlaw flaw) {
  if (flaw == BoundsFlaw::none) return {};
  return flaw == BoundsFlaw::equal ? "equal" : flaw == BoundsFlaw::weak ? "weak" : "undefined";
}

Json to_json(const SurveyedSection& section) {
  Json inputs = Json::array();
  for (const SurveyedInput& input : section.inputs) {
    inputs.push_back({{"file", input.file},
                      {"section", input.section},
                      {"name", input.name},
                      {"size", input.size},
                      {"retained", input.is_retained},
                      {"protected_by", input.protections}});
  }
  return {{"name", section.name},        {"arch", section.arch},       {"image", json_text_or_null(section.image)},
          {"inputs", std::move(inputs)}, {"readers", section.readers}, {"flaw", flaw_json(section.flaw)}};
}

std::string_view flaw_in_words(BoundsFlaw flaw) {
  if (flaw == BoundsFlaw::equal) return "the bounds are equal, so the table is empty";
  if (flaw == BoundsFlaw::weak) return "the bounds are weak and undefined, so the table reads as empty";
  return "the bounds are undefined, so loading fails unless another module exports its own";
}

void print_section(const SurveyedSection& section) {
  u64 size = 0;
  size_t name_width = 0;
  size_t file_width = 0;
  for (const SurveyedInput& input : section.inputs) {
    size += input.size;
    name_width = std::clamp<size_t>(input.name.size(), name_width, 32);
    file_width = std::clamp<size_t>(input.file.size(), file_width, 40);
  }
  const bool is_linked = !section.image.empty();
  print(Tone::strong, "{}: {} in {} ({})", section.name,
        section.inputs.empty() ? "no such section" : count_of(size, "byte"),
        is_linked                ? section.image
        : section.inputs.empty() ? "these files"
                                 : count_of(section.inputs.size(), "input"),
        section.arch);
  if (section.flaw != BoundsFlaw::none) print(Tone::bad, "  {}", flaw_in_words(section.flaw));
  if (is_linked) return;
  print("  read by  {}", section.readers.empty() ? "none of these files" : join(section.readers, ", "));
  for (const SurveyedInput& input : section.inputs) {
    const bool shows_section = input.section != section.name && input.section != input.name;
    print("  {:<{}} {:>5}  {:<{}}  {}protected by {}", input.name, name_width, input.size, input.file, file_width,
          shows_section ? "in " + input.section + ", " : "",
          input.protections.empty() ? "nothing" : join(input.protections, "; "));
  }
}

int run(const Arguments& arguments) {
  ReportOptions options;
  Parser parser("start-stop", "xinspect start-stop main.o libplugins.a");
  options.declare(parser);
  if (!parser.parse(arguments)) return status_ok;

  const Survey found = survey(options);
  if (options.json) {
    Json sections = Json::array();
    for (const SurveyedSection& section : found.sections) sections.push_back(to_json(section));
    print_json({{"sections", std::move(sections)},
                {"note", json_text_or_null(found.has_image ? image_caveat : "")},
                {"errors", found.problems}});
  } else {
    std::ranges::for_each(found.sections, print_section);
    if (found.sections.empty() && found.problems.empty())
      print("No section here has bounds symbols, or a name for them.");
    if (found.has_image) print(Tone::faint, "{}", image_caveat);
  }
  std::ranges::for_each(found.problems, report);
  if (!found.problems.empty()) return status_failed;
  const auto is_flawed = [](const SurveyedSection& section) { return section.flaw != BoundsFlaw::none; };
  return std::ranges::any_of(found.sections, is_flawed) ? status_problem_found : status_ok;
}

const Registration registration({"start-stop",
                                 "List sections with bounds symbols, their readers and what protects them", run});

}  // namespace
}  // namespace xinspect::start_stop_command
