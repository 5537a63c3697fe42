#include "traces/unknown_frames.h"

#include "support/error.h"
#include "support/name_set.h"
#include "traces/scan.h"

namespace inspect {
namespace {

bool is_word_character(char character) {
  const auto lower = static_cast<char>(character | 0x20);
  return (lower >= 'a' && lower <= 'z') || (character >= '0' && character <= '9') || character == '_' ||
         character == '`';
}

/// Whether a byte of UTF-8 starts a letter outside ASCII. 0xe2 starts arrows, dashes and the lines of boxes instead.
bool starts_foreign_letter(char character) {
  const auto byte = static_cast<u8>(character);
  return byte >= 0xc3 && byte != 0xe2;
}

/// What a line has of a frame.
struct FrameSigns {
  /// Numbers that are long enough to be addresses of code.
  unsigned addresses = 0;
  /// `name+0x1c`, and whether that name is a library's or a program's.
  bool has_offset = false;
  bool has_module_offset = false;
  /// `file.c:12`: the frame needs nothing more.
  bool has_source_line = false;
  std::optional<u64> number;
  /// The number follows `#` or the word "frame".
  bool is_number_marked = false;
  /// The last word is an address, the only one, and no name comes just before it.
  bool ends_with_lone_address = false;
  /// It has no word but addresses, or three of them in a row as in a folded stack or a profile.
  bool lists_addresses = false;
  /// Where a name would follow an address, there is a word for the lack of one.
  bool has_placeholder = false;
};

/// `0x` and six digits or more; or a whole pointer with no `0x`, which unlike a hash starts with zeros or ones.
bool is_address_word(std::string_view word) {
  const bool has_prefix = scan::literal(word, "0x");
  if (word.find_first_not_of("0123456789abcdefABCDEF`") != std::string_view::npos) return false;
  if (has_prefix) return word.size() >= 6 && word.size() <= 17;
  return (word.size() == 16 || word.size() == 17) && (word.starts_with("000") || word.starts_with("ffff"));
}

void note_offset(std::string_view before, FrameSigns& signs) {
  before = trim(before);
  if (!before.ends_with('+')) return;
  signs.has_offset = true;
  before.remove_suffix(1);
  signs.has_module_offset |=
      scan::contains_any(to_lower(scan::last_word(before)), {".so", ".dll", ".exe", ".dylib", ".sys"});
}

/// `before` and `after` lie around a decimal number that comes before any address.
void note_number(std::string_view before, u64 number, std::string_view after, FrameSigns& signs) {
  const bool is_marked = before.ends_with('#') || before.ends_with("rame ") || before.ends_with("rame[");
  const bool starts_line = before.find_first_not_of(" \t[(") == std::string_view::npos;
  // A register, as in `XMM[0]=0x…`.
  if (after.starts_with("]=")) return;
  // A date or a time.
  if (!is_marked && after.size() > 1 && after.find_first_of("-/.:") == 0 && parse_decimal(after.substr(1, 1)) &&
      !after.substr(1).starts_with("0x"))
    return;
  scan::run_of(after, " \t:#.)]=>-");
  if (signs.is_number_marked || !(is_marked || starts_line || after.starts_with("0x"))) return;
  signs.number = number;
  signs.is_number_marked = is_marked;
  // A source line that came before is a logger's own.
  signs.has_source_line &= !is_marked;
}

/// Whether `before` ends as a source file's name does, and then has the `:` or `(` that comes before a line number.
bool ends_with_source_file(std::string_view before) {
  if (!before.ends_with(':') && !before.ends_with('(')) return false;
  const std::string_view extension = before.substr(before.rfind('.') + 1);
  return is_among(extension.substr(0, extension.size() - 1),
                  {"c",  "cc", "cpp",   "cxx", "h", "hh", "hpp", "hxx", "inc",  "m",  "mm", "s",  "S",
                   "rs", "go", "swift", "zig", "d", "f",  "f90", "adb", "java", "kt", "js", "py", "rb"});
}

bool ends_with_address(std::string_view text) { return is_address_word(scan::last_word(text)); }

bool is_placeholder_start(std::string_view text) {
  return is_among(text, {starting("??"), starting("Unknown  "), starting("<un"), starting("(unknown)")});
}

FrameSigns signs_in(std::string_view text) {
  FrameSigns signs;
  bool follows_name = false;
  unsigned words = 0, addresses_in_row = 0;
  for (size_t end = 0; end < text.size();) {
    const size_t start = end;
    while (end < text.size() && is_word_character(text[end])) ++end;
    if (end == start) {
      follows_name |= starts_foreign_letter(text[end]);
      ++end;
      continue;
    }
    const std::string_view before = text.substr(0, start);
    const std::string_view word = text.substr(start, end - start);
    const bool is_number = word[0] <= '9' || word.starts_with("ffff");
    const bool is_address = is_number && is_address_word(word);
    signs.ends_with_lone_address = is_address && !follows_name && signs.addresses == 0;
    follows_name = !is_number;
    signs.addresses += is_address ? 1 : 0;
    ++words;
    // Commas do not count, since the JVM logs the bounds of its heap with them.
    addresses_in_row = !is_address ? 0 : before.ends_with(';') || ends_with_address(before) ? addresses_in_row + 1 : 1;
    signs.lists_addresses |= addresses_in_row == (before.ends_with(';') ? 2 : 3);
    signs.has_placeholder |= is_address && is_placeholder_start(trim(text.substr(end)));
    if (word.starts_with("0x")) note_offset(before, signs);
    if (!is_number || is_address) continue;
    const std::optional<u64> number = parse_decimal(word);
    // A logger's prefix names a source file too, but before the rest.
    if (number && (signs.addresses > 0 || signs.number) && ends_with_source_file(before)) signs.has_source_line = true;
    if (number && signs.addresses == 0) note_number(before, *number, text.substr(end), signs);
  }
  signs.lists_addresses |= words > 0 && words == signs.addresses;
  return signs;
}

bool is_trace_heading(std::string_view text) {
  if (!scan::contains_any(text, {"race", "RACE", "tack", "TACK"})) return false;
  return scan::contains_any(to_lower(text), {"backtrace", "back trace", "stack trace", "stacktrace", "call trace",
                                             "call stack", "callstack", "traceback", "stack of", "stack dump"});
}

/// Too little to call the line a frame beside others that were read, and too much to call a log with none clean.
bool hints_at_frame(std::string_view text, const FrameSigns& signs) {
  if (signs.has_source_line) return false;
  // In turn: perf, Visual Studio, WebAssembly, std::stacktrace; then strace and Crashlytics.
  if (scan::contains_any(text, {" [unknown] (", ".exe!", ".dll!", "wasm-function[", "   at :0"}) ||
      (scan::contains(text, "() [0x") && scan::contains(text, "/")) ||
      (signs.number && scan::contains(text, "(Missing")))
    return true;
  if (signs.lists_addresses || signs.has_placeholder ||
      (signs.number && (signs.has_offset || (signs.addresses > 0 && scan::contains(text, " + ")))))
    return true;
  const bool has_named_offset = scan::contains_any(text, {"(+0x", "!"}) && signs.has_offset;
  return signs.addresses > 0 && (has_named_offset || is_trace_heading(text) ||
                                 scan::contains_any(text, {"???", "{{{", "PC = ", "PC: ", "pc=0x"}));
}

}  // namespace

std::vector<std::string_view> UnknownFrames::marks() {
  return {"0x",    "0000",  "ffff",  "ktrace",    "kTrace", " trace", " Trace",   "TRACE",   "raceback",
          "stack", "Stack", "STACK", "[unknown]", ".exe!",  ".dll!",  "(Missing", "   at :0"};
}

void UnknownFrames::count(std::string_view text, u64 lines) {
  if (count_ == 0) first_ = scan::quote(text);
  count_ += lines;
}

void UnknownFrames::examine(std::string_view text, u64 line_number) {
  const FrameSigns signs = signs_in(text);
  // Go prints `/src/main.go:12 +0x1d`, and its runtime has a file called traceback.go.
  const bool is_go_place = scan::contains(text, ".go:") && (signs.has_offset || scan::contains(text, " fp=0x"));
  const bool is_heading = !is_go_place && is_trace_heading(text);
  if (is_heading && signs.addresses >= 3) return count(text, 1);
  if (hint_.empty() && hints_at_frame(text, signs)) hint_ = text;
  if (is_heading) heading_line_ = line_number;
  // A logger's clock and source line must not pass for a frame's number and place.
  constexpr u64 deepest_unmarked = 256;
  const bool is_numbered =
      signs.is_number_marked || (signs.number && *signs.number < deepest_unmarked && signs.addresses > 0);
  if ((signs.has_source_line && is_numbered) || is_go_place) ++whole_frames_;
  // Rows of registers or of memory have many addresses.
  const bool may_be_frame = (signs.addresses > 0 || signs.has_offset) && signs.addresses < 3 && !signs.has_source_line;
  if (!may_be_frame || is_heading || is_go_place) return;

  const bool is_next = run_.length > 0 && line_number - run_.last_line <= 2;
  const bool counts_up = is_next && signs.number && run_.last_number && *signs.number == *run_.last_number + 1;
  if (hint_.empty() && counts_up && *signs.number <= 2) hint_ = text;
  const bool is_alike = is_next && line_number == run_.last_line + 1 && signs.ends_with_lone_address;
  if (!counts_up && !is_alike && !(is_next && run_.is_trace)) {
    run_.first = text;
    run_.length = 0;
    run_.is_trace = false;
  }
  run_.last_line = line_number;
  run_.last_number = signs.number;
  ++run_.length;
  if (run_.is_trace) return count(text, 1);

  const bool is_under_heading = heading_line_ && line_number - *heading_line_ <= 2;
  const bool is_numbered_from_start = counts_up && *signs.number <= run_.length;
  const bool is_first_frame = signs.is_number_marked && *signs.number == 0;
  run_.is_trace = is_under_heading || signs.has_module_offset || is_first_frame ||
                  (is_numbered_from_start && signs.is_number_marked) ||
                  ((is_numbered_from_start || is_alike) && run_.length >= 3);
  if (run_.is_trace) count(run_.first, run_.length);
}

Reason UnknownFrames::hint() const {
  if (hint_.empty()) return {};
  return make_reason(ReasonCode::not_understood, "no frame was read, though this line may be one: {}",
                     scan::quote(hint_));
}

Reason UnknownFrames::reason() const {
  if (count_ == 0) return {};
  return make_reason(ReasonCode::not_understood, "{} like {} of a layout that is not read; the first is: {}",
                     count_ == 1 ? "1 line looks" : fmt::format("{} lines look", count_),
                     count_ == 1 ? "a frame" : "frames", first_);
}

}  // namespace inspect
