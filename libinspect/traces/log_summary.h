// What to tell the user about a log's images, once it has been copied.
#pragma once

#include "images/process_state.h"

namespace inspect {

/// How each image's frames have fared, over any number of logs.
class LogSummary {
 public:
  void add(const ProcessState& process);

  /// Each image that lacked names or lines, with the identity that was wanted and the reason.
  std::vector<Reason> shortfalls(const SearchContext& search) const;

 private:
  struct Counts {
    std::string label;
    u64 frames = 0;
    u64 unnamed = 0;
    u64 with_lines = 0;
    Reason reason;
    bool is_system_image = false;
    /// The log has lost its identity, and no file was named for it.
    bool is_unidentified = false;
  };

  std::vector<Counts> images_;
  /// Indexes in `images_`, by identity or else by path.
  std::map<std::string, size_t> by_key_;
};

/// Why `start` is that of a binary file and not of a log. Empty if it may be text.
Reason why_no_log(std::string_view start);

}  // namespace inspect
