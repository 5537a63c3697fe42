#include "lookup/log_rewriting.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <set>
#include <utility>

#include "cli/advice.h"
#include "cli/line_input.h"
#include "cli/output.h"
#include "support/error.h"
#include "support/mapped_file.h"
#include "support/name_set.h"
#include "support/new_file.h"
#include "support/text.h"
#include "support/text_input.h"

namespace xinspect {

using namespace inspect;
namespace fs = std::filesystem;

namespace {

using OpenFile = std::unique_ptr<FILE, int (*)(FILE*)>;

/// Not mapped, because it may be a pipe that never ends.
OpenFile open_stream(const std::string& path) {
  OpenFile file(std::fopen(path.c_str(), "rb"), std::fclose);
  if (file == nullptr) fail(ReasonCode::unreadable_file, "{}: {}", path, system_message(errno));
  return file;
}

/// What was readable is written even if the input then fails.
LogOutcome copy_log(FILE* file, const FileStamp& stamp, LogSymbolizer& symbolizer,
                    const std::function<void(std::string_view)>& write) {
  constexpr size_t piece_size = 64 << 10;
  std::string out;
  const auto write_out = [&] {
    write(out);
    out.clear();
  };
  if (stamp) symbolizer.set_date(stamp.modified_nanoseconds / 1'000'000'000);
  try {
    LineInput input(fileno(file));
    bool has_waited = false;
    for (std::vector<std::string_view> lines; input.next_batch(lines); write_out()) {
      if (std::exchange(has_waited, false)) symbolizer.look_again();
      for (const std::string_view line : lines) {
        symbolizer.add(line, out);
        if (out.size() > piece_size) write_out();
      }
      has_waited = !input.is_ready(0);
      const auto timeout = symbolizer.hold_timeout();
      if (!timeout) continue;
      write_out();
      flush_output();
      if (!input.is_ready(static_cast<int>(timeout->count()))) symbolizer.release(out);
    }
  } catch (const Error&) {
    symbolizer.finish(out);
    write_out();
    throw;
  }
  LogOutcome outcome = symbolizer.finish(out);
  write_out();
  return outcome;
}

/// Only a log that comes through a pipe can outlast a deployment.
Session session_for_logs(const LogOptions& options, bool is_live) {
  return Session({.search = options.search, .reads_pipes = true, .watches_files = is_live, .may_change_folder = false});
}

void report_images(LogSymbolizer& symbolizer) {
  for (const Reason& shortfall : symbolizer.shortfalls()) report(with_advice(shortfall));
  for (const std::string& warning : symbolizer.take_warnings()) warn(warning);
}

/// `prefix` goes before each line.
Status report_outcome(const LogOutcome& outcome, const std::string& prefix) {
  for (const Reason& problem : outcome.problems) report(prefix + problem.text);
  if (outcome.unnamed > 0)
    report(fmt::format("{}{} of {} left with no name", prefix, outcome.unnamed, count_of(outcome.frames, "frame")));
  return outcome.unnamed > 0 || !outcome.problems.empty() ? status_problem_found : status_ok;
}

/// Hidden files, such as Finder's, are no reports.
std::vector<fs::path> reports_under(const fs::path& folder) {
  std::vector<fs::path> paths;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file() && !entry.path().filename().native().starts_with('.')) paths.push_back(entry.path());
  }
  std::ranges::sort(paths);
  return paths;
}

/// The output is plain text whatever the input was, and for an `.ips` report it is no longer JSON.
fs::path output_name(fs::path name, bool is_json) {
  if (is_among(name.extension().native(), {".gz", ".xz", ".zst", ".bz2", ".lz4"})) name.replace_extension();
  if (is_json) return name += ".json";
  return is_among(name.extension().native(), {".ips", ".json"}) ? name += ".txt" : name;
}

bool is_within(const fs::path& inner, const fs::path& outer) {
  const fs::path relative = fs::weakly_canonical(inner).lexically_relative(fs::weakly_canonical(outer));
  return !relative.empty() && *relative.begin() != "..";
}

/// The output appears only once the whole input has been read. It takes the name of an earlier output, and never writes
/// through it, since that may be a link to an input.
LogOutcome copy_to_file(const fs::path& input, const fs::path& output, LogSymbolizer& symbolizer) {
  const OpenFile from = open_stream(input);
  NewFile to(output.parent_path());
  const auto write = [&](std::string_view text) { to.append(as_bytes(text)); };
  LogOutcome outcome =
      with_context(input.native(), [&] { return copy_log(from.get(), FileStamp::of(input), symbolizer, write); });
  to.publish_over(output, NewFile::Flush::no);
  return outcome;
}

}  // namespace

Status rewrite_log(const std::string& path, const LogOptions& options) {
  if (fs::is_directory(path)) fail("{} is a folder; pass --output-dir to say where its reports should go", path);
  const OpenFile file = path != "-" ? open_stream(path) : OpenFile(nullptr, std::fclose);
  const FileStamp stamp = FileStamp::of(file != nullptr ? path : "/dev/stdin");
  auto& symbolizer = keep_until_exit<LogSymbolizer>(session_for_logs(options, /*is_live=*/!stamp), options);
  const LogOutcome outcome = with_context(file != nullptr ? path : "standard input", [&] {
    return copy_log(file != nullptr ? file.get() : stdin, stamp, symbolizer, write_raw);
  });
  report_images(symbolizer);
  if (outcome.frames == 0 && outcome.problems.empty()) report("the log holds no frame that needs a name or a line");
  return report_outcome(outcome, "");
}

Status rewrite_logs(const std::string& folder, const std::string& output_folder, const LogOptions& options) {
  if (!fs::is_directory(folder)) fail("--output-dir is for a folder of reports, and {} is none", folder);
  if (is_within(output_folder, folder) || is_within(folder, output_folder))
    fail("--output-dir {} overlaps {}; choose a folder beside it", output_folder, folder);
  const std::vector<fs::path> inputs = reports_under(folder);
  if (inputs.empty()) fail("{} holds no file", folder);

  auto& symbolizer = keep_until_exit<LogSymbolizer>(session_for_logs(options, /*is_live=*/false), options);
  Status status = status_ok;
  std::set<fs::path> outputs;
  size_t written = 0;
  size_t without_frames = 0;
  for (const fs::path& input : inputs) {
    fs::path output = output_folder / output_name(input.lexically_relative(folder), options.json);
    while (!outputs.insert(output).second) output += "_";
    try {
      // A link to a folder, left in the output folder, could lead back among the inputs.
      if (is_within(output.parent_path(), folder)) fail("{} leads into {}", output.parent_path().native(), folder);
      const LogOutcome outcome = copy_to_file(input, output, symbolizer);
      ++written;
      status = std::max(status, report_outcome(outcome, input.native() + ": "));
      without_frames += outcome.frames == 0 ? 1 : 0;
    } catch (const Error& error) {
      report(error.what());
      status = status_failed;
    }
  }
  report_images(symbolizer);
  std::string summary = fmt::format("wrote {} to {}; {} had no frame that needs a name or a line",
                                    count_of(written, "report"), output_folder, without_frames);
  if (written < inputs.size()) summary += fmt::format("; {} left out", count_of(inputs.size() - written, "file"));
  report(summary);
  return status;
}

std::string read_whole_stream(const std::string& path) {
  constexpr size_t largest = 64 << 20;
  const OpenFile file = open_stream(path);
  return with_context(path, [&] {
    std::string text = TextInput(fileno(file.get())).read_all(largest);
    if (text.empty()) fail("the file is empty");
    return text;
  });
}

}  // namespace xinspect
