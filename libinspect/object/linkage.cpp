#include "object/linkage.h"

#include <algorithm>
#include <array>

#include "formats/coff/directories.h"
#include "formats/coff/imports.h"
#include "formats/elf/notes.h"
#include "formats/elf/symbols.h"
#include "formats/elf/versions.h"
#include "formats/macho/export_trie.h"
#include "formats/macho/symbols.h"

namespace inspect {
namespace {

bool is_loadable(const Binary& binary) {
  return binary.kind() == FileKind::executable || binary.kind() == FileKind::library;
}

std::optional<MinimumOs> elf_minimum_os(const elf::File& file) {
  for (const elf::Segment& segment : file.segments()) {
    if (segment.type != elf::pt::note) continue;
    for (const elf::Note& note : elf::read_notes(file.reader(file.contents(segment), "notes"), 4)) {
      constexpr u32 abi_tag = 1;
      if (note.type != abi_tag) continue;
      Reader in = file.reader(note.value, "ABI tag");
      if (note.owner == "Android") return MinimumOs{"Android", fmt::format("API {}", in.read_u32()), ""};
      if (note.owner != "GNU") continue;
      constexpr std::array systems{"Linux", "Hurd", "Solaris", "FreeBSD"};
      const std::array fields{in.read_u32(), in.read_u32(), in.read_u32(), in.read_u32()};
      return MinimumOs{fields[0] < systems.size() ? systems[fields[0]] : fmt::format("system {}", fields[0]),
                       fmt::format("{}.{}.{}", fields[1], fields[2], fields[3]), ""};
    }
  }
  return std::nullopt;
}

Linkage elf_linkage(const Binary& binary) {
  constexpr u64 dt_rpath = 15, dt_runpath = 29;
  const elf::File& file = *binary.elf();
  const elf::DynamicTable dynamic(file);
  const auto text = [&](u64 offset) { return until_nul(table_tail(dynamic.strings(), offset)); };
  Linkage linkage{.minimum_os = elf_minimum_os(file), .has_runpath = dynamic.find(dt_runpath).has_value()};
  // Firmware may start at 0, whereas a library has 0 for no entry point.
  if (file.header().entry != 0 || binary.section_at({0}) != nullptr) linkage.entry = file.header().entry;
  if (const auto offset = dynamic.find(elf::dt::soname)) linkage.library_name = text(*offset);
  if (const auto* segment = file.find_segment(elf::pt::interp)) {
    linkage.interpreter = until_nul(as_text(file.contents(*segment)));
  }
  std::map<std::string_view, std::vector<std::string>> versions_of;
  const elf::SymbolVersions versions(file, dynamic);
  for (const auto& [number, version] : versions.all()) versions_of[version.library].emplace_back(version.name);
  versions_of.erase("");
  for (const auto& [tag, value] : dynamic.entries()) {
    if (tag != elf::dt::needed) continue;
    linkage.dependencies.push_back({.name = text(value), .versions = std::move(versions_of[text(value)])});
  }
  // The loader ignores DT_RPATH beside DT_RUNPATH.
  const auto paths = dynamic.find(linkage.has_runpath ? dt_runpath : dt_rpath);
  for (std::string_view rest = paths ? text(*paths) : ""; !rest.empty();) {
    const size_t length = std::min(rest.find(':'), rest.size());
    linkage.search_paths.push_back(rest.substr(0, length));
    rest.remove_prefix(std::min(length + 1, rest.size()));
  }
  return linkage;
}

/// Calls `visit(symbol, version)` for each dynamic symbol that other images can see.
template <typename Visit>
void visit_dynamic_symbols(const elf::File& file, const Visit& visit) {
  const elf::SymbolTable symbols = elf::SymbolTable::dynamic(file);
  const elf::SymbolVersions versions(file, elf::DynamicTable(file));
  for (u64 index = 1; index < symbols.size(); ++index) {
    const elf::Symbol symbol = symbols[index];
    if (symbol.binding != elf::stb::local && !symbol.name().empty()) visit(symbol, versions.of_symbol(index));
  }
}

std::string packed_version(u32 version) {
  const std::string text = fmt::format("{}.{}", version >> 16, version >> 8 & 0xff);
  return (version & 0xff) == 0 ? text : fmt::format("{}.{}", text, version & 0xff);
}

MinimumOs apple_minimum_os(u32 platform, Reader in) {
  constexpr std::array names{"macOS",
                             "iOS",
                             "tvOS",
                             "watchOS",
                             "bridgeOS",
                             "Mac Catalyst",
                             "iOS Simulator",
                             "tvOS Simulator",
                             "watchOS Simulator",
                             "DriverKit",
                             "visionOS",
                             "visionOS Simulator"};
  const u32 version = in.read_u32();
  const u32 sdk = in.read_u32();
  return {platform - 1 < names.size() ? names[platform - 1] : fmt::format("platform {}", platform),
          packed_version(version), sdk == 0 ? "" : packed_version(sdk)};
}

/// LC_UNIXTHREAD, which came before LC_MAIN, gives every register of the first thread.
std::optional<u64> first_program_counter(const macho::Header& header, Reader in) {
  constexpr std::pair<u32, u32> places[] = {{macho::cpu::x86, 10},   {macho::cpu::x86_64, 16}, {macho::cpu::arm, 15},
                                            {macho::cpu::arm64, 32}, {macho::cpu::ppc, 0},     {macho::cpu::ppc64, 0}};
  for (const auto& [cpu, index] : places) {
    if (cpu != header.cpu_type) continue;
    in.skip(8 + index * (header.is_64 ? 8 : 4));
    return in.read_word(header.is_64);
  }
  return std::nullopt;
}

Linkage macho_linkage(const Binary& binary) {
  constexpr u32 required = 0x80000000;
  constexpr u32 unix_thread = 0x5, load_dylib = 0xc, id_dylib = 0xd, load_dylinker = 0xe, weak_dylib = 0x18,
                rpath = 0x1c, reexport_dylib = 0x1f, lazy_dylib = 0x20, upward_dylib = 0x23, min_macos = 0x24,
                min_ios = 0x25, main_entry = 0x28, min_tvos = 0x2f, min_watchos = 0x30, build_version = 0x32;
  const macho::File& file = *binary.macho();
  Linkage linkage;
  for (const macho::LoadCommand& command : file.commands()) {
    Reader in = file.reader(command.bytes, "load command").at(8);
    const auto text = [&] { return until_nul(table_tail(command.bytes, in.read_u32())); };
    const auto depend = [&](Dependency::Kind kind) {
      const std::string_view name = text();
      in.skip(8);  // a timestamp, and the current version
      linkage.dependencies.push_back({name, kind, {packed_version(in.read_u32())}});
    };
    // A library for both macOS and Mac Catalyst names macOS first.
    const auto run_on = [&](u32 platform) {
      if (!linkage.minimum_os) linkage.minimum_os = apple_minimum_os(platform, in);
    };
    switch (command.type & ~required) {
      case load_dylib: depend(Dependency::Kind::needed); break;
      case weak_dylib: depend(Dependency::Kind::weak); break;
      case reexport_dylib: depend(Dependency::Kind::reexported); break;
      case lazy_dylib: depend(Dependency::Kind::delayed); break;
      case upward_dylib: depend(Dependency::Kind::upward); break;
      case id_dylib: linkage.library_name = text(); break;
      case load_dylinker: linkage.interpreter = text(); break;
      case rpath: linkage.search_paths.push_back(text()); break;
      case main_entry: linkage.entry = binary.image_base() + in.read_u64(); break;
      case unix_thread: linkage.entry = first_program_counter(file.header(), in); break;
      case build_version: run_on(in.read_u32()); break;
      case min_macos: run_on(1); break;
      case min_ios: run_on(2); break;
      case min_tvos: run_on(3); break;
      case min_watchos: run_on(4); break;
      default: break;
    }
  }
  return linkage;
}

std::string_view library_numbered(const Linkage& linkage, u64 number) {
  return number - 1 < linkage.dependencies.size() ? linkage.dependencies[number - 1].name : std::string_view();
}

std::vector<Import> macho_imports(const Binary& binary) {
  constexpr u32 two_level_namespace = 0x80;
  const Linkage linkage = macho_linkage(binary);
  const bool names_libraries = (binary.macho()->header().flags & two_level_namespace) != 0;
  const macho::SymbolTable symbols(*binary.macho());
  std::vector<Import> imports;
  for (u64 index = 0; index < symbols.size(); ++index) {
    const macho::Symbol symbol = symbols[index];
    if (!symbol.is_undefined()) continue;
    imports.push_back({.name = symbol.name(),
                       .library = library_numbered(linkage, names_libraries ? symbol.description >> 8 : 0),
                       .is_weak = (symbol.description & macho::n::weak_ref) != 0});
  }
  return imports;
}

std::vector<Export> macho_exports(const Binary& binary) {
  std::vector<Export> exports;
  std::optional<std::vector<macho::Export>> trie = macho::read_export_trie(*binary.macho());
  if (!trie) {
    for (const Symbol& symbol : binary.symbols()) {
      if (symbol.binding == Binding::local || symbol.kind == SymbolKind::undefined) continue;
      exports.push_back(
          {.name = std::string(symbol.name()), .address = symbol.address, .is_weak = symbol.binding == Binding::weak});
    }
    return exports;
  }
  const Linkage linkage = macho_linkage(binary);
  for (macho::Export& entry : *trie) {
    Export& added = exports.emplace_back(Export{.name = std::move(entry.name), .is_weak = entry.is_weak});
    if (entry.library == 0) {
      added.address = entry.offset + (entry.is_absolute ? 0 : binary.image_base());
    } else {
      added.forwarded_to = fmt::format("{} in {}", entry.original_name.empty() ? added.name : entry.original_name,
                                       library_numbered(linkage, entry.library));
    }
  }
  return exports;
}

Linkage pe_linkage(const coff::File& file) {
  const coff::Header& header = file.header();
  Linkage linkage{.library_name = coff::read_export_name(file)};
  linkage.minimum_os = {"Windows", fmt::format("{}.{}", header.subsystem_major, header.subsystem_minor), ""};
  if (header.entry_rva != 0) linkage.entry = header.image_base + header.entry_rva;
  for (const coff::ImportedLibrary& library : coff::read_imports(file)) {
    linkage.dependencies.push_back(
        {library.name, library.is_delayed ? Dependency::Kind::delayed : Dependency::Kind::needed, {}});
  }
  return linkage;
}

}  // namespace

std::string_view name_of(Dependency::Kind kind) {
  constexpr std::array names{"needed", "weak", "re-exported", "upward", "delay-loaded"};
  return names[static_cast<size_t>(kind)];
}

Linkage read_linkage(const Binary& binary) {
  if (binary.macho() != nullptr) return macho_linkage(binary);
  if (!is_loadable(binary)) return {};
  if (binary.elf() != nullptr) return elf_linkage(binary);
  return binary.coff() != nullptr ? pe_linkage(*binary.coff()) : Linkage();
}

std::vector<Import> read_imports(const Binary& binary) {
  std::vector<Import> imports;
  if (!is_loadable(binary)) return imports;
  if (binary.macho() != nullptr) return macho_imports(binary);
  if (const elf::File* file = binary.elf()) {
    visit_dynamic_symbols(*file, [&](const elf::Symbol& symbol, const elf::Version& version) {
      // A variable that a program copies from a library is defined here, under the library's version.
      if (symbol.section != elf::shn::undef && version.library.empty()) return;
      imports.push_back({symbol.name(), version.library, version.name, std::nullopt, symbol.binding == elf::stb::weak});
    });
  } else if (binary.coff() != nullptr) {
    for (const coff::ImportedLibrary& library : coff::read_imports(*binary.coff())) {
      for (const coff::Import& import : library.imports) {
        imports.push_back({.name = import.name, .library = library.name, .ordinal = import.ordinal});
      }
    }
  }
  return imports;
}

std::vector<Export> read_exports(const Binary& binary) {
  std::vector<Export> exports;
  if (!is_loadable(binary)) return exports;
  if (binary.macho() != nullptr) return macho_exports(binary);
  if (const elf::File* file = binary.elf()) {
    visit_dynamic_symbols(*file, [&](const elf::Symbol& symbol, const elf::Version& version) {
      if (symbol.section == elf::shn::undef) return;
      exports.push_back({.name = std::string(symbol.name()),
                         .address = symbol.value,
                         .version = version.name,
                         .is_default_version = !version.name.empty() && !version.is_hidden && version.library.empty(),
                         .is_weak = symbol.binding == elf::stb::weak});
    });
  } else if (binary.coff() != nullptr) {
    for (const coff::Export& entry : coff::read_all_exports(*binary.coff())) {
      Export& added = exports.emplace_back(Export{
          .name = std::string(entry.name), .ordinal = entry.ordinal, .forwarded_to = std::string(entry.forwarded_to)});
      if (entry.forwarded_to.empty()) added.address = binary.image_base() + entry.rva;
    }
  }
  return exports;
}

}  // namespace inspect
