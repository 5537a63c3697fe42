// The diagnostics that Apple's MetricKit hands to an app: JSON, with a tree of frames for each thread.
#pragma once

#include "traces/log_context.h"

namespace inspect::metrickit {

/// The payload as text with its frames named, or nothing if `text` holds no tree of call stacks.
std::optional<std::string> rewrite(std::string_view text, LogContext& log);

}  // namespace inspect::metrickit
