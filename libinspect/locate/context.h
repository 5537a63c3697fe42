// What all the searches of one session share, so that the library keeps nothing global.
#pragma once

#include <memory>

#include "inspect/search.h"

namespace inspect {

class FolderIndexes;
class Servers;

/// Copies are cheap, and share the folders and servers. Safe to use from several threads.
class SearchContext {
 public:
  SearchContext() : SearchContext(SearchOptions()) {}
  explicit SearchContext(SearchOptions options);

  const SearchOptions& options() const { return *options_; }
  FolderIndexes& folders() const { return *folders_; }
  Servers& servers() const { return *servers_; }

  /// The same folders and servers under other options.
  SearchContext with(SearchOptions options) const;

  /// The same, for searches that may use no file outside these files and folders.
  SearchContext confined_to(const std::vector<std::string>& places) const;
  bool admits(const std::string& path) const;

 private:
  std::shared_ptr<const SearchOptions> options_;
  /// Real paths, each with a final slash. Null if the searches may go anywhere.
  std::shared_ptr<const std::vector<std::string>> confines_;
  std::shared_ptr<FolderIndexes> folders_;
  std::shared_ptr<Servers> servers_;
};

}  // namespace inspect
