#include "support/files.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

namespace inspect {

namespace fs = std::filesystem;

EntryKind kind_at(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return errno == EACCES ? EntryKind::forbidden : EntryKind::missing;
  return S_ISREG(status.st_mode) ? EntryKind::file : S_ISDIR(status.st_mode) ? EntryKind::folder : EntryKind::other;
}

bool may_write(const std::string& path) { return access(path.c_str(), is_folder(path) ? W_OK | X_OK : W_OK) == 0; }

bool may_replace(const std::string& file) {
  struct stat entry{}, folder{};
  if (lstat(file.c_str(), &entry) != 0 || stat(fs::path(absolute_path(file)).parent_path().c_str(), &folder) != 0)
    return true;
  const uid_t user = geteuid();
  return (folder.st_mode & S_ISVTX) == 0 || user == 0 || user == entry.st_uid || user == folder.st_uid;
}

bool is_symbolic_link(const std::string& path) {
  struct stat status{};
  return lstat(path.c_str(), &status) == 0 && S_ISLNK(status.st_mode);
}

std::string symbolic_link_text(const std::string& path) {
  std::error_code ignored;
  return fs::read_symlink(path, ignored);
}

bool is_same_entry(const std::string& one, const std::string& other) {
  std::error_code ignored;
  return fs::equivalent(one, other, ignored);
}

std::string with_forward_slashes(std::string path) { return path; }

bool is_local_absolute_path(std::string_view path) { return path.starts_with('/') && !path.starts_with("//"); }

bool reaches_network(std::string_view /*path*/) { return false; }

std::string absolute_path(const std::string& path) {
  std::error_code error;
  const fs::path whole = fs::absolute(path, error);
  return error || path.empty() ? path : whole.string();
}

std::string real_path(const std::string& path) {
  std::error_code error;
  const fs::path real = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? path : real.string();
}

std::vector<std::string> names_in(const std::string& folder, std::error_code& error) {
  std::vector<std::string> names;
  for (fs::directory_iterator entry(folder.empty() ? "." : folder, error), end; !error && entry != end;
       entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  return names;
}

std::error_code make_folders(const std::string& folder) {
  std::error_code error;
  if (!folder.empty()) fs::create_directories(folder, error);
  return error;
}

std::error_code remove_entry(const std::string& path) {
  std::error_code error;
  fs::remove(path, error);
  return error;
}

std::error_code remove_tree(const std::string& path) {
  std::error_code error;
  fs::remove_all(path, error);
  return error;
}

std::error_code copy_contents(const std::string& from, const std::string& to) {
  std::error_code error;
  fs::copy_file(from, to, error);
  return error;
}

std::error_code copy_permissions(const std::string& from, const std::string& to) {
  std::error_code error;
  const fs::file_status status = fs::status(from, error);
  if (fs::is_regular_file(status)) fs::permissions(to, status.permissions() & fs::perms::all, error);
  return error;
}

std::error_code forbid_writing(const std::string& path) {
  std::error_code error;
  fs::permissions(path, fs::perms::owner_write, fs::perm_options::remove, error);
  return error;
}

std::error_code change_working_folder(const std::string& folder) {
  std::error_code error;
  fs::current_path(folder, error);
  return error;
}

}  // namespace inspect
