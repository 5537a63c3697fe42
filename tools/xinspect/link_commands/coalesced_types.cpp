#include "link_commands/coalesced_types.h"

#include <algorithm>
#include <array>
#include <utility>

#include "cli/json.h"
#include "support/text.h"

namespace xinspect::coalesced_command {
namespace {

using namespace inspect;

std::string item_text(const odr::Item& item) {
  const std::string offset = item.position % 8 == 0 && item.width == 0 ? fmt::format("offset {}", item.position / 8)
                                                                       : fmt::format("bit {}", item.position);
  switch (item.aspect) {
    case odr::Aspect::base:
      return item.is_virtual ? "the virtual base " + item.name : fmt::format("the base {} at {}", item.name, offset);
    case odr::Aspect::virtual_function: return fmt::format("{}() in virtual slot {}", item.name, item.position);
    case odr::Aspect::enumerator: return fmt::format("{} = {}", item.name, static_cast<i64>(item.position));
    default:
      return fmt::format("{} {}{} at {}", item.type, item.name, item.width == 0 ? "" : fmt::format(" : {}", item.width),
                         offset);
  }
}

/// What one definition has at the place where two part.
std::string side_text(odr::Aspect aspect, const std::optional<odr::Item>& item, const odr::Definition& definition) {
  constexpr std::array kinds{"a class", "a union", "an enumeration"};
  constexpr std::array absences{"", "no further base", "no further member", "no further virtual function",
                                "no further enumerator"};
  if (aspect == odr::Aspect::size) return count_of(definition.size, "byte");
  if (aspect == odr::Aspect::kind) return kinds[static_cast<size_t>(definition.kind)];
  return item ? item_text(*item) : absences[static_cast<size_t>(aspect)];
}

std::string difference_text(const odr::Clash& clash, const odr::Variant& variant) {
  const odr::Difference& difference = variant.difference;
  return fmt::format("{}, where the first has {}", side_text(difference.aspect, difference.second, variant.definition),
                     side_text(difference.aspect, difference.first, clash.variants[0].definition));
}

std::string gap_text(const odr::Gap& gap) {
  constexpr std::array causes{"it has no DWARF; compile with -g, or give --debug-dir",
                              "some of its DWARF has only lines; compile with -g",
                              "it has type units in split DWARF, which are not read",
                              "its templates' names lack their arguments; compile with -gno-simple-template-names"};
  return fmt::format("{}: not all of its types were compared: {}", gap.file, causes[static_cast<size_t>(gap.cause)]);
}

void print_clash(const odr::Clash& clash, bool lists_everything) {
  constexpr size_t usual_count = 4;
  const size_t most = lists_everything ? ~size_t{0} : usual_count;
  print(Tone::strong, "{}: {} definitions", clash.name(), clash.variants.size());
  for (const odr::Variant& variant : std::span(clash.variants).first(std::min(most, clash.variants.size()))) {
    const odr::Definition& definition = variant.definition;
    const auto objects = std::span(variant.objects).first(std::min(most, variant.objects.size()));
    const u64 others = variant.object_count - objects.size();
    print("  {}:{}  {}, in {}{}", definition.file.empty() ? "??" : definition.file, definition.line,
          count_of(definition.size, "byte"), join(objects, ", "),
          others == 0 ? "" : fmt::format(" and {} more", others));
    if (&variant != clash.variants.data()) print(Tone::bad, "    has {}", difference_text(clash, variant));
  }
  if (clash.variants.size() > most) print("  and {} more", clash.variants.size() - most);
  print("");
}

void print_types_text(const odr::TypeReport& report, bool lists_everything) {
  u64 left_out = 0;
  for (const odr::Clash& clash : report.clashes) {
    if (clash.is_consequence && !lists_everything) {
      ++left_out;
    } else {
      print_clash(clash, lists_everything);
    }
  }
  if (left_out != 0)
    print("These also change {} that take them as arguments; --all lists those.",
          count_of(left_out, "template instance"));
  print("{} with linkage in {} of {}; {} defined more than once, {} of them differently.",
        count_of(report.type_count, "type"), count_of(report.cxx_unit_count, "C++ unit"),
        count_of(report.binary_count, "input"), report.compared_count,
        report.clashes.empty() ? "none" : std::to_string(report.clashes.size()));
}

Json clash_json(const odr::Clash& clash) {
  Json definitions = Json::array();
  for (const odr::Variant& variant : clash.variants) {
    Json difference;
    if (&variant != clash.variants.data()) {
      difference = {{"kind", name_of(variant.difference.aspect)}, {"text", difference_text(clash, variant)}};
    }
    definitions.push_back({{"file", json_text_or_null(variant.definition.file)},
                           {"line", variant.definition.line},
                           {"size", variant.definition.size},
                           {"objects", variant.objects},
                           {"object_count", variant.object_count},
                           {"difference", std::move(difference)}});
  }
  return {{"name", clash.name()}, {"consequence", clash.is_consequence}, {"definitions", std::move(definitions)}};
}

}  // namespace

Status print_type_report(const odr::TypeReport& report, bool lists_everything, bool is_json) {
  std::vector<std::string> gaps;
  gaps.reserve(report.gaps.size());
  for (const odr::Gap& gap : report.gaps) gaps.push_back(gap_text(gap));
  if (is_json) {
    Json types = Json::array();
    for (const odr::Clash& clash : report.clashes) types.push_back(clash_json(clash));
    print_json({{"types", std::move(types)},
                {"type_count", report.type_count},
                {"compared_count", report.compared_count},
                {"unit_count", report.cxx_unit_count},
                {"not_compared", gaps},
                {"errors", report.errors}});
  } else {
    print_types_text(report, lists_everything);
  }
  constexpr size_t most_messages = 10;
  for (const std::vector<std::string>* messages : {&std::as_const(gaps), &report.errors}) {
    const size_t shown = lists_everything ? messages->size() : std::min(messages->size(), most_messages);
    for (const std::string& message : std::span(*messages).first(shown)) xinspect::report(message);
    if (shown < messages->size())
      xinspect::report(fmt::format("and {} more; --all lists them", messages->size() - shown));
  }
  if (!report.errors.empty()) return status_failed;
  if (!report.clashes.empty()) return status_problem_found;
  return gaps.empty() ? status_ok : status_failed;
}

}  // namespace xinspect::coalesced_command
