#include "lookup/log_rewriting.h"

namespace xinspect {

Status rewrite_log(const LogOptions& /*options*/) { inspect::fail("--log is not built yet"); }

}  // namespace xinspect
