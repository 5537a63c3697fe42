// glibc's backtrace_symbols(): `./prog(+0x1190)[0x55e6…]`, `libc.so.6(abort+0xd3) [0x7f…]` or `./prog[0x401136]`.
// These are return addresses, and nothing identifies the build. Python's faulthandler prints the same facts as
// `Binary file "./prog", at +0x1190 [0x55e6…]`.
#include "locate/file_keys.h"
#include "traces/scan.h"
#include "traces/text/bare_frames.h"

namespace inspect {
namespace glibc_format {
namespace {

using std::string_view;

/// Fewer digits are an index in someone's array.
constexpr u64 lowest_address = 0x10000;

/// Reads `symbol+0x1c`, `+0x1190` or nothing.
bool read_offset(string_view inside, FrameDescription& frame) {
  if (inside.empty()) return true;
  const size_t sign = inside.find_last_of("+-");
  const std::optional<u64> offset = sign == string_view::npos ? std::nullopt : parse_hex(inside.substr(sign + 1));
  if (!offset) return false;
  frame.value = inside[sign] == '+' ? *offset : 0 - *offset;
  // Where the X server knows no symbol it prints the image's start, or else `?` and an offset of no use.
  if (inside.starts_with("0x")) {
    frame.base = FrameDescription::Base::image_offset;
    return true;
  }
  frame.symbol = inside.substr(0, sign);
  frame.name = frame.symbol;
  if (frame.has_name()) frame.base = FrameDescription::Base::symbol;
  return frame.has_name() || frame.symbol.empty();
}

/// Takes such an offset, in its brackets, off the end of `text`.
bool take_offset(string_view& text, FrameDescription& frame) {
  const size_t open = text.rfind('(');
  if (open == string_view::npos) return false;
  const string_view inside = text.substr(open + 1, text.size() - open - 2);
  text = text.substr(0, open);
  if (text.ends_with(' ') && !inside.empty()) text.remove_suffix(1);
  return read_offset(inside, frame);
}

/// The path that `text` ends with. It has spaces only if an earlier word starts it, and no label comes between.
string_view path_at_end(string_view text) {
  const size_t label = text.find_last_of("\t\"'=|]:");
  if (label != string_view::npos) text.remove_prefix(label + 1);
  for (size_t end = text.size(); end > 0;) {
    const size_t start = text.rfind(' ', end - 1) + 1;
    const string_view path = text.substr(start);
    if (path.starts_with('/') || path.starts_with("./") || path.starts_with("../")) return path;
    end = start == 0 ? 0 : start - 1;
  }
  return text.substr(text.rfind(' ') + 1);
}

/// glibc prints argv[0] for the program, and a server may have put a title there: `/usr/bin/queued 127.0.0.1:7100`.
ImageDescription image_before(string_view text) {
  ImageDescription image{std::string(path_at_end(text))};
  if (is_shared_library_name(image.path)) return image;
  image.title = trim(text);
  // A title may end in a path of another kind, such as `unixsocket:/run/queued.sock`.
  const size_t last_word = image.title.rfind(' ');
  const bool is_labelled = last_word != std::string::npos && image.title.find(":/", last_word) != std::string::npos;
  if (scan::contains(image.path, "/") && !is_labelled) return image;
  for (string_view word; !(word = scan::word(text)).empty();) {
    if (word.starts_with('/') || word.starts_with("./")) image.path = word;
  }
  return image;
}

class Format final : public BareFormat {
 public:
  std::vector<string_view> marks() const override { return {"[0x"}; }

  bool read(const LogLine& line, LogContext& log) override {
    const size_t bracket = line.text().rfind("[0x");
    string_view before = line.text().substr(0, bracket);
    string_view after = line.text().substr(bracket + 1);
    const std::optional<u64> address = scan::hex(after);
    if (!address || *address < lowest_address || !scan::literal(after, "]")) return false;
    // The JVM heads a waiting thread with `nid=0x1a in Object.wait() [0x7f…]`.
    if (scan::contains(before, " nid=")) return false;
    if (scan::literal(after, " in ")) return log.keep_frame({}, without_place(after));

    // With no offset the program is not position-independent, so the address is the file's own.
    FrameDescription frame{.value = *address, .runtime_address = address, .site = Site::return_address};
    if (scan::past(before, "Binary file \"")) {
      const ImageDescription image{std::string(before.substr(0, before.rfind('"')))};
      before.remove_prefix(image.path.size());
      if (scan::past(before, ", at ") && !read_offset(trim(before), frame)) return false;
      return write(line, after, image, frame, log);
    }
    if (trim(after).empty() && (trim(before).empty() || before.ends_with("'<unknown>' "))) {
      // The code is in a static program, or in no file, as an emulator's stub for signal handlers is.
      signals_.note("", "", {});
      if (log.line_number() != last_line_with_file_ + 1) return defer({.address = *address}, log);
      ++last_line_with_file_;
      log.name({.why_unidentified = "the code is in no file"},
               {.base = FrameDescription::Base::unknown, .runtime_address = address});
      return log.keep_line();
    }
    if (before.ends_with(") ")) before.remove_suffix(1);
    const bool has_brackets = before.ends_with(')');
    if (has_brackets ? !take_offset(before, frame) : !trim(after).empty()) return false;
    const bool is_title = has_brackets && !trim(before).empty();
    if (!is_title && (before.ends_with(' ') || path_at_end(before).empty())) {
      // A prefix may come before an address in no file.
      signals_.note("", "", {});
      return false;
    }
    return write(line, after, image_before(before), frame, log);
  }

 private:
  /// `after` is what follows the address's bracket.
  bool write(const LogLine& line, string_view after, const ImageDescription& image, FrameDescription frame,
             LogContext& log) {
    last_line_with_file_ = log.line_number();
    signals_.prepare(frame);
    const Result result = log.name(image, frame);
    signals_.note(image.path, frame.symbol, result);
    line.append_each(log.out(), string_view(after.data() - 1, 1),
                     each_frame(result, [&](const ResultFrame& named) { return "] in " + describe(result, named); }));
    return true;
  }

  SignalFrames signals_;
  /// A trace that names files for its other frames is not a static program's.
  u64 last_line_with_file_ = ~u64{0} - 1;
};

}  // namespace
}  // namespace glibc_format

std::unique_ptr<TraceFormat> make_glibc_format() { return std::make_unique<glibc_format::Format>(); }

}  // namespace inspect
