#include "odr/unit_types.h"

#include <algorithm>
#include <unordered_set>

#include "debuginfo/dwarf/entry_walk.h"
#include "odr/layout_reader.h"
#include "odr/type_names.h"
#include "support/input_limits.h"

namespace inspect::odr {
namespace {

class TypeLister {
 public:
  TypeLister(const dwarf::Unit& unit, const TypeUnits& type_units)
      : unit_(unit), type_units_(type_units), layouts_(unit, type_units) {}

  UnitTypes list() {
    find_scopes();
    name_by_typedefs();
    for (Scope& scope : scopes_) {
      if (scope.tag == tag::namespace_entry || scope.tag == tag::module) continue;
      const Entry entry = read_entry({&unit_, scope.offset});
      add(scope, entry, entry);
    }
    for (Scope& scope : distant_typedefs_) {
      const Entry alias = read_entry({&unit_, scope.offset});
      const Entry type = type_units_.follow(alias, alias.type);
      const bool is_type = is_record(type.tag) || type.tag == tag::enumeration_type;
      if (is_type && !type.name && !type.specification && !LayoutReader::is_member_function_pointer(type))
        add(scope, alias, type);
    }
    return std::move(found_);
  }

 private:
  static constexpr size_t top_level = ~size_t{0};
  static constexpr size_t in_function = top_level - 1;

  /// A namespace or a type outside every function.
  struct Scope {
    u64 offset = 0;
    u16 tag = 0;
    size_t parent = top_level;
    /// The name that a typedef gives to a type which has none.
    std::string_view alias;
    std::optional<bool> has_linkage;
    std::string qualified;
    std::string key;
  };

  /// `declared` is the entry of this unit that gives the place.
  void add(Scope& scope, const Entry& declared, const Entry& entry) {
    if (entry.is_declaration || !entry.size || entry.signature || !has_linkage(scope, 0)) return;
    UnitTypes::Type type{scope.key, layouts_.read(entry), declared.file};
    type.definition.name = scope.qualified;
    type.definition.line = declared.line.number;
    const auto [known, is_new] = by_key_.emplace(scope.key, found_.types.size());
    if (is_new) {
      found_.types.push_back(std::move(type));
    } else if (UnitTypes::Type& first = found_.types[known->second];
               first.definition.hash() != type.definition.hash()) {
      first.is_ambiguous = true;
    }
  }

  void find_scopes() {
    std::vector<size_t> open;
    for (dwarf::EntryWalk walk(unit_, unit_.entries()); !walk.at_end();) {
      const u64 offset = walk.offset();
      const dwarf::Abbreviation* entry = walk.next();
      if (entry == nullptr) {
        if (!open.empty()) open.pop_back();
        continue;
      }
      walk.skip_attributes(*entry);
      const size_t inner = open.empty() ? top_level : note(offset, entry->tag, open.back());
      if (entry->has_children) open.push_back(inner);
    }
  }

  /// Returns the scope of the entry's children.
  size_t note(u64 offset, u16 code, size_t parent) {
    const bool is_type = is_record(code) || code == tag::enumeration_type;
    if (parent == in_function) {
      if (is_type) local_names_.insert(read_entry({&unit_, offset}).name_text());
    } else if (is_type || code == tag::namespace_entry || code == tag::module) {
      scopes_.push_back({.offset = offset, .tag = code, .parent = parent});
      return scopes_.size() - 1;
    } else if (code == tag::type_alias) {
      typedefs_.emplace_back(offset, parent);
    } else if (code == tag::imported_unit) {
      const dwarf::EntryReference target = unit_.reference(read_entry({&unit_, offset}).import);
      if (target.unit != nullptr) found_.imports.push_back(target.unit);
    }
    return in_function;
  }

  Scope* scope_at(dwarf::EntryReference place) {
    const auto found = std::ranges::lower_bound(scopes_, place.offset, {}, &Scope::offset);
    return place.unit == &unit_ && found != scopes_.end() && found->offset == place.offset ? &*found : nullptr;
  }

  /// `typedef struct { … } Point` gives the structure that name for linkage.
  void name_by_typedefs() {
    for (const auto& [offset, parent] : typedefs_) {
      const Entry alias = read_entry({&unit_, offset});
      Scope* target = scope_at(unit_.reference(alias.type));
      const bool is_stand_in = target != nullptr && read_entry({&unit_, target->offset}).signature;
      if (is_stand_in || alias.type.form == dwarf::form::ref_sig8) {
        distant_typedefs_.push_back({.offset = offset, .tag = alias.tag, .parent = parent});
      } else if (target != nullptr && target->parent == parent && target->alias.empty()) {
        target->alias = alias.name_text();
      }
    }
  }

  bool has_linkage(Scope& scope, unsigned depth) {
    if (!scope.has_linkage) {
      scope.has_linkage = false;  // which also ends a cycle
      scope.has_linkage = depth < limits::scope_depth && find_name(scope, depth);
    }
    return *scope.has_linkage;
  }

  bool find_name(Scope& scope, unsigned depth) {
    Entry entry = read_entry({&unit_, scope.offset});
    // GCC may define a type at the top level, and declare it in its scope.
    if (entry.specification) {
      Scope* declared = scope_at(unit_.reference(entry.specification));
      if (declared == nullptr || !has_linkage(*declared, depth + 1)) return false;
      return copy_name(*declared, scope);
    }
    Scope* parent = scope.parent == top_level ? nullptr : &scopes_[scope.parent];
    if (parent != nullptr && !has_linkage(*parent, depth + 1)) return false;
    if (scope.tag == tag::module) return parent == nullptr || copy_name(*parent, scope);
    if (entry.signature && !entry.name) entry = type_units_.follow(entry, entry.signature);
    const std::string_view name = entry.name ? entry.name_text() : scope.alias;
    if (name.empty() || is_private(entry, name)) return false;
    const bool is_nested = parent != nullptr && !parent->key.empty();
    layouts_.spend(2 * (name.size() + (is_nested ? parent->qualified.size() : 0)) / 16);
    scope.qualified = is_nested ? fmt::format("{}::{}", parent->qualified, name) : std::string(name);
    scope.key = is_nested ? fmt::format("{}::{}", parent->key, canonical_name(name)) : canonical_name(name);
    return true;
  }

  bool copy_name(const Scope& from, Scope& to) {
    layouts_.spend(from.qualified.size() / 8);
    to.qualified = from.qualified;
    to.key = from.key;
    return true;
  }

  bool is_private(const Entry& entry, std::string_view name) {
    if (entry.tag == tag::namespace_entry) return false;
    // Compilers make up types for blocks and for the frames of coroutines.
    const std::string_view bare = without_arguments(name);
    const bool is_made_up = entry.is_artificial || bare.starts_with("__block_") || bare.find('.') != bare.npos ||
                            LayoutReader::is_member_function_pointer(entry);
    if (is_made_up || entry.is_objective_c || names_private_type(name)) return true;
    if (bare.size() == name.size()) {
      const bool lacks_arguments = is_record(entry.tag) && layouts_.has_template_parameters(entry);
      found_.unnamed_templates += lacks_arguments ? 1 : 0;
      return lacks_arguments;
    }
    // Clang names a function's own type, as an argument, with nothing to show that it is local.
    return !local_names_.empty() && has_argument(name, [&](std::string_view word) {
      return local_names_.contains(word) && !is_qualified(name, word);
    });
  }

  /// `word` is a part of `name`.
  static bool is_qualified(std::string_view name, std::string_view word) {
    return word.data() != name.data() && word.data()[-1] == ':';
  }

  const dwarf::Unit& unit_;
  const TypeUnits& type_units_;
  LayoutReader layouts_;
  std::vector<Scope> scopes_;
  /// The offset and the scope of each.
  std::vector<std::pair<u64, size_t>> typedefs_;
  /// The typedefs whose types are in type units.
  std::vector<Scope> distant_typedefs_;
  std::unordered_map<std::string_view, size_t> by_key_;
  std::unordered_set<std::string_view> local_names_;
  UnitTypes found_;
};

}  // namespace

UnitTypes read_unit_types(const dwarf::Unit& unit, const TypeUnits& type_units) {
  return TypeLister(unit, type_units).list();
}

}  // namespace inspect::odr
