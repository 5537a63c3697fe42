#pragma once

#include <stdexcept>

namespace inspect {

/// The one exception that libinspect throws for bad or unreadable input. Its text names the file and the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace inspect
