#include "symbolize/index_lookup.h"

#include "locate/downloads.h"
#include "object/index_binary.h"

namespace inspect {

std::unique_ptr<IndexLookup> IndexLookup::open(Search& search) {
  std::optional<FoundIndex> found = find_index(search);
  return found ? std::make_unique<IndexLookup>(search, std::move(*found)) : nullptr;
}

IndexLookup::IndexLookup(Search& search, FoundIndex found)
    : search_(search),
      found_(std::move(found)),
      // A PDB or a Breakpad file counts from 0, and its binary from the image base.
      source_(index_file_of(*found_.file), search.binary().image_base() - found_.file->image_base()),
      is_final_(found_.provenance.is_complete && (found_.provenance.had_code || !has_code(search.binary()))) {}

Reason IndexLookup::report_damage(const Error& error) const {
  Downloads(search_.context()).distrust(*found_.file);
  // One warning serves for any number of pages.
  search_.warn(fmt::format("the index {} is damaged, so the debug info answers where it cannot", found_.file->name()));
  return make_reason(ReasonCode::bad_input, "{}: {}", found_.file->name(), error.what());
}

IndexLookup::Outcome IndexLookup::find_code(const Question& question, Answer& answer) const {
  try {
    if (!source_.find_code(question, answer)) return Outcome::not_held;
  } catch (const Error& error) {
    answer.clear();
    answer.reason = report_damage(error);
    return Outcome::damaged;
  }
  const bool is_whole = !answer.reason || (answer.reason.code == ReasonCode::no_line && has_place(answer));
  return is_final_ || is_whole ? Outcome::answered : Outcome::doubted;
}

std::vector<u64> IndexLookup::starts_of(std::string_view name) const {
  try {
    return source_.starts_of(name);
  } catch (const Error& error) {
    report_damage(error);
    return {};
  }
}

const Binary* IndexLookup::symbol_holder() const {
  if (found_.file->image_base() != search_.binary().image_base()) return nullptr;
  try {
    found_.file->symbols();
    return found_.file;
  } catch (const Error& error) {
    report_damage(error);
    return nullptr;
  }
}

}  // namespace inspect
