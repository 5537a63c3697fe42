// Whether a file is the image that a log or a dump describes.
#pragma once

#include "locate/image_description.h"
#include "object/binary.h"

namespace inspect {

/// `prog`, or a copy with a suffix such as `prog.debug`.
bool is_name_of(std::string_view name, const ImageDescription& image);

/// By the name of the file or member, its soname, or the name that an index recorded.
bool is_called(const Binary& file, const ImageDescription& image);

/// Whether a program that the user named is the one that the log knows only by a title, or as the kernel.
bool may_be_program(const Binary& file, const ImageDescription& image);

struct Fit {
  Match match = Match::unverified;
  /// If it is doubtful: how the file differs, as in "it has build ID 12ab…".
  std::string difference;
};

/// By the strongest key that both have. `is_filed_under_name` says that the image's name led to the file.
Fit fit_of(const Binary& file, const ImageDescription& image, bool is_filed_under_name = false);

/// The identities that the image may have: its own, or each reading of its Breakpad ID.
std::vector<Identity> possible_identities(const ImageDescription& image);

/// A binary and its debug file are one build. The one with code is kept, since it finds the other.
void keep_one_file_of_each_build(std::vector<BinaryPtr>& files);

}  // namespace inspect
