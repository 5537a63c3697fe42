// Each kind of line source, opened from what the search finds. A function returns null if the binary has no such home.
#pragma once

#include <memory>

#include "base/line_source.h"

namespace inspect {

class Binary;
class Module;

namespace dwarf {
class ImageContext;
}

std::unique_ptr<LineSource> open_dwarf_source(const Module& module);
std::unique_ptr<LineSource> open_debug_map_source(const Module& module);
std::unique_ptr<LineSource> open_pdb_source(const Module& module);
std::unique_ptr<LineSource> open_stabs_source(const Module& module);
std::unique_ptr<LineSource> open_pclntab_source(const Module& module);
std::unique_ptr<LineSource> open_breakpad_source(const Module& module);

/// For reading the units of the DWARF in `holder`, one of the module's files. The module must outlive it.
std::unique_ptr<dwarf::ImageContext> image_context(const Module& module, const Binary& holder);

/// The DWARF inside one object file, in that object's own image addresses. `object` must outlive the source.
std::unique_ptr<LineSource> open_object_dwarf_source(const Binary& object);

}  // namespace inspect
