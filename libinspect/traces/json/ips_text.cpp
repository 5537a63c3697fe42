#include <fmt/format.h>

#include "traces/json/ips_json.h"
#include "traces/scan.h"
#include "traces/text/apple_lines.h"

namespace inspect::ips {
namespace {

/// "text (detail)", or whichever of the two there is.
std::string with_detail(const std::string& text, const std::string& detail, std::string_view brackets = "()") {
  if (text.empty() || detail.empty()) return text + detail;
  return fmt::format("{} {}{}{}", text, brackets[0], detail, brackets[1]);
}

class Writer {
 public:
  explicit Writer(const Json& body) : body_(body) {}

  std::string write() {
    write_process();
    write_exception();
    write_messages();
    write_text_backtraces();
    if (!list_at(body_, "lastExceptionBacktrace").empty()) {
      heading("Last Exception Backtrace:");
      write_frames(list_at(body_, "lastExceptionBacktrace"), Json::array());
    }
    write_threads();
    write_images();
    write_section("VM Region Summary:", member(body_, "vmSummary"));
    return std::move(out_);
  }

 private:
  void line(std::string_view text) { out_ += printable(text) + "\n"; }
  void heading(std::string_view text) { out_ += "\n" + printable(text) + "\n"; }

  void lines(std::string_view text) {
    while (!text.empty()) line(scan::field(text, '\n'));
  }

  void field(std::string_view label, const std::string& value) {
    if (!value.empty()) line(fmt::format("{:<22} {}", std::string(label) + ":", value));
  }

  void write_process() {
    const Json& bundle = member(body_, "bundleInfo");
    const Json& system = member(body_, "osVersion");
    field("Process", with_detail(text_at(body_, "procName"), text_at(body_, "pid"), "[]"));
    field("Path", text_at(body_, "procPath"));
    field("Identifier", text_at(bundle, "CFBundleIdentifier"));
    field("Version", with_detail(text_at(bundle, "CFBundleShortVersionString"), text_at(bundle, "CFBundleVersion")));
    field("Code Type", with_detail(text_at(body_, "cpuType"), member(body_, "translated") == true ? "Translated" : ""));
    field("Parent Process", with_detail(text_at(body_, "parentProc"), text_at(body_, "parentPid"), "[]"));
    field("Date/Time", text_at(body_, "captureTime"));
    field("OS Version", with_detail(text_at(system, "train"), text_at(system, "build")));
    field("Hardware Model", text_at(body_, "modelCode"));
    field("Incident Identifier", text_at(body_, "incident"));
  }

  void write_exception() {
    const Json& exception = member(body_, "exception");
    const Json& termination = member(body_, "termination");
    line("");
    field("Exception Type", with_detail(text_at(exception, "type"), text_at(exception, "signal")));
    field("Exception Subtype", text_at(exception, "subtype"));
    field("Exception Message", text_at(exception, "message"));
    field("Exception Codes", text_at(exception, "codes"));
    field("Exception Name", text_at(member(body_, "exceptionReason"), "name"));
    field("Exception Reason", text_at(member(body_, "exceptionReason"), "composed_message"));
    field("Termination Reason",
          with_detail(std::string(trim(text_at(termination, "namespace") + " " + text_at(termination, "code"))),
                      text_at(termination, "indicator")));
    for (const char* key : {"reasons", "details"}) {
      for (const Json& reason : list_at(termination, key)) lines(text_of(reason));
    }
    field("Terminating Process", with_detail(text_at(termination, "byProc"), text_at(termination, "byPid"), "[]"));
    field("Crashed Thread", text_at(body_, "faultingThread"));
  }

  void write_messages() {
    write_section("VM Region Info:", member(body_, "vmRegionInfo"));
    write_section("Application Specific Information:", member(body_, "asi"));
    write_section("Kernel Triage:", member(body_, "ktriageinfo"));
    write_section("Notes:", member(body_, "reportNotes"));
  }

  /// `texts` is a string, or a list or object of strings or of lists of them.
  void write_section(std::string_view title, const Json& texts) {
    if (texts.empty()) return;
    heading(title);
    for (const Json& part : texts) {
      for (const Json& text : part) lines(text_of(text));
    }
  }

  void write_text_backtraces() {
    size_t number = 0;
    for (const Json& backtrace : list_at(body_, "asiBacktraces")) {
      heading(fmt::format("Application Specific Backtrace {}:", ++number));
      lines(text_of(backtrace));
    }
  }

  void write_threads() {
    const Json& threads = list_at(body_, "threads");
    const std::optional<u64> crashed = number_at(body_, "faultingThread");
    for (size_t index = 0; index < threads.size(); ++index) {
      const Json& thread = threads[index];
      std::string title = fmt::format("Thread {}{}:", index, crashed == index ? " Crashed" : "");
      if (thread.contains("name")) title += " " + text_at(thread, "name");
      if (thread.contains("queue")) title += " Dispatch queue: " + text_at(thread, "queue");
      heading(title);
      write_frames(list_at(thread, "frames"), list_at(thread, "recursionInfoArray"));
    }
    if (crashed && *crashed < threads.size()) write_registers(*crashed, member(threads[*crashed], "threadState"));
  }

  /// The system leaves the middle of a deep recursion out, and records the numbers of those frames.
  /// Returns the number of the frame that comes next.
  u64 write_elision(const Json& recursion, u64 index) {
    const u64 first = number_at(recursion, "hottestElided").value_or(index);
    const u64 last = std::max(first, number_at(recursion, "coldestElided").value_or(index));
    line(fmt::format("-------- {} elided, of a recursion {} levels deep", count_of(last - first + 1, "frame"),
                     text_at(recursion, "depth")));
    return last + 1;
  }

  void write_frames(const Json& frames, const Json& recursions) {
    u64 index = 0;
    auto recursion = recursions.begin();
    for (const Json& frame : frames) {
      if (recursion != recursions.end() && number_at(*recursion, "hottestElided") <= index)
        index = write_elision(*recursion++, index);
      const Json& image = image_of(body_, frame);
      const u64 base = range_of(image).begin;
      const u64 offset = number_at(frame, "imageOffset").value_or(0);
      out_ += apple::frame_columns(index, image.contains("name") ? label_at(image, "name") : "???", base + offset);
      if (frame.contains("symbol")) {
        write_symbol(frame);
      } else {
        line(fmt::format("{:#x} + {}", base, offset));
      }
      lines(text_at(frame, excerpt_key));
      if (!frame.contains("inline")) ++index;
    }
    for (; recursion != recursions.end(); ++recursion) write_elision(*recursion, index);
  }

  void write_symbol(const Json& frame) {
    const std::string symbol = text_at(frame, "symbol");
    const std::string file = text_at(frame, "sourceFile");
    const auto source_line = static_cast<u32>(number_at(frame, "sourceLine").value_or(0));
    const std::string reported = text_at(frame, "reportedSymbol");
    Result result{.frames = {{.function = symbol, .file = file, .line = source_line}}};
    if (text_at(frame, "match") == name_of(Match::doubtful)) result.match = Match::doubtful;
    if (const std::optional<u64> offset = number_at(frame, "symbolLocation")) {
      result.start = FileAddress{0};
      result.address = FileAddress{*offset};
    }
    for (const Json& name : list_at(frame, "folded")) {
      if (name.is_string()) result.folded.emplace_back(name.get_ref<const std::string&>());
    }
    if (frame.contains("inline")) result.frames.emplace_back();
    line(apple::describe_frame(result, result.frames.front(), reported));
  }

  void write_registers(u64 thread, const Json& state) {
    constexpr size_t per_line = 4;
    std::vector<std::string> cells;
    const auto add = [&](const std::string& name, const Json& value) {
      if (const auto number = number_at(value, "value")) cells.push_back(fmt::format("{:>6}: {:#018x}", name, *number));
    };
    for (const Json& value : list_at(state, "x")) add(fmt::format("x{}", cells.size()), value);
    for (const auto& entry : state.items()) add(entry.key(), entry.value());
    if (!cells.empty()) heading(fmt::format("Thread {} crashed with {}:", thread, text_at(state, "flavor")));
    for (size_t first = 0; first < cells.size(); first += per_line) {
      line(join(std::span(cells).subspan(first, std::min(per_line, cells.size() - first)), " "));
    }
  }

  void write_images() {
    heading("Binary Images:");
    for (const Json& image : list_at(body_, "usedImages")) {
      const AddressRange range = range_of(image);
      if (range.begin == range.end) continue;
      line(fmt::format("{:>#18x} - {:>#18x} {} {} <{}> {}", range.begin, range.end - 1, text_at(image, "name"),
                       text_at(image, "arch"), text_at(image, "uuid"), text_at(image, "path")));
    }
  }

  const Json& body_;
  std::string out_;
};

}  // namespace

std::string as_text(const Json& body) { return Writer(body).write(); }

}  // namespace inspect::ips
