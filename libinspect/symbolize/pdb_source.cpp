#include <algorithm>

#include "base/address_order.h"
#include "debuginfo/pdb/address_map.h"
#include "debuginfo/pdb/cursor.h"
#include "formats/coff/constants.h"
#include "locate/pdb_homes.h"
#include "object/pdb_binary.h"
#include "symbolize/first_exit.h"
#include "symbolize/module.h"
#include "symbolize/only_address.h"
#include "symbolize/pdb_source_names.h"
#include "symbolize/sources.h"

namespace inspect {
namespace {

using pdb::Place;

class PdbSource final : public LineSource, public SourceFileTable {
 public:
  /// The module's binary is the PE file, or the PDB itself.
  PdbSource(const Module& module, const Binary& pdb)
      : module_(module),
        image_(module.binary()),
        path_(pdb.path()),
        file_(pdb_file_of(pdb)),
        addresses_(pdb_addresses_of(pdb)),
        program_(file_) {}

  void find_code(const Question& question, Answer& answer) const override {
    pdb::Cursor cursor(program_);
    find_code(question, cursor, Interest::anything, answer);
  }

  void answer_together(std::span<const ImageAddress> addresses, const Question& settings, unsigned threads,
                       const AnswerSink& sink) const override {
    if (addresses.size() <= handful_of_addresses) return;
    // A large batch is usually the whole job. After a small one more may come, so its tables are worth keeping.
    std::vector<Arena> scratch(addresses.size() >= large_batch ? threads : 0);
    std::vector<std::unique_ptr<pdb::Cursor>> cursors(threads);
    share_in_address_order(addresses, threads, [&](std::span<const BatchMember> share, unsigned worker) {
      if (!cursors[worker])
        cursors[worker] = std::make_unique<pdb::Cursor>(program_, scratch.empty() ? nullptr : &scratch[worker]);
      pdb::Cursor& cursor = *cursors[worker];
      Question question = settings;
      Answer answer;
      for (const auto [address, index] : share) {
        question.address = address;
        answer.clear();
        if (ignoring_damage([&] { find_code(question, cursor, Interest::lines, answer); }))
          sink(index, question.address, answer);
      }
    });
  }

  /// A batch keeps only the answers that have a place, so it need not search the publics for the others.
  enum class Interest { anything, lines };

  void find_code(const Question& question, pdb::Cursor& cursor, Interest interest, Answer& answer) const {
    const Section* section = image_.section_at(question.address);
    if (section == nullptr || !section->is_code) return;
    with_context(path_, [&] {
      const auto place = place_of(question.address);
      if (!place) return;
      // The publics can still name the code of a damaged compiland.
      Problems problems;
      bool is_settled = false;
      attempt(problems, [&] {
        is_settled = find_in_compiland(cursor, {place->section, place->offset}, question.folding, interest, answer);
      });
      if (!is_settled && (interest == Interest::anything || has_place(answer)))
        find_public_code(question.address, *place, answer);
      if (!problems.empty()) answer.reason = make_reason(ReasonCode::bad_input, "{}: {}", path_, problems[0]);
      if (!question.folding) answer.folded.clear();
    });
  }

  void find_data(ImageAddress address, Answer& answer) const override {
    with_context(path_, [&] {
      const auto place = place_of(address);
      if (!place) return;
      if (const auto found = program_.variable_at(*place)) {
        answer.frames.push_back({.function = found->variable.name, .plain_name = found->variable.name});
        answer.start = address_of(found->variable.start);
        answer.size = found->size;
      } else if (const auto publics = has_own_section(*place) ? publics_around(*place) : publics_at(place);
                 !publics.empty()) {
        name_from_publics(publics, answer);
      }
      answer.reason = answer.frames.empty()
                          ? Reason{ReasonCode::not_covered, "no variable in the PDB covers this address"}
                          : Reason{ReasonCode::no_line, "a PDB does not record where a variable is declared"};
    });
  }

  std::optional<ImageAddress> find_name(std::string_view name) const override {
    std::vector<u64> found;
    with_context(path_, [&] {
      std::vector<Place> places = program_.globals().named(name);
      if (places.empty() && is_x86()) places = program_.globals().named(fmt::format("_{}", name));
      for (const Place place : places) {
        if (const auto address = address_of(place)) found.push_back(address->value);
      }
    });
    return only_address(name, std::move(found));
  }

  Abilities survey(unsigned /*threads*/) const override {
    const bool has_lines =
        std::ranges::any_of(file_.compilands(), [](const pdb::CompilandEntry& entry) { return entry.lines_size != 0; });
    return {
        .names = has_lines || program_.globals().public_count() != 0, .lines = has_lines, .inlined_calls = has_lines};
  }

  void list_source_files(const SourceFileQuery& query, const SourceRecordSink& sink) const override {
    const auto list = [&](u32 index) {
      ignoring_damage([&] { program_.compiland(index).list_files(query.needs_evidence, sink); });
    };
    if (!query.address) {
      for (u32 index = 0; index < file_.compilands().size(); ++index) list(index);
    } else if (const auto place = place_of(*query.address)) {
      if (const auto contribution = file_.contribution_at(*place)) list(contribution->compiland);
    }
  }

 private:
  bool is_alone() const { return image_.image_format() == Format::pdb; }
  bool is_x86() const { return file_.machine() == coff::machine::x86; }

  [[gnu::always_inline]] std::optional<Place> place_of(ImageAddress address) const {
    return addresses_.place_of(address.value - image_.image_base());
  }

  [[gnu::always_inline]] std::optional<ImageAddress> address_of(Place place) const {
    const auto rva = addresses_.rva_of(place);
    return rva ? std::optional(ImageAddress{image_.image_base() + *rva}) : std::nullopt;
  }

  /// Returns whether the compiland's procedures settle the name, so that the publics need not be asked.
  bool find_in_compiland(pdb::Cursor& cursor, Place place, bool wants_folded, Interest interest, Answer& answer) const {
    const pdb::Compiland* compiland = cursor.move_to(place);
    if (compiland == nullptr) return false;
    const auto parts = cursor.parts_before();
    const bool is_in_function = !parts.empty() && parts[0].extent.contains(place);
    if (is_in_function && parts[0].function->jumps_to) return name_trampoline(parts[0], answer);

    if (is_in_function) cursor.prefetch_calls(*parts[0].function);
    const pdb::SourceLine* line = cursor.line();
    const std::string_view file = line != nullptr ? cursor.file_name(line->file) : std::string_view();
    const auto add_outer_frame = [&](std::string_view function, std::string_view plain_name) {
      Frame& frame = answer.frames.emplace_back();
      frame.function = function;
      frame.plain_name = plain_name;
      frame.file = file;
      frame.line = line != nullptr ? line->line : 0;
      frame.column = line != nullptr ? line->column : 0;
    };
    if (!is_in_function) {
      // Assembly may have lines and no procedure. A function's public says nothing of the padding after it.
      if (file.empty() && interest == Interest::lines) return true;
      if (!file.empty()) add_outer_frame({}, {});
      const auto publics = publics_around(place);
      return publics.empty() || (!parts.empty() && publics[0].start <= parts[0].extent.start);
    }
    try {
      cursor.add_inlined_frames(parts[0], answer.frames);
    } catch (const Error& error) {
      answer.frames.clear();
      answer.reason =
          make_reason(ReasonCode::bad_input, "{}: the inlined calls cannot be read: {}", path_, error.what());
    }
    const pdb::Function& function = *parts[0].function;
    std::string_view name = function.name;
    if (wants_folded || !compiland->is_c()) {
      const PdbNames& names =
          names_.get(parts.data(), [&] { return name_function(parts, program_.globals(), is_x86()); });
      if (!compiland->is_c()) name = names.own;
      if (wants_folded) answer.folded = names.folded;
    }
    add_outer_frame(name, function.name);
    if (const auto start = address_of(function.start)) answer.start = *start;
    if (answer.frames[0].file.empty() && !answer.reason)
      answer.reason = {ReasonCode::no_line, "the PDB has no line for this code"};
    return true;
  }

  bool name_trampoline(const pdb::FunctionPart& trampoline, Answer& answer) const {
    const auto publics = publics_at(trampoline.function->jumps_to);
    if (publics.empty()) return true;
    name_from_publics(publics, answer);
    answer.start = address_of(trampoline.extent.start);
    answer.reason = {ReasonCode::no_line, "the linker's jump to this function, which has no line"};
    return true;
  }

  /// The nearest publics before `place`, unless they are in another input section.
  std::vector<pdb::Public> publics_around(Place place) const {
    auto publics = program_.globals().publics_before(place);
    if (publics.empty() || publics[0].start == place) return publics;
    const auto contribution = file_.contribution_at(place);
    const bool is_near = contribution ? contribution->extent.contains(publics[0].start)
                                      : !file_.has_contributions() && publics[0].start.section == place.section;
    if (!is_near) publics.clear();
    return publics;
  }

  /// A public has no size, and what is static has no public. But a section of its own holds nothing else.
  bool has_own_section(Place place) const {
    const auto contribution = file_.contribution_at(place);
    return contribution && contribution->is_comdat;
  }

  std::vector<pdb::Public> publics_at(std::optional<Place> place) const {
    auto publics = place ? program_.globals().publics_before(*place) : std::vector<pdb::Public>();
    if (!publics.empty() && publics[0].start != *place) publics.clear();
    return publics;
  }

  /// Whether no return lies between `start` and `address`, after which a static function could begin.
  bool runs_on_to(u64 start, ImageAddress address) const {
    const Section& section = *image_.section_at(address);
    const Bytes code = image_.contents(section);
    if (start > address.value || !fits(start - section.address, address.value - start + 1, code.size())) return false;
    // The last instruction may reach past the address.
    constexpr u64 longest_instruction = 16;
    const Bytes rest = code.subspan(start - section.address);
    const Bytes searched = rest.first(std::min<u64>(rest.size(), address.value - start + longest_instruction));
    return address.value - start < bytes_to_first_exit(image_.arch(), searched);
  }

  /// The image's unwind table bounds every function but leaves, and ties later pieces to their function's start.
  std::vector<pdb::Public> publics_of_code(ImageAddress address, Place place) const {
    auto publics = publics_around(place);
    constexpr ImageAddress nowhere;
    const u64 start = (publics.empty() ? nowhere : address_of(publics[0].start).value_or(nowhere)).value;
    const FunctionBounds* before = is_alone() ? nullptr : module_.symbols().bounds_before(address.value);
    const FunctionBounds range = before != nullptr ? *before : FunctionBounds();
    if (address.value < range.end) return start >= range.begin ? publics : publics_at(place_of({range.entry}));
    if (start == nowhere.value || start < range.end) return {};
    if (!is_alone() && !has_own_section(place) && !runs_on_to(start, address)) return {};
    return publics;
  }

  void find_public_code(ImageAddress address, Place place, Answer& answer) const {
    const auto publics = publics_of_code(address, place);
    if (publics.empty()) return;
    name_from_publics(publics, answer);
    if (!answer.frames[0].file.empty()) return;
    answer.reason = {ReasonCode::no_line, file_.is_stripped() ? "the PDB is stripped: it has only public names"
                                                              : "the PDB has only a public name for this code"};
    if (is_alone() && !has_own_section(place))
      answer.reason.text += "; without the binary, this is just the nearest one";
  }

  void name_from_publics(const std::vector<pdb::Public>& publics, Answer& answer) const {
    answer.frames.resize(1);
    answer.frames[0].function = undecorated(publics[0].name, is_x86());
    for (const pdb::Public& other : std::span(publics).subspan(1))
      answer.folded.push_back(undecorated(other.name, is_x86()));
    answer.start = address_of(publics[0].start);
  }

  const Module& module_;
  const Binary& image_;
  const std::string& path_;
  const pdb::File& file_;
  const pdb::AddressMap& addresses_;
  pdb::Program program_;
  pdb::KeyedCache<const pdb::FunctionPart*, PdbNames> names_;
};

}  // namespace

std::unique_ptr<LineSource> open_pdb_source(const Module& module) {
  const Binary* pdb = find_pdb(module.search());
  if (pdb == nullptr) return nullptr;
  return with_context(pdb->path(), [&] { return std::make_unique<PdbSource>(module, *pdb); });
}

}  // namespace inspect
