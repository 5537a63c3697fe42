// How a signal that is held back stops the programs that were started.
#pragma once

namespace inspect {

/// Whether a signal would now be held back, so that a program that is started must be stopped with a GroupStopper.
bool holds_signals_back();

/// While this exists, a signal that is held back kills the process group.
class GroupStopper {
 public:
  explicit GroupStopper(int group);
  GroupStopper(const GroupStopper&) = delete;
  GroupStopper& operator=(const GroupStopper&) = delete;
  ~GroupStopper();

 private:
  int group_;
};

}  // namespace inspect
