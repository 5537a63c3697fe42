// All that a log or a dump says of one image. Any of it may be the key by which a file is found.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "object/identity.h"

namespace inspect {

class Binary;

/// What a dump holds of an image that it has no identity for.
struct ImageLayout {
  /// How a file differs from the image, or nothing if all that can be compared agrees. Null for a log.
  std::function<std::string(const Binary&)> difference;

  enum class Strength {
    /// Nearly any file of the right processor agrees.
    none,
    /// Another program would differ, and another build of this one might not.
    landmarks,
    /// Most other builds would differ.
    contents,
  };
  Strength strength = Strength::none;
  /// The image is the process's executable.
  bool is_program = false;
};

struct ImageDescription {
  /// The recorded path, or only a name.
  std::string path;
  Identity identity;
  /// The slice or ABI, where there is no identity to choose it.
  std::string arch;
  /// Set if the log's format always records an identity and this log has lost it: why no file can be trusted.
  std::string_view why_unidentified;
  /// Windows: the name of the PDB, and the PE header's TimeDateStamp and SizeOfImage. Symbol servers file by these.
  std::string pdb_name;
  std::optional<u32> timestamp;
  std::optional<u32> size_of_image;
  /// From minidump_stackwalk, which keeps too little of a build ID to say what kind of identity it is.
  std::string breakpad_id;
  /// Android: where the library lies in the APK that `path` names.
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
  /// The file was deleted while the process ran, so one that is at `path` now is another.
  bool is_deleted = false;
  /// All the text that may be the program's argv[0], which a server replaces with a title.
  std::string title;
  ImageLayout layout;

  /// Set if the file is known already: the user's own, or the image's bytes in a dump.
  std::shared_ptr<const Binary> file;
  /// `file` is the very bytes that ran.
  bool is_file_checked = false;
  /// The log does not say where the image was loaded, and its code showed that.
  bool has_inferred_base = false;

  /// The last part of the path, without the APK that Android puts before it or the kernel's " (deleted)".
  std::string_view file_name() const;
  /// Where the file, or its package, was.
  std::string_view file_path() const;
};

/// Hex digits of either case, with or without a UUID's dashes. No identity if they are not one, or are all zero.
Identity parse_identity(Identity::Kind kind, std::string_view text);

/// The same digits can be a build ID, a UUID without its dashes, or a GUID with its age after it.
std::vector<Identity> readings_of_identity(std::string_view text);

}  // namespace inspect
