// libarchive converts the names of a package's members to the locale's encoding, and drops those that it cannot spell.
#pragma once

#include <memory>
#include <string>

#include "support/shared_library.h"

struct archive;
struct archive_entry;

namespace inspect {

SharedLibrary libarchive();

/// Gets the names in UTF-8, whatever the host's locale is.
class ArchiveNames {
 public:
  /// `reader` has its format, and has not been opened.
  explicit ArchiveNames(::archive* reader);

  /// Headers must be read, and their names asked for, while the result lives.
  std::shared_ptr<void> use() const;

  static std::string name_of(archive_entry* entry);
  /// Empty unless it is a symbolic or hard link.
  static std::string link_target_of(archive_entry* entry);

 private:
  std::shared_ptr<void> locale_;
};

}  // namespace inspect
