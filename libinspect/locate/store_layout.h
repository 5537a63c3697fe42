// Where a symbol store keeps each file. docs/store-format.md specifies it. Paths are relative to the store's root, and
// are the same in a folder and under a URL.
#pragma once

#include <array>

#include "object/index_binary.h"
#include "support/path.h"

namespace inspect::store {

/// The files of one build, each of which has its own name in the build's folder.
enum class Part { index, debuginfo, executable, breakpad };
inline constexpr std::array all_parts{Part::index, Part::debuginfo, Part::executable, Part::breakpad};

std::string_view name_of(Part part);

/// The file that says that a folder is a store.
inline constexpr std::string_view marker_name = "xinspect-store";

/// The folder that has a folder for each build.
inline constexpr std::string_view builds_folder = "buildid";

/// The folder of links for gdb.
inline constexpr std::string_view gdb_folder = ".build-id";

/// The folder that lists the builds of each name.
inline constexpr std::string_view names_folder = "xinspect-names";

/// Every link lies two folders below the root.
inline constexpr std::string_view way_to_root = "../../";

/// Lower-case hex, with a GUID's age after it.
std::string key_of(const Identity& identity);
bool is_key(std::string_view text);

/// "build-id", "uuid" or "guid", which with its key gives an identity back. No identity if the two do not fit.
std::string_view kind_word_of(const Identity& identity);
Identity identity_of_key(std::string_view kind_word, std::string_view key);

/// `buildid/KEY`, and a part in it.
std::string path_of(std::string_view key);
std::string path_of(const Identity& identity, Part part);

/// Where gdb looks for the part. Empty if it does not.
std::string gdb_path_of(std::string_view key, Part part);

/// A PE file's timestamp and size, as Microsoft's tools spell them. Empty if the size is unknown.
std::string image_key(const ImageNames& names);

// The places that Microsoft's and Breakpad's tools know, in their spelling: a GUID in upper case and its age in lower
// case. Each is empty if the name is not fit to be part of a path.
std::string pdb_path(std::string_view name, const Identity& identity);
std::string image_path(const ImageNames& names);
std::string breakpad_path(std::string_view module, const Identity& identity);

/// Where a source file goes in its build's folder. Empty if the recorded path is not fit for that.
std::string source_name(std::string_view recorded_path);

/// Whether the path lies directly in a folder that is called as a store calls the build's.
inline bool is_in_folder_of(const Identity& identity, std::string_view path) {
  return identity && base_name(directory_of(path)) == key_of(identity);
}

/// For an index or a binary in a build's folder: the debug file that is there too. Otherwise empty.
std::string debug_file_beside(const Binary& file);

/// The paths of the parts that a store has of a build.
std::vector<std::string> stored_parts(const std::string& root, const Identity& identity);

/// Why the store's files for this build cannot be read, if it has any and they cannot.
Reason why_unreadable(const std::string& root, const Identity& identity);

/// Whether `name` stays where it is put: it is one component, and not one of the store's own.
bool is_safe_name(std::string_view name);

/// Whether `path` leads only downwards.
bool is_safe_path(std::string_view path);

/// Whether `path` has the shape of a place in Microsoft's or Breakpad's layout.
bool is_named_path(std::string_view path);

/// Whether the folder has a store's marker, of any version.
bool is_store(const std::string& folder);

/// Throws Error unless `folder` is a store of the version that this release writes.
void require_store(const std::string& folder);

/// Makes the folder and its marker if they are missing, and then does as require_store().
void create_store(const std::string& folder);

/// Replaces the file at `path` in one step, unless it holds `text` already.
void write_text_file(const std::string& root, const std::string& path, std::string_view text);

/// Where one of the store's links leads. Empty if `link` is no link, or is not one that a store has.
std::string target_of_link(const std::string& root, const std::string& link);

/// The files under a store that its layouts do not account for, and so can be found only by reading them.
std::vector<std::string> files_outside_layout(const std::string& root, Problems& problems);

/// Every field, the empty ones too.
std::vector<std::string_view> split_at(std::string_view text, char separator);

}  // namespace inspect::store
