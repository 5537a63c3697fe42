// Joins the DWARF decoder to what it cannot see for itself: other files, and the image's sections and symbols.
#include <algorithm>

#include "debuginfo/dwarf/source.h"
#include "symbolize/module.h"
#include "symbolize/sources.h"
#include "symbolize/symbol_names.h"

namespace inspect {
namespace {

/// An object has been through no linker, so all of its code is there.
class ObjectContext : public dwarf::ImageContext {
 public:
  const DebugSections& supplementary() const override { fail("the object refers to a dwz file"); }
  const DebugSections& split_sections(const dwarf::SplitReference& unit) const override {
    fail("the object's entries are in {}", unit.name);
  }
  bool is_loaded(u64 /*address*/) const override { return true; }
  bool is_kept(AddressRange /*range*/, std::string_view /*name*/) const override { return true; }
  std::optional<AddressRange> padding_around(u64 /*address*/) const override { return std::nullopt; }
};

class ModuleContext : public dwarf::ImageContext {
 public:
  ModuleContext(const Module& module, const Binary& holder)
      : module_(module), layout_(module.binary().sections().empty() ? holder : module.binary()) {
    for (const Section& section : layout_.sections()) {
      if (section.is_code && section.size > main_code_.end - main_code_.begin) main_code_ = section.range();
    }
    is_zero_loaded_ = layout_.section_at({0}) != nullptr;
  }

  const DebugSections& supplementary() const override { return module_.dwarf_homes().supplementary().debug_sections(); }

  const DebugSections& split_sections(const dwarf::SplitReference& unit) const override {
    try {
      return module_.dwarf_homes().split_file(unit).debug_sections();
    } catch (const Error&) {
      // Other tools' layouts have no place for the answer's own reason.
      module_.search().warn(fmt::format(
          "{}: some split DWARF cannot be used, so inlined calls may be missing; see `xinspect where-is-dwarf`",
          module_.binary().name()));
      throw;
    }
  }

  bool is_loaded(u64 address) const override {
    if (address == 0) return is_zero_loaded_;
    return main_code_.contains(address) || layout_.section_at({address}) != nullptr;
  }

  bool is_kept(AddressRange range, std::string_view name) const override {
    if (layout_.kind() == FileKind::object) return true;
    const SymbolIndex& symbols = module_.symbols();
    if (symbols.all().empty() && range.begin == 0)
      fail("with no symbols, code at address 0 cannot be told from code that was dropped");
    if (name.empty()) {
      // Code that is really there does not stop in the middle of a function.
      const SymbolIndex::Match last = symbols.covering({range.end - 1});
      return !last || last.symbol->size == 0 || last.symbol->address + last.symbol->size == range.end;
    }
    // Above 0 a claim stands unless a symbol speaks against it, since statics may have been stripped.
    if (range.begin != 0 && !symbols.covering({range.begin})) return true;
    return std::ranges::any_of(symbols.starting_at({range.begin}), [&](const Symbol* symbol) {
      const bool has_same_size =
          symbol->size == 0 || range.begin == range.end || symbol->size == range.end - range.begin;
      return has_same_size && is_symbol_for(symbol->unprefixed_name(), name);
    });
  }

  std::optional<AddressRange> padding_around(u64 address) const override {
    return module_.symbols().padding_around({address});
  }

 private:
  const Module& module_;
  const Binary& layout_;
  /// Nearly every address is here, which saves a search.
  AddressRange main_code_;
  bool is_zero_loaded_ = false;
};

}  // namespace

std::unique_ptr<dwarf::ImageContext> image_context(const Module& module, const Binary& holder) {
  return std::make_unique<ModuleContext>(module, holder);
}

std::unique_ptr<LineSource> open_dwarf_source(const Module& module) {
  const Binary* holder = module.dwarf_homes().main();
  if (holder == nullptr) return nullptr;
  return dwarf::open_source(holder->name(), holder->debug_sections(), image_context(module, *holder));
}

std::unique_ptr<LineSource> open_object_dwarf_source(const Binary& object) {
  if (!object.has_dwarf()) return nullptr;
  return dwarf::open_source(object.name(), object.debug_sections(), std::make_unique<ObjectContext>());
}

}  // namespace inspect
