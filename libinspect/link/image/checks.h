// A link can succeed and be broken, so what comes out of it is checked too.
#pragma once

#include <functional>

#include "link/collection/outcome.h"
#include "link/diagnosis/fix.h"
#include "link/diagnosis/narrator.h"
#include "link/image/finding.h"
#include "object/binary.h"

namespace inspect::link {

struct ImageEvidence {
  const Invocation& invocation;
  /// With LTO, the objects that the linker compiled stand beside the bitcode. `compiled` is as for load_link().
  const Collection& collection;
  const FilePaths& compiled;
  Narrator& narrator;
  /// What the real linker wrote, with its symbols unless it is a build's own stripped output. Null if only the model
  /// speaks.
  const Binary* image = nullptr;
  /// Links again, and gives the image. Null if that link fails, the real linker may not run, or the trials are used up.
  std::function<BinaryPtr(const Trial&)> link_with;
};

std::vector<ImageFinding> check_image(const ImageEvidence& evidence);

}  // namespace inspect::link
