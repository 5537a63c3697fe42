#include "link/image/checks.h"

namespace inspect::link {

std::vector<ImageFinding> check_image(const ImageEvidence& /*evidence*/) { return {}; }

}  // namespace inspect::link
