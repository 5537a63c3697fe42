// Symbolizer markup: `{{{module:…}}}` and `{{{mmap:…}}}` lay out the process, then `{{{bt:…}}}` and others point in it.
#include <fmt/format.h>

#include <map>
#include <ranges>

#include "demangle/demangle.h"
#include "traces/scan.h"
#include "traces/trace_format.h"

namespace inspect {
namespace markup_format {
namespace {

using std::string_view;

constexpr string_view opening = "{{{";
constexpr string_view closing = "}}}";

std::optional<u64> number_field(string_view& fields) {
  const string_view text = scan::field(fields, ':');
  return text.starts_with("0x") ? parse_hex(text) : parse_decimal(text);
}

/// Takes the next element, with its braces, off `text`. Empty if there is none.
string_view next_element(string_view& text) {
  const size_t first = text.find(opening);
  const size_t close = first == string_view::npos ? first : text.find(closing, first);
  if (close == string_view::npos) return {};
  const size_t open = text.rfind(opening, close);
  const string_view element = text.substr(open, close + closing.size() - open);
  text.remove_prefix(close + closing.size());
  return element;
}

class Markup final : public TraceFormat {
 public:
  std::vector<string_view> marks() const override { return {opening, "Sanitizer:", ": runtime error: "}; }
  bool read(const LogLine& line, LogContext& log) override;

 private:
  /// One text for each frame; none to keep the element.
  std::vector<LogLine::Replacement> present(string_view element, LogContext& log);
  void add_module(string_view fields);
  void add_mapping(string_view fields);
  Result name(string_view fields, bool is_data, LogContext& log, std::optional<u64> number = std::nullopt) const;
  void note_writer(string_view text);

  std::map<u64, std::shared_ptr<const ImageDescription>> modules_;
  ImageMap mappings_;
  /// Whether addresses that are marked neither `:ra` nor `:pc` have been stepped back from already.
  bool writer_steps_back_ = false;
};

bool Markup::read(const LogLine& line, LogContext& log) {
  const bool is_summary = scan::contains(line.text(), "SUMMARY: ");
  if (!is_summary) note_writer(line.text());
  std::vector<LogLine::Change> changes;
  std::vector<LogLine::Replacement> texts;
  bool has_element = false;
  for (string_view rest = line.text(), element; !(element = next_element(rest)).empty();) {
    has_element = true;
    std::vector<LogLine::Replacement> presented = present(element, log);
    if (presented.empty()) continue;
    texts = std::move(presented);
    changes.push_back({element, join(texts | std::views::transform(&LogLine::Replacement::text), ", ")});
  }
  if (is_summary) writer_steps_back_ = false;
  if (changes.empty()) return has_element && log.keep_line();
  // Only a backtrace's own line is repeated for inlined frames.
  if (changes.size() == 1 && changes[0].part.starts_with("{{{bt:") && !is_summary) {
    line.append_each(log.out(), changes[0].part, texts);
  } else {
    line.append_changed(log.out(), changes);
  }
  return true;
}

/// The format leaves unmarked addresses in doubt, and says to step back. Sanitizers mark none and have stepped back
/// themselves, all but TSan in its race reports (compiler-rt 22).
void Markup::note_writer(string_view text) {
  if (scan::contains(text, "Sanitizer:") || scan::contains(text, ": runtime error: ")) {
    writer_steps_back_ = !scan::contains(text, "WARNING: ThreadSanitizer");
  }
}

std::vector<LogLine::Replacement> Markup::present(string_view element, LogContext& log) {
  string_view fields = element.substr(opening.size(), element.size() - opening.size() - closing.size());
  const string_view tag = scan::field(fields, ':');
  if (tag == "reset") {
    modules_.clear();
    mappings_.clear();
  } else if (tag == "module") {
    add_module(fields);
  } else if (tag == "mmap") {
    add_mapping(fields);
  } else if (tag == "symbol" && !fields.empty()) {
    return {{printable(demangle(fields).value_or(std::string(fields)))}};
  } else if (tag == "pc" || tag == "data") {
    const Result result = name(fields, tag == "data", log);
    return each_frame(result, [&](const ResultFrame& frame) { return describe(result, frame); });
  } else if (const std::optional<u64> number = tag == "bt" ? number_field(fields) : std::nullopt) {
    const Result result = name(fields, false, log, number);
    const string_view address = scan::field(fields, ':');
    return each_frame(result, [&](const ResultFrame& frame) {
      return fmt::format("#{} {} in {}", *number, address, describe(result, frame));
    });
  }
  return {};
}

/// `id:name:elf:build ID`.
void Markup::add_module(string_view fields) {
  constexpr string_view type = ":elf:";
  const std::optional<u64> id = number_field(fields);
  const size_t name_end = fields.rfind(type);
  if (!id || name_end == string_view::npos) return;
  modules_[*id] = std::make_shared<ImageDescription>(
      ImageDescription{std::string(fields.substr(0, name_end)),
                       parse_identity(Identity::Kind::build_id, fields.substr(name_end + type.size()))});
}

/// `start:size:load:module:permissions:file address`.
void Markup::add_mapping(string_view fields) {
  const std::optional<u64> start = number_field(fields);
  const std::optional<u64> size = number_field(fields);
  const bool is_load = scan::field(fields, ':') == "load";
  const std::optional<u64> id = number_field(fields);
  scan::field(fields, ':');
  const std::optional<u64> file_address = number_field(fields);
  if (!start || !size || !is_load || !id || !file_address || !modules_.contains(*id)) return;
  mappings_.add({{*start, *start + *size}, modules_[*id], FrameDescription::Base::file_address, *file_address});
}

/// `address`, `address:ra` or `address:pc`.
Result Markup::name(string_view fields, bool is_data, LogContext& log, std::optional<u64> number) const {
  const std::optional<u64> address = parse_hex(scan::field(fields, ':'));
  if (!address) return {};
  FrameDescription frame{.runtime_address = address, .number = number};
  frame.site = is_data ? Site::variable : site_of_frame(fields == "ra" || (fields != "pc" && !writer_steps_back_));
  if (const ImageDescription* image = mappings_.place(frame)) return log.name(*image, frame);
  return log.name({.why_unidentified = "no {{{mmap}}} element covers the address"}, frame);
}

}  // namespace
}  // namespace markup_format

std::unique_ptr<TraceFormat> make_markup_format() { return std::make_unique<markup_format::Markup>(); }

}  // namespace inspect
