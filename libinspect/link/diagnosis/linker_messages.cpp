#include "link/diagnosis/linker_messages.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "link/command/programs.h"
#include "link/diagnosis/limits.h"
#include "link/diagnosis/message_forms.h"
#include "support/name_set.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect::link {
namespace {

bool mentions(std::string_view line, std::string_view text) { return line.find(text) != line.npos; }

/// What follows the name of a linker. Nothing if the line does not start with one.
std::optional<std::string_view> after_linker_name(std::string_view line) {
  const size_t end = line.find(": ");
  if (end == line.npos) return std::nullopt;
  const std::string_view name = trim(line.substr(0, end));
  const bool is_named = name == "LINK" || name.ends_with("-lld") || (is_linker(name) && !name.ends_with(".o"));
  // A linker script is often called `x.ld`, and GNU ld's messages on one start with its name and a line number.
  return is_named && !mentions(name.substr(name.rfind('/') + 1), " ") ? std::optional(line.substr(end + 2))
                                                                      : std::nullopt;
}

bool is_remark(std::string_view line) {
  return mentions(line, "warning:") || mentions(line, "warning LNK") || mentions(line, "NOTE:") ||
         mentions(line, "note:");
}

bool is_closing_remark(std::string_view line) {
  return std::ranges::any_of(closing_remarks, [&](std::string_view remark) { return mentions(line, remark); });
}

/// The warning for an input of another architecture, which is often the only sign of why a symbol or library is
/// missing.
bool passes_input_over(std::string_view line) {
  return mentions(line, "skipping incompatible ") ||
         (is_remark(line) && (mentions(line, "ignoring file ") || mentions(line, " has architecture ")));
}

/// GNU ld names the function once, before all the errors in it.
bool names_function(std::string_view line) {
  return to_lower(line).find(": in function ") != line.npos && line.ends_with(':');
}

std::string_view after_last_colon(std::string_view text) {
  const size_t colon = text.rfind(": ");
  return colon == text.npos ? text : text.substr(colon + 2);
}

/// Takes off quotes of any kind, and words before them such as "symbol".
std::string_view unquoted(std::string_view text) {
  text = trim(text);
  const size_t open = text.find_first_of("`'\"");
  // In Microsoft's names, as in Oven::`vftable', the quotes are a part.
  if (open == text.npos || text.substr(0, open).ends_with("::")) return text;
  const size_t close = text.find_last_of(text[open] == '"' ? '"' : '\'');
  return close == text.npos || close <= open ? text : text.substr(open + 1, close - open - 1);
}

/// `name`, or `"int __cdecl name(int)" (?name@@YAHH@Z)`. In another language than English only quotes show which word
/// is the symbol.
std::string_view microsoft_symbol(std::string_view text) {
  const size_t open = text.find('"');
  if (open == text.npos) return mentions(text, " ") ? "" : text;
  text.remove_prefix(open + 1);
  return without_import_mark(text.substr(0, text.find('"')));
}

void fill_field(char field, std::string_view text, Failure& failure) {
  // mold puts the files before the symbol.
  if (field == 's') failure.symbol = unquoted(after_last_colon(text));
  if (field == 'l') failure.symbol = fmt::format("-l{}", unquoted(text));
  if (field == 'k') failure.symbol = fmt::format("-framework {}", unquoted(text));
  if (field == 'm') failure.symbol = microsoft_symbol(text);
  if (field == 'f' && text != "LINK") failure.file = unquoted(text);
  if (field == 'o') failure.other_file = unquoted(text.substr(0, text.find(":(")));
  if (field == 'y') failure.other_symbol = unquoted(text);
  if (field == 'n') failure.excess = parse_decimal(text).value_or(0);
}

/// Changes `failure` only if the line has the form.
bool fits(std::string_view line, const MessageForm& form, Failure& failure) {
  std::vector<std::pair<char, std::string_view>> fields;
  char field = 0;
  for (std::string_view rest = form.text; !rest.empty() || field != 0;) {
    const std::string_view literal = rest.substr(0, rest.find('{'));
    const size_t place = rest.empty() ? line.size() : line.find(literal);
    if (place == line.npos) return false;
    const bool opens_form = literal.data() == form.text.data() + 3;
    if (field != 0)
      fields.emplace_back(field, opens_form ? after_last_colon(line.substr(0, place)) : line.substr(0, place));
    line.remove_prefix(place + literal.size());
    rest.remove_prefix(literal.size());
    field = rest.empty() ? '\0' : rest[1];
    rest.remove_prefix(std::min<size_t>(rest.size(), 3));
  }
  for (const auto& [name, text] : fields) fill_field(name, text, failure);
  failure.cause = form.cause;
  if (form.dialect != Dialect::gnu) failure.dialect = form.dialect;
  return true;
}

std::optional<Failure> failure_in(std::string_view line) {
  const bool is_linkers = after_linker_name(line).has_value();
  const std::string_view program = is_linkers ? base_name(line.substr(0, line.find(": "))) : "";
  Failure failure{.dialect = is_microsoft_linker(program)  ? Dialect::microsoft
                             : program.starts_with("ld64") ? Dialect::apple
                                                           : Dialect::gnu};
  // MSBuild ends each error with the path of its project.
  if (line.ends_with("proj]")) line = line.substr(0, line.rfind(" ["));
  for (const MessageForm& form : message_forms) {
    if ((is_linkers || form.is_telling) && fits(line, form, failure)) return failure;
  }
  return std::nullopt;
}

/// The object or library that a line starts with, as in `main.o:(.text+0x5): …` or `lib.a(x.o): in function …`.
std::string file_at_start(std::string_view text) {
  if (text.starts_with("error: ")) text.remove_prefix(7);
  text = trim(text.substr(0, text.find(':', 2)));
  const bool is_input = text.ends_with(".o") || text.ends_with(".obj") || text.ends_with(".o)") ||
                        text.ends_with(".obj)") || text.ends_with(".so") || mentions(text, ".so.");
  return is_input ? std::string(text) : "";
}

class MessageReader {
 public:
  std::vector<Failure> read(const Lines& lines) {
    for (const std::string& line : lines) read_line(trim(std::string_view(line).substr(0, max_message_length)));
    if (failures_.empty() && !lines.empty()) failures_.push_back({.message = closest_text(lines)});
    const auto lacking = std::ranges::find_if(failures_, [](const Failure& failure) {
      return failure.cause == FailureCause::undefined || failure.cause == FailureCause::missing_input;
    });
    if (lacking != failures_.end()) lacking->notes = std::move(passed_over_);
    return std::move(failures_);
  }

 private:
  void read_line(std::string_view line) {
    const std::optional<std::string_view> said = after_linker_name(line);
    if (names_function(line)) {
      function_line_ = line;
      function_file_ = file_at_start(said.value_or(line));
      current_.reset();
    } else if (passes_input_over(line)) {
      if (passed_over_.size() < max_message_lines)
        passed_over_.push_back({Note::Kind::input_passed_over, std::string(line)});
      current_.reset();
    } else if (is_remark(line) || is_closing_remark(line)) {
      current_.reset();
      function_line_.clear();
    } else if (std::optional<Failure> failure = failure_in(line)) {
      if (failure->file.empty()) failure->file = file_at_start(said.value_or(line));
      add(std::move(*failure), line);
    } else if (current_ && continues(line)) {
      continue_failure(failures_[*current_], line);
    } else if (said && !said->starts_with("mode ")) {  // GNU ld announces its emulation under --verbose
      add({}, line);
    } else {
      current_.reset();
    }
  }

  bool continues(std::string_view line) const {
    const bool lists_files = is_listing_ && (line.ends_with(".o") || line.ends_with(".o)") || mentions(line, " in "));
    return line.starts_with(">>>") || lists_files || mentions(line, "previous definition here") ||
           mentions(line, "first defined here") || mentions(line, "DSO missing from command line") ||
           is_among(line, {starting("section"), starting("prevailing")});
  }

  void continue_failure(Failure& failure, std::string_view line) const {
    append_line(failure, line);
    for (const MessageForm& form : continuation_forms) fits(line, form, failure);
    // lld names the source first, if it knows one, and then the object.
    std::string_view place = line.substr(std::min(line.find_first_not_of("> "), line.size()));
    for (const std::string_view lead : {"referenced by ", "defined at ", "defined in "}) {
      if (place.starts_with(lead)) place.remove_prefix(lead.size());
    }
    if (const size_t within = place.rfind(" in "); is_listing_ && within != place.npos) place.remove_prefix(within + 4);
    const std::string file = file_at_start(place);
    const bool wants_two = failure.cause == FailureCause::duplicate_symbol && !failure.file.empty();
    std::string& field = wants_two ? failure.other_file : failure.file;
    if (field.empty() && (wants_two || !line.starts_with(">>> defined in"))) field = file;
  }

  static void append_line(Failure& failure, std::string_view line) {
    if (static_cast<size_t>(std::ranges::count(failure.message, '\n')) + 1 >= max_message_lines) return;
    failure.message += failure.message.empty() ? "" : "\n";
    failure.message += line;
  }

  void add(Failure failure, std::string_view line) {
    is_listing_ = line.ends_with("from:") || line.ends_with(" in:");
    const bool is_in_function = failure.file.empty() && mentions(line, ":") && !failure.symbol.empty();
    if (is_in_function && !function_line_.empty()) failure.file = function_file_;
    // An ELF symbol's default version answers to its plain name. In Microsoft's mangled names `@@` is no version.
    if (!failure.symbol.starts_with('?')) failure.symbol = failure.symbol.substr(0, failure.symbol.find("@@"));
    // GNU ld calls a hidden symbol undefined, and then says that it is hidden.
    const bool is_hidden = failure.cause == FailureCause::hidden_reference;
    const Key key{is_hidden ? FailureCause::undefined : failure.cause, subject_of(failure, line)};
    if (!places_.contains(key) && failures_.size() == max_failures) return current_.reset();
    const auto [place, is_new] = places_.try_emplace(key, failures_.size());
    current_ = place->second;
    if (is_new) {
      if (is_in_function) failure.message = function_line_;
      append_line(failures_.emplace_back(std::move(failure)), line);
      return;
    }
    Failure& known = failures_[place->second];
    known.excess = std::max(known.excess, failure.excess);
    if (is_hidden) known.cause = failure.cause;
    if (is_hidden || known.cause == FailureCause::region_full) {
      append_line(known, line);
    } else {
      current_.reset();
    }
  }

  /// One object that lacks -fPIC gives an error for each of its relocations, and one wrong ABI one for each object.
  static std::string subject_of(const Failure& failure, std::string_view line) {
    if (failure.cause == FailureCause::float_abi) return "";
    if (failure.cause == FailureCause::not_position_independent && !failure.file.empty()) return failure.file;
    return failure.symbol.empty() ? std::string(line) : failure.symbol;
  }

  /// With `--fatal-warnings` a warning is the error, and a linker that crashes leaves only its driver's line.
  static std::string closest_text(const Lines& lines) {
    Failure closest;
    for (const bool takes_all : {false, true}) {
      for (const std::string& line : lines) {
        // LLVM follows a fatal error with its own backtrace.
        const bool says_error =
            line.starts_with("LLVM ERROR") || (mentions(line, "error") && !mentions(line, "::report_fatal_error"));
        const bool is_wanted = takes_all || (!is_closing_remark(line) && (says_error || is_remark(line)));
        if (is_wanted) append_line(closest, std::string_view(line).substr(0, max_message_length));
      }
      if (!closest.message.empty()) break;
    }
    return closest.message;
  }

  using Key = std::pair<FailureCause, std::string>;

  std::vector<Failure> failures_;
  std::map<Key, size_t> places_;
  std::vector<Note> passed_over_;
  /// The failure that the next line may go on with.
  std::optional<size_t> current_;
  /// Apple's linkers list the files on the lines after the symbol.
  bool is_listing_ = false;
  std::string function_line_;
  std::string function_file_;
};

}  // namespace

std::string_view without_import_mark(std::string_view name) {
  constexpr std::string_view mark = "__declspec(dllimport) ";
  return name.substr(name.starts_with(mark) ? mark.size() : 0);
}

bool is_linker_complaint(std::string_view line) {
  line = line.substr(0, max_message_length);
  if (is_remark(line) || names_function(line)) return false;
  // collect2 speaks only of a link that has failed, in whatever language.
  if (is_among(line, {starting("collect2:"), starting("collect2.exe:"), starting("lto-wrapper: fatal")})) return true;
  const bool says_error = mentions(line, "error") && (after_linker_name(line) || is_closing_remark(line));
  return (says_error && !mentions(line, "too many errors")) || mentions(line, "symbol(s) not found") ||
         mentions(line, "ld: Found illegal text-relocations") || (mentions(line, ":") && failure_in(line));
}

bool may_be_linker_error(std::string_view line) { return after_linker_name(line) && !is_remark(line); }

std::vector<Failure> read_linker_messages(const Lines& lines) { return MessageReader().read(lines); }

}  // namespace inspect::link
