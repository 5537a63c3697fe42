#include "inspect/triage.h"

#include <algorithm>
#include <map>

#include "cli/advice.h"
#include "cli/output.h"
#include "cli/search_flags.h"
#include "support/error.h"
#include "support/files.h"
#include "support/json_writer.h"
#include "support/parallel.h"
#include "support/path.h"
#include "support/text.h"

namespace xinspect::triage_command {
namespace {

using namespace inspect;

struct Group {
  /// The first crash of the bug.
  TriagedCrash sample;
  u64 count = 0;
  std::vector<std::string> inputs;
};

struct Unread {
  std::string path;
  Reason reason;
};

std::vector<std::string> crash_files(const std::vector<std::string>& operands) {
  std::vector<std::string> paths;
  for (const std::string& operand : operands) {
    if (!is_folder(operand)) {
      paths.push_back(operand);
      continue;
    }
    for (const std::string& name : documents_under(operand)) paths.push_back(path_in(operand, name));
  }
  if (paths.empty()) fail("{} holds no file", join(operands, ", "));
  return paths;
}

void write_crash(JsonWriter& json, const TriagedCrash& crash) {
  json.key("signature").text_or_null(crash.signature).key("function").text_or_null(crash.function);
  json.key("cause").text_or_null(crash.cause).key("message").text_or_null(crash.message);
  json.key("uses_offsets")
      .boolean(crash.uses_offsets)
      .key("cut_short")
      .boolean(crash.is_cut_short)
      .key("merged_code")
      .boolean(crash.is_in_merged_code)
      .key("stack")
      .begin_array();
  for (const TriageFrame& frame : crash.stack) {
    json.begin_object().key("function").text_or_null(frame.function).key("file").text_or_null(frame.file).key("line");
    frame.line != 0 ? json.number(frame.line) : json.null();
    json.key("image").text_or_null(frame.image).end_object();
  }
  json.end_array();
}

void write_why(JsonWriter& json, const Reason& reason) {
  json.key("reason")
      .text_or_null(reason ? with_advice(reason) : "")
      .key("reason_code")
      .text_or_null(name_of(reason.code));
}

void print_group(const Group& group) {
  constexpr size_t most_frames = 8, most_inputs = 3;
  const TriagedCrash& crash = group.sample;
  print(Tone::strong, "{:>5}  {}", group.count, crash.signature);
  if (!crash.cause.empty())
    print("       {}{}", crash.cause,
          crash.message.empty() ? "" : ": " + crash.message.substr(0, crash.message.find('\n')));
  for (const TriageFrame& frame : std::span(crash.stack).first(std::min(crash.stack.size(), most_frames))) {
    print("         {}  {}", frame.function.empty() ? "??" : frame.function,
          frame.line != 0 ? fmt::format("{}:{}", base_name(frame.file), frame.line) : frame.image);
  }
  if (crash.uses_offsets)
    print(Tone::bad,
          "       Frames have no names, so this is grouped by identities and offsets, and holds for one build only.");
  if (crash.is_cut_short)
    print(Tone::bad, "       The stack ends early, so the same bug may be listed again with a whole one.");
  if (crash.is_in_merged_code)
    print(Tone::bad, "       The compiler merged this code with other lines', so this may be several bugs.");
  const size_t shown = std::min(group.inputs.size(), most_inputs);
  print(Tone::faint, "       in {}{}", join(std::span(group.inputs).first(shown), ", "),
        shown < group.inputs.size() ? fmt::format(" and {} more", group.inputs.size() - shown) : "");
  print("");
}

class BugList {
 public:
  explicit BugList(bool prints_each) : prints_each_(prints_each) {}

  void add(const std::string& path, std::vector<TriagedCrash> crashes) {
    without_crash_ += crashes.empty() ? 1 : 0;
    for (TriagedCrash& crash : crashes) {
      if (crash.reason)
        status_ =
            std::max(status_, crash.reason.code == ReasonCode::unreadable_file ? status_failed : status_problem_found);
      if (prints_each_) {
        print_line_for(path, crash);
      } else if (crash.reason) {
        unread_.push_back({path, std::move(crash.reason)});
      } else {
        Group& group = groups_[crash.signature];
        // A dump says more of the cause than a bare backtrace does.
        if (group.count++ == 0 || (group.sample.cause.empty() && !crash.cause.empty())) group.sample = std::move(crash);
        if (group.inputs.empty() || group.inputs.back() != path) group.inputs.push_back(path);
      }
    }
  }

  void print_text() const {
    u64 crashes = 0;
    for (const Group* group : largest_first()) {
      print_group(*group);
      crashes += group->count;
    }
    for (const auto& [path, reason] : unread_) print(Tone::bad, "not grouped: {}: {}", path, with_advice(reason));
    print("{} in {} {}{}{}", count_of(groups_.size(), "bug"), crashes, crashes == 1 ? "crash" : "crashes",
          unread_.empty() ? "" : fmt::format("; {} not grouped", unread_.size()),
          without_crash_ == 0 ? "" : fmt::format("; {} with no crash", count_of(without_crash_, "file")));
  }

  void print_as_json() const {
    std::string out;
    JsonWriter json(out);
    json.begin_object().key("groups").begin_array();
    for (const Group* group : largest_first()) {
      write_crash(json.begin_object(), group->sample);
      json.key("count").number(group->count).key("inputs").begin_array();
      for (const std::string& input : group->inputs) json.text(input);
      json.end_array().end_object();
    }
    json.end_array().key("unread").begin_array();
    for (const auto& [path, reason] : unread_) {
      write_why(json.begin_object().key("path").text(path), reason);
      json.end_object();
    }
    json.end_array().key("without_crash").number(without_crash_).end_object();
    write_raw(out + '\n');
  }

  Status status() const { return status_; }

 private:
  static void print_line_for(const std::string& path, const TriagedCrash& crash) {
    std::string out;
    JsonWriter json(out);
    write_crash(json.begin_object().key("input").text(path), crash);
    write_why(json, crash.reason);
    json.end_object();
    write_raw(out + '\n');
  }

  std::vector<const Group*> largest_first() const {
    std::vector<const Group*> groups;
    groups.reserve(groups_.size());
    for (const auto& [signature, group] : groups_) groups.push_back(&group);
    std::ranges::stable_sort(groups, std::greater(), &Group::count);
    return groups;
  }

  const bool prints_each_;
  std::map<std::string, Group> groups_;
  std::vector<Unread> unread_;
  u64 without_crash_ = 0;
  Status status_ = status_ok;
};

int run(const Arguments& arguments) {
  std::vector<std::string> operands;
  ProcessOptions options;
  SearchFlags search;
  bool each = false;
  bool json = false;
  unsigned threads = available_threads();
  Parser parser("triage", "xinspect triage crashes/ --debug-dir symbols");
  parser.operands("FILE|DIR", operands, true, "Cores, minidumps and crash logs, or folders of them");
  parser.flag("--each", each, "Print one line of JSON for each crash, and no groups");
  parser.flag("--json", json, "Print one JSON document");
  parser.text("--sysroot", "DIR", options.sysroot, "A copy of the crashed machine's files");
  parser.number("-j,--threads", threads, 1, 1024, "Threads (default: every processor)");
  search.declare(parser);
  if (!parser.parse(arguments)) return status_ok;

  const std::vector<std::string> paths = crash_files(operands);
  const auto& session = keep_until_exit<Session>(
      SessionOptions{.search = search.options(), .watches_files = false, .may_change_folder = false});
  BugList bugs(each);
  // The results of a share are counted in order, so the output does not depend on the threads.
  constexpr size_t share = 256;
  for (size_t first = 0; first < paths.size(); first += share) {
    std::vector<std::vector<TriagedCrash>> results(std::min(share, paths.size() - first));
    parallel_for(results.size(), threads, [&](size_t index, unsigned /*worker*/) {
      const std::string& path = paths[first + index];
      try {
        results[index] = triage(session, path, options);
      } catch (const Error& error) {
        results[index] = {{.reason = {error.code(), std::string(without_context(path, error.what()))}}};
      }
    });
    for (size_t index = 0; index < results.size(); ++index) bugs.add(paths[first + index], std::move(results[index]));
  }
  if (!each) json ? bugs.print_as_json() : bugs.print_text();
  return bugs.status();
}

const Registration registration({"triage", "Group cores, minidumps and crash logs by their bug", run});

}  // namespace
}  // namespace xinspect::triage_command
