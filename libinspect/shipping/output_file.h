#pragma once

#include <span>

#include "locate/search.h"
#include "support/new_file.h"

namespace inspect::shipping {

/// A file that the user named as the output. It appears whole or not at all.
class OutputFile {
 public:
  /// Throws if something other than a regular file is at `path`. A link is followed.
  explicit OutputFile(const std::string& path);

  /// Throws if the output would replace the search's binary, or a debug file that it has read.
  void protect_inputs(const Search& search) const;

  void append(Bytes bytes) { file_.append(bytes); }
  void copy_permissions_of(const std::string& path) const;
  void publish() { file_.publish_over(target_); }

 private:
  std::string path_;
  std::string target_;
  NewFile file_;
};

}  // namespace inspect::shipping
