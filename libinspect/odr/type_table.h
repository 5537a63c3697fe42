// Each distinct definition of each name, once.
#pragma once

#include <array>
#include <map>
#include <mutex>

#include "odr/clashes.h"
#include "odr/unit_types.h"

namespace inspect::odr {

/// An input, a binary of it and a unit of that. Threads read them in any order, and reports follow this one.
using Rank = std::array<u32, 3>;

/// Safe to use from several threads.
class TypeTable {
 public:
  /// `target` keeps formats and architectures apart, and `object` is what reports call the unit.
  void add(std::string_view target, Rank rank, const std::string& object, const dwarf::Unit& unit, UnitTypes found);

  void finish(TypeReport& report);

 private:
  struct Seen {
    u64 hash = 0;
    Definition definition;
    /// The lowest few, in order.
    std::vector<Rank> ranks;
    u64 count = 0;
  };

  struct Name {
    std::vector<Seen> definitions;
    bool is_ambiguous = false;
  };

  std::vector<Variant> variants_of(Name& name) const;

  std::mutex mutex_;
  std::map<std::string, std::unordered_map<std::string, Name>, std::less<>> targets_;
  std::map<Rank, std::string> objects_;
};

}  // namespace inspect::odr
