// The one search from an image that an input describes to a file that can answer for it: the binary, or only its debug
// file, index or Breakpad file. Every key is tried in every kind of place.
#pragma once

#include "locate/context.h"
#include "locate/image_description.h"
#include "object/binary.h"

namespace inspect {

/// The places that belong to one report. The session's folders and servers come after them.
struct ReportPlaces {
  /// The files that the user named.
  std::vector<BinaryPtr> named;
  /// The slice of a universal file, where the report has nothing to choose it by.
  std::string arch;
  /// A copy of the crashed machine's files, under which each recorded path is tried first.
  std::string sysroot;
  /// A dump is often sent with its program, so this is the folder that it lies in.
  std::optional<std::string> folder;
  bool opens_recorded_paths = true;
  /// Recorded paths that are relative count from here. Empty leaves them relative.
  std::string working_folder;
  /// When the report was written, in seconds since 1970.
  std::optional<i64> written;
};

struct ImageFile {
  /// Null if there is none.
  BinaryPtr binary;
  Match match = Match::proven;
  /// Why there is none; or with one, why it is not proven.
  Reason reason;
};

/// Throws no Error.
ImageFile find_image_file(const ImageDescription& image, const ReportPlaces& places, const SearchContext& context);

/// A file that holds the instructions of the image, whose build has this identity. Null if there is none.
BinaryPtr find_code_file(ImageDescription image, const Identity& identity, const ReportPlaces& places,
                         const SearchContext& context);

}  // namespace inspect
