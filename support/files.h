// The file system, through paths in UTF-8. std::filesystem is not used above this: on Windows it throws for a name from
// a binary that is not valid UTF-8, and libstdc++'s knows neither network shares nor links there.
#pragma once

#include <string>
#include <system_error>
#include <vector>

namespace inspect {

enum class EntryKind {
  missing,
  file,
  folder,
  /// A pipe or a device.
  other,
  /// We may not look.
  forbidden,
};

/// What `path` leads to, after any links.
EntryKind kind_at(const std::string& path);

inline bool is_file(const std::string& path) { return kind_at(path) == EntryKind::file; }
inline bool is_folder(const std::string& path) { return kind_at(path) == EntryKind::folder; }

/// Whether anything is at `path`. A place that we may not look into counts, so that opening it gives the reason.
inline bool is_present(const std::string& path) { return kind_at(path) != EntryKind::missing; }

/// Whether something is known to be at `path`.
inline bool path_exists(const std::string& path) {
  const EntryKind kind = kind_at(path);
  return kind != EntryKind::missing && kind != EntryKind::forbidden;
}

/// Whether this user may now write into the file at `path`, or make a file in the folder there.
bool may_write(const std::string& path);

/// Whether another file may take the place of `file`, given that its folder can be written. A folder such as /tmp
/// protects the files of others, and Windows protects one that is read-only or running.
bool may_replace(const std::string& file);

/// A symbolic link, or on Windows a junction too.
bool is_symbolic_link(const std::string& path);

/// What a symbolic link holds. Empty if `path` is none.
std::string symbolic_link_text(const std::string& path);

/// Whether both lead to one file or folder.
bool is_same_entry(const std::string& one, const std::string& other);

/// `path` with `/` for each character that this system takes for a separator.
std::string with_forward_slashes(std::string path);

/// Whether `path` starts from a root of this machine's own, and so is neither relative nor on a network share.
bool is_local_absolute_path(std::string_view path);

/// Whether merely looking at `path` would make this system call another machine, and offer it the user's credentials.
bool reaches_network(std::string_view path);

/// `path` from the root, with forward slashes. It stays as it is if that cannot be told.
std::string absolute_path(const std::string& path);

/// As absolute_path(), with its symbolic links followed as far as it exists.
std::string real_path(const std::string& path);

/// Whether `inner` is the folder `outer` or lies under it, after links.
bool lies_within(const std::string& inner, const std::string& outer);

/// The names of a folder's entries, in no order. The empty path is the working folder.
std::vector<std::string> names_in(const std::string& folder, std::error_code& error);

/// As above, sorted, with none for a folder that cannot be listed.
std::vector<std::string> names_in(const std::string& folder);

/// The regular files at any depth, sorted, by their paths from `folder`. Links are followed, unless to a folder that
/// holds `folder`, and each folder is listed once. Throws an Error if one cannot be listed.
std::vector<std::string> names_under(const std::string& folder);

/// As names_under(), without what Finder and Git leave in a folder. Any other hidden file may be the user's.
std::vector<std::string> documents_under(const std::string& folder);

/// With any missing parents. A folder that is already there is no error.
std::error_code make_folders(const std::string& folder);

/// Removes a file, a link or an empty folder. One that is missing is no error.
std::error_code remove_entry(const std::string& path);

/// As remove_entry(), with all that a folder holds.
std::error_code remove_tree(const std::string& path);

/// Fails if `to` is there.
std::error_code copy_contents(const std::string& from, const std::string& to);

/// Does nothing if `from` is no regular file, or the system has no permission bits.
std::error_code copy_permissions(const std::string& from, const std::string& to);

/// Does nothing if the system has no permission bits.
std::error_code forbid_writing(const std::string& path);

/// The working folder belongs to the whole process, so this is for the program alone.
std::error_code change_working_folder(const std::string& folder);

}  // namespace inspect
