#include "support/process.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <random>
#include <tuple>

#include "support/environment.h"
#include "support/error.h"
#include "support/files.h"
#include "support/path.h"
#include "support/signals.h"
#include "support/windows/child_process.h"

namespace inspect {

using namespace windows;

namespace {

/// By the rules of the C library: backslashes are plain unless a quote follows them.
std::string quoted_argument(const std::string& word) {
  // The runtimes of MinGW and Cygwin expand wildcards and single quotes in a word that is bare.
  if (!word.empty() && word.find_first_of(" \t\n\v\"'*?[{") == std::string::npos) return word;
  std::string quoted = "\"";
  size_t backslashes = 0;
  for (const char character : word) {
    if (character == '"') quoted.append(backslashes + 1, '\\');
    backslashes = character == '\\' ? backslashes + 1 : 0;
    quoted += character;
  }
  return quoted.append(backslashes, '\\') += '"';
}

/// Windows' own search starts in the working folder, and hands a batch file to cmd.exe.
std::string find_program(const std::string& name, const std::string& working_folder) {
  const std::string file = program_file_name(name);
  if (base_name(name) != name) return join_path(working_folder, file);
  for (const std::string& folder : path_folders()) {
    if (std::string path = path_in(folder, file); is_file(path)) return path;
  }
  fail("{}", system_message(ENOENT));
}

}  // namespace

u64 process_id() { return GetCurrentProcessId(); }

ProgramResult run_program(const std::vector<std::string>& words, const std::vector<std::string>& settings,
                          const std::string& folder) {
  std::string line;
  for (const std::string& word : words) line += (line.empty() ? "" : " ") + quoted_argument(word);
  Pipe pipe;
  const ChildProcess child = with_context("cannot run " + words[0], [&] {
    return ChildProcess({.program = wide_path(find_program(words[0], folder)),
                         .command_line = wide(line),
                         .settings = settings,
                         .folder = folder,
                         .output = pipe.writing.get()});
  });
  pipe.writing.reset();

  ProgramResult result;
  std::array<char, 16384> block{};
  for (DWORD count = 0; ReadFile(pipe.reading.get(), block.data(), block.size(), &count, nullptr);)
    result.output.append(block.data(), count);
  // The C library writes CRLF for each of a program's line feeds.
  const auto is_return_before_feed = [](char later, char earlier) { return later == '\n' && earlier == '\r'; };
  std::string& text = result.output;
  text.erase(text.begin(), std::unique(text.rbegin(), text.rend(), is_return_before_feed).base());
  result.status = static_cast<int>(child.wait());
  end_if_signalled();
  return result;
}

TemporaryFolder::TemporaryFolder() {
  std::random_device random;
  path_ = path_in(absolute_path(system_temporary_folder()), fmt::format("xinspect-{:08x}{:08x}", random(), random()));
  // It takes its permissions from its parent, which is the user's own.
  if (!CreateDirectoryW(wide_path(path_).c_str(), nullptr))
    fail("cannot make the folder {}: {}", path_, last_error().message());
  remove_on_signal(path_);
}

TemporaryFolder::~TemporaryFolder() {
  std::ignore = remove_tree(path_);
  forget_on_signal(path_);
}

std::string TemporaryFolder::write(std::string_view name, std::string_view contents) const {
  end_if_signalled();
  std::string path = join_path(path_, name);
  const Handle file = owned(CreateFileW(wide_path(path).c_str(), GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_DELETE,
                                        nullptr, CREATE_ALWAYS, FILE_ATTRIBUTE_NORMAL, nullptr));
  if (file == nullptr) fail("{}: {}", path, last_error().message());
  // A name such as `COM1` is a device in every folder.
  if (!status_of(file.get()).is_file) fail("{}: is not a regular file", path);
  if (!write_whole(file.get(), contents)) fail("{}: {}", path, last_error().message());
  return path;
}

}  // namespace inspect
