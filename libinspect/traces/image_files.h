// From an image that a log describes to a file that can answer for it: the binary, or only its dSYM or debug file.
#pragma once

#include "symbolize/module.h"
#include "traces/frames.h"

namespace inspect {

/// By identity alone: under each `--debug-dir`, then in the usual homes, then on symbol servers. Null if there is none.
/// `failure` is set if a home could not be asked.
BinaryPtr find_image_file(const Identity& identity, const SearchContext& search, Reason* failure = nullptr);

struct ImageFile {
  /// Null if there is none.
  BinaryPtr binary;
  /// Why there is none; or with one, why it may not be the right build.
  Reason doubt;
};

/// `given` are the files that the user named, which come first. `arch` picks a slice where no identity does.
ImageFile find_image_file(const ImageDescription& image, const std::vector<BinaryPtr>& given, const std::string& arch,
                          const SearchContext& search, const std::string& sysroot = {});

/// Whether the search's folders now have debug info of the module's build that it did not find.
bool has_newer_debug_file(const Module& module, const SearchContext& search);

/// A file of the same build as `debug_file` that holds the image's instructions. Null if there is none.
BinaryPtr find_code_file(const ImageDescription& image, const Binary& debug_file, const std::vector<BinaryPtr>& given,
                         const SearchContext& search, const std::string& sysroot);

}  // namespace inspect
