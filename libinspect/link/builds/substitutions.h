// What a shell would put in place of `*.o` or `$(find …)`, worked out without one.
#pragma once

#include "link/builds/link_step.h"

namespace inspect::link {

/// Expands wildcards, and the output of `find`, `ls`, `cat`, `echo`, `sort` and `pkg-config` as builds use them. Only
/// the last is started, and from the user's PATH. Any other substitution becomes the step's obstacle.
LinkStep with_substitutions(LinkStep step);

}  // namespace inspect::link
