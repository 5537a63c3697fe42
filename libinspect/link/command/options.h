// What a linker's arguments say, as far as it bears on which sections stay.
#pragma once

#include <optional>
#include <set>

#include "inspect/types.h"
#include "link/text_lists.h"

namespace inspect::link {

/// What the options before an input say about it.
struct InputState {
  bool is_whole = false;
  bool is_static = false;
  bool is_as_needed = false;
  /// Between `--start-lib` and `--end-lib`, where an object acts as an archive member.
  bool is_lazy = false;
  /// Its symbols are not exported.
  bool is_hidden = false;
  /// After `-b binary`: its bytes become a section, with symbols around them.
  bool is_raw_data = false;
  /// `--just-symbols`: it is a linked image, of which only the addresses are used.
  bool gives_only_symbols = false;
};

struct Input {
  enum class Kind { file, library, framework, script, group_start, group_end };

  Kind kind = Kind::file;
  std::string name;
  InputState state;
};

/// What ld64's `-sectcreate` and `-add_empty_section` add to the link.
struct CreatedSection {
  /// `SEGMENT,section`.
  std::string name;
  /// The file that holds its contents. Empty if it has none.
  std::string path;
};

enum class OutputKind { program, library, relocatable };

/// What only PE's linkers take.
struct PeOptions {
  /// `/DEFAULTLIB`, and the two forms of `/NODEFAULTLIB`.
  FilePaths default_libraries;
  FilePaths ignored_libraries;
  bool uses_default_libraries = true;
  /// The symbols that `/EXPORT` names, and the `.def` files that name more.
  SymbolNames exports;
  FilePaths module_definitions;
  /// `/ALTERNATENAME`: a symbol, and the one that stands in for it if nothing defines it.
  std::vector<std::pair<std::string, std::string>> alternate_names;
  /// In lower case.
  std::string subsystem;
  bool has_entry = true;
  bool delays_loading = false;
  /// `/lldmingw`, with which lld for MinGW runs lld-link.
  bool is_mingw = false;
  /// lld-link's `/vctoolsdir` and `/winsdkdir`.
  std::string tools_folder;
  std::string sdk_folder;
};

struct WarningOptions {
  bool are_fatal = false;
  bool are_off = false;
  /// `--warn-common`.
  bool cover_commons = false;
  /// `-z execstack`, `-z noexecstack` and `--no-warn-execstack` each end GNU ld's warnings about the stack.
  bool cover_stack = true;
};

/// An option that can write a file, or makes the output something other than an image. A real link leaves it out.
struct OutputOption {
  /// With no dashes.
  std::string name;
  /// The end of the last of `words`.
  std::string value;
  Words words;
};

struct Options {
  /// That of the objects: `elf`, `macho` or `coff`.
  Format format = Format::elf;
  std::vector<Input> inputs;
  FilePaths library_paths;
  FilePaths framework_paths;
  std::string sysroot;
  /// lld's `--chroot`, which goes before every absolute path. `--reproduce` writes it.
  std::string chroot;
  bool searches_default_paths = true;
  bool searches_dylibs_first = false;
  bool searches_sparse_frameworks = false;
  /// GNU ld's `-m`, ld64's `-arch` or link.exe's `/MACHINE`.
  std::string target;

  OutputKind output = OutputKind::program;
  bool is_position_independent = false;
  bool collects = false;
  /// The last of `-z nostart-stop-gc` (true) and `-z start-stop-gc` (false).
  std::optional<bool> bounds_keep;
  /// mold's `--start-stop`.
  bool bounds_any_name = false;
  std::optional<bool> allows_undefined;
  /// Whether a shared library of the link may need a symbol that nothing defines.
  std::optional<bool> allows_library_undefined;
  bool allows_duplicates = false;
  WarningOptions warnings;
  /// ld64's `-U` and GNU ld's `--ignore-unresolved-symbol`: these alone may stay undefined.
  SymbolNames excused;
  /// `-allow_dead_duplicates` and `--dead-strip-duplicates`.
  bool allows_dead_duplicates = false;
  /// lld's `--fortran-common`.
  std::optional<bool> searches_for_commons;
  /// Whether the libraries that objects name are added.
  bool links_named_libraries = true;
  /// ld64's `-image_suffix`, such as `_debug`. A library's name is tried with each of these first.
  std::vector<std::string> image_suffixes;
  /// ld64's `-dylib_file`: an install name, and where that library is.
  std::vector<std::pair<std::string, std::string>> library_locations;
  /// With `-flat_namespace`, a dylib also offers the symbols of the dylibs that it needs.
  bool has_flat_namespace = false;
  bool has_plugin = false;
  bool loads_objc_members = false;
  /// For the trial of a fix: members, as `lib.a(x.o)`, to take as if they were plain objects.
  std::set<std::string> forced_members;

  /// Empty if the command names none.
  std::string entry;
  /// Used when neither the command nor a script names an entry.
  std::string default_entry;
  std::string init;
  std::string fini;
  SymbolNames undefined;
  /// Those of `undefined` that something must define: `--require-defined` and `/INCLUDE`.
  SymbolNames required;
  Globs undefined_patterns;
  SymbolNames wrapped;
  /// `--defsym`'s assignments.
  Lines assignments;
  /// The same for ld64's `-alias`.
  Lines aliases;
  std::vector<CreatedSection> created_sections;

  bool exports_all = false;
  /// `--gc-keep-exported`: what could be exported is a root, even in a static program.
  bool keeps_exportable = false;
  /// `--dynamic-list-data`.
  bool exports_variables = false;
  /// Only `exported` is, even from a library.
  bool exports_only_listed = false;
  Globs exported;
  Globs unexported;
  FilePaths dynamic_lists;
  FilePaths version_scripts;
  FilePaths excluded_libraries;

  PeOptions pe;

  /// Names of the options and `-z` keywords that some linker refuses.
  Names disputed;
  /// Why the model cannot be trusted with these options.
  Gaps gaps;
  /// An option that moves sections in ways that the model does not follow, if there is one. Only tables depend on it.
  std::string moving_option;
  /// Options that are cut short, as only GNU ld allows.
  Words abbreviated;
  /// Options that are in no list. Any of them might write a file.
  Words unknown;
  std::vector<OutputOption> outputs;
  /// The arguments, less `outputs`.
  Words without_outputs;
};

/// For lld, GNU ld, gold and mold. Response files are already expanded.
/// The format is COFF if `is_mingw`, or if the emulation is one of PE's.
Options parse_gnu_options(const Words& arguments, bool is_mingw = false);

/// For link.exe and lld-link, and for the directives in a COFF object.
Options parse_microsoft_options(const Words& arguments);

/// Splits as Windows programs do, for which a backslash is nearly always a plain character.
Words split_windows_words(std::string_view text);

Names split_at_commas(std::string list);

/// For ld64 and ld64.lld. `read` supplies file lists and export lists.
Options parse_apple_options(const Words& arguments, const TextSource& read);

}  // namespace inspect::link
