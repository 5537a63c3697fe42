#include "link/inputs/made_objects.h"

#include <cctype>

#include "formats/elf/symbols.h"
#include "support/error.h"
#include "support/files.h"

namespace inspect::link {
namespace {

class CreatedObject : public ObjectFile {
 public:
  explicit CreatedObject(const CreatedSection& section) {
    const u64 size = FileStamp::of(section.path).size;
    atoms.push_back({.section = keep(section.name), .size = size, .traits = trait::allocated | trait::retain});
  }
};

/// Its symbols are named after the path, as the command spells it.
class RawDataObject : public ObjectFile {
 public:
  RawDataObject(std::string name, u64 size) {
    std::ranges::replace_if(name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
    atoms.push_back({.section = ".data", .size = size, .traits = trait::allocated | trait::writable | trait::ordinary});
    for (const std::string_view end : {"start", "end", "size"}) {
      symbols.push_back({.name = keep(fmt::format("_binary_{}_{}", name, end)),
                         .atom = end == "size" ? none : 0,
                         .definition = Definition::strong});
    }
  }

  std::vector<Label> read_labels() const override { return {{0, symbols[0].name}, {0, symbols[1].name}}; }
};

/// Each global symbol of an image, as an absolute one.
class AddressesObject : public ObjectFile {
 public:
  explicit AddressesObject(Bytes bytes) {
    const elf::SymbolTable table = elf::SymbolTable::full(elf::File(bytes));
    for (u64 index = 1; index < table.size(); ++index) {
      const elf::Symbol symbol = table[index];
      if (symbol.binding == elf::stb::local || symbol.section == elf::shn::undef) continue;
      const Definition definition = symbol.binding == elf::stb::weak ? Definition::weak : Definition::strong;
      symbols.push_back({.name = symbol.name(), .definition = definition});
    }
  }
};

}  // namespace

ObjectPtr make_created_section(const CreatedSection& section) { return std::make_shared<CreatedObject>(section); }

std::optional<LinkedFile> make_input(const Input& input, const SearchPaths& paths) {
  if (input.state.gives_only_symbols && !is_file(input.name)) return std::nullopt;
  LinkedFile file{.path = paths.find(input)};
  with_context(file.path, [&] {
    if (input.state.is_raw_data) {
      file.object = std::make_shared<RawDataObject>(input.name, FileStamp::of(file.path).size);
      return;
    }
    file.storage = MappedFile::open(file.path, PathOrigin::recorded);
    file.object = std::make_shared<AddressesObject>(file.storage->bytes());
  });
  return file;
}

}  // namespace inspect::link
