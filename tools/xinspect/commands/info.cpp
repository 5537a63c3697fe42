#include <algorithm>
#include <utility>

#include "commands/info_symbols.h"
#include "commands/report.h"
#include "dumps/stacks.h"
#include "object/linkage.h"
#include "object/section_storage.h"
#include "stack/dump_output.h"
#include "support/text.h"

namespace xinspect::info_command {
namespace {

using namespace inspect;

struct Lists {
  bool symbols = false;
  bool imports = false;
  bool exports = false;
  NameOptions names;
};

/// ELF's section 0 is a placeholder.
size_t first_section(const Binary& binary) { return binary.format() == Format::elf ? 1 : 0; }

Json sections_json(const Binary& binary) {
  const std::vector<SectionStorage> storage = read_section_storage(binary);
  Json sections = Json::array();
  for (size_t index = first_section(binary); index < storage.size(); ++index) {
    const Section& section = binary.sections()[index];
    const SectionStorage& stored = storage[index];
    Json entry{{"name", section.name},
               {"address", json_address(section.file_address)},
               {"size", section.size},
               {"load_address", json_address(stored.load_address)},
               {"offset", stored.offset},
               {"file_size", stored.stored_size},
               {"flags", flag_names(binary, section, stored)}};
    if (binary.format() == Format::macho) entry["segment"] = section.segment;
    sections.push_back(std::move(entry));
  }
  return sections;
}

void add_linkage_json(const Linkage& linkage, Json& item) {
  item["entry"] = linkage.entry ? json_address(*linkage.entry) : Json();
  item["library_name"] = json_text_or_null(linkage.library_name);
  item["interpreter"] = json_text_or_null(linkage.interpreter);
  item["minimum_os"] = Json();
  if (const auto& os = linkage.minimum_os) {
    item["minimum_os"] = {{"platform", os->platform}, {"version", os->version}, {"sdk", json_text_or_null(os->sdk)}};
  }
  item["dependencies"] = Json::array();
  for (const Dependency& dependency : linkage.dependencies) {
    item["dependencies"].push_back(
        {{"name", dependency.name}, {"kind", name_of(dependency.kind)}, {"versions", dependency.versions}});
  }
  item["search_paths"] = linkage.search_paths;
  item["runpath"] = linkage.has_runpath;
}

/// Damage in one table goes to `problems`, and the others are still given.
void add_json(const Binary& binary, const Lists& lists, Json& item, Problems& problems) {
  item["format"] = name_of(binary.format());
  item["kind"] = name_of(binary.kind());
  item["bits"] = binary.is_64() ? 64 : 32;
  item["byte_order"] = binary.order() == ByteOrder::little ? "little" : "big";
  item["id"] = json_text_or_null(binary.identity().text());
  item["image_base"] = json_address(binary.image_base());
  attempt(problems, [&] { add_linkage_json(read_linkage(binary), item); });
  item["segments"] = Json::array();
  for (const Segment& segment : binary.segments()) {
    item["segments"].push_back({{"name", segment.name},
                                {"address", json_address(segment.address)},
                                {"size", segment.size},
                                {"permissions", segment.permissions}});
  }
  item["sections"] = sections_json(binary);
  attempt(problems, [&] { item["imports"] = imports_json(binary, lists.names); });
  attempt(problems, [&] { item["exports"] = exports_json(binary, lists.names); });
  if (lists.symbols) attempt(problems, [&] { item["symbols"] = symbols_json(binary, lists.names); });
}

void print_linkage(const Binary& binary) {
  const Linkage linkage = read_linkage(binary);
  const auto fact = [](std::string_view label, std::string_view text) {
    if (!text.empty()) print("  {:<13} {}", label, text);
  };
  if (linkage.entry) fact("entry point", fmt::format("{:#x}", *linkage.entry));
  const Format format = binary.format();
  fact(format == Format::elf ? "soname" : format == Format::macho ? "install name" : "name", linkage.library_name);
  fact("interpreter", linkage.interpreter);
  if (const auto& os = linkage.minimum_os) {
    fact("minimum OS", fmt::format("{} {}{}", os->platform, os->version, os->sdk.empty() ? "" : ", SDK " + os->sdk));
  }
  for (const Dependency& dependency : linkage.dependencies) {
    std::vector<std::string> notes = dependency.versions;
    if (dependency.kind != Dependency::Kind::needed) notes.emplace_back(name_of(dependency.kind));
    fact("needs", fmt::format("{}{}", dependency.name, notes.empty() ? "" : "  (" + join(notes, ", ") + ")"));
  }
  for (const std::string_view path : linkage.search_paths) {
    fact(linkage.has_runpath ? "runpath" : "rpath", path.empty() ? "(the working folder)" : path);
  }
}

void print_sections(const Binary& binary) {
  const std::vector<SectionStorage> storage = read_section_storage(binary);
  if (storage.size() <= first_section(binary)) return;
  bool has_load_addresses = false;
  size_t width = 7;
  for (size_t index = 0; index < storage.size(); ++index) {
    constexpr size_t widest_aligned = 28;
    has_load_addresses |= storage[index].load_address != binary.sections()[index].file_address;
    width = std::max(width, std::min(full_name(binary.sections()[index]).size(), widest_aligned));
  }
  print(Tone::faint, "  {:>18} {:>12} {:>10}{}  {:<{}}  flags", "address", "size", "offset",
        has_load_addresses ? "  load address" : "", "section", width);
  for (size_t index = first_section(binary); index < storage.size(); ++index) {
    const Section& section = binary.sections()[index];
    const SectionStorage& stored = storage[index];
    const std::string flags = join(flag_names(binary, section, stored), ", ");
    print("  {:>#18x} {:>12} {:>10}{}  {}", section.file_address, section.size,
          stored.stored_size == 0 ? "-" : fmt::format("{:#x}", stored.offset),
          has_load_addresses ? fmt::format(" {:>#13x}", stored.load_address) : "",
          flags.empty() ? full_name(section) : fmt::format("{:<{}}  {}", full_name(section), width, flags));
  }
}

void print_text(const Binary& binary, const Lists& lists, Problems& problems) {
  print(Tone::strong, "{}", headline(binary));
  print("  {}-bit, {}-endian{}", binary.is_64() ? 64 : 32, binary.order() == ByteOrder::little ? "little" : "big",
        binary.kind() == FileKind::object ? "" : fmt::format(", image base {:#x}", binary.image_base()));
  attempt(problems, [&] { print_linkage(binary); });

  if (!binary.segments().empty()) print(Tone::faint, "  {:>18} {:>12}  segment", "address", "size");
  for (const Segment& segment : binary.segments()) {
    print("  {:>#18x} {:>12}  {} {}", segment.address, segment.size, segment.permissions, segment.name);
  }
  print_sections(binary);
  if (lists.imports) attempt(problems, [&] { print_imports(binary, lists.names); });
  if (lists.exports) attempt(problems, [&] { print_exports(binary, lists.names); });
  if (lists.symbols) attempt(problems, [&] { print_symbols(binary, lists.names); });
}

int run(const Arguments& arguments) {
  ReportOptions options;
  Lists lists;
  Parser parser("info", "xinspect info --symbols libz.a");
  options.declare(parser, "Binaries, archives, bundles, packages or dumps; a folder gives one line for each binary");
  parser.flag("--symbols", lists.symbols, "List the symbols too");
  parser.flag("--imports", lists.imports, "List the imports, each with its library; JSON always does");
  parser.flag("--exports", lists.exports, "List the exports; JSON always does");
  parser.flag("-C,--demangle", lists.names.demangles, "Show the names in these lists as the source spells them");
  parser.choice("--sort", {"name", "address", "size"}, lists.names.order, "Sort the lists; by size, largest first");
  parser.repeated("--filter", "PATTERN", lists.names.filters, "Only names that hold this text or match this glob");
  if (!parser.parse(arguments)) return status_ok;
  const bool arranges = lists.names.demangles || !lists.names.order.empty() || !lists.names.filters.empty();
  lists.symbols |= arranges && !lists.imports && !lists.exports;

  bool is_first = true;
  const auto in_full = [&](const BinaryPtr& binary, Json& item) {
    Problems problems;
    if (options.json) {
      add_json(*binary, lists, item, problems);
    } else {
      if (!std::exchange(is_first, false)) print("");
      print_text(*binary, lists, problems);
    }
    // A section that runs past the end is how a cut-off download shows.
    for (const Section& section : binary->sections()) binary->contents(section);
    if (!problems.empty()) fail("{}", problems.front());
    return status_ok;
  };
  const auto briefly = [&](const BinaryPtr& binary, Json& item) {
    if (options.json) return in_full(binary, item);
    print("{}", headline(*binary));
    is_first = false;
    return status_ok;
  };
  const auto for_dump = [&](const Dump& dump, Json& item) {
    Problems problems;
    if (options.json && dump.core_file != nullptr) add_json(*dump.core_file, lists, item, problems);
    if (options.json && dump.core_file == nullptr) item["format"] = "minidump";
    if (!std::exchange(is_first, false) && !options.json) print("");
    describe_dump(outline_of(dump), options.json ? &item : nullptr);
    if (!problems.empty()) fail("{}", problems.front());
    return status_ok;
  };
  return run_report(options, in_full, {briefly, [](const Binary&) { return true; }, "binary"}, for_dump);
}

const Registration registration({"info", "Show a binary's identity, dependencies, sections and symbols", run});

}  // namespace
}  // namespace xinspect::info_command
