// Which bug a crash is. A signature depends only on the crash and its symbols, so those of separate runs can be added
// up.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "inspect/process.h"

namespace inspect {

/// One function of a crash's stack. An inlined call is a frame like any other.
struct TriageFrame {
  /// Empty if it has no name that can be trusted.
  std::string function;
  std::string file;
  std::uint32_t line = 0;
  /// The image's name, with no folder.
  std::string image;
};

struct TriagedCrash {
  /// How the process died and its three innermost functions, as in "abort: charge < order < main". Empty if the crash
  /// could not be grouped.
  std::string signature;
  /// Why it could not.
  Reason reason;
  /// The first frame that is the program's own concern.
  std::string function;
  /// As the report has it, such as "SIGABRT" or "heap-use-after-free", and the abort's or exception's text.
  std::string cause;
  std::string message;
  /// A frame of the signature has no name and stands there as its image's identity and an offset, so the same bug in
  /// another build has another signature.
  bool uses_offsets = false;
  /// The stack ends before the signature is full, so a whole stack of the same bug has another signature.
  bool is_cut_short = false;
  /// The compiler gave the first frame no line, as it does where it has merged like code, so several bugs may end
  /// there.
  bool is_in_merged_code = false;
  /// From `function` outwards, up to 16.
  std::vector<TriageFrame> stack;
};

/// The crashes in a core, a minidump or a log. None for a binary, a dump of a healthy process, or a log with no sign of
/// a crash. Throws Error if the file cannot be read.
INSPECT_API std::vector<TriagedCrash> triage(const Session& session, const std::string& path,
                                             const ProcessOptions& options = {});

}  // namespace inspect
