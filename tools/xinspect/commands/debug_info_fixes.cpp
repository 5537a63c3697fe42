#include "commands/debug_info_fixes.h"

#include <algorithm>

#include "cli/advice.h"
#include "locate/debuginfod.h"
#include "locate/folders.h"
#include "shipping/copy_check.h"
#include "support/path.h"
#include "support/text.h"

namespace xinspect {
namespace {

using namespace inspect;

using Fixes = std::vector<std::string>;

/// As one word of a command, where it must not pass for an option.
std::string argument(const std::string& path) { return shell_quote(path.starts_with('-') ? "./" + path : path); }

/// Other tools cannot be pointed at a member of an archive or package, nor at the contents of a compressed file.
bool is_plain_file(const Binary& binary) {
  const Origin& origin = binary.origin();
  return origin.member.empty() && origin.file->stamp().size == origin.file->bytes().size();
}

/// Adds `pass FLAGS purpose`, unless all of those flags were given.
void add_flags(Fixes& fixes, const std::vector<std::string_view>& uses, std::string_view purpose) {
  if (const std::string flags = advisable(uses); !flags.empty())
    fixes.push_back(fmt::format("pass {}{}", flags, purpose));
}

/// Adds what to do if the fixes so far do not apply.
void add_last_resort(Fixes& fixes, size_t earlier_count, std::string_view fix) {
  fixes.push_back(fmt::format("{}{}", fixes.size() > earlier_count ? "or " : "", fix));
}

/// ld64 calls it lto.o, lld lto.tmp, and both number the pieces of ThinLTO.
bool is_lto_object(const Home& home) {
  const std::string_view name = base_name(home.path);
  return name == "lto.o" || name == "lto.tmp" || name.ends_with(".lto.o") || name.ends_with(".thinlto.o");
}

void fix_lost_objects(const DebugReport& found, Fixes& fixes) {
  const auto any_object = [&](HomeStatus status, bool is_lto) {
    return std::ranges::any_of(found.homes, [&](const Home& home) {
      return home.kind == HomeKind::debug_map && home.status == status && is_lto_object(home) == is_lto &&
             home.objection != Home::Objection::outside;
    });
  };
  if (any_object(HomeStatus::missing, true)) {
    fixes.push_back(fmt::format("link with -Wl,-object_path_lto,{} to keep the object that LTO makes",
                                argument(std::string(base_name(found.binary.path())) + ".lto")));
  }
  if (any_object(HomeStatus::missing, false)) {
    const size_t count = fixes.size();
    add_flags(fixes, {"--prefix-map OLD=NEW", "--debug-dir DIR"}, " if the objects have moved");
    add_last_resort(fixes, count, "build again, and keep the objects");
  }
  if (found.find(HomeKind::debug_map, HomeStatus::mismatch) != nullptr ||
      found.find(HomeKind::debug_map, HomeStatus::unreadable) != nullptr) {
    fixes.emplace_back("link again, since objects have changed since the last link");
  }
}

/// `xinspect SUBCOMMAND FILE -o OUTPUT`, with the flags by which this search found things.
std::string shipping_command(std::string_view subcommand, const DebugReport& found, const SearchOptions& options,
                             const std::string& output) {
  std::string flags;
  for (const std::string& folder : options.debug_dirs) {
    const auto is_inside = [&](const Home& home) {
      return home.status == HomeStatus::found && home.path.starts_with(folder);
    };
    if (std::ranges::any_of(found.homes, is_inside)) flags += " --debug-dir " + argument(folder);
  }
  for (const PrefixMapping& mapping : options.prefix_map)
    flags += " " + shell_quote(fmt::format("--prefix-map={}={}", mapping.from, mapping.to));
  if (options.allow_mismatch) flags += " --allow-mismatch";
  return fmt::format("`xinspect {}{} {} -o {}`", subcommand, flags, argument(found.binary.path()), argument(output));
}

std::string embed_command(const DebugReport& found, const SearchOptions& options) {
  return shipping_command("embed", found, options, found.binary.path() + ".with-dwarf");
}

/// How many sections dsymutil will make is not known yet, so there must be room for all that it may.
bool has_room_for_dwarf(const Binary& binary) {
  constexpr u64 most_sections = 18;
  const macho::File& file = *binary.macho();
  const shipping::RecordLayout layout(file.header());
  return shipping::end_of_commands(file) + layout.segment_size + most_sections * layout.section_size <=
         shipping::start_of_contents(file);
}

/// A dSYM is known by its bundle.
std::string bundle_or_file(const Home& home) {
  return home.path.substr(0, home.path.rfind("/Contents/Resources/DWARF/"));
}

void fix_debug_map(const DebugReport& found, const SearchOptions& options, Fixes& fixes) {
  fix_lost_objects(found, fixes);
  const std::string_view then = fixes.empty() ? "" : "then ";
  const std::string& path = found.binary.path();
  if (found.binary.kind() == FileKind::object) {
    // `ld -r` makes an object with a debug map. dsymutil refuses an archive, and nothing looks for an object's dSYM.
    fixes.push_back(fmt::format(
        "{}keep the objects that the map names until the final link, and make a dSYM of the program", then));
  } else if (!is_plain_file(found.binary)) {
    fixes.push_back(fmt::format("{}make a dSYM of the binary before it is packed, and keep it", then));
  } else if (found.dwarf) {
    const std::string bundle = bundle_or_file(*found.dwarf);
    fixes.push_back(fmt::format("{}run {} to make the dSYM again, with every object", then,
                                shipping_command("export --format dsym", found, options,
                                                 bundle != found.dwarf->path ? bundle : path + ".dSYM")));
  } else {
    const std::string command = found.is_map_exact
                                    ? fmt::format("`dsymutil {}`", argument(path))
                                    : shipping_command("export --format dsym", found, options, path + ".dSYM");
    fixes.push_back(fmt::format("{}run {}, and keep the dSYM that it makes", then, command));
    if (has_room_for_dwarf(found.binary))
      fixes.push_back(fmt::format("or run {} for a copy that carries its DWARF", embed_command(found, options)));
  }
}

std::string dwp_advice(const DebugReport& found) {
  return fmt::format("run `llvm-dwp -e {} -o {}` to gather the .dwo files into one", argument(found.dwarf->path),
                     argument(found.binary.path() + ".dwp"));
}

/// The debug info exists, and the release lacks it.
void fix_outside(const DebugReport& found, const Home& outside, const SearchOptions& options, Fixes& fixes) {
  if (outside.kind == HomeKind::debug_map) return fix_debug_map(found, options, fixes);
  const std::string folder(directory_of(found.binary.path()));
  fixes.push_back(outside.kind == HomeKind::dwo
                      ? dwp_advice(found)
                      : fmt::format("run `cp -RL {} {}` to put it with the release",
                                    argument(bundle_or_file(Home{.path = real_path(outside.path)})),
                                    argument(folder.empty() ? "." : folder)));
  add_flags(fixes, {"--debug-dir DIR"}, " instead, if the folder that holds it is kept with the release");
}

void fix_coverage(const DebugReport& found, const SearchOptions& options, Fixes& fixes) {
  if (found.coverage->lacks_mapped_function && found.dwarf && found.dwarf->kind == HomeKind::dsym)
    return fix_debug_map(found, options, fixes);
  fixes.emplace_back(found.dwarf && found.dwarf->kind == HomeKind::dsym
                         ? "compile those functions' sources with -g, and make the dSYM while all of the objects exist"
                         : "compile those functions' sources with -g");
  add_flags(fixes, {"--min-coverage PERCENT"}, " instead, if they come from a library that has no debug info");
}

std::string_view build_flags(Format format) {
  switch (format) {
    case Format::elf: return "compile with -g, and do not link with -s or strip the result";
    case Format::macho: return "compile with -g, and run dsymutil on the binary before it is stripped";
    default: return "compile with /Zi and link with /DEBUG for a PDB, or with MinGW compile with -g and do not strip";
  }
}

/// The debug file was not found, or what was found is of no use.
void fix_debug_file(const DebugReport& found, Fixes& fixes) {
  const Identity& identity = found.binary.identity();
  const Home* failure = most_telling_failure(found.homes);
  const bool is_a_file_to_replace = failure != nullptr && failure->is_turned_down() &&
                                    failure->path != found.binary.name() && failure->kind != HomeKind::minidebuginfo &&
                                    failure->kind != HomeKind::debuginfod && failure->kind != HomeKind::symbol_server;
  if (is_a_file_to_replace) {
    fixes.push_back(fmt::format("replace {} with the debug file of this build{}", failure->path,
                                identity ? " (" + identity.describe() + ")" : ""));
  } else if (found.binary.kind() != FileKind::object && !found.dwarf) {
    add_flags(fixes, {"--debug-dir DIR", "--debug-file FILE"}, ", if this build's debug file was kept");
    if (identity.kind == Identity::Kind::build_id && !has_debuginfod_servers()) {
      fixes.emplace_back("for a distribution's binary, install its debug package or set DEBUGINFOD_URLS");
    }
  }
}

/// A symbol table that is too large to unpack in memory can still be mapped from a file of its own.
void fix_large_mini_debug_info(const DebugReport& found, Fixes& fixes) {
  if (!is_plain_file(found.binary) || advisable({"--debug-file"}).empty()) return;
  const std::string copy = std::string(base_name(found.binary.path())) + ".symbols";
  fixes.push_back(fmt::format("for names, run `objcopy {} {} /dev/null` and `xz -d {}`, and pass --debug-file {}",
                              shell_quote("--dump-section=.gnu_debugdata=" + copy + ".xz"),
                              argument(found.binary.path()), argument(copy + ".xz"), argument(copy)));
}

void fix_absence(const DebugReport& found, Fixes& fixes) {
  fix_debug_file(found, fixes);
  if (found.mini_debug_info_problem.code == ReasonCode::over_limit) return fix_large_mini_debug_info(found, fixes);
  const bool is_linked = found.binary.kind() != FileKind::object;
  fixes.push_back(fmt::format("{}{}", fixes.empty() ? "" : "or build again: ",
                              is_linked ? build_flags(found.binary.image_format()) : "compile with -g"));
}

void fix_dwarf(const DebugReport& found, const SearchOptions& options, Fixes& fixes) {
  const std::string binary = argument(found.binary.path());
  const std::string holder = argument(found.dwarf->path);
  const bool can_run_tools = is_plain_file(found.binary) && is_plain_file(*found.dwarf->file);
  if (found.has_zdebug() && found.is_go()) {
    fixes.emplace_back("build with `go build -ldflags=-compressdwarf=false`, which leaves the DWARF plain");
    if (found.binary.format() == Format::macho && can_run_tools && found.dwarf->file == &found.binary)
      fixes.push_back(fmt::format("or run {} for a copy with plain DWARF", embed_command(found, options)));
  } else if (found.has_zdebug() && found.binary.format() != Format::macho && can_run_tools) {
    fixes.push_back(fmt::format("run `objcopy --decompress-debug-sections {}`, which leaves the DWARF plain", holder));
  }
  if (found.has_stale_crc && can_run_tools) {
    fixes.push_back(
        fmt::format("run `objcopy -R .gnu_debuglink --add-gnu-debuglink={} {}` to renew the CRC", holder, binary));
  }
  if (found.supplements.lost() != 0)
    add_flags(fixes, {"--debug-dir DIR", "--debug-file FILE"}, " with the dwz file of this build");
  if (found.split_units.lost() != 0) {
    const size_t count = fixes.size();
    add_flags(fixes, {"--debug-dir DIR", "--prefix-map OLD=NEW"}, " if this build's .dwo or .dwp files were kept");
    add_last_resort(fixes, count, "build again, and keep the .dwo files");
  } else if (found.find(HomeKind::dwo) != nullptr && found.binary.kind() != FileKind::object && can_run_tools) {
    fixes.push_back(dwp_advice(found));
  }
}

}  // namespace

std::vector<std::string> fixes_for(const DebugReport& found, const SearchOptions& options) {
  Fixes fixes;
  const SourceKind best = found.best_source();
  const Home* outside = found.find(Home::Objection::outside);
  if (outside != nullptr && !found.rests_on_index() && (found.sources.empty() || found.has_lost_files())) {
    fix_outside(found, *outside, options, fixes);
  } else if (found.rests_on_index()) {
    if (!found.index->provenance.is_complete)
      fixes.emplace_back("run `xinspect store add` again where all of the debug info is");
  } else if (best == SourceKind::dwarf) {
    fix_dwarf(found, options, fixes);
  } else if (found.binary.is_managed()) {
    fixes.emplace_back("use a .NET debugger, with the assembly's own PDB");
  } else if (found.is_go()) {
    // Go's linker leaves no debug map, so dsymutil has nothing to read.
    fixes.emplace_back("build with `go build` and no -s or -w in -ldflags, which drop the DWARF");
  } else if (found.map_objects.wanted != 0) {
    fix_debug_map(found, options, fixes);
  } else if (best == SourceKind::stabs) {
    fixes.emplace_back("compile with -g in place of -gstabs, for DWARF");
  } else if (best == SourceKind::none && found.find(HomeKind::pdb) != nullptr) {
    fixes.emplace_back("compile with /Zi, and use the full PDB rather than the one that /PDBSTRIPPED writes");
  } else if (best == SourceKind::none && found.find(HomeKind::breakpad) != nullptr) {
    fixes.emplace_back("run dump_syms on the file that has the debug info, and not on the stripped binary");
  } else if (best == SourceKind::none) {
    fix_absence(found, fixes);
  }
  // Damage hides lines too, and the flags of a compiler do not mend it.
  if (!found.damage.empty()) return fixes;
  if (found.lacks_coverage() && (!found.lacks_main || found.coverage->lacks_mapped_function)) {
    fix_coverage(found, options, fixes);
  } else if (found.lacks_main) {
    fixes.emplace_back("compile the program's own sources with -g");
  }
  return fixes;
}

}  // namespace xinspect
