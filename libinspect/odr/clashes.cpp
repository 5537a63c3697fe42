#include "odr/clashes.h"

#include <algorithm>
#include <set>

#include "debuginfo/dwarf/batch.h"
#include "debuginfo/dwarf/languages.h"
#include "locate/debug_map_objects.h"
#include "object/open.h"
#include "odr/type_table.h"
#include "support/parallel.h"
#include "symbolize/module.h"
#include "symbolize/sources.h"

namespace inspect::odr {
namespace {

using dwarf::Unit;

/// C lets each file give a tag its own meaning, so only C++ is held to the rule.
bool is_cxx(const Unit& unit) {
  const u16 code = unit.root().language;
  return std::ranges::count(dwarf::language::cxx, code) != 0 || code == dwarf::language::objective_cxx;
}

template <typename Test>
bool any_attribute(const Unit& unit, const Test& test) {
  return std::ranges::any_of(unit.abbreviations().all(), [&](const dwarf::Abbreviation& abbreviation) {
    return std::ranges::any_of(unit.abbreviations().attributes(abbreviation), test);
  });
}

/// `-g1` and `-gline-tables-only` describe code and no types.
bool has_only_lines(const Unit& unit) {
  constexpr u16 at_type = 0x49;
  const auto has = [&](u16 name) { return any_attribute(unit, [&](const auto& spec) { return spec.name == name; }); };
  const bool has_code = unit.root().code.high_pc || unit.root().code.ranges;
  const std::string_view producer = unit.text(unit.root().producer);
  if (!has_code || has(at_type) || producer.starts_with("GNU GIMPLE")) return false;
  return !has(dwarf::at::decl_line) || producer.find(" -g1") != producer.npos;
}

/// A linked image may have been stripped of the symbols that would show it.
bool may_have_cxx(const Binary& binary) {
  if (binary.kind() != FileKind::object) return binary.kind() != FileKind::import_stub;
  const auto is_cxx_symbol = [](const Symbol& symbol) {
    const std::string_view name = symbol.unprefixed_name();
    return name.starts_with("_Z") || name.starts_with('?') || name == "__gnu_lto_slim";
  };
  return std::ranges::any_of(binary.symbols(), is_cxx_symbol);
}

/// What reading one binary adds to the report, beside its types.
struct BinaryFindings {
  std::vector<Gap> gaps;
  Problems errors;
  u64 cxx_unit_count = 0;
  bool has_dwarf = false;
};

class DwarfTypeReader {
 public:
  DwarfTypeReader(const Module& module, const Binary& holder, Rank rank, TypeTable& table, BinaryFindings& findings)
      : binary_(module.binary()),
        target_(fmt::format("{} {}",
                            binary_.macho() != nullptr ? 'm'
                            : binary_.elf() != nullptr ? 'e'
                                                       : 'c',
                            binary_.arch().name())),
        rank_(rank),
        table_(table),
        findings_(findings),
        image_(image_context(module, holder)),
        files_(holder.debug_sections(), *image_),
        type_units_(holder.debug_sections(), files_.main(), errors_) {}

  void read(unsigned threads) {
    const dwarf::InfoFile::Directory& directory = files_.main().directory();
    const std::deque<Unit>& older = type_units_.in_own_section();
    const size_t count = directory.offsets.size();
    std::vector<UnitResult> results(count + older.size());
    parallel_for(results.size(), threads, [&](size_t index, unsigned) {
      attempt(results[index].errors, [&] {
        read_unit(index < count ? files_.main().unit_at(directory.offsets[index]) : older[index - count], index,
                  results[index]);
      });
    });
    errors_.insert(errors_.end(), directory.problems.begin(), directory.problems.end());
    std::set<const Unit*> imported;
    std::set<Gap::Cause> causes;
    for (UnitResult& result : results) {
      // A partial unit has no language or name, and takes those of the first unit that imports it.
      while (!result.imports.empty()) {
        const Unit* partial = result.imports.back();
        result.imports.pop_back();
        if (imported.insert(partial).second) attempt(result.errors, [&] { add_types(*partial, result); });
      }
      findings_.cxx_unit_count += result.is_cxx_source ? 1 : 0;
      if (result.gap) causes.insert(*result.gap);
      errors_.insert(errors_.end(), result.errors.begin(), result.errors.end());
    }
    for (const Gap::Cause cause : causes) findings_.gaps.push_back({binary_.name(), cause});
    for (const std::string& error : errors_) findings_.errors.push_back(binary_.name() + ": " + error);
  }

 private:
  struct UnitResult {
    Rank rank{};
    std::string object;
    bool is_cxx_source = false;
    std::optional<Gap::Cause> gap;
    std::vector<const Unit*> imports;
    Problems errors;
  };

  void read_unit(const Unit& outer, size_t index, UnitResult& result) {
    const Unit* split = files_.split_unit(outer);
    const Unit& unit = split != nullptr ? *split : outer;
    if (!is_cxx(unit) || outer.is_module_reference()) return;
    result.is_cxx_source = unit.root().tag != tag::type_unit;
    result.rank = rank_;
    result.object = binary_.name();
    if (binary_.kind() != FileKind::object) {
      const std::string_view name = read_entry({&unit, unit.header().first_entry}).name_text();
      result.rank[2] = static_cast<u32>(index);
      result.object += fmt::format("({})", name.empty() ? "a type unit" : name);
    }
    if (has_only_lines(unit)) result.gap = Gap::Cause::no_types;
    if (split != nullptr && any_attribute(unit, [](const auto& spec) { return spec.form == dwarf::form::ref_sig8; })) {
      result.gap = Gap::Cause::split_type_units;
    }
    add_types(unit, result);
    const dwarf::UnitHeader& header = unit.header();
    unit.file().section(dwarf::SectionId::info).release(header.offset, header.end - header.offset);
  }

  void add_types(const Unit& unit, UnitResult& result) {
    UnitTypes found = read_unit_types(unit, type_units_);
    if (found.unnamed_templates != 0) result.gap = Gap::Cause::simple_template_names;
    // GCC's link-time units import whole compile units, which are read in their own turn.
    for (const Unit* target : found.imports) {
      if (target->root().tag != tag::compile_unit) result.imports.push_back(target);
    }
    table_.add(target_, result.rank, result.object, unit, std::move(found));
  }

  const Binary& binary_;
  std::string target_;
  Rank rank_;
  TypeTable& table_;
  BinaryFindings& findings_;
  Problems errors_;
  std::unique_ptr<dwarf::ImageContext> image_;
  dwarf::LinkedFiles files_;
  TypeUnits type_units_;
};

void read_binary(const BinaryPtr& binary, Rank rank, unsigned threads, const SearchContext& search, TypeTable& table,
                 BinaryFindings& findings) {
  const Module module(binary, search);
  for (const std::string& problem : binary->problems()) findings.errors.push_back(binary->name() + ": " + problem);
  const bool is_object = binary->kind() == FileKind::object;
  const Binary* holder = binary->has_dwarf() ? binary.get() : is_object ? nullptr : module.dwarf_homes().main();
  if (holder != nullptr) {
    findings.has_dwarf = true;
    return DwarfTypeReader(module, *holder, rank, table, findings).read(threads);
  }
  const DebugMapObjects objects(module.search());
  for (size_t index = 0; index < objects.map().objects().size() && !is_object; ++index) {
    const ObjectVerdict& verdict = objects.verdict(index);
    findings.has_dwarf = true;
    if (verdict.home.status != HomeStatus::found || verdict.object == nullptr) {
      findings.errors.push_back(binary->name() + ": " + verdict.home.verdict());
      continue;
    }
    // The object is opened again, so that its DWARF goes when it has been read.
    const Module object(open_binary(verdict.object->binary().origin()), search);
    const Rank own_rank{rank[0], rank[1], static_cast<u32>(index)};
    if (object.binary().has_dwarf()) DwarfTypeReader(object, object.binary(), own_rank, table, findings).read(1);
  }
  if (!findings.has_dwarf && may_have_cxx(*binary)) findings.gaps.push_back({binary->name(), Gap::Cause::no_dwarf});
}

}  // namespace

TypeReport compare_types(size_t input_count, const InputOpener& open, const SearchContext& search) {
  struct InputFindings {
    Problems errors;
    std::vector<BinaryFindings> binaries;
  };
  // The threads share whichever there are many of: the inputs, an archive's members, or an image's units.
  const unsigned threads = available_threads();
  const bool shares_inputs = input_count >= size_t{4} * threads;
  TypeTable table;
  std::vector<InputFindings> inputs(input_count);
  parallel_for(input_count, shares_inputs ? threads : 1, [&](size_t index, unsigned) {
    std::vector<BinaryPtr> binaries;
    attempt(inputs[index].errors, [&] { binaries = open(index, inputs[index].errors); });
    inputs[index].binaries.resize(binaries.size());
    parallel_for(binaries.size(), shares_inputs ? 1 : threads, [&](size_t member, unsigned) {
      const BinaryPtr binary = std::move(binaries[member]);
      BinaryFindings& findings = inputs[index].binaries[member];
      const unsigned unit_threads = shares_inputs || binaries.size() > 1 ? 1 : threads;
      attempt(findings.errors, [&] {
        with_context(binary->name(), [&] {
          read_binary(binary, {static_cast<u32>(index), static_cast<u32>(member), 0}, unit_threads, search, table,
                      findings);
        });
      });
      binary->origin().file->release(binary->origin().bytes);
    });
  });
  TypeReport report;
  bool has_dwarf = false;
  for (InputFindings& input : inputs) {
    std::ranges::move(input.errors, std::back_inserter(report.errors));
    for (BinaryFindings& findings : input.binaries) {
      ++report.binary_count;
      has_dwarf |= findings.has_dwarf;
      report.cxx_unit_count += findings.cxx_unit_count;
      std::ranges::move(findings.gaps, std::back_inserter(report.gaps));
      std::ranges::move(findings.errors, std::back_inserter(report.errors));
    }
  }
  if (!has_dwarf && report.gaps.empty() && report.errors.empty())
    report.errors.emplace_back("no input has DWARF, so no types were compared; compile with -g");
  table.finish(report);
  return report;
}

}  // namespace inspect::odr
