// What passes between an IsolatedWorker and its child, on every system.
#pragma once

#include <cstdio>

#include "support/isolated.h"

namespace inspect {

using WorkerPipe = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

/// The child's side. It calls `allow_seconds` before each job, and ends the process when the orders do.
[[noreturn]] void serve_jobs(std::FILE* orders, std::FILE* replies, const IsolatedWorker::Work& work,
                             void (*allow_seconds)(size_t cpu_seconds));

/// The parent's side of one job. Returns false if the child has gone, and throws what the work threw.
bool order_job(std::FILE* orders, std::FILE* replies, size_t job, unsigned cpu_seconds, const MessageSink& receive);

}  // namespace inspect
