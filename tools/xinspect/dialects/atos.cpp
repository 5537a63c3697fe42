// Apple's atos, for files. Unlike the original it keeps no cache between runs.

#include <algorithm>
#include <array>

#include "dialects/dialect.h"
#include "dialects/flags.h"
#include "lookup/dialect_formats.h"
#include "lookup/request.h"
#include "support/error.h"
#include "support/mapped_file.h"
#include "support/text.h"

namespace xinspect::atos_command {
namespace {

using namespace inspect;

struct Options {
  std::string file;
  std::string arch;
  std::string process;
  std::string address_file;
  std::string delimiter = "\n";
  AddressKind kind;
  Layout layout{.base_names = true};
  bool inlines = false;

  void declare(Flags& flags) {
    const auto hex = [&](std::string_view letter, std::string_view value_name, std::optional<u64>& target,
                         std::string_view help) {
      flags.add(letter, value_name, help, [&target, letter](const std::string& value) {
        target = parse_hex(value);
        if (!target) fail("-{} {}: not a hex number", letter, value);
      });
    };
    flags.text("o", "FILE", file, "The binary or dSYM");
    flags.text("arch", "NAME", arch, "The slice of a universal file");
    hex("l", "ADDRESS", kind.load_address, "The process loaded the image here");
    hex("s", "SLIDE", kind.slide, "The process moved the image by this much");
    flags.set("offset", kind.is_image_offset, true, "Addresses are offsets into the image");
    flags.set("i,inlineFrames", inlines, true, "Print inlined frames too");
    flags.text("d,delimiter", "TEXT", delimiter, "With -i, what follows each frame (default: a newline)");
    flags.set("fullPath", layout.base_names, false, "Print files with their folders");
    flags.text("f", "FILE", address_file, "Read the addresses from this file");
    flags.text("p", "PID", process, "Refused: it needs a live macOS process");
    flags.ignore("printHeader");
  }
};

Image open_target(const Options& options, const Session& session) {
  if (!options.process.empty()) {
    fail("-p needs a live macOS process, and xinspect reads only files; pass -o BINARY -l LOAD_ADDRESS instead");
  }
  try {
    return session.open(options.file, options.arch);
  } catch (const Error& error) {
    // Scripts pass the device's architecture, and an arm64e device runs apps that have only an arm64 slice.
    std::optional<Image> plain;
    if (error.code() == ReasonCode::no_such_part && options.arch == "arm64e") {
      ignoring_damage([&] { plain = session.open(options.file, "arm64"); });
    }
    if (!plain) throw;
    return *plain;
  }
}

class Atos final : public Dialect {
 public:
  Atos(const Options& options, Target& target)
      : Dialect({.names = NameStyle::apple}), options_(options), target_(target) {
    if (target.image() != nullptr) reader_.emplace(*target.image(), options.kind, Role::any);
  }

 private:
  /// Each word is a request, but a line with no address in it is echoed whole: its sender expects one reply.
  void split(std::string_view line, std::vector<std::string_view>& requests) const override {
    const size_t first = requests.size();
    for (std::string_view rest = trim(line); !rest.empty(); rest = trim(rest.substr(requests.back().size()))) {
      requests.push_back(rest.substr(0, rest.find_first_of(" \t\r\n")));
    }
    const std::span words = std::span(requests).subspan(first);
    if (words.size() < 2 || std::ranges::any_of(words, [](auto word) { return parse_hex(word).has_value(); })) return;
    requests.resize(first);
    requests.push_back(line);
  }

  void read(std::string_view request, Query& query) override {
    query.target = &target_;
    query.asked = parse_hex(request);
    if (query.asked && reader_) ask(query, reader_->number(*query.asked));
  }

  void append(std::string& out, std::string_view request, const Query& query, Result& result) const override {
    query.get(result);
    std::vector<ResultFrame>& frames = result.frames;
    if (!options_.inlines && !frames.empty()) frames.erase(frames.begin(), frames.end() - 1);
    append_atos_as(out, query.reply(request, result, result.is_variable), options_.layout,
                   options_.inlines ? std::string_view(options_.delimiter) : "");
    out += '\n';
  }

  const Options& options_;
  Target& target_;
  std::optional<RequestReader> reader_;
};

int run(const Arguments& arguments) {
  Options options;
  Flags flags("atos", Flags::Dashes::one_or_two, "-o MyApp.app.dSYM -arch arm64 -l 0x102230000 0x1022364bc");
  options.declare(flags);
  std::optional<Arguments> operands = flags.parse(arguments);
  if (!operands) return status_ok;
  if (options.file.empty() && options.process.empty()) fail("name the binary or dSYM with -o");
  if (std::ranges::count(std::array{options.kind.load_address.has_value(), options.kind.slide.has_value(),
                                    options.kind.is_image_offset},
                         true) > 1) {
    fail("-l, -s and -offset exclude each other");
  }
  if (!options.address_file.empty()) {
    const auto file =
        with_context(options.address_file, [&] { return MappedFile::open(options.address_file, PathOrigin::user); });
    operands->emplace_back(trim(without_bom(as_text(file->bytes()))));
  }
  const Session session({.search = flags.search_options(), .reads_pipes = true, .may_change_folder = false});
  auto& target = keep_until_exit<Target>(options.file, [&] { return open_target(options, session); });
  if (can_serve(target, *operands)) keep_until_exit<Atos>(options, target).serve(*operands);
  return target.problem().empty() ? status_ok : status_refused;
}

const Registration registration({"atos", "Apple's atos, on any system", run_as_original<run>, true});

}  // namespace
}  // namespace xinspect::atos_command
