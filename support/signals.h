// What the program does about signals. It owns its process, so this state is the process's. Until main() has called
// end_cleanly_on_signals(), which a host of the library never does, nothing here touches a handler.
#pragma once

#include <string>

namespace inspect {

/// For a program's main(). A mapped file that shrinks then ends it with a message, and a signal that ends it, such as
/// an interrupt or a closed pipe, first stops the programs that it started and removes its temporary folders.
void end_cleanly_on_signals(const char* program, int failure_status);

/// False in a host of the library.
bool program_owns_signals();

/// A handler cannot remove a folder, since that allocates memory. So while any folder is listed, a signal only stops
/// the listed process groups, and the process ends by that signal at the next end_if_signalled().
void remove_on_signal(const std::string& folder);
void forget_on_signal(const std::string& folder);
void end_if_signalled();

/// While this exists, a write by this thread to a closed socket or pipe only fails.
class PipeSignalBlock {
 public:
  PipeSignalBlock();
  PipeSignalBlock(const PipeSignalBlock&) = delete;
  PipeSignalBlock& operator=(const PipeSignalBlock&) = delete;
  ~PipeSignalBlock();

 private:
  bool was_blocked_ = false;
};

}  // namespace inspect
