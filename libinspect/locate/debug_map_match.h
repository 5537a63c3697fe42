// Whether an object file is the one that was linked. Timestamps cannot say: lld records none, and copying changes them.
#pragma once

#include <unordered_map>

#include "debuginfo/stabs/debug_map.h"
#include "formats/macho/atoms.h"
#include "object/binary.h"
#include "support/hash_table.h"

namespace inspect {

/// An object that a debug map may mean. Safe to use from several threads; methods throw Error on damage.
class ObjectCandidate {
 public:
  explicit ObjectCandidate(BinaryPtr object) : object_(std::move(object)) {}

  const Binary& binary() const { return *object_; }

  /// The symbols that it defines, by address.
  const std::vector<macho::Atom>& atoms() const { return index().atoms; }

  /// Null if it defines no such symbol.
  const macho::Atom* find(std::string_view name) const;

  /// The names of its common symbols, each with the address that stands for it in the object's DWARF.
  const std::unordered_map<std::string_view, u64>& commons() const { return index().commons; }

  struct Match {
    /// For each of the map's symbols, the object's own; null if it has none.
    std::vector<const macho::Atom*> atoms;
    /// The first sign that this is not the object that was linked, or empty.
    std::string difference;
  };

  Match match(const stabs::MapObject& listed, const Binary& image) const;

  /// For the dSYM of a mergeable library. It has no code to compare, so only names and sizes can differ. A static
  /// function gets no atom if the library has another of its name and size.
  Match match_as_dsym(const stabs::MapObject& listed) const;

 private:
  struct NamedAtom {
    std::string_view name;
    /// Clang cannot use a default member initialiser here, since libstdc++ 15 asks for it before this class ends.
    mutable const macho::Atom* atom;
  };

  struct Index {
    std::vector<macho::Atom> atoms;
    HashTable<NamedAtom> by_name;
    /// Every atom of a name that several have.
    std::unordered_multimap<std::string_view, const macho::Atom*> namesakes;
    std::unordered_map<std::string_view, u64> commons;
    /// By section.
    std::vector<Lazy<std::vector<bool>>> editable;
  };

  const Index& index() const;
  std::vector<const macho::Atom*> find_atoms(const stabs::MapObject& listed) const;
  std::vector<const macho::Atom*> atoms_named(std::string_view name) const;
  bool shares_its_entry(const stabs::MapObject& listed, std::span<const macho::Atom* const> found) const;
  std::string compare(const stabs::MapSymbol& function, const macho::Atom& atom, const Binary& image) const;
  std::optional<u64> first_changed_byte(const macho::Atom& atom, u64 size, Bytes linked) const;

  BinaryPtr object_;
  Lazy<Index> index_;
};

}  // namespace inspect
