#include "link/diagnosis/measurement.h"

#include <algorithm>
#include <set>

#include "link/inputs/atom_names.h"
#include "support/name_set.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect::link {
namespace {

using SymbolPlaces = std::multimap<std::string_view, const Symbol*>;

SymbolPlaces find_symbols(const Binary& image, const std::set<std::string_view>& names) {
  SymbolPlaces found;
  for (const Symbol& symbol : image.symbols()) {
    if (symbol.kind != SymbolKind::undefined && names.contains(symbol.name())) found.emplace(symbol.name(), &symbol);
  }
  return found;
}

std::optional<u64> distance_between(const Binary& image, std::string_view start, std::string_view end) {
  const SymbolPlaces found = find_symbols(image, {start, end});
  if (!found.contains(start) || !found.contains(end)) return std::nullopt;
  const u64 first = found.find(start)->second->address;
  const u64 last = found.find(end)->second->address;
  // The second symbol may be a size, and not an address.
  return last >= first ? std::optional(last - first) : std::nullopt;
}

/// `name` is a section's, or in Mach-O `SEGMENT,section` or a segment's.
std::optional<u64> size_of_output(const Binary& image, std::string_view name) {
  std::optional<u64> size;
  for (const Section& section : image.sections()) {
    const bool is_named = section.segment.empty()
                              ? section.name == name
                              : section.segment == name || name == fmt::format("{},{}", section.segment, section.name);
    // Apple's linkers move some of __DATA's sections to __DATA_CONST, and their bounds with them.
    const bool has_moved = section.segment == "__DATA_CONST" && name == fmt::format("__DATA,{}", section.name);
    if (is_named || has_moved) size = size.value_or(0) + section.size;
  }
  return size;
}

/// The sizes of the entries whose symbols are in the output. Nothing if that would not show which entries stayed.
std::optional<u64> size_by_symbols(const Binary& image, const Link& link, const Table& table) {
  AtomNames names(link.graph);
  std::map<std::string_view, u64> sizes;
  std::set<std::string_view> wanted{link.entry()};
  for (const u32 entry : table.entries) {
    const Atom& atom = link.graph.atoms[entry];
    if (atom.size == 0 || atom.has(trait::duplicate)) continue;
    if (names.symbols(entry).empty() || !sizes.emplace(names.symbols(entry)[0], atom.size).second) return std::nullopt;
    wanted.insert(names.symbols(entry)[0]);
  }
  const SymbolPlaces found = find_symbols(image, wanted);
  const auto strips_locals = [](const std::string& word) {
    return is_among(word, {"-x", "--discard-all", starting("--retain-symbols")});
  };
  if (!found.contains(link.entry()) || std::ranges::any_of(link.options.without_outputs, strips_locals))
    return std::nullopt;
  u64 bytes = 0;
  for (const auto& [symbol, size] : sizes) {
    if (found.count(symbol) > 1) return std::nullopt;
    bytes += found.count(symbol) * size;
  }
  return bytes;
}

/// The bytes of the lists through which constructors, categories and libraries take effect.
u64 size_of_registrations(const Binary& image) {
  u64 size = 0;
  for (const Section& section : image.sections()) {
    if (is_among(section.name, {".init_array", ".ctors", ".CRT", "__mod_init_func", "__init_offsets", "__objc_catlist",
                                starting("__objc_nl")})) {
      size += section.size;
    }
  }
  return size;
}

/// Whether `after` shows that the file has come into the link.
bool gains_file(const Binary& before, const Binary& after, const LinkedFile& file) {
  if (file.object->kind == ObjectKind::library) {
    const std::string_view name = file.object->soname.empty() ? base_name(file.path) : file.object->soname;
    const Section* strings = after.find_section(".dynstr");
    return strings != nullptr && as_text(after.contents(*strings)).find(name) != std::string_view::npos;
  }
  std::set<std::string_view> names;
  for (const Label& label : file.object->read_labels()) names.insert(label.name);
  for (const FileSymbol& symbol : file.object->symbols) {
    if (symbol.definition == Definition::strong) names.insert(symbol.name);
  }
  const auto strong_count = [&](const Binary& image) {
    return std::ranges::count_if(find_symbols(image, names),
                                 [](const auto& found) { return found.second->binding != Binding::weak; });
  };
  return strong_count(after) > strong_count(before);
}

}  // namespace

std::optional<u64> bytes_in(const Binary* image, const Link& link, const Table& table) {
  if (image == nullptr) return std::nullopt;
  if (table.kind == TableKind::script_symbols) {
    const std::vector<Global>& globals = link.graph.globals;
    const auto distance = distance_between(*image, globals[table.bounds[0]].name, globals[table.bounds[1]].name);
    if (distance) return distance;
  }
  if (table.kind != TableKind::section_bounds && table.kind != TableKind::lookup) {
    return size_by_symbols(*image, link, table);
  }
  if (const std::optional<u64> size = size_of_output(*image, table.output); size && !table.range) return size;
  // A script, or mold's --start-stop, can put the bounds around a section of another name.
  if (const auto distance = distance_between(*image, "__start_" + table.name, "__stop_" + table.name)) return distance;
  return table.range ? std::nullopt : std::optional<u64>(0);
}

void measure_table(const Binary* image, const Collection& collection, size_t table, TableReport& report) {
  const Outcome& outcome = collection.outcomes[table];
  const std::optional<u64> bytes = bytes_in(image, collection.link, collection.tables[table]);
  report.measurement = bytes ? Measurement::measured : Measurement::no_symbols;
  const u64 whole = outcome.kept_payload + outcome.lost_payload;
  // Sorting, and a script's own data or alignment, add padding that the model does not lay out.
  const bool may_be_padded = outcome.lost_count == 0 || (collection.link.script.has_layout && bytes != whole);
  const bool has_same_size = !bytes || bytes == outcome.kept_bytes || bytes == outcome.kept_payload ||
                             (may_be_padded && *bytes >= outcome.kept_payload);
  report.links = true;
  if (bytes) report.kept_bytes = bytes;
  if (report.cause == Cause::unknown || !outcome.is_read || (has_same_size && !outcome.breaks_link())) return;
  const bool is_whole = bytes && *bytes >= whole;
  report.is_overruled = true;
  report.cause = is_whole ? Cause::none : Cause::unknown;
  report.causes = {report.cause};
  report.is_problem = bytes && !is_whole;
  report.fixes.clear();
  report.entries.clear();
  report.unlisted_count = 0;
  report.others.clear();
}

void try_table_fixes(RealLinker& real, const Collection& collection, size_t table, TableReport& report) {
  const Outcome& outcome = collection.outcomes[table];
  std::vector<Fix> kept;
  for (Fix& fix : report.fixes) {
    const RealLinker::Result* fixed = fix.is_only_flags() ? real.try_with({fix.flags}) : nullptr;
    const std::optional<u64> bytes =
        fixed != nullptr ? bytes_in(fixed->image.get(), collection.link, collection.tables[table]) : std::nullopt;
    fix.is_verified = bytes && *bytes >= outcome.kept_payload + outcome.lost_payload;
    if (fixed == nullptr || fix.is_verified || (fixed->links && !bytes)) {
      kept.push_back(std::move(fix));
    } else {
      report.failed_fixes.push_back(
          {.fix = std::move(fix),
           .effect = fixed->links ? FailedFix::Effect::entries_still_lost : FailedFix::Effect::link_fails,
           .message = fixed->links ? "" : fixed->failures[0].message});
    }
  }
  report.fixes = std::move(kept);
}

void try_registration_fixes(RealLinker& real, const Binary* image, const Link& link, RegistrationReport& report) {
  std::set<std::string> left_out;
  for (const Subject& registration : report.registrations) left_out.insert(registration.file);
  const auto has_effect = [&](const Binary& after) {
    if (report.kind == RegistrationKind::tls_callback) return !find_symbols(after, {"_tls_used", "__tls_used"}).empty();
    const auto is_in = [&](const LinkedFile& file) {
      return file.is_loaded() || !left_out.contains(file.name()) || gains_file(*image, after, file);
    };
    const bool has_longer_lists = size_of_registrations(after) > size_of_registrations(*image);
    return (has_longer_lists && left_out.size() == 1) || std::ranges::all_of(link.graph.files, is_in);
  };
  std::vector<Fix> kept;
  for (Fix& fix : report.fixes) {
    const RealLinker::Result* fixed = fix.is_only_flags() ? real.try_with({fix.flags}) : nullptr;
    fix.is_verified = fixed != nullptr && image != nullptr && fixed->image && has_effect(*fixed->image);
    if (fixed == nullptr || fixed->links) kept.push_back(std::move(fix));
  }
  report.fixes = std::move(kept);
}

}  // namespace inspect::link
