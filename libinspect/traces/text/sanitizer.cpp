// Frames that a sanitizer printed with no symbolizer: `#0 0x55f6bda5a81b  (/path/prog+0x11581b) (BuildId: dbcd…)`.
// The offset is a file address, and the sanitizer has already stepped back from a return address.
#include "traces/scan.h"
#include "traces/trace_format.h"

namespace inspect {
namespace sanitizer_format {
namespace {

using std::string_view;

/// `(module+0x1234)`, with the build ID that may follow.
struct Location {
  string_view whole;
  ImageDescription image;
  u64 address = 0;
};

/// Paths hold brackets too: `C:\Program Files (x86)`.
size_t opening_bracket(string_view text) {
  for (size_t index = text.size(), depth = 0; index-- > 0;) {
    if (text[index] == ')') ++depth;
    if (text[index] == '(' && depth-- == 0) return index;
  }
  return string_view::npos;
}

/// On Apple's systems the module is `path:arch`, and the "build ID" starts with the UUID.
ImageDescription image_of(string_view module, string_view digits) {
  constexpr size_t uuid_digits = 32;
  const size_t colon = module.rfind(':');
  const string_view arch = colon == string_view::npos ? "" : module.substr(colon + 1);
  const bool is_apple = (arch.starts_with("arm") || arch.starts_with("x86_64") || arch == "i386") &&
                        arch.find_first_of("/\\.") == string_view::npos;
  if (!is_apple) return {std::string(module), parse_identity(Identity::Kind::build_id, digits)};
  return {std::string(module.substr(0, colon)), parse_identity(Identity::Kind::uuid, digits.substr(0, uuid_digits)),
          std::string(arch)};
}

std::optional<Location> find_location(string_view text) {
  const size_t plus = text.rfind("+0x");
  if (plus == string_view::npos) return std::nullopt;
  string_view rest = text.substr(plus + 1);
  const std::optional<u64> address = scan::hex(rest);
  if (!address || !scan::literal(rest, ")")) return std::nullopt;
  const size_t open = opening_bracket(text.substr(0, plus));
  if (open == string_view::npos || open + 1 == plus) return std::nullopt;

  constexpr string_view label = "(BuildId:";
  const bool is_cut_in_label = !trim(rest).empty() && label.starts_with(trim(rest));
  const bool has_label = scan::spaced(rest, label);
  const string_view digits = has_label ? scan::run_of(rest, scan::hex_digits) : "";
  const bool is_whole = has_label ? scan::literal(rest, ")") : !is_cut_in_label;
  Location location{{text.begin() + open, rest.begin()},
                    image_of(text.substr(open + 1, plus - open - 1), is_whole ? digits : ""),
                    *address};
  if (!is_whole) location.image.why_unidentified = "the line is cut off inside its build ID";
  return location;
}

struct Numbered {
  u64 number = 0;
  /// What follows `#N `.
  string_view rest;
};

/// A prefix may have a number of its own, so an address or TSan's `<null>` decides.
std::optional<Numbered> find_frame_number(string_view text) {
  std::optional<Numbered> found;
  for (size_t hash = 0; (hash = text.find('#', hash)) != string_view::npos; ++hash) {
    string_view rest = text.substr(hash + 1);
    const auto number = scan::decimal(rest);
    if (!number || scan::run_of(rest, scan::blanks).empty()) continue;
    found = {*number, rest};
    if (rest.starts_with("0x")) break;
  }
  return found;
}

class Rewriter {
 public:
  Rewriter(const LogLine& line, Location location, LogContext& log, std::string& out)
      : line_(line), location_(std::move(location)), log_(log), out_(out) {}

  bool rewrite() {
    const string_view before(line_.text().begin(), location_.whole.begin());
    const string_view after(location_.whole.end(), line_.text().end());
    if (scan::contains(before, "SUMMARY: ")) return rewrite_place(after.starts_with(" in ") ? after.substr(4) : "");
    if (after.starts_with(": runtime error")) return rewrite_place(after);
    const std::optional<Numbered> numbered = find_frame_number(before);
    if (!numbered) return false;
    number_ = numbered->number;
    string_view rest = numbered->rest;
    if (const std::optional<u64> runtime_address = scan::hex(rest)) return rewrite_frame(rest, *runtime_address);
    if (trim(rest).ends_with("<null>")) return rewrite_thread_sanitizer_frame(trim(rest));
    return scan::contains(rest, ":") && log_.keep_frame(number_, without_place(rest));
  }

 private:
  Result name(string_view function, std::optional<u64> runtime_address = std::nullopt) {
    return log_.name(location_.image, {.value = location_.address,
                                       .runtime_address = runtime_address,
                                       .site = number_ > 0U ? Site::in_call : Site::running,
                                       .name = function,
                                       .number = number_});
  }

  /// `rest` is blank, or "in function" from a symbolizer that knew no line.
  bool rewrite_frame(string_view rest, u64 runtime_address) {
    const Result result = name(trim(rest).substr(trim(rest).starts_with("in ") ? 3 : 0), runtime_address);
    line_.append_each(out_, {rest.begin(), location_.whole.end()}, each_frame(result, [&](const ResultFrame& frame) {
                        if (!frame.file.empty()) return " in " + describe(result, frame);
                        return " in " + printable(frame.function) + " " + std::string(location_.whole) +
                               remark_on(result, frame);
                      }));
    return true;
  }

  /// `names` is "<null> <null>" or "function <null>". TSan keeps the module on every frame.
  bool rewrite_thread_sanitizer_frame(string_view names) {
    const Result result = name(trim(names.substr(0, names.find("<null>"))));
    line_.append_each(out_, names, each_frame(result, [&](const ResultFrame& frame) {
                        return printable(frame.function) + " " + (frame.file.empty() ? "<null>" : place_of(frame)) +
                               remark_on(result, frame);
                      }));
    return true;
  }

  /// A heading has room for the innermost frame only. `subject` is what it says in place of a function's name, if
  /// anything.
  bool rewrite_place(string_view subject) {
    const bool wants_function = subject.empty();
    number_ = 0;
    const Result result = name(subject);
    std::vector<LogLine::Replacement> replacement;
    if (!result.frames.empty()) {
      const ResultFrame& frame = result.frames.front();
      replacement.push_back({frame.file.empty() ? std::string(location_.whole) : place_of(frame)});
      if (wants_function) replacement[0].text += " in " + printable(frame.function);
    }
    line_.append_each(out_, location_.whole, replacement);
    return true;
  }

  const LogLine& line_;
  Location location_;
  LogContext& log_;
  std::string& out_;
  std::optional<u64> number_;
};

class Format final : public TraceFormat {
 public:
  std::vector<string_view> marks() const override {
    std::vector<string_view> marks{"+0x"};
    // " in " would do for a frame that has its name, but it is in too many lines of chatter.
    constexpr string_view numbers = "#0#1#2#3#4#5#6#7#8#9";
    for (size_t at = 0; at < numbers.size(); at += 2) marks.push_back(numbers.substr(at, 2));
    return marks;
  }

  bool read(const LogLine& line, LogContext& log) override {
    std::optional<Location> location = find_location(line.text());
    if (location) return Rewriter(line, std::move(*location), log, log.out()).rewrite();
    // With a symbolizer it is `#1 0x55f6bda012bc in outer /src/crash.c:15:3`. gdb has brackets after the name.
    string_view rest = line.text();
    const std::optional<u64> number = scan::frame_number(rest, "0x");
    if (!number || !scan::hex(rest) || !scan::literal(rest, " in ") ||
        scan::contains_any(rest, {" ()", ") at ", ") from "}))
      return false;
    return scan::contains_any(rest, {":", "/"}) && !rest.starts_with('?') &&
           log.keep_frame(number, without_place(rest));
  }
};

}  // namespace
}  // namespace sanitizer_format

std::unique_ptr<TraceFormat> make_sanitizer_format() { return std::make_unique<sanitizer_format::Format>(); }

}  // namespace inspect
