// Where a linker looks for libraries, and for the files that scripts name.
#pragma once

#include "link/command/linker.h"
#include "link/command/options.h"
#include "support/bytes.h"

namespace inspect::link {

class SearchPaths {
 public:
  SearchPaths(const Options& options, const Linker& linker);

  /// Where lld-link looks after `/LIBPATH`: Visual C++'s and the SDK's folders for `machine`, and then `listed`,
  /// which is the value of LIB.
  void add_microsoft_folders(u32 machine, std::string listed);

  const FilePaths& folders() const { return folders_; }

  /// A script's SEARCH_DIR.
  void add(const std::string& folder) { folders_.push_back(in_sysroot(folder)); }

  /// The dylib or stub for an install name that the library at `loader` re-exports. Empty if there is none.
  std::string find_reexported(std::string_view install_name, const std::string& loader) const;

  /// The path of an input of the command, or of one that the script at `named_by` holds. Throws if there is none.
  /// A library that `is_unsuitable` is passed over.
  std::string find(const Input& input, const std::string& named_by = "",
                   const std::function<bool(const std::string&)>& is_unsuitable = {}) const;

 private:
  /// Replaces a leading `=` or `$SYSROOT`.
  std::string in_sysroot(const std::string& path) const;
  FilePaths library_candidates(const Input& input) const;
  FilePaths framework_candidates(const std::string& name_and_suffix) const;
  FilePaths with_image_suffixes(FilePaths paths) const;
  FilePaths file_candidates(const Input& input, const std::string& named_by) const;

  FilePaths microsoft_candidates(std::string name) const;

  const Options& options_;
  bool has_microsoft_options_;
  FilePaths folders_;
  FilePaths frameworks_;
};

}  // namespace inspect::link
