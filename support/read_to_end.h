// For each system's MappedFile::open(), when a file cannot be mapped.
#pragma once

#include <functional>

#include "support/mapped_file.h"

namespace inspect {

/// All that `read` gives, until it gives nothing. `check` may be null.
std::vector<u8> read_to_end(const std::function<size_t(std::span<u8>)>& read, MappedFile::PipeCheck check);

}  // namespace inspect
