// All that a log or a dump says of one image. Any of it may be the key by which a file is found.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "object/identity.h"

namespace inspect {

class Binary;

struct ImageDescription {
  /// The recorded path, or only a name.
  std::string path;
  Identity identity;
  /// The slice, where there is no identity to choose it.
  std::string arch;
  /// Set if the log's format always records an identity and this log has lost it: why no file can be trusted.
  std::string_view why_unidentified;
  /// Windows: the name of the PDB, and the PE header's TimeDateStamp and SizeOfImage. Symbol servers file by these.
  std::string pdb_name;
  std::optional<u32> timestamp;
  std::optional<u32> size_of_image;
  /// From minidump_stackwalk, which keeps too little of a build ID to find a file by.
  std::string breakpad_id;
  /// Android: where the library starts in the APK that `path` names.
  std::optional<u64> package_offset;

  /// How `path` names the file.
  enum class Spelling {
    exact,
    /// In any case, and perhaps with no extension, as WinDbg and Linux's modules have it.
    loose,
    /// Linux itself, whose file may be called anything.
    kernel,
  };
  Spelling spelling = Spelling::exact;
  /// All the text that may be the program's argv[0], which a server replaces with a title.
  std::string title;
  /// Set if the file has been chosen already.
  std::shared_ptr<const Binary> file;
  /// Whoever chose `file` has seen that it is the build that ran.
  bool is_file_checked = false;
  /// The log does not say where the image was loaded, and its code showed that.
  bool has_inferred_base = false;
};

}  // namespace inspect
