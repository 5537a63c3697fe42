// What a log or a dump says of one frame.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "base/address.h"
#include "support/name_set.h"

namespace inspect {

/// What a frame's address points at.
enum class Site : u8 {
  /// The instruction that was running, or one that the writer has chosen to stand for a call.
  running,
  /// The instruction after a call, so the call is a byte earlier.
  return_address,
  /// The writer has stepped back from a return address, so a call should end just after this.
  in_call,
  variable,
};

inline Site site_of_frame(bool is_caller) { return is_caller ? Site::return_address : Site::running; }

/// How far the code at a frame's address has to bear the frame out.
enum class CodeCheck : u8 {
  none,
  /// The writer marks neither builds nor signal handlers, so a return address must follow a call.
  strict,
  /// The frame before may have been a signal's, so one that follows no call is the interrupted instruction.
  may_be_interrupted,
};

struct FrameDescription {
  enum class Base {
    file_address,
    image_offset,
    symbol,
    /// Counts the bytes of the file, as /proc/PID/maps and a core's NT_FILE note do.
    file_offset,
    /// Counts from the start of `mapping`, which is one of the image's segments of code.
    code_mapping,
    /// There is only a run-time address, and nothing places it.
    unknown,
  };

  Base base = Base::file_address;
  u64 value = 0;
  /// What `value` counts from, for Base::symbol.
  std::string_view symbol;
  /// The size that the log gives `symbol`, or 0.
  u64 symbol_size = 0;
  /// Where the process had it, if the log says.
  std::optional<u64> runtime_address;
  /// The run of the process's addresses that holds it, if the log says.
  AddressRange mapping;
  Site site = Site::running;
  CodeCheck check = CodeCheck::none;
  /// The function, if the log names it already and lacks only its line.
  std::string_view name;
  /// The value may be no frame at all, like a link register's. It is passed over if it does not fit the code.
  bool is_optional = false;
  /// Its place in its stack, if the log says.
  std::optional<u64> number;

  /// What a writer prints in place of a name is none.
  bool has_name() const {
    return name.find_first_not_of('?') != name.npos && !name.starts_with("0x") &&
           !is_among(name, {"<unknown>", "<unavailable>", "<redacted>"});
  }
  bool is_return_address() const { return site == Site::return_address; }
};

/// A frame that has only its run-time address, and at most the name of its file.
struct BareAddress {
  u64 address = 0;
  std::string_view path;
  /// How far a call ends after it: 0 for a return address. Nothing if it is the instruction that was running.
  std::optional<u64> call_ends_after;
  /// The frame before it in its trace, if that may have been a signal's.
  std::optional<u64> inner_address;
  /// Where the writer is known to load a position-independent program.
  std::span<const u64> program_bases;
};

}  // namespace inspect
