// Each kind of log is a parser and a renderer around one question: what is at this place in that image?
#pragma once

#include "base/line_source.h"
#include "locate/image_description.h"
#include "support/source_text.h"
#include "traces/log_line.h"

namespace inspect {

class ImageMap;

struct LoggedFrame {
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
  /// The writer gave the address after the call, so the call is a byte earlier.
  bool is_return_address = false;
  /// The writer marks neither builds nor signal handlers, so the code at the address has to bear the frame out.
  bool needs_code_check = false;
  /// The frame before may have been a signal's, so this may be the interrupted instruction after all.
  bool may_be_interrupted = false;
  /// The writer has stepped back from a return address, so a call should end just after this.
  bool is_in_call = false;
  bool is_data = false;
  /// The log names the function already, and lacks only its line.
  bool has_name = false;
  /// The value may be no frame at all, like a link register's. It is passed over if it does not fit the code.
  bool is_optional = false;
};

/// A frame that has only its run-time address, and at most the name of its file.
struct BareAddress {
  u64 address = 0;
  std::string_view path;
  /// How far a call ends after it: 0 for a return address. Nothing if it is the instruction that was running.
  std::optional<u64> call_ends_after;
  /// The frame before it in its trace, if that may have been a signal's.
  std::optional<u64> inner_address;
};

struct Naming {
  /// Innermost first, with names ready to show. Empty if nothing was learnt.
  std::vector<Frame> frames;
  /// From the start of the outermost function to the logged address.
  std::optional<u64> offset;
  /// Other functions that share the code.
  std::vector<std::string_view> folded;
  /// The frame is the stub that signal handlers return to, so the next is the interrupted instruction itself.
  bool is_signal_return = false;
  /// The file does not fit the log, though nothing proves it another build.
  bool is_doubtful = false;
  Reason reason;
  /// The log's own name for the frame, if that is another function's.
  std::string_view reported_name;
  /// The source text around each frame, if that was asked for.
  std::vector<SourceText::Excerpt> excerpts;
};

class FrameNamer {
 public:
  virtual ~FrameNamer() = default;
  virtual Naming name(const ImageDescription& image, const LoggedFrame& frame) = 0;

  /// Adds to `images` those that the user's files show to lie under these addresses.
  virtual void place(std::span<const BareAddress> /*addresses*/, ImageMap& /*images*/) {}
};

/// Hex digits of either case, with or without a UUID's dashes. No identity if they are not one, or are all zero.
Identity parse_identity(Identity::Kind kind, std::string_view text);

/// "file:line:column", less what is unknown.
std::string place_of(const Frame& frame);

/// What follows a frame's text: that it is inlined or doubtful, or which functions share its code.
std::string remark_on(const Naming& naming, const Frame& frame);

/// "function file:line:column", or "function+0x1c" with no line; then the remark.
std::string describe(const Naming& naming, const Frame& frame);

/// The lines of source text to show below the frame, if any.
std::string excerpt_of(const Naming& naming, const Frame& frame);

/// `render(frame)` for each frame, with its source text.
template <typename Render>
std::vector<LogLine::Replacement> each_frame(const Naming& naming, const Render& render) {
  std::vector<LogLine::Replacement> texts;
  texts.reserve(naming.frames.size());
  for (const Frame& frame : naming.frames) texts.push_back({render(frame), excerpt_of(naming, frame)});
  return texts;
}

/// Appends the line once for each frame, which is described in place of `placeholder`, a piece of the line such as
/// `??`. If that is empty, " in " and the description end the line.
void append_described(std::string& out, const LogLine& line, std::string_view placeholder, const Naming& naming);

}  // namespace inspect
