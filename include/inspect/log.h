// Crash reports and logs, copied with their frames named. docs/crashes.md lists the formats.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "inspect/session.h"

namespace inspect {

/// Where a frame stands in its log. What the log does not say is empty.
struct FramePosition {
  /// These count the log's crashes, and its stacks. They grow, and may leave numbers out.
  std::uint64_t crash = 0;
  std::uint64_t stack = 0;
  /// A signal's name, or the writer's own word for the fault, such as "heap-use-after-free".
  std::string cause;
  /// The thread's ID, number or name, and whether the log marks it as the one that crashed.
  std::string thread;
  bool is_crashed = false;
  /// Counts from the innermost frame.
  std::uint64_t number = 0;
};

/// One frame of a log. It lasts only for the call that it is passed to.
struct LogFrame {
  const FramePosition& position;
  /// The image's recorded path and its identity, and the distance from its start if the log gives that.
  std::string_view image;
  std::string_view identity;
  std::optional<std::uint64_t> offset;
  /// The function that the log itself names.
  std::string_view reported_name;
  /// Empty for a frame that has its name and line in the log already.
  const Result& result;
};

struct LogOptions {
  /// For a LogSymbolizer that is given no session, and so makes its own.
  SearchOptions search;
  /// Binaries and debug files to try before the paths that the log records.
  std::vector<std::string> binaries;
  /// The slice of a universal file, where the log has no UUID to choose it.
  std::string arch;
  /// The text of the process's /proc/PID/maps, for frames that have only a run-time address.
  std::string maps;
  /// For such frames too: where the first of `binaries` was loaded.
  std::optional<std::uint64_t> load_address;
  /// Shows this many lines of source on each side of a frame's line.
  std::optional<unsigned> source_lines;
  /// Gives a line of JSON for each frame or `.ips` report, and none of the other text.
  bool json = false;
  bool inlines = true;
  bool demangle = true;
  /// As in ProcessOptions.
  std::string sysroot;
  bool opens_recorded_paths = true;
  /// May be null. It is called for each frame, in the order of the log.
  std::function<void(const LogFrame&)> on_frame;
};

/// How one log fared. All is well if `unnamed` is 0 and there are no problems.
struct LogOutcome {
  /// The frames that lacked a name or a line.
  std::uint64_t frames = 0;
  std::uint64_t unnamed = 0;
  /// Damaged reports, files that do not fit the frames, and signs of a crash whose frames were not read.
  std::vector<Reason> problems;
};

/// Takes one log after another, and keeps their images open. Each log is a process of its own, so a doubt about one
/// does not reach the next. Use it from one thread at a time.
class INSPECT_API LogSymbolizer {
 public:
  /// Throws Error if one of the binaries, or the memory map, cannot be read.
  explicit LogSymbolizer(const LogOptions& options);
  LogSymbolizer(const Session& session, const LogOptions& options);
  LogSymbolizer(LogSymbolizer&&) noexcept;
  LogSymbolizer& operator=(LogSymbolizer&&) noexcept;
  ~LogSymbolizer();

  /// Says when the log was last written, in seconds since 1970, before its first line. See ProcessOptions::written.
  void set_date(std::int64_t written);

  /// Takes the next line, in UTF-8 and with its line ending, and appends to `out` whatever is ready.
  /// Throws Error if the first line shows a binary file.
  void add(std::string_view line, std::string& out);

  /// A report that lists its images last is held until they come. If no line comes within this time, call release().
  std::optional<std::chrono::milliseconds> hold_timeout() const;
  void release(std::string& out);

  /// Call it after waiting for a live log's next line, so that the files which have come meanwhile are found at once.
  void look_again();

  /// Ends the log. The next line starts another.
  LogOutcome finish(std::string& out);

  /// For all the logs so far: each image that lacked names or lines, and why.
  std::vector<Reason> shortfalls() const;

  /// What else the user should hear, such as a load address that was inferred. Each is handed out only once.
  std::vector<std::string> take_warnings();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

struct SymbolizedLog {
  std::string text;
  LogOutcome outcome;
  /// As LogSymbolizer has them.
  std::vector<Reason> shortfalls;
  std::vector<std::string> warnings;
};

/// One whole log, in UTF-8. Throws Error if it is a binary file, or one of the binaries cannot be read.
INSPECT_API SymbolizedLog symbolize_log(const Session& session, std::string_view text, const LogOptions& options = {});

}  // namespace inspect
