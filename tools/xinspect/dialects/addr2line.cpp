// GNU addr2line's flags and requests.

#include <algorithm>
#include <cctype>

#include "dialects/dialect.h"
#include "dialects/flags.h"
#include "lookup/dialect_formats.h"
#include "lookup/request.h"
#include "support/error.h"
#include "support/text.h"

namespace xinspect::addr2line_command {
namespace {

using namespace inspect;

NameStyle demangling_style(const std::string& name) {
  constexpr std::pair<std::string_view, NameStyle> styles[] = {
      {"", NameStyle::gnu},      {"auto", NameStyle::gnu},  {"none", NameStyle::linkage}, {"gnu-v3", NameStyle::gnu_v3},
      {"java", NameStyle::java}, {"rust", NameStyle::rust}, {"gnat", NameStyle::gnat},    {"dlang", NameStyle::dlang}};
  for (const auto& [known, style] : styles) {
    if (name == known) return style;
  }
  warn(fmt::format("--demangle={}: no such style; using auto", name));
  return NameStyle::gnu;
}

struct Options {
  std::string file = "a.out";
  std::string section;
  std::string bfd_target;
  Layout layout{.functions = false};
  bool inlines = false;
  NameStyle names = NameStyle::linkage;

  void declare(Flags& flags) {
    flags.text("e,exe", "FILE", file, "The binary (default: a.out)");
    flags.set("a,addresses", layout.addresses, true, "Print each address before its frames");
    flags.set("f,functions", layout.functions, true, "Print function names");
    flags.set("i,inlines", inlines, true, "Print the callers that the code was inlined into");
    flags.add("C,demangle", "[=STYLE]", "Demangle names; the styles gnat and dlang read Ada and D",
              [this](const std::string& style) { names = demangling_style(style); });
    flags.set("p,pretty-print", layout.pretty, true, "Print each frame on one line");
    flags.set("s,basenames", layout.base_names, true, "Print files without their folders");
    flags.text("j,section", "NAME", section, "Addresses are offsets in this section");
    flags.text("b,target", "BFDNAME", bfd_target, "Formats are detected; mach-o-ARCH picks a slice");
    flags.ignore("R,recurse-limit,recursion-limit");
    flags.ignore("r,no-recurse-limit,no-recursion-limit");
  }
};

Image open_target(const Options& options, const Session& session) {
  constexpr std::string_view macho = "mach-o-";
  const std::string arch = options.bfd_target.starts_with(macho) ? options.bfd_target.substr(macho.size()) : "";
  const bool names_arch = arch != "le" && arch != "be" && arch != "fat";
  Image image = session.open(options.file, names_arch ? arch : "");
  const std::string_view section = std::string_view(options.section).substr(options.section.find(',') + 1);
  if (!section.empty() && std::ranges::count(image.binary().sections(), section, &SectionInfo::name) == 0) {
    fail("{}: cannot find section {}", options.file, options.section);
  }
  return image;
}

class Addr2line final : public Dialect {
 public:
  Addr2line(const Options& options, Target& target)
      : Dialect({.names = options.layout.functions ? options.names : NameStyle::linkage, .symbol_file = true}),
        options_(options),
        target_(target) {}

 private:
  void read(std::string_view request, Query& query) override {
    query.target = &target_;
    const std::string_view word = request.substr(0, request.find_first_of(" \t"));
    query.asked = parse_hex(word);
    // perf's sentinel is a comma and asan_symbolize's is -1. They get no lookup: an object has code at 0.
    if (!query.asked && (word.empty() || word[0] == ',' || word[0] == '-')) return;
    if (!query.asked && std::isdigit(static_cast<u8>(word[0])) != 0) query.asked = leading_hex(word);
    if (target_.image() == nullptr || query.asked == ~u64{0}) return;
    ask(query, query.asked ? place_of(*query.asked) : RequestReader(*target_.image(), {}, Role::any).named(request));
  }

  /// As in "0x4011d6:" or "0x4011d6]", cut from a disassembly or a backtrace. Too many digits give the largest value.
  static u64 leading_hex(std::string_view word) {
    const size_t first_digit = word.starts_with("0x") || word.starts_with("0X") ? 2 : 0;
    const std::string_view digits = word.substr(0, word.find_first_not_of("0123456789abcdefABCDEF", first_digit));
    return digits.size() == first_digit ? 0 : parse_hex(digits).value_or(~u64{0});
  }

  Address place_of(u64 number) const {
    const BinaryFile& binary = *target_.binary();
    if (!options_.section.empty()) return SectionOffset{options_.section, number};
    // Every section of an ELF or COFF object starts at 0, and GNU takes the first that reaches the address.
    if (binary.kind() == FileKind::object && binary.image_format() != Format::macho) return SectionOffset{{}, number};
    // MIPS extends the sign of a 32-bit address.
    const bool is_extended = number >> 31 == ~u64{0} >> 31 && !binary.is_64_bit();
    return FileAddress{is_extended ? static_cast<u32>(number) : number};
  }

  void append(std::string& out, std::string_view request, const Query& query, Result& result) const override {
    query.get(result);
    Reply reply = query.reply(request, result, false);
    if (!reply.asked && result.address) reply.asked = result.address->value;
    // GNU gives a variable's place for its first byte only.
    if (result.is_variable && reply.result.offset() != 0) keep_only_symbol(result);
    add_file_from_symbols(result);
    if (!options_.inlines && result.frames.size() > 1) result.frames.resize(1);
    append_addr2line_as(out, reply, options_.layout);
  }

  const Options& options_;
  Target& target_;
};

int run(const Arguments& arguments) {
  Options options;
  Flags flags("addr2line", Flags::Dashes::two, "-Cfipe ./server 0x4011d6");
  options.declare(flags);
  const std::optional<Arguments> operands = flags.parse(with_response_files(arguments));
  if (!operands) return status_ok;
  const Session session({.search = flags.search_options(), .reads_pipes = true, .may_change_folder = false});
  auto& target = keep_until_exit<Target>(options.file, [&] { return open_target(options, session); });
  if (can_serve(target, *operands)) keep_until_exit<Addr2line>(options, target).serve(*operands);
  return target.problem().empty() ? status_ok : status_refused;
}

const Registration registration({"addr2line", "GNU addr2line, for sanitizers, perf and scripts", run_as_original<run>,
                                 true});

}  // namespace
}  // namespace xinspect::addr2line_command
