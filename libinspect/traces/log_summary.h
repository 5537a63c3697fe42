// What to tell the user about a log's images, once it has been copied.
#pragma once

#include "traces/image_namer.h"

namespace inspect {

/// Each image that lacked names or lines, with the identity that was wanted and the reason.
std::vector<Reason> shortfalls_of(const ImageNamer& namer, const SearchContext& search);

/// What was assumed or passed over in naming the frames of an image.
std::vector<std::string> warnings_about(const ImageNamer::Tally& tally);

/// Why `start` is that of a binary file and not of a log. Empty if it may be text.
Reason why_no_log(std::string_view start);

}  // namespace inspect
