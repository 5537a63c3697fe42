// Other programs are started with an argument list, never through a shell.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "support/bytes.h"

namespace inspect {

u64 process_id();

struct ProgramResult {
  /// The exit status, or 128 plus the signal that ended the program.
  int status = 0;
  /// Standard output and standard error, interleaved.
  std::string output;
};

/// Runs `words[0]`, found on PATH, with no input and with `settings` ("NAME=value") added to the environment.
/// It starts in `folder`, if that is not empty. Throws an Error that names the program if it cannot be started. Several
/// threads may each run one. On Windows only an `.exe` file is started, since a batch file would go through a shell.
ProgramResult run_program(const std::vector<std::string>& words, const std::vector<std::string>& settings = {},
                          const std::string& folder = {});

/// A private folder that is removed, with all that it holds, when this goes.
///
/// In a program that has called end_cleanly_on_signals(), a signal that would end the process while one exists stops
/// the programs that run_program() is waiting for. The process then ends by that signal, once the folders are gone, at
/// its next use of this class or of run_program().
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::string& path() const { return path_; }

  /// Returns the new file's path.
  std::string write(std::string_view name, std::string_view contents) const;

 private:
  std::string path_;
};

}  // namespace inspect
