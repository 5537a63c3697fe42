#include <atomic>
#include <map>

#include "cli/advice.h"
#include "cli/line_input.h"
#include "cli/output.h"
#include "cli/search_flags.h"
#include "lookup/dialect_formats.h"
#include "lookup/log_rewriting.h"
#include "lookup/ordered_output.h"
#include "lookup/own_formats.h"
#include "lookup/request.h"
#include "support/error.h"
#include "support/files.h"
#include "support/mapped_file.h"
#include "support/page_buffer.h"
#include "support/parallel.h"
#include "support/text.h"

namespace xinspect::symbolize_command {
namespace {

using namespace inspect;

constexpr unsigned no_context = ~0U;

struct Options {
  std::vector<std::string> operands;
  std::string file;
  std::string arch;
  std::string log;
  std::string maps;
  std::string output_dir;
  AddressKind kind;
  bool return_address = false;
  bool is_data = false;
  bool no_inlines = false;
  bool no_demangle = false;
  bool json = false;
  unsigned context_lines = no_context;
  unsigned threads = available_threads();
  std::string format = "text";
  SearchFlags search;

  void declare(Parser& parser) {
    parser.usage({"[OPTIONS] FILE [ADDRESS...]", "[OPTIONS] --log LOG [BINARY...]"});
    parser.operands("ARGUMENT", operands, false, "An address is hex or symbol+offset; with none, stdin is read");
    parser.text("-e,-o,--file", "FILE", file, "The binary, as an option");
    parser.text("--arch", "NAME", arch, "The slice of a universal file");
    parser.hex("-l,--load-address", "ADDRESS", kind.load_address,
               "Addresses come from a process that loaded the image here");
    parser.hex("-s,--slide", "N", kind.slide, "Addresses come from a process that moved the image by this much (hex)");
    parser.flag("--offset", kind.is_image_offset, "Addresses are offsets from the image base (RVAs)");
    parser.text("--section", "NAME", kind.section, "Addresses are offsets in this section");
    parser.flag("--return-address", return_address, "Look one byte earlier, to find the call");
    parser.flag("--data", is_data, "Look up variables, not code");
    parser.flag("--no-inlines", no_inlines, "Give only the outermost function, with its own line");
    parser.flag("--no-demangle", no_demangle, "Keep names as the linker has them");
    parser.number("--source", context_lines, 0, 1000, "Show N lines of source on each side");
    parser.number("-j,--threads", threads, 1, 1024, "Threads for a batch (default: every processor)");
    parser.choice("--format", {"text", "llvm", "addr2line", "atos", "json"}, format, "The output's layout");
    parser.flag("--json", json, "Short for --format json: one line for each address");
    parser.text("--log", "FILE|DIR|-", log, "Copy a crash report or log, with its frames named");
    parser.text("--maps", "FILE", maps, "With --log: the process's /proc/PID/maps, to place bare addresses");
    parser.text("--output-dir", "DIR", output_dir, "With --log DIR: where each report's copy goes");
    search.declare(parser);
    parser.exclusive({"--load-address", "--slide", "--offset", "--section"});
    parser.exclusive({"--slide", "--offset", "--section", "--log"});
  }

  std::optional<unsigned> source_lines() const {
    return context_lines != no_context ? std::optional(context_lines) : std::nullopt;
  }

  Role role() const {
    if (is_data) return Role::variable;
    return return_address ? Role::return_address : Role::code;
  }
};

/// Answers batches of requests about one image.
class Answerer {
 public:
  Answerer(const Options& options, Image image)
      : options_(options), image_(std::move(image)), reader_(image_, options.kind, options.role()) {
    if (is_own_format_) {
      append_ = options.format == "text" ? append_text : append_json;
    } else {
      append_ = options.format == "llvm" ? append_llvm : options.format == "atos" ? append_atos : append_addr2line;
    }
  }

  void answer(std::span<const std::string_view> lines) {
    const NameStyle names = options_.no_demangle ? NameStyle::linkage : NameStyle::full;
    batch_.emplace(image_, LookupOptions{.names = names,
                                         .folded = is_own_format_,
                                         .inlines = !options_.no_inlines,
                                         .source_lines = is_own_format_ ? options_.source_lines() : std::nullopt});
    batch_->reserve(lines.size());
    unreadable_.clear();
    size_t plain = 0;
    std::atomic<bool> is_added = false;
    parallel_for(gains_from_warming(lines.size()) ? 2 : 1, options_.threads, [&](size_t task, unsigned /*worker*/) {
      if (task == 1) return warm_up(lines, is_added);
      plain = add_plain_addresses(lines);
      is_added = true;
    });
    requests_ = plain == lines.size() ? lines : split_requests(lines, split_lines_);
    for (const std::string_view request : requests_.subspan(plain)) add(request);
    batch_->run(options_.threads);
    write_in_order(requests_.size(), options_.threads,
                   [&](size_t index, Result& scratch, std::string& out) { reply(index, scratch, out); });
    for (const std::string& warning : image_.take_warnings()) warn(warning);
  }

  Status status() const { return has_problem_ ? status_problem_found : status_ok; }

 private:
  /// A PE image mostly has a PDB, whose tables a batch shares with single lookups. In DWARF it builds its own.
  bool gains_from_warming(size_t requests) const {
    constexpr size_t fewest_requests = 32 << 10;
    return requests >= fewest_requests && !options_.is_data && image_.binary().format() == Format::pe;
  }

  /// Requests are read on one thread, and meanwhile another can open what they will need.
  void warm_up(std::span<const std::string_view> lines, const std::atomic<bool>& stop) const {
    for (size_t index = 0; index < lines.size() && !stop; ++index) {
      if (const std::optional<u64> number = parse_plain_address(lines[index]))
        image_.lookup(reader_.number(*number), options_.role());
    }
  }

  /// Most batches hold nothing else, and so need no search for lists. Returns how many lines it took.
  size_t add_plain_addresses(std::span<const std::string_view> lines) {
    const Role role = options_.role();
    for (size_t index = 0; index < lines.size(); ++index) {
      const std::optional<u64> number = parse_plain_address(lines[index]);
      if (!number) return index;
      if (const Reason refusal = batch_->add(reader_.number(*number), role)) warn_of(lines[index], refusal);
    }
    return lines.size();
  }

  /// The other tools' layouts have no place for a reason.
  void warn_of(std::string_view request, const Reason& refusal) const {
    if (!is_own_format_) warn(fmt::format("{}: {}", request, with_advice(refusal)));
  }

  void add(std::string_view request) {
    const std::optional<u64> number = parse_address(request);
    Reason refusal;
    try {
      refusal = batch_->add(number ? reader_.number(*number) : reader_.named(request), options_.role());
    } catch (const Error& error) {
      refusal = unreadable_[batch_->size()] = error.reason();
      // This keeps the batch's indexes in step with the requests. Its result is not used.
      batch_->add(FileAddress{~u64{0}});
    }
    if (refusal) warn_of(request, refusal);
  }

  void reply(size_t index, Result& result, std::string& out) {
    if (const auto unreadable = unreadable_.find(index); unreadable != unreadable_.end()) {
      result = {.reason = unreadable->second};
    } else {
      batch_->get(index, result);
    }
    if (result.frames.empty() || result.frames.back().function.empty() || result.match == Match::doubtful)
      has_problem_.store(true, std::memory_order_relaxed);
    Reply shown{.binary = &image_.binary(), .request = requests_[index], .result = result, .is_data = options_.is_data};
    // The other layouts do not repeat the address.
    if (is_own_format_) {
      shown.asked = parse_address(shown.request);
      if (!shown.asked && result.address) shown.asked = result.address->value;
    }
    append_(out, shown);
  }

  const Options& options_;
  const bool is_own_format_ = options_.format == "text" || options_.format == "json";
  Image image_;
  RequestReader reader_;
  std::function<void(std::string&, const Reply&)> append_;

  std::span<const std::string_view> requests_;
  std::vector<std::string_view> split_lines_;
  /// By index, the requests that name no place in this image.
  std::map<size_t, Reason> unreadable_;
  std::optional<LookupBatch> batch_;
  alignas(64) std::atomic<bool> has_problem_ = false;
};

/// The shell parts Linux's `name+0x1c/0x80 [ext4]` at the space, and this puts it together again.
std::vector<std::string> with_modules_joined(const std::vector<std::string>& words) {
  std::vector<std::string> joined;
  for (const std::string& word : words) {
    const bool follows_size =
        !joined.empty() && joined.back().find("/0x") != std::string::npos && !joined.back().ends_with(']');
    const bool is_module = word.starts_with('[') || word.ends_with(']');
    if (follows_size && is_module) {
      joined.back() += " " + word;
    } else {
      joined.push_back(word);
    }
  }
  return joined;
}

void warn_of_flags_that_logs_ignore(const Options& options) {
  const auto ignore = [](bool is_given, std::string_view flag, std::string_view why) {
    if (is_given) warn(fmt::format("{} is ignored with --log: {}", flag, why));
  };
  ignore(options.return_address, "--return-address", "each format has its own rule for return addresses");
  ignore(options.is_data, "--data", "frames are code");
  ignore(options.format != "text" && options.format != "json", "--format", "a log keeps its own layout");
}

Status run_on_log(const Options& options) {
  warn_of_flags_that_logs_ignore(options);
  never_advise({"--data", "--offset", "--section"});
  LogOptions settings{.search = options.search.options(),
                      .binaries = options.operands,
                      .arch = options.arch,
                      .maps = options.maps.empty() ? "" : read_whole_stream(options.maps),
                      .load_address = options.kind.load_address,
                      .json = options.format == "json",
                      .inlines = !options.no_inlines,
                      .demangle = !options.no_demangle};
  if (!options.file.empty()) settings.binaries.push_back(options.file);
  settings.source_lines = options.source_lines();
  return options.output_dir.empty() ? rewrite_log(options.log, settings)
                                    : rewrite_logs(options.log, options.output_dir, settings);
}

/// Whether the path leads to text, which may be a report that was meant for --log.
bool may_be_report(const std::string& path) {
  if (!is_file(path)) return false;
  std::string start(512, '\0');
  ignoring_damage([&] {
    const auto file = MappedFile::open(path, PathOrigin::recorded);
    start.resize(TextInput(file->bytes()).read(start));
  });
  return !start.empty() && !start.starts_with("#!") && start.find('\0') == std::string::npos;
}

Image open_image(const Session& session, const Options& options) {
  try {
    Image image = session.open(options.file, options.arch);
    if (image.binary().kind() == FileKind::core)
      fail("{} is a core; run `xinspect stack {}`", options.file, shell_quote(options.file));
    for (const std::string& operand : options.operands) {
      if (!parse_address(operand) && may_be_report(operand) && image.count_symbols(operand) == 0)
        fail("{} is a file; for a crash report or log, run `xinspect symbolize --log {} {}`", operand,
             shell_quote(operand), shell_quote(options.file));
    }
    return image;
  } catch (const Error& error) {
    if (error.code() != ReasonCode::not_a_binary || !may_be_report(options.file)) throw;
    fail(error.code(), "{}; for a crash report or log, run `xinspect symbolize --log {}`", error.what(),
         shell_quote(options.file));
  }
}

int run(const Arguments& arguments) {
  Options options;
  Parser parser("symbolize", "xinspect symbolize ./server 0x4011d6 main+0x1c");
  options.declare(parser);
  if (!parser.parse(arguments)) return status_ok;
  if (options.json) options.format = "json";
  if (!options.log.empty()) return run_on_log(options);
  if (!options.maps.empty() || !options.output_dir.empty()) fail("--maps and --output-dir need --log");
  never_advise({"--maps"});
  grow_heap_in_large_steps();

  if (options.file.empty()) {
    if (options.operands.empty()) fail("name the binary to look in; see `xinspect symbolize --help`");
    options.file = options.operands.front();
    options.operands.erase(options.operands.begin());
  }
  const Session session({.search = options.search.options(), .reads_pipes = true, .may_change_folder = false});
  auto& answerer = keep_until_exit<Answerer>(options, open_image(session, options));
  const std::vector<std::string> operands = with_modules_joined(options.operands);
  std::vector<std::string_view> lines(operands.begin(), operands.end());
  if (!lines.empty()) {
    answerer.answer(lines);
  } else {
    for (LineInput input; input.next_requests(lines);) answerer.answer(lines);
  }
  return answerer.status();
}

const Registration registration({"symbolize", "Name the frames at an address, or in a crash report or log", run});

}  // namespace
}  // namespace xinspect::symbolize_command
