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

/// In both, `read` takes paths that count from the top of the build folder.
std::vector<PlannedLink> links_in_ninja_build(const TextSource& read, const CompilationSink& compiled = nullptr,
                                              const std::string& file = "build.ninja");
std::vector<PlannedLink> links_in_cmake_makefiles(const TextSource& read, const CompilationSink& compiled = nullptr);

/// The links of a folder that Ninja builds or that holds CMake's Makefiles, each in the state that its files show.
/// Throws if it is neither, or has no link.
std::vector<LinkStep> read_build_folder(const std::string& folder);

}  // namespace inspect::link
