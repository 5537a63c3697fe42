#include "lookup/log_rewriting.h"

#include <algorithm>
#include <functional>
#include <set>
#include <utility>

#include "cli/advice.h"
#include "cli/line_input.h"
#include "cli/output.h"
#include "support/error.h"
#include "support/files.h"
#include "support/mapped_file.h"
#include "support/name_set.h"
#include "support/new_file.h"
#include "support/path.h"
#include "support/stream.h"
#include "support/text.h"
#include "support/text_input.h"

namespace xinspect {

using namespace inspect;

namespace {

/// What was readable is written even if the input then fails.
LogOutcome copy_log(const StreamedFile& file, LogSymbolizer& symbolizer,
                    const std::function<void(std::string_view)>& write) {
  constexpr size_t piece_size = 64 << 10;
  std::string out;
  const auto write_out = [&] {
    write(out);
    out.clear();
  };
  if (const std::optional<i64> date = file.modified()) symbolizer.set_date(*date);
  try {
    LineInput input(file.descriptor());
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

/// Refuses an output folder that overlaps `folder`, or that a link there leads into.
std::vector<std::string> reports_under(const std::string& folder, const std::string& output_folder) {
  const auto keep_apart = [&](const std::string& place) {
    if (lies_within(output_folder, place) || lies_within(place, output_folder))
      fail("--output-dir {} overlaps {}; choose a folder beside it", output_folder, place);
  };
  keep_apart(folder);
  std::vector<std::string> names = documents_under(folder);
  if (names.empty()) fail("{} holds no file", folder);
  for (const std::string& name : names) keep_apart(path_in(folder, name));
  return names;
}

/// The output is plain text whatever the input was, and for an `.ips` report it is no longer JSON.
std::string output_name(std::string_view name, bool is_json) {
  if (is_among(extension_of(name), {".gz", ".xz", ".zst", ".bz2", ".lz4"})) name = without_extension(name);
  return std::string(name) + (is_json ? ".json" : is_among(extension_of(name), {".ips", ".json"}) ? ".txt" : "");
}

/// The output appears only once the whole input has been read. It takes the name of an earlier output, and never writes
/// through it, since that may be a link to an input.
LogOutcome copy_to_file(const std::string& input, const std::string& output, LogSymbolizer& symbolizer) {
  const StreamedFile from(input);
  NewFile to{std::string(directory_of(output))};
  const auto write = [&](std::string_view text) { to.append(as_bytes(text)); };
  LogOutcome outcome = with_context(input, [&] { return copy_log(from, symbolizer, write); });
  to.publish_over(output, NewFile::Flush::no);
  return outcome;
}

}  // namespace

Status rewrite_log(const std::string& path, const LogOptions& options) {
  if (is_folder(path)) fail("{} is a folder; pass --output-dir to say where its reports should go", path);
  const StreamedFile file = path != "-" ? StreamedFile(path) : StreamedFile();
  auto& symbolizer = keep_until_exit<LogSymbolizer>(session_for_logs(options, /*is_live=*/!file.modified()), options);
  const LogOutcome outcome =
      with_context(path != "-" ? path : "standard input", [&] { return copy_log(file, symbolizer, write_raw); });
  report_images(symbolizer);
  if (outcome.frames == 0 && outcome.problems.empty()) report("the log holds no frame that needs a name or a line");
  return report_outcome(outcome, "");
}

Status rewrite_logs(const std::string& folder, const std::string& output_folder, const LogOptions& options) {
  if (!is_folder(folder)) fail("--output-dir is for a folder of reports, and {} is none", folder);
  const std::vector<std::string> inputs = reports_under(folder, output_folder);
  std::set<std::string> real_inputs;
  for (const std::string& name : inputs) real_inputs.insert(real_path(path_in(folder, name)));

  auto& symbolizer = keep_until_exit<LogSymbolizer>(session_for_logs(options, /*is_live=*/false), options);
  Status status = status_ok;
  std::set<std::string> outputs;
  size_t written = 0;
  size_t without_frames = 0;
  for (const std::string& name : inputs) {
    const std::string input = path_in(folder, name);
    std::string output = path_in(output_folder, output_name(name, options.json));
    while (!outputs.insert(output).second) output += "_";
    try {
      // A link to a folder, left in the output folder, could lead back among the inputs.
      const std::string place(directory_of(output));
      if (lies_within(place, folder) || real_inputs.contains(path_in(real_path(place), base_name(output))))
        fail("{} leads into {}", place, folder);
      const LogOutcome outcome = copy_to_file(input, output, symbolizer);
      ++written;
      status = std::max(status, report_outcome(outcome, input + ": "));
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
  const StreamedFile file(path);
  return with_context(path, [&] {
    std::string text = TextInput(file.descriptor()).read_all(largest);
    if (text.empty()) fail("the file is empty");
    return text;
  });
}

}  // namespace xinspect
