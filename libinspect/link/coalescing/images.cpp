#include "link/coalescing/images.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <unordered_set>
#include <utility>

#include "formats/elf/relocations.h"
#include "formats/elf/symbols.h"
#include "formats/elf/versions.h"
#include "formats/macho/file.h"
#include "link/inputs/atom_names.h"
#include "object/linkage.h"
#include "object/section_storage.h"
#include "support/path.h"

namespace inspect::coalescing {
namespace {

/// The program, then what it needs, breadth first. Those that nothing needs follow as they were given.
std::vector<size_t> elf_search_order(const Report& report, Problems& damage) {
  const size_t count = report.binaries.size();
  std::vector<Linkage> linkages(count);
  std::map<std::string_view, size_t> by_name;
  for (size_t index = 0; index < count; ++index) {
    const Binary& image = *report.binaries[index];
    attempt(damage, [&] { linkages[index] = with_context(image.name(), [&] { return read_linkage(image); }); });
    by_name.emplace(linkages[index].library_name, index);
    by_name.emplace(base_name(image.path()), index);
  }
  std::vector<size_t> roots(count);
  std::iota(roots.begin(), roots.end(), 0);
  std::ranges::stable_partition(roots,
                                [&](size_t index) { return report.binaries[index]->kind() == FileKind::executable; });
  const bool has_program = report.binaries[roots[0]]->kind() == FileKind::executable;
  std::vector<size_t> order;
  std::vector<bool> is_listed(count);
  const auto append = [&](size_t index) {
    if (!is_listed[index]) order.push_back(index);
    is_listed[index] = true;
  };
  size_t next = 0;
  for (const size_t root : roots) {
    append(root);
    for (; has_program && next < order.size(); ++next) {
      for (const Dependency& dependency : linkages[order[next]].dependencies) {
        if (const auto found = by_name.find(base_name(dependency.name)); found != by_name.end()) append(found->second);
      }
    }
  }
  return order;
}

/// The dynamic symbols that an image asks the loader for. It has bound its other references itself, as `-Bsymbolic`
/// makes it do. Nothing if that cannot be told: MIPS fills its GOT with no relocations, and Android packs them.
std::optional<std::unordered_set<u32>> looked_up_symbols(const elf::File& file) {
  constexpr u32 android_rel = 0x60000001, android_rela = 0x60000002;
  if (file.sections().empty() || file.header().machine == elf::em::mips) return std::nullopt;
  std::unordered_set<u32> symbols;
  for (const elf::Section& section : file.sections()) {
    if (section.type == android_rel || section.type == android_rela) return std::nullopt;
    if (!elf::holds_relocations(section) || (section.flags & elf::shf::alloc) == 0) continue;
    for (const elf::Relocation& relocation : elf::read_relocations(file, section)) symbols.insert(relocation.symbol);
  }
  return symbols;
}

struct DynamicDefinition {
  size_t image = 0;
  elf::Symbol symbol;
  elf::Version version;
  /// The image's own references to it do not go through the loader.
  bool is_bound_locally = false;
  /// The program has only made room for a library's variable, which the loader copies there.
  bool is_copied = false;
};

using DynamicDefinitions = std::map<std::string_view, std::vector<DynamicDefinition>>;

void add_dynamic_definitions(const Binary& binary, size_t image, DynamicDefinitions& definitions) {
  constexpr u64 dt_symbolic = 16, dt_flags = 30, df_symbolic = 2;
  constexpr std::string_view linkers_own[] = {"_init", "_fini", "_edata", "_end", "__bss_start", "_etext"};
  const elf::File& file = *binary.elf();
  const elf::DynamicTable dynamic(file);
  const elf::SymbolVersions versions(file, dynamic);
  const elf::SymbolTable symbols = elf::SymbolTable::dynamic(file);
  const bool is_symbolic = dynamic.find(dt_symbolic) || (dynamic.find(dt_flags).value_or(0) & df_symbolic) != 0;
  const auto looked_up = looked_up_symbols(file);
  for (u32 index = 1; index < symbols.size(); ++index) {
    const elf::Symbol symbol = symbols[index];
    const bool is_visible = symbol.binding != elf::stb::local && symbol.visibility != elf::stv::hidden;
    if (!symbol.is_in_section() || !is_visible || std::ranges::count(linkers_own, symbol.name()) != 0) continue;
    const bool is_asked_for = !looked_up || looked_up->contains(index);
    // glibc keeps one table for the whole process of the symbols that are marked unique.
    const bool looks_here_first =
        (is_symbolic || symbol.visibility == elf::stv::protect) && symbol.binding != elf::stb::gnu_unique;
    const bool is_copied =
        binary.kind() == FileKind::executable && symbol.type == elf::stt::object && looked_up && is_asked_for;
    definitions[symbol.name()].push_back(
        {image, symbol, versions.of_symbol(index), !is_asked_for || looks_here_first, is_copied});
  }
}

Category category_in_image(std::string_view name, const elf::Symbol& symbol) {
  if (name.starts_with("_ZTV") || name.starts_with("_ZTT") || name.starts_with("_ZTC")) return Category::vtable;
  if (name.starts_with("_ZTI") || name.starts_with("_ZTS")) return Category::type_info;
  return symbol.type == elf::stt::func || symbol.type == elf::stt::gnu_ifunc ? Category::function : Category::data;
}

/// A reference asks for the version that its own image defines, and takes a definition that has no version as well.
bool can_stand_for(const DynamicDefinition& kept, const DynamicDefinition& other) {
  if (kept.version.name.empty() || kept.version.name == other.version.name) return true;
  return other.version.name.empty() && !kept.version.is_hidden;
}

/// The loader takes the first definition that it finds, weak or not. `definitions` are in the order of its search.
void resolve_in_images(std::string_view name, std::vector<DynamicDefinition> definitions, Report& report) {
  while (!definitions.empty()) {
    const DynamicDefinition kept = definitions.front();
    const auto copy_of = [&](const DynamicDefinition& definition, Fate fate) {
      return Copy{&report.graph->files[definition.image], definition.symbol.size,
                  definition.symbol.binding == elf::stb::global ? Rule::strong : Rule::weak, fate};
    };
    Resolution resolution{name, category_in_image(name, kept.symbol), {copy_of(kept, Fate::kept)}};
    definitions.erase(definitions.begin());
    std::erase_if(definitions, [&](const DynamicDefinition& other) {
      if (other.image == kept.image || !can_stand_for(kept, other)) return false;
      Copy& copy =
          resolution.copies.emplace_back(copy_of(other, other.is_bound_locally ? Fate::unshared : Fate::discarded));
      // Flags change the size of code, but all the users of a variable or a vtable must agree on its size.
      if (resolution.category != Category::function && copy.size != kept.symbol.size) {
        copy.differs = true;
        copy.difference = std::make_shared<const Difference>(
            Difference{Difference::Kind::size, fmt::format("it has {} bytes, not {}", copy.size, kept.symbol.size)});
      }
      return true;
    });
    const bool is_plain_import = kept.is_copied && resolution.copies.size() == 2 && !resolution.copies[1].difference &&
                                 resolution.copies[1].fate == Fate::discarded;
    if (resolution.copies.size() > 1 && !is_plain_import) report.symbols.push_back(std::move(resolution));
  }
}

/// Whether the Itanium ABI's name is of something that only its own file can name: `static`, in an unnamed namespace,
/// or one of Clang's `$_0`.
bool has_internal_linkage(std::string_view name) {
  if (name.find("_GLOBAL__N") != name.npos || name.find("$_") != name.npos) return true;
  // An L before a length marks a static name. Identifiers are stepped over, since they may hold the same letters.
  for (size_t place = 2; place < name.size();) {
    size_t length = 0;
    const bool follows_mark = name[place - 1] == 'L' && (place < 3 || name[place - 2] != 'I');
    const size_t start = place;
    for (; place < name.size() && name[place] >= '0' && name[place] <= '9' && length < name.size(); ++place) {
      length = length * 10 + static_cast<size_t>(name[place] - '0');
    }
    if (place != start && follows_mark) return true;
    place += place == start ? 1 : length;
  }
  return false;
}

/// Copies of a constant or a vtable do no harm. Copies of a variable drift apart, and those of a type's information
/// make `dynamic_cast`, `catch` and `typeid` fail wherever the runtime compares them by address.
bool should_be_one(std::string_view name, bool is_variable) {
  if (!name.starts_with("_Z") || name.find('.') != name.npos || has_internal_linkage(name)) return false;
  return name.starts_with("_ZTI") || (is_variable && !name.starts_with("_ZT") && !name.starts_with("_ZG"));
}

/// Sections that only the loader writes to hold constants.
bool holds_variables(const Section& section, const SectionStorage& storage) {
  return storage.is_writable && !section.name.starts_with(".data.rel.ro") && !section.name.starts_with(".bss.rel.ro") &&
         section.name != "__const";
}

/// On Apple's arm64, a class of default visibility gets hidden type information all the same. The top bit of the
/// pointer to its name then tells the runtime to compare by name. Chained fixups keep that bit lower down.
bool is_compared_by_name(const Binary& image, const Symbol& type_info) {
  constexpr u32 dyld_chained_fixups = 0x80000034;
  if (image.macho() == nullptr || image.arch().cpu() != Cpu::arm64 || !image.is_64()) return false;
  const Section& section = image.sections()[type_info.section];
  const Reader contents(image.contents(section), image.order(), "type information");
  const u64 pointer = contents.at(type_info.address - section.address + 8).read_u64();
  if (!image.macho()->find_command(dyld_chained_fixups)) return pointer >> 63 != 0;
  const bool is_signed_format = image.arch() == Arch("arm64e");
  const bool is_rebase = pointer >> (is_signed_format ? 62 : 63) == 0;
  return is_rebase && (pointer >> (is_signed_format ? 50 : 43) & 1) != 0;
}

/// For each name that should be one: whether the image offers its copy to the loader.
std::map<std::string_view, bool> list_singletons(const Binary& image) {
  const std::vector<SectionStorage> storage = read_section_storage(image);
  std::set<std::string, std::less<>> offered;
  const macho::File* file = image.macho();
  for (Export& entry : image.coff() == nullptr ? read_exports(image) : std::vector<Export>()) {
    // dyld binds to a named library, except among the images that are marked as having weak definitions.
    if (file == nullptr || (file->header().flags & macho::mh::weak_defines) != 0) offered.insert(std::move(entry.name));
  }
  std::map<std::string_view, bool> names;
  for (const Symbol& symbol : image.symbols()) {
    if (symbol.section == Symbol::no_section) continue;
    const std::string_view name = symbol.name().substr(0, symbol.name().find('@'));
    const bool is_variable = holds_variables(image.sections()[symbol.section], storage[symbol.section]);
    if (name.starts_with("__ZTI") && is_compared_by_name(image, symbol)) continue;
    if (should_be_one(name.substr(symbol.name().size() - symbol.unprefixed_name().size()), is_variable)) {
      names[name] = offered.contains(name);
    }
  }
  return names;
}

bool has_lost_local_symbols(const Binary& image) {
  if (image.elf() != nullptr) return image.find_section(".symtab") == nullptr;
  return std::ranges::none_of(image.symbols(), [](const Symbol& symbol) {
    return symbol.binding == Binding::local && symbol.section != Symbol::no_section;
  });
}

}  // namespace

void bind_as_elf_loader(Report& report, Problems& damage) {
  DynamicDefinitions definitions;
  for (const size_t index : elf_search_order(report, damage)) {
    const Binary& image = *report.binaries[index];
    attempt(damage, [&] { with_context(image.name(), [&] { add_dynamic_definitions(image, index, definitions); }); });
  }
  for (auto& [name, copies] : definitions) {
    // An image has a definition for each version of a name, and real ones have a handful.
    constexpr size_t most_versions = 64;
    if (copies.size() > most_versions * report.binaries.size()) copies.resize(most_versions * report.binaries.size());
    if (copies.size() > 1) resolve_in_images(name, std::move(copies), report);
  }
}

void find_split_copies(Report& report, Problems& damage) {
  struct Holders {
    std::vector<std::string> sharing;
    std::vector<std::string> alone;
  };
  std::set<std::pair<std::string_view, const link::LinkedFile*>> unshared;
  for (const Resolution& symbol : report.symbols) {
    for (const Copy& copy : symbol.copies) {
      if (copy.fate == Fate::unshared) unshared.emplace(symbol.name, copy.file);
    }
  }
  std::map<std::string_view, Holders> holders;
  bool has_program = false;
  for (size_t index = 0; index < report.binaries.size() && report.binaries.size() > 1; ++index) {
    const Binary& image = *report.binaries[index];
    // Two programs are two processes.
    if (image.kind() == FileKind::executable && std::exchange(has_program, true)) continue;
    attempt(damage, [&] {
      for (const auto& [name, is_offered] : with_context(image.name(), [&] { return list_singletons(image); })) {
        const bool is_shared = is_offered && !unshared.contains({name, &report.graph->files[index]});
        (is_shared ? holders[name].sharing : holders[name].alone).push_back(image.name());
      }
      if (has_lost_local_symbols(image)) report.stripped.push_back(image.name());
    });
  }
  for (const auto& [name, images] : holders) {
    if (images.alone.empty() || images.alone.size() + images.sharing.size() < 2) continue;
    std::vector<std::string> all = images.alone;
    all.insert(all.end(), images.sharing.begin(), images.sharing.end());
    report.problems.push_back(
        {"split-copies", images.alone.front(),
         fmt::format("{} should be one in the process, but has a copy in each of {}, and is not shared by {}",
                     link::readable(name), link::in_words(all), link::in_words(images.alone))});
  }
}

}  // namespace inspect::coalescing
