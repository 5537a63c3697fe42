#pragma once

#include <memory>

#include "base/line_source.h"
#include "debuginfo/dwarf/image_context.h"

namespace inspect::dwarf {

/// The source that open_source() gives is also one of these.
class UnitFunctions {
 public:
  /// The names of the functions that are defined in the source file of the code at the address. Null if that is not
  /// known, as for a unit in which link-time optimisation has put several files' code.
  virtual const std::vector<std::string_view>* functions_beside(ImageAddress address) const = 0;

  /// The base name of each unit's source file, sorted.
  virtual std::vector<std::string_view> unit_names() const = 0;

 protected:
  ~UnitFunctions() = default;
};

/// Lookups in the DWARF of `sections`, which must outlive the source. Its reasons start with `file_name`.
std::unique_ptr<LineSource> open_source(std::string file_name, const DebugSections& sections,
                                        std::unique_ptr<const ImageContext> image);

/// Unpacks the sections that lookups read. `.debug_info` keeps one thread busy for longer than the rest keep another,
/// which then does `other_work`.
void unpack_ahead(const DebugSections& sections, unsigned threads, const std::function<void()>& other_work);

}  // namespace inspect::dwarf
