#include <algorithm>
#include <unordered_set>

#include "debuginfo/pdb/address_map.h"
#include "debuginfo/pdb/program.h"
#include "formats/coff/constants.h"
#include "locate/pdb_homes.h"
#include "object/pdb_binary.h"
#include "size/owners.h"
#include "symbolize/pdb_source_names.h"

namespace inspect::size {
namespace {

class PdbClaimer {
 public:
  PdbClaimer(const Binary& image, const Binary& pdb, const Layout& layout, Owners& owners)
      : image_base_(image.image_base()),
        file_(pdb_file_of(pdb)),
        addresses_(pdb_addresses_of(pdb)),
        program_(file_),
        layout_(layout),
        owners_(owners) {}

  /// A compiland is both a unit and an object.
  void claim_compilands() {
    const std::vector<pdb::CompilandEntry>& compilands = file_.compilands();
    for (u64 index = 0; index < file_.contribution_count(); ++index) {
      const pdb::Contribution contribution = file_.contribution(index);
      if (contribution.compiland >= compilands.size()) continue;
      claim_for(compilands[contribution.compiland], contribution.extent);
    }
    // Link-time code generation credits all of the data to `* CIL *`, but each compiland still lists its statics.
    if (std::ranges::count(compilands, "* CIL *", &pdb::CompilandEntry::name) == 0) return;
    for (u32 index = 0; index < compilands.size(); ++index) {
      attempt(owners_.problems, [&] {
        for (const pdb::Variable& variable : program_.compiland(index).variables()) {
          claim_for(compilands[index], extent_of(variable));
        }
      });
    }
  }

  /// Functions and variables know their sizes, so they come before the publics, which do not.
  void claim_symbols() {
    for (u32 index = 0; index < file_.compilands().size(); ++index) {
      attempt(owners_.problems, [&] { claim_inside(program_.compiland(index)); });
    }
    for (const pdb::Variable& variable : program_.globals().variables()) claim_variable(variable);
    const pdb::Globals& globals = program_.globals();
    for (u64 index = 0; index < globals.public_count(); ++index) {
      const pdb::Public symbol = globals.public_at(index);
      const auto contribution = file_.contribution_at(symbol.start);
      // Something static may follow a public, unless the public has its section to itself.
      const bool is_described = described_.contains(symbol.start.key());
      if (is_described || !contribution || (!contribution->is_comdat && !file_.is_stripped())) continue;
      u64 end = u64{contribution->extent.start.offset} + contribution->extent.size;
      if (index + 1 < globals.public_count()) {
        const pdb::Place next = globals.public_at(index + 1).start;
        if (next.section == symbol.start.section) end = std::min<u64>(end, next.offset);
      }
      if (end <= symbol.start.offset) continue;
      claim(owners_.symbols, {symbol.start, static_cast<u32>(end - symbol.start.offset)},
            undecorated(symbol.name, is_x86()));
    }
  }

 private:
  bool is_x86() const { return file_.machine() == coff::machine::x86; }

  void claim(Claims& claims, pdb::Extent extent, std::string_view name) {
    const auto rva = addresses_.rva_of(extent.start);
    if (!rva || extent.size == 0) return;
    const u64 address = image_base_ + *rva;
    claims.add(layout_.part_at(address), {address, address + extent.size}, claims.owner(name));
  }

  void claim_for(const pdb::CompilandEntry& entry, pdb::Extent extent) {
    if (entry.name.starts_with("* ")) return;  // `* Linker *` and the like
    const bool is_member = !entry.library.empty() && entry.library != entry.name;
    claim(owners_.units, extent, entry.name);
    claim(owners_.objects, extent,
          is_member ? fmt::format("{}({})", entry.library, entry.name) : std::string(entry.name));
  }

  pdb::Extent extent_of(const pdb::Variable& variable) const {
    const auto sized = program_.variable_at(variable.start);
    return {variable.start, sized ? static_cast<u32>(sized->size) : 0};
  }

  void claim_inside(const pdb::Compiland& compiland) {
    for (const pdb::FunctionPart& part : compiland.parts()) {
      if (part.function->jumps_to) continue;
      // Overloads share the name in their records, and differ in their publics.
      const std::string_view name = compiland.is_c() || part.number != 0
                                        ? part.function->name
                                        : name_function({&part, 1}, program_.globals(), is_x86()).own;
      claim(owners_.symbols, part.extent, name);
      described_.insert(part.extent.start.key());
    }
    for (const pdb::Variable& variable : compiland.variables()) claim_variable(variable);
  }

  void claim_variable(const pdb::Variable& variable) {
    const pdb::Extent extent = extent_of(variable);
    claim(owners_.symbols, extent, variable.name);
    if (extent.size != 0) described_.insert(variable.start.key());
  }

  u64 image_base_;
  const pdb::File& file_;
  const pdb::AddressMap& addresses_;
  pdb::Program program_;
  const Layout& layout_;
  Owners& owners_;
  std::unordered_set<u64> described_;
};

}  // namespace

void claim_by_pdb(const Module& module, const Layout& layout, Wanted wanted, Owners& owners) {
  const Binary* pdb = find_pdb(module.search());
  if (pdb == nullptr) return;
  with_context(pdb->path(), [&] {
    PdbClaimer claimer(module.binary(), *pdb, layout, owners);
    claimer.claim_compilands();
    if (wanted.symbols) claimer.claim_symbols();
  });
}

}  // namespace inspect::size
