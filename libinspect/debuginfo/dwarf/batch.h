#pragma once

#include "base/address_order.h"
#include "debuginfo/dwarf/unit_index.h"

namespace inspect::dwarf {

struct BatchSettings {
  Question question;
  unsigned threads = 1;
  /// Decode each unit's tables into memory that the next unit uses again, which stays in cache and costs no page
  /// faults. Later lookups must then decode the unit anew.
  bool forget_tables = false;
};

/// Unpacks, side by side, the sections that lookups read. The first thread to run out of them does `other_work`.
void unpack_sections(const InfoFile& file, unsigned threads, const std::function<void()>& other_work = nullptr);

/// Reads every unit's abbreviations and first entry side by side. Damage is left for whoever uses the unit.
void open_units(const InfoFile& file, unsigned threads);

/// Takes a unit, and the sorted ranges in which its claim comes first and is not doubted.
using UnitSink = std::function<void(std::span<const AddressRange> ranges, const UnitLookup& unit)>;

/// Decodes each unit that has such ranges into memory that the next reuses. A unit that cannot be read is left out.
void for_each_unit(const LinkedFiles& files, const UnitIndex& units, unsigned threads, const UnitSink& sink);

/// Unpacks the sections that the addresses need side by side, and then answers one unit at a time on each thread.
/// Leaves out the addresses for which a lookup would have to try more than one unit.
void answer_batch(const LinkedFiles& files, const UnitIndex& units, std::span<const ImageAddress> addresses,
                  const BatchSettings& settings, const AnswerSink& sink);

}  // namespace inspect::dwarf
