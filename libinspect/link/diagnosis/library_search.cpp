#include "link/diagnosis/library_search.h"

#include <algorithm>

#include "formats/archive/file.h"
#include "link/diagnosis/limits.h"
#include "link/inputs/search_paths.h"
#include "link/inputs/toolchain.h"
#include "support/error.h"
#include "support/files.h"
#include "support/name_set.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect::link {
namespace {

/// `m` for `libm.so`, and `ws2_32` for `ws2_32.lib`. Empty if the file is not named as a library.
std::string library_name_of(std::string_view file) {
  if (to_lower(file).ends_with(".lib")) return std::string(file.substr(0, file.size() - 4));
  for (const std::string_view suffix : {".dll.a", ".a", ".so", ".dylib", ".tbd"}) {
    if (file.starts_with("lib") && file.ends_with(suffix) && file.size() > 3 + suffix.size()) {
      return std::string(file.substr(3, file.size() - 3 - suffix.size()));
    }
  }
  return "";
}

/// Sanitizers' runtimes and other replacements define much of the C and C++ libraries over again, and Windows'
/// umbrella libraries much of the system's.
bool stands_in_for_others(std::string_view library) {
  return is_among(library,
                  name_set(starting("asan"), starting("hwasan"), starting("lsan"), starting("tsan"), starting("ubsan"),
                           starting("clang_rt"), "c_malloc_debug", starting("m-2"), "mcheck", starting("api-ms-"),
                           starting("mincore"), starting("onecore"), "windowsapp", "g", "g_nano"));
}

class ProviderSearch {
 public:
  ProviderSearch(const Link& link, SymbolSet wanted) : link_(link), wanted_(std::move(wanted)) {
    for (const LinkedFile& file : link.graph.files) {
      if (file.storage) seen_.insert(std::pair(file.storage->stamp().device, file.storage->stamp().inode));
    }
  }

  std::map<std::string_view, Provider> run(const FilePaths& linker_folders) {
    std::set<std::string> own_folders{"."};
    for (const LinkedFile& file : link_.graph.files) {
      const bool is_own = file.storage && !is_toolchain_file(file.path) && !is_absolute_path(file.path);
      if (is_own && !directory_of(file.path).empty()) own_folders.emplace(directory_of(file.path));
    }
    for (const std::string& folder : linker_folders) list(folder, true);
    for (const std::string& folder : own_folders) list(folder, false);
    std::ranges::stable_sort(candidates_, {}, &Candidate::rank);
    candidates_.resize(std::min(candidates_.size(), max_searched_files));
    for (const Candidate& candidate : candidates_) {
      if (wanted_.empty()) break;
      ignoring_damage([&] { search(candidate.provider.path, candidate.provider, true); });
    }
    return std::move(found_);
  }

 private:
  enum class Rank { own_library, runtime, own_object, installed };

  struct Candidate {
    Provider provider;
    Rank rank = Rank::installed;
  };

  void list(const std::string& folder, bool is_searched_by_linker) {
    std::set<std::string> names;
    for (std::string& name : names_in(folder)) names.insert(std::move(name));
    const bool is_installed = is_installed_library(folder) || names.contains("libkernel32.a");
    // A driver spells its folders with many a `..`.
    const std::string plain_folder = is_absolute_path(folder) ? real_path(folder) : folder;
    for (const std::string& name : names) {
      const std::string library = library_name_of(name);
      const std::string path = folder == "." && !is_searched_by_linker ? name : join_path(plain_folder, name);
      if (link_.format() != Format::coff && (name.ends_with(".lib") || name.ends_with(".obj"))) continue;
      if (library.empty()) {
        const bool is_object = !is_searched_by_linker && (name.ends_with(".o") || name.ends_with(".obj"));
        if (is_object) candidates_.push_back({{path}, Rank::own_object});
      } else if (!stands_in_for_others(library)) {
        // Of the two, `-l` takes the shared library.
        const bool has_shared_twin = name.ends_with(".a") && names.contains("lib" + library + ".so");
        if (has_shared_twin && link_.has_libraries && is_searched_by_linker) continue;
        const bool is_runtime =
            is_among(library, name_set("c", "m", "stdc++", "c++", "gcc", "pthread", "dl", "rt", "atomic", "System",
                                       "kernel32", "user32", "gdi32", "advapi32", "shell32", "ole32", "ws2_32"));
        candidates_.push_back({{path, is_searched_by_linker ? library : ""},
                               is_runtime     ? Rank::runtime
                               : is_installed ? Rank::installed
                                              : Rank::own_library});
      }
    }
  }

  bool index_has_wanted_name(Bytes archive) const {
    const std::string_view tables = tables_of_archive(archive);
    return std::ranges::any_of(
        wanted_, [&](std::string_view name) { return tables.find(std::string(name) + '\0') != tables.npos; });
  }

  void search(const std::string& path, const Provider& provider, bool follows_script) {
    const FileStamp stamp = FileStamp::of(path);
    if (!stamp || !seen_.insert(std::pair(stamp.device, stamp.inode)).second) return;
    const auto mapped = MappedFile::open(path, PathOrigin::recorded);
    if (archive::File::matches(mapped->bytes()) && !index_has_wanted_name(mapped->bytes())) return;
    const InputFile input = open_input(path, link_.options, false);
    // glibc's libm.so and libm.a are scripts that name the real libraries.
    if (input.kind == InputFile::Kind::script && follows_script) {
      const TextSource nothing = [](const std::string& /*path*/) { return std::string(); };
      for (const Input& named : Script().read(as_text(mapped->bytes()), path, nothing)) {
        if (named.kind == Input::Kind::file) search(join_path(directory_of(path), named.name), provider, false);
      }
    }
    for (const LinkedFile& file : input.objects) {
      if (target_ != 0 && file.object->target != 0 && file.object->target != target_) return;
      // Bitcode does not show its target, and only some linkers can compile it.
      if (file.object->is_bitcode() && !link_.graph.has_loaded(file.object->kind)) return;
      for (const FileSymbol& symbol : file.object->symbols) {
        const auto name = symbol.definition == Definition::undefined ? wanted_.end() : wanted_.find(symbol.name);
        if (name == wanted_.end()) continue;
        found_.emplace(*name, provider);
        wanted_.erase(name);
      }
    }
  }

  u32 first_target() const {
    const auto has_target = [](const LinkedFile& file) { return file.object->target != 0; };
    const auto first = std::ranges::find_if(link_.graph.files, has_target);
    return first == link_.graph.files.end() ? 0 : first->object->target;
  }

  const Link& link_;
  const u32 target_ = first_target();
  SymbolSet wanted_;
  std::set<std::pair<u64, u64>> seen_;
  std::vector<Candidate> candidates_;
  std::map<std::string_view, Provider> found_;
};

}  // namespace

std::string_view tables_of_archive(Bytes archive) {
  const archive::File file(archive);
  if (file.is_thin() || file.members().empty()) return as_text(archive);
  return as_text(archive.first(static_cast<size_t>(file.members()[0].contents.data() - archive.data())));
}

std::map<std::string_view, Provider> find_providers(const Link& link, const Linker& linker, SymbolSet wanted) {
  if (wanted.empty()) return {};
  return ProviderSearch(link, std::move(wanted)).run(SearchPaths(link.options, linker).folders());
}

}  // namespace inspect::link
