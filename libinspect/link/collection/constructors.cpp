#include "link/collection/constructors.h"

#include <algorithm>
#include <set>

#include "support/name_set.h"
#include "support/text.h"

namespace inspect::link {
namespace {

/// Mach-O and 32-bit Windows put one more underscore before every name.
bool is_symbol_among(std::string_view symbol, std::initializer_list<NamePattern> list) {
  return is_among(symbol, list) || (symbol.starts_with('_') && is_among(symbol.substr(1), list));
}

/// The functions in which GCC, Clang and MSVC put the initialisers of a file's variables.
bool is_generated_initializer(std::string_view symbol) {
  return is_symbol_among(symbol,
                         {starting("_GLOBAL__sub_I"), starting("_GLOBAL__I"), starting("_Z41__static_initialization"),
                          starting("__cxx_global_var_init"), starting("??__E")});
}

bool is_iostream_initializer(std::string_view symbol) {
  return is_symbol_among(symbol, {starting("_ZNSt8ios_base4Init")});
}

/// What it takes to build a string or a container, and to destroy it at exit. Writing to a stream is an effect.
bool is_language_support(std::string_view symbol) {
  if (is_symbol_among(symbol,
                      {"_ZSt4cout", "_ZSt4cerr", "_ZSt4clog", starting("_ZNSt3__14cout"), starting("_ZNSt3__14cerr")}))
    return false;
  return is_symbol_among(symbol, {starting("_ZNSt"),
                                  starting("_ZNKSt"),
                                  starting("_ZSt"),
                                  starting("_ZNSa"),
                                  starting("_ZNSs"),
                                  starting("_ZNKSs"),
                                  starting("_ZTVSt"),
                                  starting("_ZTVNSt"),
                                  starting("_ZTISt"),
                                  starting("_ZTVN10__cxxabiv1"),
                                  starting("_Znw"),
                                  starting("_Zna"),
                                  starting("_Zdl"),
                                  starting("_Zda"),
                                  starting("__cxa_"),
                                  starting("__gxx_personality"),
                                  starting("_Unwind_"),
                                  "__dso_handle",
                                  starting("__stack_chk_"),
                                  starting("__aeabi_"),
                                  "_GLOBAL_OFFSET_TABLE_",
                                  "atexit",
                                  "memcmp",
                                  "memcpy",
                                  "memmove",
                                  "memset",
                                  "strlen",
                                  starting("??2@"),
                                  starting("??3@"),
                                  starting("__security_"),
                                  starting("__CxxFrameHandler"),
                                  starting("__asan_"),
                                  starting("__tsan_"),
                                  starting("__ubsan_"),
                                  starting("__gcov_"),
                                  starting("__sanitizer_")});
}

/// The constructors that instrumentation adds to every object.
bool is_instrumentation(std::string_view symbol) {
  return is_symbol_among(symbol,
                         {starting("_sub_I_"), starting("asan.module_ctor"), starting("tsan.module_ctor"),
                          starting("msan.module_ctor"), starting("hwasan.module_ctor"), starting("sancov.module_ctor"),
                          starting("__llvm_gcov_init"), starting("__llvm_profile_init")});
}

class ConstructorReader {
 public:
  ConstructorReader(const Graph& graph, const ObjectFile& member)
      : graph_(graph), member_(member), labels_(member.read_labels()), targets_(member.atoms.size()) {
    for (const Edge& edge : member.read_edges()) {
      const bool is_reference = edge.kind == EdgeKind::relocation && !edge.from.is_symbol;
      if (is_reference && edge.from.index != none && edge.to.index != none)
        targets_[edge.from.index].push_back(edge.to);
    }
  }

  std::optional<std::string_view> find() const {
    for (u32 list = 0; list < member_.atoms.size(); ++list) {
      const Atom& atom = member_.atoms[list];
      // The initialiser of an inline variable or a template's member goes with each file that uses the variable.
      if (!atom.has(trait::constructors) || atom.has(trait::accompanies | trait::link_order)) continue;
      for (const Node function : targets_[list]) {
        const std::string_view name = name_of(function);
        if (is_instrumentation(name)) continue;
        // A function that the source marks as a constructor is there for its effects.
        if (!is_generated_initializer(name) || (reaches_outside(function) && !only_starts_iostream())) return name;
      }
    }
    return std::nullopt;
  }

 private:
  u32 atom_of(Node node) const { return node.is_symbol ? member_.symbols[node.index].atom : node.index; }

  /// A relocation to a static function names only its section, which may hold others. Empty if that leaves it open.
  std::string_view name_of(Node function) const {
    if (function.is_symbol) return member_.symbols[function.index].name;
    std::vector<std::string_view> names;
    for (const Label& label : labels_) {
      if (label.atom == function.index) names.push_back(label.name);
    }
    // Compilers put the function that calls a file's other initialisers after them.
    const auto generated = std::find_if(names.rbegin(), names.rend(), is_generated_initializer);
    if (generated != names.rend() && initializer_count() == 1) return *generated;
    if (std::ranges::all_of(names, is_generated_initializer) && !names.empty()) return names.back();
    if (const auto added = std::ranges::find_if(names, is_instrumentation); added != names.end()) {
      return generated != names.rend() ? *generated : *added;
    }
    return names.size() == 1 ? names[0] : "";
  }

  size_t initializer_count() const {
    u64 count = 0;
    for (const Atom& atom : member_.atoms) {
      if (atom.has(trait::constructors) && !atom.has(trait::accompanies)) count += atom.size / atom.alignment;
    }
    return count;
  }

  /// Whether the function leads to another file's code, or to a variable that the link has a copy of too.
  bool reaches_outside(Node function) const {
    std::vector<bool> is_seen(member_.atoms.size());
    for (std::vector<Node> stack{function}; !stack.empty();) {
      const Node node = stack.back();
      stack.pop_back();
      if (node.is_symbol && is_outside(member_.symbols[node.index])) return true;
      const u32 atom = atom_of(node);
      if (atom == none || is_seen[atom]) continue;
      is_seen[atom] = true;
      stack.insert(stack.end(), targets_[atom].begin(), targets_[atom].end());
    }
    return false;
  }

  bool is_outside(const FileSymbol& symbol) const {
    if (is_language_support(symbol.name)) return false;
    if (symbol.definition == Definition::undefined) return true;
    const u32 global = graph_.find(symbol.name);
    const bool is_variable = symbol.atom != none && !member_.atoms[symbol.atom].has(trait::code) &&
                             !is_symbol_among(symbol.name, {starting("_ZT"), starting("DW.ref."), starting("??_")});
    return is_variable && global != none && graph_.globals[global].is_defined_here();
  }

  /// Without -ffunction-sections an initialiser shares its section with every other function, and so seems to lead
  /// to all that they use. The one that <iostream> adds is known by its own relocations: it touches one variable.
  bool only_starts_iostream() const {
    std::set<u64> variables;
    bool starts_iostream = false;
    for (const Label& label : labels_) {
      if (!is_generated_initializer(label.name)) continue;
      for (const Reference& reference : member_.read_references_of(label.name)) {
        if (reference.symbol.empty()) variables.insert(reference.offset);
        if (!reference.symbol.empty() && !is_language_support(reference.symbol)) return false;
        starts_iostream |= is_iostream_initializer(reference.symbol);
      }
    }
    return starts_iostream && variables.size() <= 1;
  }

  const Graph& graph_;
  const ObjectFile& member_;
  const std::vector<Label> labels_;
  /// By atom: what it refers to.
  std::vector<std::vector<Node>> targets_;
};

}  // namespace

std::optional<std::string_view> find_registering_constructor(const Graph& graph, const ObjectFile& member) {
  if (std::ranges::none_of(member.atoms, [](const Atom& atom) { return atom.has(trait::constructors); }))
    return std::nullopt;
  return ConstructorReader(graph, member).find();
}

bool has_own_constructors(const ObjectFile& library) {
  const u64 pointer_size = (library.target & 1) != 0 ? 8 : 4;
  const bool has_crtbegin = std::ranges::count(library.symbols, "__cxa_finalize", &FileSymbol::name) > 0;
  return std::ranges::any_of(library.atoms, [&](const Atom& atom) {
    return atom.section == ".init_array" && atom.size > (has_crtbegin ? pointer_size : 0);
  });
}

}  // namespace inspect::link
