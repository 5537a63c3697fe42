#include "shipping/output_file.h"

#include "locate/folders.h"
#include "support/files.h"
#include "support/path.h"

namespace inspect::shipping {
namespace {

std::string checked_target(const std::string& path) {
  if (with_forward_slashes(path).ends_with('/') || (is_present(path) && !FileStamp::of(path)))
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
  const std::error_code error = copy_permissions(path, file_.readable_path());
  if (error) fail(ReasonCode::unreadable_file, "cannot set the permissions of {}: {}", path_, error.message());
}

}  // namespace inspect::shipping
