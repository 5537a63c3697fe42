// The JSON that KSCrash writes, and with it the reporters that are built on it.
#pragma once

#include "traces/json/ips_json.h"

namespace inspect::kscrash {

/// The report as the body of an `.ips` report, which holds the same facts.
ips::Json as_ips_body(const ips::Json& report);

}  // namespace inspect::kscrash
