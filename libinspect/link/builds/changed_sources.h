// A link of a build folder reads the objects that are there. That says nothing of sources that have changed since.
#pragma once

#include <unordered_map>

#include "link/builds/build_graph.h"
#include "link/builds/ninja_deps.h"
#include "support/mapped_file.h"

namespace inspect::link {

class ChangedSources {
 public:
  explicit ChangedSources(std::string folder);

  /// For each target that the build would make again: a changed file that it is made from, however indirectly. That
  /// is `build_file` where a command has changed.
  std::map<std::string_view, std::string> in(const BuildGraph& graph, const std::string& build_file);

  /// Whether the build has compiled anything.
  bool is_started(const BuildGraph& graph);

 private:
  /// In nanoseconds, or 0 if it is not there.
  i64 date_of(std::string_view path);
  /// Empty if none of them, and no header, is newer than `target`.
  std::string newer_input(const std::string& target, const FilePaths& inputs, i64 last_run);
  FilePaths headers_in_depfile(const std::string& object) const;

  std::string folder_;
  std::shared_ptr<const MappedFile> deps_file_;
  NinjaDeps deps_;
  i64 last_build_ = 0;
  std::unordered_map<std::string, i64> dates_;
};

}  // namespace inspect::link
