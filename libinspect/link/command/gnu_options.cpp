#include <algorithm>

#include "link/command/gnu_option_names.h"
#include "link/command/options.h"
#include "link/command/refusal.h"
#include "support/error.h"
#include "support/name_set.h"
#include "support/text.h"

namespace inspect::link {
namespace {

struct Option {
  /// With no dashes.
  std::string name;
  std::string value;
};

Option option_for_plugin(const std::string& setting) {
  const size_t equals = std::min(setting.find('='), setting.size());
  return {setting.substr(0, equals), setting.substr(std::min(equals + 1, setting.size()))};
}

std::string_view without_no(std::string_view name) { return name.substr(name.starts_with("no-") ? 3 : 0); }

bool needs_value(std::string_view name) {
  return is_among(name, gnu::with_value) || is_among(name, gnu::pe_with_value);
}

bool is_switch(std::string_view name) {
  return is_among(without_no(name), gnu::without_value) || is_among(without_no(name), gnu::pe_without_value);
}

/// GNU ld reads its options with getopt_long_only, which takes any start of a name that no other name shares. Empty
/// if there is no such name.
std::string expand_abbreviation(std::string_view start) {
  std::set<std::string> names;
  const auto consider = [&](const std::string& name) {
    if (start.size() > 1 && name.starts_with(start) && !is_among(without_no(name), gnu::foreign_to_gnu_ld))
      names.insert(name);
  };
  for (const NamePattern& name : gnu::with_value) consider(std::string(name.text()));
  for (const NamePattern& name : gnu::without_value) {
    consider(std::string(name.text()));
    if (start.starts_with("no-")) consider("no-" + std::string(name.text()));
  }
  for (const NamePattern& name : gnu::warnings_that_matter) consider(std::string(name.text()));
  return names.size() == 1 ? *names.begin() : "";
}

/// What the options say about errors. Each of these has its own pair of options, of which the last counts.
struct Leniency {
  /// `--warn-unresolved-symbols`.
  bool only_warns_of_undefined = false;

  /// `--noinhibit-exec`.
  bool ignores_errors = false;
  /// `--allow-multiple-definition`, and `-z muldefs`.
  bool allows_duplicates = false;
  bool has_muldefs = false;
};

class GnuParser {
 public:
  GnuParser(const Words& arguments, bool is_mingw) : arguments_(arguments) {
    if (is_mingw) options_.format = Format::coff;
  }

  Options parse() {
    while (next_ < arguments_.size()) {
      const auto first = arguments_.begin() + next_;
      const std::string& word = arguments_[next_++];
      if (word.size() < 2 || word[0] != '-') {
        add_input(Input::Kind::file, word);
      } else if (const std::optional<Option> option = read_option(word)) {
        if (writes_file(*option)) {
          const Option output = option->name == "plugin-opt" ? option_for_plugin(option->value) : *option;
          options_.outputs.push_back({output.name, output.value, Words(first, arguments_.begin() + next_)});
          continue;
        }
        apply(option->name, option->value);
      } else {
        options_.unknown.push_back(word);
      }
      options_.without_outputs.insert(options_.without_outputs.end(), first, arguments_.begin() + next_);
    }
    settle_leniency();
    if (!default_script_.empty() && std::ranges::count(options_.inputs, Input::Kind::script, &Input::kind) == 0) {
      add_input(Input::Kind::script, default_script_);
    }
    if (options_.format == Format::coff) adapt_to_pe();
    return std::move(options_);
  }

 private:
  /// A long option may have one dash, so `-entry` is tried as a word before it is tried as `-e ntry`. One that starts
  /// with `o` needs two, since `-omagic` names the output.
  std::optional<Option> read_option(const std::string& word) {
    const bool has_two_dashes = word[1] == '-';
    const std::string body = word.substr(has_two_dashes ? 2 : 1);
    const size_t equals = body.find('=');
    const bool may_be_short = !has_two_dashes && is_among(body.substr(0, 1), gnu::with_value);
    const auto with_name = [&](const std::string& name) {
      return Option{name, equals != body.npos ? body.substr(equals + 1) : needs_value(name) ? take_value(word) : ""};
    };
    const std::string name = body.substr(0, equals);
    const bool may_be_long = name.size() > 1 && (has_two_dashes || name[0] != 'o' || name == "orphan-handling");
    if (may_be_long || body.size() == 1) {
      if (needs_value(name) || is_switch(name)) return with_name(name);
      if (!may_be_short && is_among(without_no(name), gnu::harmless_families)) return with_name(name);
    }
    if (may_be_short) return Option{body.substr(0, 1), body.substr(1)};
    const std::string whole = expand_abbreviation(name);
    if (whole.empty()) return std::nullopt;
    options_.abbreviated.push_back(word);
    return with_name(whole);
  }

  std::string take_value(const std::string& word) {
    if (next_ == arguments_.size()) refuse_missing_value(word);
    return arguments_[next_++];
  }

  static bool writes_file(const Option& option) {
    return is_among(option.name, gnu::writing) ||
           (option.name == "plugin-opt" && is_among(option.value, gnu::writing_plugin_options));
  }

  void add_input(Input::Kind kind, const std::string& name) { options_.inputs.push_back({kind, name, state_}); }

  void apply(std::string_view name, const std::string& value) {
    const auto spelt = [&] { return fmt::format("-{}{}", name.size() > 1 ? "-" : "", name); };
    if (is_among(name, gnu::not_modelled))
      options_.gaps.push_back(fmt::format("the option {} is not modelled", spelt()));
    if (is_among(name, gnu::moving_sections)) options_.moving_option = spelt();
    if (name == "z") apply_keyword(value);
    apply_to_inputs(name, value);
    apply_to_state(name, value);
    apply_to_errors(name, value);
    apply_to_output(name);
    apply_to_symbols(name, value);
    apply_to_pe(name, value);
  }

  void apply_to_pe(std::string_view name, const std::string& value) {
    if (name == "m" && is_among(value, {"i386pe", "i386pep", "arm64pe", "arm64ecpe", "thumb2pe"}))
      options_.format = Format::coff;
    if (name == "dll") options_.output = OutputKind::library;
    if (name == "subsystem") options_.pe.subsystem = value.substr(0, value.find_first_of(":,"));
    if (name == "delayload") options_.pe.delays_loading = true;
    if (name == "export-all-symbols") options_.exports_all = true;
    if (name == "exclude-all-symbols") options_.exports_only_listed = true;
    for (const std::string& symbol : name == "exclude-symbols" ? split_at_commas(value) : Names()) {
      options_.unexported.push_back(symbol);
    }
  }

  void adapt_to_pe() {
    const bool is_x86 = options_.target == "i386pe";
    const std::string entry = options_.output == OutputKind::library ? "DllMainCRTStartup"
                              : options_.pe.subsystem == "windows"   ? "WinMainCRTStartup"
                                                                     : "mainCRTStartup";
    options_.default_entry = !is_x86 ? entry : "_" + entry + (options_.output == OutputKind::library ? "@12" : "");
    options_.init = options_.fini = "";
    std::erase_if(options_.inputs, [&](const Input& input) {
      const bool is_definition = input.kind == Input::Kind::file && to_lower(input.name).ends_with(".def");
      if (is_definition) options_.pe.module_definitions.push_back(input.name);
      return is_definition;
    });
  }

  void apply_keyword(const std::string& keyword) {
    if (is_among(keyword, {"start-stop-gc", "nostart-stop-gc"})) {
      options_.bounds_keep = keyword.starts_with("no");
      options_.disputed.push_back(keyword);
    }
    if (is_among(keyword, {"defs", "undefs"})) options_.allows_undefined = keyword == "undefs";
    if (is_among(keyword, {"execstack", "noexecstack"})) options_.warnings.cover_stack = false;
    if (keyword == "muldefs") leniency_.has_muldefs = true;
  }

  void apply_to_errors(std::string_view name, const std::string& value) {
    const bool is_on = !name.starts_with("no-");
    if (without_no(name) == "allow-shlib-undefined") options_.allows_library_undefined = is_on;
    if (without_no(name) == "allow-multiple-definition") leniency_.allows_duplicates = is_on;
    if (without_no(name) == "fatal-warnings") options_.warnings.are_fatal = is_on;
    if (without_no(name) == "warn-common") options_.warnings.cover_commons = is_on;
    if (name == "no-warn-execstack") options_.warnings.cover_stack = false;
    if (is_among(name, {"w", "no-warnings"})) options_.warnings.are_off = true;
    if (name == "noinhibit-exec") leniency_.ignores_errors = true;
    if (name == "no-undefined") options_.allows_undefined = false;
    if (name == "weak-unresolved-symbols") options_.allows_undefined = true;
    if (name == "ignore-unresolved-symbol") options_.excused.push_back(value);
    if (is_among(name, {"warn-unresolved-symbols", "error-unresolved-symbols"})) {
      leniency_.only_warns_of_undefined = name.starts_with("warn");
    }
    if (name == "unresolved-symbols") {
      options_.allows_undefined = is_among(value, {"ignore-all", "ignore-in-object-files"});
      // In a library, only --no-allow-shlib-undefined asks for this check of every linker.
      const bool is_ignored = is_among(value, {"ignore-all", "ignore-in-shared-libs"});
      options_.allows_library_undefined = is_ignored ? std::optional(true) : std::nullopt;
    }
  }

  void settle_leniency() {
    const bool survives_warning = !options_.warnings.are_fatal;
    if ((leniency_.only_warns_of_undefined || leniency_.ignores_errors) && survives_warning) {
      options_.allows_undefined = options_.allows_library_undefined = true;
    }
    if (leniency_.ignores_errors) options_.required.clear();
    options_.allows_duplicates =
        leniency_.allows_duplicates || leniency_.has_muldefs || (leniency_.ignores_errors && survives_warning);
  }

  void apply_to_inputs(std::string_view name, const std::string& value) {
    if (is_among(name, {"l", "library"})) add_input(Input::Kind::library, value);
    if (is_among(name, {"T", "script"})) add_input(Input::Kind::script, value);
    if (is_among(name, {"(", "start-group"})) add_input(Input::Kind::group_start, "");
    if (is_among(name, {")", "end-group"})) add_input(Input::Kind::group_end, "");
    if (is_among(name, {"L", "library-path"})) options_.library_paths.push_back(value);
    if (name == "sysroot") options_.sysroot = value;
    if (name == "chroot") options_.chroot = value;
    if (name == "nostdlib") options_.searches_default_paths = false;
    if (name == "m") options_.target = value;
    if (name == "plugin") options_.has_plugin = true;
    if (is_among(name, {"dT", "default-script"})) default_script_ = value;
    if (without_no(name) == "fortran-common") options_.searches_for_commons = name == "fortran-common";
    if (without_no(name) == "dependent-libraries") options_.links_named_libraries = name == "dependent-libraries";
    if (name == "just-symbols") options_.disputed.emplace_back(name);
    if (is_among(name, {"R", "just-symbols"})) {
      options_.inputs.push_back({.name = value, .state = {.gives_only_symbols = true}});
    }
  }

  void apply_to_state(std::string_view name, const std::string& value) {
    if (is_among(name, {"b", "format"})) state_.is_raw_data = value == "binary";
    if (is_among(name, {"b", "format"})) options_.disputed.emplace_back("format");
    if (name == "a") state_.is_static = value == "archive";
    if (is_among(name, {"whole-archive", "no-whole-archive"})) state_.is_whole = !name.starts_with("no-");
    if (is_among(name, {"as-needed", "no-as-needed"})) state_.is_as_needed = !name.starts_with("no-");
    if (is_among(name, {"Bstatic", "static", "dn", "non_shared", "N", "omagic", "n", "nmagic"}))
      state_.is_static = true;
    if (is_among(name, {"Bdynamic", "dy", "call_shared"})) state_.is_static = false;
    if (is_among(name, {"start-lib", "end-lib"})) {
      state_.is_lazy = name == "start-lib";
      add_input(state_.is_lazy ? Input::Kind::group_start : Input::Kind::group_end, "");
    }
    if (name == "push-state") saved_states_.push_back(state_);
    if (name == "pop-state" && !saved_states_.empty()) {
      state_ = saved_states_.back();
      saved_states_.pop_back();
    }
  }

  void apply_to_output(std::string_view name) {
    if (is_among(name, {"gc-sections", "no-gc-sections"})) options_.collects = name == "gc-sections";
    if (is_among(name, {"shared", "Bshareable"})) options_.output = OutputKind::library;
    if (is_among(name, {"r", "i", "Ur", "relocatable"})) options_.output = OutputKind::relocatable;
    if (is_among(without_no(name), {"pie", "pic-executable", "nopie"}))
      options_.is_position_independent = !name.starts_with("no");
    if (name == "start-stop") options_.bounds_any_name = true;
  }

  void apply_to_symbols(std::string_view name, const std::string& value) {
    if (is_among(name, {"e", "entry"})) options_.entry = value;
    if (name == "init") options_.init = value;
    if (name == "fini") options_.fini = value;
    if (is_among(name, {"u", "undefined", "require-defined"})) options_.undefined.push_back(value);
    if (is_among(name, {"require-defined", starting("dynamic-list-")})) options_.disputed.emplace_back(name);
    if (name == "require-defined") options_.required.push_back(value);
    if (name == "undefined-glob") options_.undefined_patterns.push_back(value);
    if (name == "wrap") options_.wrapped.push_back(value);
    if (name == "defsym") options_.assignments.push_back(value);
    if (is_among(name, {"E", "export-dynamic", "no-export-dynamic"})) options_.exports_all = !name.starts_with("no-");
    if (without_no(name) == "gc-keep-exported") options_.keeps_exportable = name == "gc-keep-exported";
    if (name == "dynamic-list-data") options_.exports_variables = true;
    if (name == "dynamic-list-cpp-new") options_.exported.insert(options_.exported.end(), {"_Zn[wa]*", "_Zd[la]*"});
    if (name == "dynamic-list-cpp-typeinfo") options_.exported.emplace_back("_ZT[IS]*");
    if (name == "export-dynamic-symbol") options_.exported.push_back(value);
    if (is_among(name, {"dynamic-list", "export-dynamic-symbol-list"})) options_.dynamic_lists.push_back(value);
    if (name == "version-script") options_.version_scripts.push_back(value);
    if (name == "exclude-libs") {
      std::string list = value;
      std::ranges::replace_if(list, [](char letter) { return letter == ',' || letter == ':'; }, '\n');
      for (std::string& library : split_lines(list)) options_.excluded_libraries.push_back(std::move(library));
    }
  }

  const Words& arguments_;
  size_t next_ = 0;
  InputState state_;
  Leniency leniency_;
  /// `-dT`, which counts only if there is no `-T`.
  std::string default_script_;
  std::vector<InputState> saved_states_;
  Options options_{.default_entry = "_start", .init = "_init", .fini = "_fini"};
};

}  // namespace

Options parse_gnu_options(const Words& arguments, bool is_mingw) { return GnuParser(arguments, is_mingw).parse(); }

}  // namespace inspect::link
