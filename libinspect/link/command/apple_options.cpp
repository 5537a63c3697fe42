#include <span>

#include <algorithm>
#include "link/command/apple_option_names.h"
#include "link/command/options.h"
#include "link/command/refusal.h"
#include "link/script/patterns.h"
#include "support/error.h"
#include "support/mapped_file.h"
#include "support/name_set.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect::link {
namespace {

class AppleParser {
 public:
  explicit AppleParser(const TextSource& read) : read_(read) {}

  Options parse(std::span<const std::string> words) {
    while (!words.empty()) {
      const std::string name = words[0].starts_with('-') ? words[0].substr(1) : "";
      const std::optional<size_t> count = value_count(name);
      if (count >= words.size()) refuse_missing_value(words[0]);
      const auto option = words.first(1 + count.value_or(0));
      words = words.subspan(option.size());
      if (is_among(name, apple::writing)) {
        const size_t equals = std::min(name.find('='), name.size());
        const std::string value = count > 0 ? option.back() : name.substr(std::min(equals + 1, name.size()));
        options_.outputs.push_back({name.substr(0, equals), value, Words(option.begin(), option.end())});
        continue;
      }
      options_.without_outputs.insert(options_.without_outputs.end(), option.begin(), option.end());
      if (name.empty()) {
        add_input(Input::Kind::file, option[0]);
      } else if (!count) {
        if (!apply_joined(name)) options_.unknown.push_back(option[0]);
      } else if (is_among(name, apple::moving_sections)) {
        options_.moving_option = option[0];
      } else {
        apply_to_inputs(name, option.back());
        apply_to_output(name, option.back());
        apply_to_symbols(name, option.back());
        apply_to_definitions(name, option.subspan(1));
      }
    }
    for (Input& input : options_.inputs) input.state.is_whole |= loads_all_;
    std::ranges::copy_if(options_.exported, back_inserter(options_.required),
                         [](const std::string& name) { return !has_wildcard(name); });
    // Unlike an ELF library, a dylib must find every symbol when it is linked. The kernel finds an extension's.
    if (options_.output == OutputKind::library) options_.default_entry.clear();
    if (!options_.allows_undefined)
      options_.allows_undefined = is_extension_ || options_.output == OutputKind::relocatable;
    return std::move(options_);
  }

 private:
  static std::optional<size_t> value_count(std::string_view name) {
    for (size_t count = 0; count < apple::by_value_count.size(); ++count) {
      if (is_among(name, apple::by_value_count[count])) return count;
    }
    return std::nullopt;
  }

  void add_input(Input::Kind kind, std::string name, InputState state = {}) {
    state.is_lazy = is_lazy_;
    options_.inputs.push_back({kind, std::move(name), state});
  }

  bool apply_joined(const std::string& name) {
    for (const std::string_view prefix : apple::library_prefixes) {
      if (!name.starts_with(prefix)) continue;
      add_input(Input::Kind::library, name.substr(prefix.size()), {.is_hidden = prefix == "hidden-l"});
      return true;
    }
    if (!is_among(name, {starting("L"), starting("F")})) return false;
    apply_to_inputs(name.substr(0, 1), name.substr(1));
    return true;
  }

  void apply_to_inputs(const std::string& name, const std::string& value) {
    if (name == "L") options_.library_paths.push_back(value);
    if (name == "F") options_.framework_paths.push_back(value);
    if (name == "Z") options_.searches_default_paths = false;
    if (name == "syslibroot") options_.sysroot = value;
    if (is_among(name, {"search_dylibs_first", "search_paths_first"})) {
      options_.searches_dylibs_first = name == "search_dylibs_first";
    }
    if (is_among(name, {"-start-lib", "-end-lib"})) is_lazy_ = name == "-start-lib";
    if (is_among(name, {"flat_namespace", "force_flat_namespace", "twolevel_namespace"})) {
      options_.has_flat_namespace = name != "twolevel_namespace";
    }
    if (name == "ignore_auto_link") options_.links_named_libraries = false;
    if (const size_t colon = value.find(':'); name == "dylib_file" && colon != value.npos) {
      options_.library_locations.emplace_back(value.substr(0, colon), value.substr(colon + 1));
    }
    if (name == "arch") options_.target = value;
    if (is_among(name, {"all_load", "noall_load"})) loads_all_ = name == "all_load";
    if (name == "ObjC") options_.loads_objc_members = true;
    if (name == "search_in_sparse_frameworks") options_.searches_sparse_frameworks = true;
    if (name == "image_suffix") options_.image_suffixes.push_back(value);
    if (name.ends_with("framework")) add_input(Input::Kind::framework, value);
    if (is_among(name, apple::naming_a_library)) {
      add_input(Input::Kind::file, value, {.is_whole = name == "force_load", .is_hidden = name == "load_hidden"});
    }
    if (name == "filelist") {
      // The list may be followed by the folder that its paths count from, unless the comma is part of its own name.
      const size_t comma = FileStamp::of(value) ? value.npos : value.rfind(',');
      for (const std::string& line : split_lines(read_(value.substr(0, comma)))) {
        add_input(Input::Kind::file, comma == value.npos ? line : join_path(value.substr(comma + 1), line));
      }
    }
  }

  void apply_to_output(const std::string& name, const std::string& value) {
    if (name == "dead_strip") options_.collects = true;
    if (is_among(name, {"dylib", "dynamiclib", "bundle", "kext", "dylinker"})) options_.output = OutputKind::library;
    if (name == "execute") options_.output = OutputKind::program;
    is_extension_ |= name == "kext";
    if (name == "r") options_.output = OutputKind::relocatable;
    if (is_among(name, {"static", "preload"})) options_.default_entry = "start";
    if (name == "e") options_.entry = value;
    if (name == "fatal_warnings") options_.warnings.are_fatal = true;
    if (name == "w") options_.warnings.are_off = true;
    if (is_among(name, {"allow_dead_duplicates", "-dead-strip-duplicates"})) options_.allows_dead_duplicates = true;
  }

  void apply_to_symbols(const std::string& name, const std::string& value) {
    if (is_among(name, {"u", "init"})) options_.undefined.push_back(value);
    if (is_among(name, {"u", "init"})) options_.required.push_back(value);
    for (const std::string& symbol : name == "reexported_symbols_list" ? read_list(value) : SymbolNames()) {
      if (!has_wildcard(symbol)) options_.undefined.push_back(options_.required.emplace_back(symbol));
    }
    if (name == "U") options_.excused.push_back(value);
    if (name == "undefined") options_.allows_undefined = value != "error";
    if (name == "export_dynamic") options_.exports_all = true;
    if (is_among(name, {"exported_symbol", "exported_symbols_list", "no_exported_symbols"}))
      options_.exports_only_listed = true;
    if (!is_among(name, {"exported_symbol", "exported_symbols_list", starting("unexported_symbol")})) return;
    Globs& names = name.starts_with("un") ? options_.unexported : options_.exported;
    for (const std::string& line : name.ends_with("_list") ? read_list(value) : Lines{value}) names.push_back(line);
  }

  void apply_to_definitions(const std::string& name, std::span<const std::string> values) {
    if (name == "alias") add_alias(values[0], values[1]);
    if (name == "alias_list") {
      for (const std::string& line : read_list(values[0])) {
        const SymbolNames pair = split_words(line);
        if (pair.size() != 2) fail("{}: `{}` is not a symbol and its alias", values[0], line);
        add_alias(pair[0], pair[1]);
      }
    }
    if (is_among(name, {"sectcreate", "segcreate", "add_empty_section"})) {
      options_.created_sections.push_back({values[0] + "," + values[1], values.size() > 2 ? values[2] : ""});
    }
  }

  void add_alias(const std::string& symbol, const std::string& alias) {
    options_.aliases.push_back(fmt::format(R"("{}" = "{}")", alias, symbol));
  }

  /// The lines of a file, without its `#` comments.
  Lines read_list(const std::string& path) const {
    Lines lines;
    std::string contents = read_(path);
    // ld64 also ends a line at a carriage return alone.
    std::ranges::replace(contents, '\r', '\n');
    for (const std::string& line : split_lines(contents)) {
      const std::string_view text = trim(std::string_view(line).substr(0, line.find('#')));
      if (!text.empty()) lines.emplace_back(text);
    }
    return lines;
  }

  const TextSource& read_;
  bool loads_all_ = false;
  bool is_lazy_ = false;
  bool is_extension_ = false;
  Options options_{.format = Format::macho, .is_position_independent = true, .default_entry = "_main"};
};

}  // namespace

Options parse_apple_options(const Words& arguments, const TextSource& read) {
  return AppleParser(read).parse(arguments);
}

}  // namespace inspect::link
