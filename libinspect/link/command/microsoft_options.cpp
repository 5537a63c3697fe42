// The options of link.exe and lld-link. Their names ignore case, start with `/` or `-`, and take a value after `:`.
#include <algorithm>

#include "link/command/options.h"
#include "support/error.h"
#include "support/name_set.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect::link {
namespace {

/// Options that bear on no section's fate.
constexpr auto harmless_microsoft_options = name_set(
    "align", "auto-import", "kill-at", "runtime-pseudo-reloc", "stdcall-fixup", "aligncomm", "allowbind",
    "allowisolation", "appcontainer", starting("arm64x"), "assemblydebug", "base", "brepro", "build-id",
    starting("call-graph-"), starting("cetcompat"), starting("cetdynamic"), starting("cetipvalidation"), "cgthreads",
    "debugtype", "delay", "delaysign", "demangle", "dependentloadflag", "diasdkdir", "driver", "dynamicbase",
    "editandcontinue", starting("emit"), "errorlimit", "errorreport", "failifmismatch", "fastfail", "filealign",
    "fixed", "functionpadmin", "guard", "guardsym", "heap", "highentropyva", "hotpatchcompatible", "ignore",
    "ignoreidl", "incremental", "inferasanlibs", "integritycheck", "kernel", "keycontainer", "keyfile",
    "largeaddressaware", "lldignoreenv", "lldltocachepolicy", "ltcg", starting("lto-cs-profile-"), starting("lto-pgo-"),
    "lto-sample-profile", "manifest", "manifestdependency", "manifestinput", "manifestuac", "mapinfo", "maxilksize",
    "merge", "mllvm", "natvis", "nocoffgrpinfo", "nodbgdirmerge", "noexp", "noimplib", "nologo", "novcfeature",
    "nxcompat", "order", "osversion", "pdbaltpath", "pdbcompress", "pdbpagesize", "pdbsourcepath", "pdbstream",
    "prefetch-inputs", "profile", "release", "safeseh", "section", "sectionlayout", "sourcelink", "stack", "stub",
    "swaprun", "thinlto-object-suffix-replace", "threads", "throwingnew", "time", "timestamp", "tlbid", "tsaware",
    "verbose", "version", "winmd", "wx", "-color-diagnostics", "-no-color-diagnostics", "-rsp-quoting",
    "-time-trace-granularity");

/// Each of these names a file for the linker to write, or has it write one.
constexpr auto writing_microsoft_options =
    name_set("dwodir", "idlout", "ilk", "implib", starting("linkrepro"), "lldltocache", "lldmap", "lldsavetemps",
             "ltcgout", "lto-obj-path", "manifestfile", "map", "out", "output-def", "pdb", "pdbstripped", "pgd",
             "print-symbol-order", "reproduce", "thinlto-emit-imports-files", "thinlto-index-only",
             "thinlto-prefix-replace", "tlbout", "winmdfile", "-time-trace");

/// Known, and known to change the inputs or the roots in ways that the model does not follow.
constexpr auto unmodelled_microsoft_options = name_set("defarm64native", "fat-lto-objects", "vfsoverlay");

constexpr auto modelled_microsoft_options =
    name_set("alternatename", "debug", "def", "defaultlib", "delayload", "dll", "end-lib", "entry", "exclude-symbols",
             "export", "force", "include", "includeglob", "includeoptional", "libpath", "lldmingw", "machine",
             "nodefaultlib", "noentry", "opt", "start-lib", "subsystem", "vctoolsdir", "vctoolsversion", "wholearchive",
             "winsdkdir", "winsdkversion", "winsysroot", "wrap");

/// A Unix path starts as an option does, but has a further slash or an extension before any colon.
bool looks_like_option(std::string_view word) {
  if (word.starts_with('-')) return true;
  return word.starts_with('/') && word.substr(0, word.find(':')).find_first_of("/.", 1) == word.npos;
}

class MicrosoftParser {
 public:
  Options parse(const Words& arguments) {
    for (const std::string& word : arguments) {
      if (read_word(word)) options_.without_outputs.push_back(word);
    }
    // /DEBUG changes the default from /OPT:REF to /OPT:NOREF, and /PROFILE changes it back.
    options_.collects = opt_ref_.value_or(!has_debug_ || has_profile_);
    for (Input& input : options_.inputs) input.state.is_whole |= takes_all_whole_;
    // Without /DEBUG there is no PDB to write.
    if (!has_debug_) std::erase_if(options_.outputs, [](const OutputOption& option) { return option.name == "pdb"; });
    options_.exports_only_listed = !options_.pe.is_mingw;
    return std::move(options_);
  }

 private:
  /// Returns false for an option that writes a file.
  bool read_word(const std::string& word) {
    if (!looks_like_option(word)) {
      options_.inputs.push_back({.name = word, .state = {.is_lazy = is_lazy_}});
      return true;
    }
    // The options that lld-link shares with lld's other ports have two dashes, and `=` before the value.
    const size_t end = std::min(word.find(word.starts_with("--") ? '=' : ':'), word.size());
    const std::string name = to_lower(word.substr(1, end - 1));
    const std::string value = word.substr(std::min(end + 1, word.size()));
    has_profile_ |= name == "profile";
    if (name == "wx") options_.warnings.are_fatal = to_lower(value) != "no";
    if (is_among(name, modelled_microsoft_options)) {
      apply_to_inputs(name, value);
      apply_to_output(name, value);
      apply_to_symbols(name, value);
    } else if (is_among(name, unmodelled_microsoft_options)) {
      if (to_lower(value) != "no") options_.gaps.push_back(fmt::format("the option /{} is not modelled", name));
    } else if (is_among(name, writing_microsoft_options)) {
      options_.outputs.push_back({name, value, {word}});
      return false;
    } else if (!is_among(name, harmless_microsoft_options)) {
      options_.unknown.push_back(word);
    }
    return true;
  }

  void apply_to_inputs(std::string_view name, const std::string& value) {
    PeOptions& pe = options_.pe;
    if (name == "libpath") options_.library_paths.push_back(value);
    if (name == "defaultlib") pe.default_libraries.push_back(value);
    if (name == "nodefaultlib" && value.empty()) pe.uses_default_libraries = false;
    if (name == "nodefaultlib" && !value.empty()) pe.ignored_libraries.push_back(value);
    if (name == "wholearchive" && value.empty()) takes_all_whole_ = true;
    if (name == "wholearchive" && !value.empty()) options_.inputs.push_back({.name = value, .state = {true}});
    if (name == "start-lib" || name == "end-lib") is_lazy_ = name == "start-lib";
    if (name == "def") pe.module_definitions.push_back(value);
    if (name == "winsysroot") options_.sysroot = value;
    if (name == "vctoolsdir") pe.tools_folder = value;
    if (name == "winsdkdir") pe.sdk_folder = value;
  }

  void apply_to_output(std::string_view name, const std::string& value) {
    const std::string lower = to_lower(value);
    if (name == "dll") options_.output = OutputKind::library;
    if (name == "machine") options_.target = lower;
    if (name == "subsystem") options_.pe.subsystem = lower.substr(0, lower.find(','));
    if (name == "lldmingw") options_.pe.is_mingw = true;
    if (name == "noentry") options_.pe.has_entry = false;
    if (name == "debug") has_debug_ = lower != "none";
    if (name == "force") {
      if (lower.empty() || lower == "unresolved") options_.allows_undefined = true;
      if (lower.empty() || lower == "multiple") options_.allows_duplicates = true;
    }
    for (const std::string& setting : name == "opt" ? split_at_commas(lower) : Names()) {
      if (setting == "ref" || setting == "noref") opt_ref_ = setting == "ref";
    }
  }

  void apply_to_symbols(std::string_view name, const std::string& value) {
    if (name == "entry") options_.entry = value;
    if (name == "include") options_.required.push_back(value);
    if (name == "include" || name == "includeoptional") options_.undefined.push_back(value);
    if (name == "includeglob") options_.undefined_patterns.push_back(value);
    if (name == "wrap") options_.wrapped.push_back(value);
    if (name == "delayload") options_.pe.delays_loading = true;
    if (name == "export") options_.pe.exports.push_back(exported_symbol(value));
    for (const std::string& symbol : name == "exclude-symbols" ? split_at_commas(value) : Names()) {
      options_.unexported.push_back(symbol);
    }
    if (const size_t equals = value.find('='); name == "alternatename" && equals != value.npos) {
      options_.pe.alternate_names.emplace_back(value.substr(0, equals), value.substr(equals + 1));
    }
  }

  /// Of `name[=internal][,@ordinal][,DATA]`, the symbol that the objects define.
  static std::string exported_symbol(const std::string& value) {
    const std::string names = value.substr(0, value.find(','));
    return names.substr(names.find('=') + 1);
  }

  Options options_{.format = Format::coff};
  std::optional<bool> opt_ref_;
  bool has_debug_ = false;
  bool has_profile_ = false;
  bool takes_all_whole_ = false;
  bool is_lazy_ = false;
};

}  // namespace

Names split_at_commas(std::string list) {
  std::ranges::replace(list, ',', '\n');
  return split_lines(list);
}

Words split_windows_words(std::string_view text) {
  Words words;
  bool is_in_word = false;
  bool is_quoted = false;
  size_t backslashes = 0;
  for (const char letter : without_bom(text)) {
    if (!is_quoted && std::string_view(" \t\r\n").find(letter) != std::string_view::npos) {
      is_in_word = false;
      backslashes = 0;
      continue;
    }
    if (!is_in_word) words.emplace_back();
    is_in_word = true;
    std::string& word = words.back();
    // Backslashes are plain characters except before a quote, where each pair gives one and an odd one escapes it.
    if (letter == '"') word.erase(word.size() - (backslashes + 1) / 2);
    if (letter == '"' && backslashes % 2 == 0) {
      is_quoted = !is_quoted;
    } else {
      word += letter;
    }
    backslashes = letter == '\\' ? backslashes + 1 : 0;
  }
  return words;
}

Options parse_microsoft_options(const Words& arguments) { return MicrosoftParser().parse(arguments); }

}  // namespace inspect::link
