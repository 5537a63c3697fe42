#include "dialects/llvm_options.h"

#include <utility>

#include "dialects/flags.h"
#include "dialects/llvm_request.h"
#include "support/environment.h"
#include "support/error.h"
#include "support/path.h"
#include "support/text.h"
#include "support/words.h"

namespace xinspect {

using namespace inspect;

namespace {

constexpr u64 most_source_lines = 1 << 20;

/// Older releases took `--inlining=false` and `-demangle=0`, and clients still pass them.
Flags::Action boolean(bool& target) {
  return [&target](const std::string& value) { target = to_lower(value) != "false" && value != "0"; };
}

u64 number(std::string_view flag, const std::string& value) {
  const std::optional<u64> parsed = parse_c_number(value);
  if (!parsed) fail("--{}={}: not a number", flag, value);
  return *parsed;
}

void declare_input(Flags& flags, LlvmOptions& options) {
  flags.add("e,obj,exe", "FILE", "The binary; otherwise each request names one",
            [&](const std::string& value) { options.file = value.substr(value.starts_with('=') ? 1 : 0); });
  flags.text("build-id", "HEX", options.build_id, "Find the binary by its build ID");
  flags.text("default-arch", "NAME", options.default_arch, "The slice to use of universal files");
  flags.add("adjust-vma", "N", "Take this off each address",
            [&](const std::string& value) { options.adjust_vma = number("adjust-vma", value); });
  flags.set("relative-address", options.relative_addresses, true, "A PE file's addresses are RVAs");
  flags.add("debug-file-directory,fallback-debug-path,dsym-hint", "DIR", "As --debug-dir",
            [&](const std::string& value) { options.search.debug_dirs.push_back(value); });
  flags.add("dwp", "FILE", "Look for split DWARF in this file's folder", [&](const std::string& value) {
    options.search.debug_dirs.emplace_back(directory_of(join_path(".", value)));
  });
  flags.add("no-debuginfod", "", "Ignore DEBUGINFOD_URLS",
            [](const std::string&) { unset_environment_value("DEBUGINFOD_URLS"); });
  flags.set("filter-markup", options.filter_markup, true, "Copy standard input with its frames named");
}

void declare_output(Flags& flags, LlvmOptions& options) {
  LlvmLayout& layout = options.layout;
  flags.add("output-style", "LLVM|GNU|JSON", "The layout of replies", [&](const std::string& style) {
    layout.gnu = style == "GNU";
    options.json = style == "JSON";
  });
  flags.add("f,functions", "[=none|short|linkage]", "Which names to print", [&](const std::string& kind) {
    layout.functions = kind != "none";
    options.short_names = kind == "short";
  });
  flags.add("i,inlines,inlining", "[=false]", "Print inlined frames", boolean(options.inlines));
  flags.set("no-inlines", options.inlines, false, "Print one frame");
  flags.add("C,demangle", "[=false]", "Demangle names", boolean(options.demangle));
  flags.set("no-demangle", options.demangle, false, "Keep names as the linker has them");
  flags.set("a,addresses,print-address", layout.addresses, true, "Print each address before its frames");
  flags.set("p,pretty-print", layout.pretty, true, "Print each frame on one line; indent JSON");
  flags.add("s,basenames", "", "Print files without their folders", [&](const std::string&) {
    layout.base_names = true;
    options.relative_names = false;
  });
  flags.add("relativenames", "", "Print files without the compilation directory", [&](const std::string&) {
    layout.base_names = false;
    options.relative_names = true;
  });
  flags.set("skip-line-zero", options.skip_line_zero, true, "For code with no line, print the last line before it");
  flags.set("verbose", layout.verbose, true, "Print where each function starts too");
  flags.add("print-source-context-lines", "N", "Print N lines of source", [&](const std::string& value) {
    options.source_lines =
        static_cast<unsigned>(std::min(number("print-source-context-lines", value), most_source_lines));
  });
  flags.ignore("color,use-symbol-table,untag-addresses", "[=VALUE]");
  flags.ignore("cache-size,gsym-file-directory", "VALUE");
  flags.ignore("debuginfod,dia,disable-gsym");
  flags.ignore("no-untag-addresses");
}

/// LLVM takes a long option after one dash, as in pprof's `-demangle=false`, and `-f=short` for `--functions=short`.
Arguments with_two_dashes(Arguments words, const Flags& flags) {
  for (std::string& word : words) {
    if (word.starts_with("-f=")) word.replace(0, 2, "--functions");
    if (word.starts_with('-') && flags.has_long_name(word.substr(1, word.find('=') - 1))) word.insert(0, "-");
  }
  return words;
}

}  // namespace

std::optional<LlvmOptions> parse_llvm_options(LlvmTool tool, const Arguments& arguments) {
  const bool is_addr2line = tool == LlvmTool::addr2line;
  LlvmOptions options{.tool = tool, .inlines = !is_addr2line, .demangle = !is_addr2line};
  options.layout.functions = !is_addr2line;
  options.layout.gnu = is_addr2line;
  Flags flags(is_addr2line ? "llvm-addr2line" : "llvm-symbolizer", Flags::Dashes::two, "--obj=./server 0x4011d6");
  declare_input(flags, options);
  declare_output(flags, options);

  const auto preset = environment_value(is_addr2line ? "LLVM_ADDR2LINE_OPTS" : "LLVM_SYMBOLIZER_OPTS");
  Arguments words = split_words(preset.value_or(""));
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::optional<Arguments> operands = flags.parse(with_two_dashes(with_response_files(words), flags));
  if (!operands) return std::nullopt;
  if (!options.file.empty() && !options.build_id.empty()) fail("--build-id and --obj exclude each other");

  options.operands = std::move(*operands);
  const std::vector<std::string> folders = std::exchange(options.search, flags.search_options()).debug_dirs;
  options.search.debug_dirs.insert(options.search.debug_dirs.end(), folders.begin(), folders.end());
  return options;
}

}  // namespace xinspect
