#include "shipping/output_file.h"

#include <filesystem>

#include "locate/folders.h"
#include "support/path.h"

namespace inspect::shipping {
namespace {

std::string checked_target(const std::string& path) {
  if (path.ends_with('/') || (is_present(path) && !FileStamp::of(path)))
    fail(ReasonCode::unreadable_file, "cannot write {}: it is not a regular file", path);
  return real_path(path);
}

}  // namespace

OutputFile::OutputFile(const std::string& path)
    : path_(path), target_(checked_target(path)), file_(std::string(directory_of(target_))) {}

void OutputFile::protect_inputs(const Search& search) const {
  const FileStamp output = FileStamp::of(target_);
  if (!output) return;
  std::vector<std::string> inputs{search.binary().path()};
  for (const Home& home : search.homes()) {
    // An earlier export lies just where the search looks for Breakpad files.
    if (home.status == HomeStatus::found && home.kind != HomeKind::breakpad) inputs.push_back(home.path);
  }
  for (const std::string& input : inputs) {
    if (FileStamp::of(input) == output)
      fail(ReasonCode::unreadable_file, "cannot write {}: it is an input; choose another name", path_);
  }
}

void OutputFile::copy_permissions_of(const std::string& path) const {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (fs::is_regular_file(status)) fs::permissions(file_.readable_path(), status.permissions() & fs::perms::all, error);
  if (error) fail(ReasonCode::unreadable_file, "cannot set the permissions of {}: {}", path_, error.message());
}

}  // namespace inspect::shipping
