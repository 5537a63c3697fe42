// Ninja's build files, which CMake, Meson and GN write. They are read here, since `ninja -t commands` leaves out
// response files and says nothing of a command's inputs.
#pragma once

#include "link/builds/build_graph.h"

namespace inspect::link {

struct NinjaEdge {
  std::string rule;
  /// The first explicit output, and the phony targets that stand for it alone.
  std::string output;
  Names aliases;
  /// The explicit and implicit inputs that are files.
  FilePaths inputs;
  std::string command;
  /// Ninja writes this file just before the command, and removes it if the command succeeds.
  std::string response_file;
  std::string response_text;
};

/// The build statements of the file and of those that it includes, apart from phony ones and plain compilations.
/// `graph` gets those too.
std::vector<NinjaEdge> read_ninja_file(const std::string& path, const TextSource& read, BuildGraph& graph);

}  // namespace inspect::link
