#include "shipping/whole_dwarf.h"

#include <algorithm>

#include "object/open.h"
#include "support/text.h"

namespace inspect::shipping {
namespace {

/// dsymutil leaves out the lines of assembly, whose DWARF has no functions.
bool is_assembly(const stabs::MapObject& object) {
  const std::string source = to_lower(object.source());
  return source.ends_with(".s") || source.ends_with(".asm");
}

/// The indexes of the map's objects for whose functions `dwarf` has no line at all.
std::vector<size_t> objects_left_out(const BinaryPtr& dwarf, const stabs::DebugMap& map) {
  const Module module(dwarf, SearchContext());
  std::vector<size_t> left_out;
  Answer answer;
  const auto counts = [](const stabs::MapSymbol& symbol) {
    const std::string_view name = symbol.name();
    return symbol.is_function && symbol.size != 0 && !is_toolchain_function(name.substr(name.starts_with('_') ? 1 : 0));
  };
  const auto has_line = [&](const stabs::MapSymbol& symbol) {
    if (!counts(symbol)) return false;
    module.find_code({{*symbol.address}}, answer);
    return has_place(answer) && answer.source == SourceKind::dwarf;
  };
  for (size_t index = 0; index < map.objects().size(); ++index) {
    const stabs::MapObject& object = map.objects()[index];
    if (!is_assembly(object) && std::ranges::any_of(object.symbols, counts) &&
        std::ranges::none_of(object.symbols, has_line))
      left_out.push_back(index);
  }
  return left_out;
}

std::string and_others(size_t count) {
  return count > 1 ? fmt::format(" (and {})", count_of(count - 1, "other object")) : "";
}

class DwarfGatherer {
 public:
  DwarfGatherer(const Module& module, const GatherOptions& options)
      : module_(module), search_(module.search()), options_(options), objects_(search_) {}

  WholeDwarf run() {
    WholeDwarf dwarf;
    std::vector<size_t> left_out;
    if (const Binary* found = module_.dwarf_homes().main()) {
      dwarf.file = open_binary(found->origin());
      dwarf.origin = found == &module_.binary() ? DwarfOrigin::image : DwarfOrigin::dsym;
      if (dwarf.file->macho() == nullptr) fail(ReasonCode::unsupported, "{} is not a Mach-O file", found->name());
      left_out = objects_left_out(dwarf.file, objects_.map());
    } else if (objects_.map().objects().empty()) {
      throw Error(search_.why_no_lines());
    }
    if (dwarf.file == nullptr || !left_out.empty()) {
      const std::vector<bool> is_usable = choose_objects();
      const auto lost = static_cast<size_t>(std::ranges::count(is_usable, false));
      if (dwarf.file == nullptr || lost < left_out.size()) {
        dwarf = gather(is_usable, lost);
        left_out = objects_left_out(dwarf.file, objects_.map());
        std::erase_if(left_out, [&](size_t index) { return !is_usable[index]; });
      }
    }
    if (!left_out.empty()) {
      fall_short(make_reason(ReasonCode::not_covered, "{} lacks the DWARF of {}{}", dwarf.file->name(),
                             objects_.verdict(left_out[0]).home.path, and_others(left_out.size())));
    }
    dwarf.coverage = measure_coverage(Module(dwarf.file, SearchContext()), SourceKind::dwarf, options_.threads);
    return dwarf;
  }

 private:
  void fall_short(const Reason& reason) const {
    if (!options_.allow_partial) throw Error(reason);
    search_.warn(reason.text);
  }

  std::vector<bool> choose_objects() const {
    objects_.judge_all(options_.threads);
    std::vector<bool> is_usable;
    for (size_t index = 0; index < objects_.map().objects().size(); ++index) {
      const ObjectVerdict& verdict = objects_.verdict(index);
      const bool is_forced =
          search_.options().allow_mismatch && verdict.object != nullptr && verdict.object->binary().has_dwarf();
      if (is_forced && !verdict.is_trusted()) search_.warn(verdict.home.verdict() + "; using it");
      is_usable.push_back(verdict.is_trusted() || is_forced);
    }
    return is_usable;
  }

  WholeDwarf gather(const std::vector<bool>& is_usable, size_t lost) const {
    if (lost != 0) {
      const ObjectVerdict& first =
          objects_.verdict(static_cast<size_t>(std::ranges::find(is_usable, false) - is_usable.begin()));
      Reason reason = first.doubt ? first.doubt : first.home.reason();
      reason.text += and_others(lost);
      if (lost == is_usable.size()) throw Error(reason);
      fall_short(reason);
    }
    WholeDwarf dwarf{run_dsymutil(options_.dsymutil, module_.binary(), objects_, is_usable), DwarfOrigin::objects,
                     is_usable.size() - lost};
    if (!dwarf.file->has_dwarf())
      fail("dsymutil gathered no DWARF{}", dwarf.remarks.empty() ? "" : ": " + dwarf.remarks.front());
    return dwarf;
  }

  const Module& module_;
  Search& search_;
  const GatherOptions& options_;
  DebugMapObjects objects_;
};

}  // namespace

WholeDwarf whole_dwarf_of(const Module& module, const GatherOptions& options) {
  return DwarfGatherer(module, options).run();
}

}  // namespace inspect::shipping
