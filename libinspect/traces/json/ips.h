// Apple's `.ips` crash reports: a line of JSON as a header, then a JSON body.
#pragma once

#include "traces/log_context.h"

namespace inspect::ips {

enum class Layout { text, json };

/// The main image, by name and UUID, or nothing if `text` is no header.
std::optional<ImageDescription> parse_header(std::string_view text);

/// The report with its frames named, or nothing if `body` is no crash report with a list of images.
/// As JSON it is one line: the body, with the header, if there is one, as "header". Throws Error over a ceiling.
std::optional<std::string> rewrite(std::string_view header, std::string_view body, LogContext& log, Layout layout);

/// As rewrite(), for KSCrash's report, which is shown in the same layout.
std::optional<std::string> rewrite_kscrash(std::string_view report, LogContext& log);

}  // namespace inspect::ips
