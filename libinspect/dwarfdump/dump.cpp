#include "dwarfdump/dump.h"

#include <array>

#include "dwarfdump/blame.h"
#include "dwarfdump/lines.h"
#include "dwarfdump/scopes.h"
#include "dwarfdump/verify.h"
#include "support/text.h"
#include "symbolize/addresses.h"

namespace inspect::dwarfdump {
namespace {

std::string language_name(u64 code) {
  // Codes that were assigned after Debian's libdwarf was released, and the one that all assemblers borrow from MIPS.
  constexpr std::array<std::pair<u64, const char*>, 10> newer{{{0x26, "Kotlin"},
                                                               {0x27, "Zig"},
                                                               {0x28, "Crystal"},
                                                               {0x2a, "C++17"},
                                                               {0x2b, "C++20"},
                                                               {0x2c, "C17"},
                                                               {0x2d, "Fortran18"},
                                                               {0x30, "HIP"},
                                                               {0x31, "Assembly"},
                                                               {0x8001, "Assembly"}}};
  for (const auto& [known, name] : newer) {
    if (known == code) return name;
  }
  const char* constant = nullptr;
  if (code > 0xffff || LIBDWARF(dwarf_get_LANG_name)(static_cast<unsigned>(code), &constant) != DW_DLV_OK) {
    return fmt::format("language {:#x}", code);
  }
  std::string name = constant + std::string_view("DW_LANG_").size();
  constexpr std::string_view pluses = "_plus_plus_";
  if (const size_t at = name.find(pluses.substr(0, pluses.size() - 1)); at != std::string::npos) {
    name.replace(at, pluses.size(), "++");
  }
  return name;
}

UnitSummary summarise(const Unit& unit) {
  const Entry root = unit.root();
  const auto text = [&](u16 name) { return std::string((root.find(name) ? root : unit.skeleton()).text(name)); };
  const auto language = root.number(DW_AT_language);
  const auto split = unit.split_reference();
  return {.name = root.find(DW_AT_name) || !split ? text(DW_AT_name) : std::string(split->name),
          .directory = text(DW_AT_comp_dir),
          .producer = text(DW_AT_producer),
          .language = language ? language_name(*language) : "",
          .version = unit.header.version,
          .holder = (unit.split_file != nullptr ? *unit.split_file : unit.file).binary().name()};
}

/// The end of a range may be the end of its section, so it is converted by way of the byte before it.
u64 shown_address(const Binary& binary, u64 address, bool is_end) {
  const u64 step = is_end ? 1 : 0;
  return to_file_address(binary, {address - step}).value + step;
}

class Inspection {
 public:
  Inspection(const Module& module, const Request& request, Listener& listener)
      : module_(module), request_(request), listener_(listener), verifier_(module) {}

  void read_part(const Part& part) {
    if (request_.lookup && !request_.wants_verification && !part.own_address(*request_.lookup)) return;
    guard({*part.file}, [&] {
      const std::unique_ptr<File> supplement = part.moves ? nullptr : open_supplement();
      File file(*part.file, false);
      if (supplement != nullptr) file.set_supplement(*supplement);
      read_units(part, file);
      if (supplement != nullptr && request_.wants_verification) read_units(part, *supplement);
    });
  }

  void finish() {
    if (!request_.wants_verification) return;
    Problems disagreements;
    const Verification totals = verifier_.finish(disagreements);
    for (const std::string& text : disagreements) listener_.on_finding(Finding::disagreement, text);
    listener_.on_verified(totals);
  }

 private:
  /// What a finding is about.
  struct Place {
    const Binary& file;
    std::string detail;
  };

  void report(const Place& place, const std::string& failure) {
    const std::string where = place.file.name() + place.detail;
    if (!blame_.is_libdwarf_limit(failure, place.file)) {
      return listener_.on_finding(Finding::damage, where + ": " + failure);
    }
    listener_.on_finding(Finding::limit,
                         fmt::format("{}: {} does not know something here, which need not be a fault of the file ({})",
                                     where, library_name(), trim(failure)));
  }

  /// Damage stays local: the rest of the unit, or the next unit, is still read.
  void guard(const Place& place, const std::function<void()>& action) {
    try {
      action();
    } catch (const Error& error) {
      report(place, error.what());
    }
  }

  /// Null, with a finding, if the search has no file to give.
  const Binary* located(const std::function<const Binary&()>& search) {
    try {
      return &search();
    } catch (const Error& error) {
      listener_.on_finding(Finding::missing, error.what());
      return nullptr;
    }
  }

  std::unique_ptr<File> open_supplement() {
    const DwarfHomes& homes = module_.dwarf_homes();
    if (!homes.needs_supplementary()) return nullptr;
    const Binary* binary = located([&]() -> const Binary& { return homes.supplementary(); });
    return binary != nullptr ? std::make_unique<File>(*binary, false) : nullptr;
  }

  void attach_split_unit(Unit& unit) {
    const auto reference = unit.part.moves ? std::nullopt : unit.split_reference();
    if (!reference) return;
    const Binary* binary = located([&]() -> const Binary& { return module_.dwarf_homes().split_file(*reference); });
    if (binary == nullptr) return;
    guard({*binary}, [&] {
      // Only the last is kept: the next unit is either in the same package or in a file of its own.
      if (split_file_ == nullptr || &split_file_->binary() != binary)
        split_file_ = std::make_unique<File>(*binary, true);
      unit.attach_split_unit(*split_file_);
    });
  }

  void read_units(const Part& part, const File& file) {
    for (const UnitHeader& header : file.units()) {
      const Place place{file.binary(), fmt::format(": unit at {:#x}", header.root_offset)};
      guard(place, [&] {
        Unit unit(part, file, header);
        read_unit(unit, place);
      });
    }
    if (!file.stopped_by().empty()) {
      report({file.binary(), fmt::format(": from unit {} on", file.units().size() + 1)}, file.stopped_by());
    }
  }

  void read_unit(Unit& unit, const Place& unit_place) {
    const u16 tag = unit.skeleton().tag();
    const bool has_code = tag == DW_TAG_compile_unit || tag == DW_TAG_skeleton_unit;
    const bool is_listed = has_code && (!request_.lookup || covers(unit, *request_.lookup));
    if (!is_listed && !request_.wants_verification) return;
    attach_split_unit(unit);
    const Place place = unit.split_file != nullptr ? Place{unit.split_file->binary()} : unit_place;

    std::optional<LineTable> table;
    if (has_code && (request_.wants_rows || request_.wants_verification)) {
      guard({unit_place.file, unit_place.detail + ": line table"}, [&] { table.emplace(unit); });
    }
    Problems problems;
    std::vector<Scope> scopes;
    if (is_listed && request_.lookup) guard(place, [&] { scopes = scopes_at(unit, *request_.lookup, problems); });
    if (is_listed) list(unit, table && request_.wants_rows ? table->rows() : std::vector<Row>(), std::move(scopes));
    if (request_.wants_verification) {
      if (table) verifier_.add_rows(table->rows());
      guard(place, [&] { verifier_.add_entries(unit, problems); });
    }
    for (const std::string& problem : problems) report(place, problem);
  }

  void list(const Unit& unit, std::vector<Row> rows, std::vector<Scope> scopes) {
    const Binary& binary = module_.binary();
    for (Row& row : rows) row.address = shown_address(binary, row.address, row.ends_sequence);
    for (Scope& scope : scopes) {
      for (AddressRange& range : scope.ranges) {
        range = {shown_address(binary, range.begin, false), shown_address(binary, range.end, true)};
      }
    }
    listener_.on_unit(summarise(unit), rows, scopes);
  }

  const Module& module_;
  const Request& request_;
  Listener& listener_;
  Verifier verifier_;
  Blame blame_;
  std::unique_ptr<File> split_file_;
};

}  // namespace

std::string library_name() { return fmt::format("libdwarf {}", LIBDWARF(dwarf_package_version)()); }

void inspect_dwarf(const Module& module, std::span<const Part> parts, const Request& request, Listener& listener) {
  Inspection inspection(module, request, listener);
  for (const Part& part : parts) inspection.read_part(part);
  inspection.finish();
}

}  // namespace inspect::dwarfdump
