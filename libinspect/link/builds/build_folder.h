// The links of a build folder, read from its build files. The build tool is never run.
#pragma once

#include "link/builds/link_step.h"
#include "link/builds/ninja.h"

namespace inspect::link {

/// A link and the files that it reads, whose paths count from the top of the build folder, as its name does.
struct PlannedLink {
  LinkStep step;
  FilePaths inputs;
};

struct BuildPlan {
  std::vector<PlannedLink> links;
  BuildGraph graph;
  /// The build's own file. What it is generated from can change any link.
  std::string file;
};

/// In both, `read` takes paths that count from the top of the build folder.
BuildPlan read_ninja_build(const TextSource& read, const std::string& file = "build.ninja");
BuildPlan read_cmake_makefiles(const TextSource& read);

/// The links of a folder that Ninja builds or that holds CMake's Makefiles, each in the state that its files show.
/// Throws if it is neither, or has no link.
std::vector<LinkStep> read_build_folder(const std::string& folder);

}  // namespace inspect::link
