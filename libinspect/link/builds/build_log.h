// The link commands in what a build printed: Make, Ninja, libtool, Bazel, Xcode or rustc.
#pragma once

#include "link/builds/link_step.h"

namespace inspect::link {

/// Whether a file exists.
using FileCheck = std::function<bool(const std::string& path)>;

/// The last run of each link, in the log's order. A failure whose command is not in the log is a step with an obstacle.
///
/// A log often leaves out the folder that a command ran in. Of those that it names, the current one and then
/// `likely_folders`, the step gets the one that holds the command's first object.
std::vector<LinkStep> links_in_log(std::string_view text, const FilePaths& likely_folders, const FileCheck& exists);

/// The same for a file, which may be compressed or in UTF-16, or for standard input as `-`. Throws if it has no link.
std::vector<LinkStep> read_build_log(const std::string& path);

}  // namespace inspect::link
