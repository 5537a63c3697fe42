#include "images/symbol_files.h"

#include <algorithm>

namespace inspect {

std::vector<SymbolFiles::Entry> SymbolFiles::read() const {
  std::vector<Entry> files;
  // Each STT_FILE symbol comes before the local symbols of its file.
  const auto add_from = [&](const Binary& binary) {
    std::string_view file;
    for (const Symbol& symbol : binary.symbols()) {
      const bool has_place = symbol.section != Symbol::no_section;
      if (symbol.kind == SymbolKind::marker) {
        if (!has_place) file = symbol.name();
      } else if (symbol.binding == Binding::local && has_place && !file.empty()) {
        files.emplace_back(symbol.address, file);
      }
    }
  };
  ignoring_damage([&] {
    add_from(module_.binary());
    for (const Binary* holder : module_.symbol_holders()) add_from(*holder);
  });
  std::sort(files.begin(), files.end());
  return files;
}

std::string_view SymbolFiles::file_of(ImageAddress start) const {
  const auto symbols = module_.symbols().starting_at(start);
  if (symbols.empty() || symbols.front()->binding != Binding::local) return {};
  if (module_.binary().image_format() != Format::elf) return {};
  const auto found = std::ranges::equal_range(files_.get([&] { return read(); }), start.value, {}, &Entry::first);
  // Folded functions share an address and not a file.
  return !found.empty() && found.front() == found.back() ? found.front().second : std::string_view();
}

}  // namespace inspect
