// The lines around a place in a source file.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "inspect/session.h"
#include "support/mapped_file.h"

namespace inspect {

/// Safe to use from several threads.
class SourceText {
 public:
  /// `radius` lines are given on each side.
  SourceExcerpt around(std::string_view path, u32 line, unsigned radius);

 private:
  struct File {
    std::shared_ptr<const MappedFile> mapping;
    std::vector<std::string_view> lines;
    Reason problem;
  };

  static File load(const std::string& path);

  std::mutex mutex_;
  std::map<std::string, File, std::less<>> files_;
};

}  // namespace inspect
