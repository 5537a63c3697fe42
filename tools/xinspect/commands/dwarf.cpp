// libdwarf reads in a child process. What it finds comes back as messages, each with a letter for its kind in front.
#include <algorithm>
#include <utility>

#include "cli/advice.h"
#include "cli/search_flags.h"
#include "commands/dwarf_formats.h"
#include "commands/report.h"
#include "images/access.h"
#include "lookup/request.h"
#include "support/isolated.h"
#include "support/parallel.h"
#include "support/text.h"
#include "symbolize/places.h"

namespace xinspect::dwarf_command {
namespace {

using namespace inspect;
using dwarfdump::Finding;

enum class Message : char { unit = 'u', totals = 't', finding = 'f', warning = 'w' };

struct Options {
  ReportOptions report;
  SearchOptions search;
  std::string lookup;
  AddressKind address_kind;
  bool lines = false;
  bool verify = false;
};

/// The child's half.
class Sender final : public dwarfdump::Listener {
 public:
  Sender(const Options& options, const MessageSink& sink) : is_json_(options.report.json), sink_(sink) {}

  void send(Message kind, std::string_view text) const { sink_(static_cast<char>(kind) + std::string(text)); }

  void on_unit(const dwarfdump::UnitSummary& unit, std::span<const dwarfdump::Row> rows,
               std::span<const dwarfdump::Scope> scopes) override {
    send(Message::unit, is_json_ ? unit_json(unit, rows, scopes) : unit_text(unit, rows, scopes));
  }
  void on_finding(Finding kind, const std::string& text) override {
    send(Message::finding, static_cast<char>(kind) + text);
  }
  void on_verified(const dwarfdump::Verification& totals) override {
    send(Message::totals, is_json_ ? totals_json(totals) : totals_text(totals));
  }

 private:
  bool is_json_;
  const MessageSink& sink_;
};

/// The parent's half, for one binary.
class Receiver {
 public:
  Receiver(const Options& options, Json& item) : options_(options), item_(item) {
    item_["units"] = Json::array();
    item_["problems"] = Json::array();
    item_["libdwarf_limits"] = Json::array();
  }

  void receive(std::string_view message) {
    const std::string_view text = message.substr(1);
    switch (static_cast<Message>(message[0])) {
      case Message::warning: return warn(text);
      case Message::finding: return add_finding(static_cast<Finding>(text[0]), text.substr(1));
      case Message::unit:
        ++unit_count_;
        return options_.report.json ? item_["units"].push_back(Json::parse(text)) : write_raw(text);
      case Message::totals: return options_.report.json ? item_.update(Json::parse(text)) : write_raw(text);
    }
  }

  /// One cause can show at millions of places, so only the first of each kind are told.
  void add_finding(Finding kind, std::string_view text) {
    constexpr u64 most_told = 50;
    const u64 count = ++counts_[kind];
    if (count > most_told + 1) return;
    if (count > most_told) text = "there is more of the same kind, which is not shown";
    item_[kind == Finding::limit ? "libdwarf_limits" : "problems"].push_back(text);
    if (kind == Finding::limit) {
      warn(text);
    } else if (!options_.verify) {
      report(text);
    } else if (!options_.report.json) {
      print(Tone::bad, "  problem: {}", text);
    }
  }

  u64 unit_count() const { return unit_count_; }
  bool met_limit() const { return counts_.contains(Finding::limit); }

  /// Damage is what `--verify` looks for. Otherwise it keeps a job from being done.
  Status status() const {
    if (counts_.contains(Finding::damage) && !options_.verify) return status_failed;
    return item_["problems"].empty() ? status_ok : status_problem_found;
  }

 private:
  const Options& options_;
  Json& item_;
  u64 unit_count_ = 0;
  std::map<Finding, u64> counts_;
};

/// Over ten times what `--verify` takes, and there only to end a loop on a damaged file.
unsigned time_allowed(std::span<const dwarfdump::Part> parts) {
  u64 bytes = 0;
  for (const dwarfdump::Part& part : parts) {
    for (const auto& section : part.file->debug_sections().all()) bytes += std::min(section->size(), u64{1} << 32);
  }
  constexpr u64 bytes_a_second = 100'000;
  return static_cast<unsigned>(60 + bytes / bytes_a_second);
}

std::string why_no_dwarf(const Module& module, const std::vector<Module::Survey>& sources) {
  const auto has_lines = [](const Module::Survey& source) { return source.abilities.lines; };
  const auto other = std::ranges::find_if(sources, has_lines);
  if (other == sources.end()) return with_advice(module.search().why_no_lines());
  return fmt::format("its lines are in {} form, which `xinspect symbolize` reads", name_of(other->source));
}

ImageAddress find_lookup_address(const Image& image, const Options& options) {
  const RequestReader reader(image, options.address_kind, Role::code);
  const auto number = parse_address(options.lookup);
  const Address address = number ? reader.number(*number) : reader.named(options.lookup);
  return PlaceFinder(ApiAccess::unwrap(image).module).find(address, Role::code);
}

/// What is to be read of one binary.
struct Job {
  Job(const BinaryPtr& binary, const Options& options)
      : image(make_image(binary, SearchContext(options.search))),
        request{.wants_rows = options.lines, .wants_verification = options.verify} {
    if (!options.lookup.empty()) {
      request.lookup = with_context(options.lookup, [&] { return find_lookup_address(image, options); });
    }
    parts = dwarfdump::find_parts(module(), missing);
  }

  const Module& module() const { return ApiAccess::unwrap(image).module; }

  Image image;
  dwarfdump::Request request;
  std::vector<dwarfdump::Part> parts;
  Problems missing;
};

/// Runs libdwarf on the slices or members of one file, in one child process for all of them.
class FileReader {
 public:
  FileReader(const std::string& path, const std::vector<BinaryPtr>& binaries, const Options& options)
      : binaries_(binaries),
        options_(options),
        worker_(dwarfdump::library_name(), path, [this](size_t index, const MessageSink& sink) { work(index, sink); }) {
  }

  /// Jobs come in the order of the binaries.
  void read(const Job& job, const MessageSink& receive) {
    while (binaries_.at(index_).get() != &job.module().binary()) ++index_;
    job_ = &job;
    worker_.run(index_, time_allowed(job.parts), receive);
  }

 private:
  /// The child has inherited the job that it was started for, and prepares later ones itself.
  void work(size_t index, const MessageSink& sink) const {
    std::optional<Job> own;
    // The parent has printed the warnings that preparing gives.
    if (index != index_) own.emplace(binaries_[index], options_).module().search().take_warnings();
    const Job& job = own ? *own : *job_;
    Sender sender(options_, sink);
    dwarfdump::inspect_dwarf(job.module(), job.parts, job.request, sender);
    for (const std::string& warning : job.module().search().take_warnings()) sender.send(Message::warning, warning);
  }

  std::vector<BinaryPtr> binaries_;
  const Options& options_;
  size_t index_ = 0;
  const Job* job_ = nullptr;
  IsolatedWorker worker_;
};

Status describe(const BinaryPtr& binary, const Options& options, FileReader& reader, Json& item) {
  Receiver receiver(options, item);
  Job job(binary, options);
  const Module& module = job.module();
  auto& [image, request, parts, missing] = job;
  if (parts.empty() && missing.empty()) {
    missing.push_back(
        fmt::format("{} has no DWARF: {}", binary->name(), why_no_dwarf(module, module.survey(available_threads()))));
  }
  for (const std::string& text : missing) receiver.add_finding(Finding::missing, text);
  print_warnings(module.search());
  if (parts.empty()) return receiver.status();

  reader.read(job, [&](std::string_view message) { receiver.receive(message); });
  if (receiver.unit_count() == 0 && receiver.met_limit()) fail("{} cannot read its units", dwarfdump::library_name());
  if (request.lookup && receiver.unit_count() == 0) {
    receiver.add_finding(Finding::missing, fmt::format("no unit of {} covers {}", binary->name(), options.lookup));
  }
  if (options.verify && receiver.status() == status_ok && !options.report.json)
    print(Tone::good, "  no problems{}", receiver.met_limit() ? " in what libdwarf could read" : "");
  return receiver.status();
}

int run(const Arguments& arguments) {
  Options options;
  SearchFlags search;
  Parser parser("dwarf", "xinspect dwarf --lookup main+0x14 ./server");
  options.report.declare(parser);
  parser.flag("--lines", options.lines, "Print each unit's line table");
  parser.text("--lookup", "ADDRESS", options.lookup, "Show the entries and variables at an address or symbol+offset");
  parser.text("--section", "NAME", options.address_kind.section, "In an object, the section that ADDRESS counts from");
  parser.flag("--verify", options.verify, "Read everything, and compare xinspect's own reader with libdwarf");
  search.declare(parser);
  if (!parser.parse(arguments)) return status_ok;
  options.search = search.options();
  // Its subject is the DWARF itself.
  options.search.use_indexes = false;

  if (const auto input = IsolatedWorker::assigned_input()) options.report.paths = {*input};

  std::optional<FileReader> reader;
  options.report.on_file = [&](const std::string& path, const std::vector<BinaryPtr>& binaries) {
    reader.emplace(path, binaries, options);
  };
  bool is_first = true;
  return run_report(options.report, [&](const BinaryPtr& binary, Json& item) {
    if (!options.report.json) {
      if (!std::exchange(is_first, false)) print("");
      print(Tone::strong, "{}", headline(*binary));
    }
    return describe(binary, options, *reader, item);
  });
}

const Registration registration({"dwarf", "List DWARF units, lines and variables, or verify them", run});

}  // namespace
}  // namespace xinspect::dwarf_command
