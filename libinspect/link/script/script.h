// Linker scripts, read for what they load, keep, place and define. Addresses are never worked out.
#pragma once

#include <map>

#include "link/command/options.h"
#include "link/script/version_script.h"
#include "support/bytes.h"

namespace inspect::link {

inline constexpr std::string_view discard_output = "/DISCARD/";

struct SectionPattern {
  std::string glob;
  Globs excluded_files;
};

/// A point in a script's text, for the trial of an edit.
struct ScriptSpot {
  std::string file;
  /// How many bytes follow it, which a byte-order mark does not change.
  size_t from_end = 0;
};

/// One input section description, such as `KEEP(*(.init .init.*))`.
struct Placement {
  std::string output;
  std::string file;
  Globs excluded_files;
  std::vector<SectionPattern> sections;
  bool is_kept = false;
  /// It applies only to sections with certain flags, which the model does not follow.
  bool is_conditional = false;
  /// Its sections are sorted by name or by priority.
  bool is_sorted = false;
  /// Its output section is NOLOAD or the like, and so has no contents at run time.
  bool is_unloaded = false;
  /// As the script spells it, on one line.
  std::string text;
  std::string place;
  ScriptSpot start;
  ScriptSpot end;
};

struct Assignment {
  /// Empty for the location counter, and for an ASSERT.
  std::string symbol;
  /// PROVIDE: it counts only if the symbol is wanted and no input defines it.
  bool is_provided = false;
  SymbolNames reads;
  /// If the value is the location counter: how many placements come before it.
  std::optional<u32> position;
  /// The output sections whose ADDR and SIZEOF are in the value, if any.
  std::string address_of;
  std::string size_of;
  /// The value does more than add these up and align the sum.
  bool has_arithmetic = false;
  /// The output section in whose braces it stands, if any.
  std::string output;
  std::string place;
};

struct OutputSection {
  /// The memory regions after `>` and `AT>`, with REGION_ALIAS undone. Each is empty if it names none.
  std::string region;
  std::string load_region;
  std::string place;
};

/// All the scripts of a link together.
struct Script {
  /// In the order in which they are tried.
  std::vector<Placement> placements;
  std::map<std::string, OutputSection, std::less<>> output_sections;
  /// REGION_ALIAS: each alias, and the region that it stands for.
  std::map<std::string, std::string> region_aliases;
  std::vector<Assignment> assignments;
  /// By output section: the symbols that hold its load address, from which start-up code copies it.
  std::multimap<std::string, std::string> load_symbols;
  std::string entry;
  /// OUTPUT, which counts only if the command names no output.
  std::string output;
  SymbolNames externs;
  FilePaths search_paths;
  VersionScript versions;
  /// There is a SECTIONS command, and whether INSERT adds it to the default layout.
  bool has_layout = false;
  bool is_inserted = false;

  bool replaces_default_layout() const { return has_layout && !is_inserted; }

  /// Adds what `text` says, and returns the inputs that it names. `read` supplies the files that it includes.
  /// Throws an Error with the file and line of what it cannot follow.
  std::vector<Input> read(std::string_view text, std::string_view file, const TextSource& read);
};

}  // namespace inspect::link
