// Windows's record of a crash: Event Viewer's text and XML, and Windows Error Reporting's `P1:` list and Report.wer.
// Each gives a name, version and PE time stamp for the application and then for the module, followed by the exception's
// code and the offset of the instruction that faulted. Labels are translated, so fields are known by shape and order.
#include <utility>

#include "support/name_set.h"
#include "traces/scan.h"
#include "traces/trace_format.h"

namespace inspect {
namespace event_viewer_format {
namespace {

using std::string_view;

/// Takes the next field's value off the text. A log collector may have put a whole event on one line.
std::optional<string_view> take_value(string_view& text) {
  if (scan::past(text, "<Data")) return scan::past(text, ">") ? scan::field(text, '<') : "";
  if (scan::past(text, "].Value=")) return trim(std::exchange(text, {}));
  // Chinese and Japanese have a colon and commas of their own.
  if (!scan::past(text, ": ") && !scan::past(text, ":\t") && !scan::past(text, "：")) return std::nullopt;
  string_view value = text;
  for (const string_view end : {": ", ",", "，", "、"}) value = value.substr(0, value.find(end));
  return trim(value);
}

bool is_version(string_view value) {
  return std::ranges::count(value, '.') == 3 && value.find_first_not_of("0123456789.") == string_view::npos;
}

bool is_module_name(string_view value) {
  return scan::contains(value, ".") || is_among(value, {"unknown", starting("StackHash")});
}

std::optional<u64> number_in(string_view value) {
  constexpr size_t fewest_digits = 8;
  scan::literal(value, "0x");
  const std::optional<u64> number = scan::bare_hex(value, fewest_digits);
  return value.empty() || scan::gap(value) || value.starts_with('"') ? number : std::nullopt;
}

/// An NTSTATUS with a severity, which is larger than any offset in an image.
bool is_exception_code(u64 number) { return number >= 0x4000'0000 && number <= UINT32_MAX; }

ImageDescription module_called(string_view name) {
  if (name.ends_with("_unloaded")) name = name.substr(0, name.rfind('_'));
  ImageDescription image{.path = std::string(name), .spelling = ImageDescription::Spelling::loose};
  if (name == "unknown") image.why_unidentified = "the process ran an address that is in no file";
  if (name.starts_with("StackHash")) image.why_unidentified = "Windows recorded a hash of the stack, and no module";
  return image;
}

class Format final : public TraceFormat {
 public:
  std::vector<string_view> marks() const override {
    return {": 0x", "：",   "<Data", "].Value=", "Application ", "Fault", "Exception Code", "Exception Offset",
            "P1: ", "P2: ", "P3: ",  "P4: ",     "P5: ",         "P6: ",  "P7: ",           "P8: "};
  }

  bool read(const LogLine& line, LogContext& log) override {
    constexpr u64 longest_event = 12;
    if (image_ && log.line_number() > version_line_ + longest_event) image_.reset();
    std::optional<u64> offset;
    string_view rest = line.text();
    for (std::optional<string_view> value; !offset && (value = take_value(rest));) offset = note(*value, log);

    // The English label shows a frame even where the lines above it were left out.
    rest = line.text();
    if (!offset && scan::past(rest, "Fault offset:")) offset = parse_hex(scan::word(rest));
    if (!offset) return false;
    const ImageDescription image =
        std::exchange(image_, std::nullopt)
            .value_or(ImageDescription{.why_unidentified = "no line above the fault's offset names its module"});
    append_described(log.out(), line, "",
                     log.name(image, {.base = FrameDescription::Base::image_offset, .value = *offset}));
    return true;
  }

 private:
  /// Returns the offset, if this value ends an event.
  std::optional<u64> note(string_view value, const LogContext& log) {
    if (is_version(value)) {
      follows_application_ = image_ && numbers_.size() == 1;
      image_ = name_.empty() ? std::nullopt : std::optional(module_called(std::exchange(name_, {})));
      version_line_ = log.line_number();
      numbers_.clear();
    } else if (is_module_name(value)) {
      name_ = value;
    } else if (const std::optional<u64> number = image_ ? number_in(value) : std::nullopt) {
      return note_number(*number);
    }
    return std::nullopt;
  }

  std::optional<u64> note_number(u64 number) {
    if (numbers_.empty() && number != 0) image_->timestamp = static_cast<u32>(number);
    if (numbers_.size() < 2) {
      numbers_.push_back(number);
      return std::nullopt;
    }
    // One name and version are too little to go by, since a host and its IP address look the same.
    if (!follows_application_) return std::nullopt;
    // The report of a buffer overrun (BEX) has the offset before the code.
    return is_exception_code(number) && !is_exception_code(numbers_[1]) ? numbers_[1] : number;
  }

  /// The last value that may be a module's name.
  std::string name_;
  /// Set from a version's field to the end of its event.
  std::optional<ImageDescription> image_;
  u64 version_line_ = 0;
  bool follows_application_ = false;
  /// The numbers since the version: the time stamp, and then the code.
  std::vector<u64> numbers_;
};

}  // namespace
}  // namespace event_viewer_format

std::unique_ptr<TraceFormat> make_event_viewer_format() { return std::make_unique<event_viewer_format::Format>(); }

}  // namespace inspect
