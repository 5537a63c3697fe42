// A link's paths count from the folder that it runs in. The library never changes the working folder, so the program
// does.
#pragma once

#include "link/builds/link_step.h"

namespace xinspect {

/// Makes the step's folder the process's current one for as long as this lives. Throws if the step cannot be examined.
class StepFolder {
 public:
  explicit StepFolder(const inspect::link::LinkStep& step);
  StepFolder(const StepFolder&) = delete;
  StepFolder& operator=(const StepFolder&) = delete;
  ~StepFolder();

 private:
  std::string previous_;
};

}  // namespace xinspect
