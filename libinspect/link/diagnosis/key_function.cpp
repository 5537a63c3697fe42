#include "link/diagnosis/key_function.h"

#include <algorithm>
#include <set>

#include "link/command/driver_options.h"
#include "link/diagnosis/class_members.h"
#include "link/diagnosis/known_symbols.h"
#include "link/diagnosis/limits.h"
#include "link/inputs/atom_names.h"
#include "object/open.h"
#include "support/error.h"
#include "symbolize/module.h"

namespace inspect::link {
namespace {

class KeyFunctionSearch {
 public:
  KeyFunctionSearch(const Graph& graph, Failure& failure)
      : graph_(graph),
        failure_(failure),
        class_(class_of_table(failure.symbol)),
        name_(class_.substr(class_.rfind(':') + 1)) {}

  void search(const LinkedFile& user) {
    const std::set<std::string> paths = sources_of(user);
    if (paths.empty()) return failure_.notes.push_back({Note::Kind::key_function_needs_debug_info, user.name()});
    std::string path;
    std::shared_ptr<const MappedFile> source;
    std::vector<ClassMembers> definitions;
    for (const std::string& candidate : paths) {
      // A file that was edited since may declare other functions than those that were compiled.
      const FileStamp stamp = FileStamp::of(candidate);
      if (!stamp || stamp.size > max_source_size ||
          stamp.modified_nanoseconds > user.storage->stamp().modified_nanoseconds)
        continue;
      const auto file = MappedFile::open(candidate, PathOrigin::recorded);
      for (ClassMembers& members : find_class_members(as_text(file->bytes()), name_)) {
        definitions.push_back(std::move(members));
        path = candidate;
        source = file;
      }
    }
    if (definitions.size() == 1 && !definitions[0].is_conditional)
      choose(definitions[0], path, as_text(source->bytes()));
  }

 private:
  static std::set<std::string> sources_of(const LinkedFile& file) {
    std::set<std::string> paths;
    const BinaryPtr object = open_binary({.file = file.storage, .bytes = file.bytes, .path = file.path});
    if (object->has_dwarf()) {
      Module(object, SearchContext()).list_source_files({}, [&](const SourceRecord& record) {
        if (paths.size() < max_searched_files) paths.emplace(record.path);
      });
    }
    if (paths.empty() && is_source_file(file.path)) paths.insert(file.path);
    return paths;
  }

  /// It goes by the inputs, since link-time optimisation takes unused functions out of the link's own symbols.
  bool is_defined(const std::string& function) const {
    const auto defines = [&](const FileSymbol& symbol) {
      return symbol.definition != Definition::undefined && symbol.name.find(name_) != symbol.name.npos &&
             readable(symbol.name).starts_with(function + "(");
    };
    return std::ranges::any_of(graph_.files, [&](const LinkedFile& file) {
      return file.is_loaded() && std::ranges::any_of(file.object->symbols, defines);
    });
  }

  /// A function that an input defines is not the key function, or the table would be beside it.
  void choose(const ClassMembers& members, const std::string& path, std::string_view source) {
    SymbolNames candidates;
    std::string place;
    for (const DeclaredFunction& function : members.functions) {
      const bool is_qts = function.name == "Q_OBJECT";
      const std::string name =
          fmt::format("{}::{}{}", class_, function.is_destructor ? "~" : "", is_qts ? "metaObject" : function.name);
      if (is_defined(name)) {
        if (function.is_marked_virtual) return;
        continue;
      }
      const std::string_view before = source.substr(0, static_cast<size_t>(function.name.data() - source.data()));
      if (candidates.empty()) place = fmt::format("{}:{}", path, std::ranges::count(before, '\n') + 1);
      candidates.push_back(name);
      if (is_qts) failure_.other_symbol = path;
      if (function.is_marked_virtual) break;
    }
    failure_.key_functions = std::move(candidates);
    failure_.other_file = place;
  }

  const Graph& graph_;
  Failure& failure_;
  std::string_view class_;
  /// With no namespace.
  std::string_view name_;
};

}  // namespace

void explain_missing_class_table(const Graph& graph, std::string_view symbol, Failure& failure) {
  failure.cause = FailureCause::key_function;
  if (const size_t kind = symbol.find("_ZTI"); kind <= 1) {
    const u32 table = graph.find(std::string(symbol).replace(kind, 4, "_ZTV"));
    if (table != none && graph.globals[table].definition != Definition::undefined) {
      failure.cause = FailureCause::no_rtti;
      failure.other_file = graph.files[graph.globals[table].file].name();
      return;
    }
  }
  const auto needs_it = [&](const LinkedFile& file) {
    return file.is_loaded() && file.storage && file.object->kind == ObjectKind::object &&
           std::ranges::count(file.object->symbols, symbol, &FileSymbol::name) != 0;
  };
  const auto user = std::ranges::find_if(graph.files, needs_it);
  if (user != graph.files.end()) ignoring_damage([&] { KeyFunctionSearch(graph, failure).search(*user); });
}

}  // namespace inspect::link
