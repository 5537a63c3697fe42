#include "base/line_source.h"

#include "base/address_order.h"
#include "support/error.h"

namespace inspect {

std::string_view name_of(Match match) {
  switch (match) {
    case Match::proven: return "proven";
    case Match::unverified: return "unverified";
    case Match::doubtful: return "doubtful";
  }
  return {};
}

std::string_view name_of(SourceKind kind) {
  switch (kind) {
    case SourceKind::dwarf: return "dwarf";
    case SourceKind::debug_map: return "debug-map";
    case SourceKind::pdb: return "pdb";
    case SourceKind::stabs: return "stabs";
    case SourceKind::pclntab: return "pclntab";
    case SourceKind::breakpad: return "breakpad";
    case SourceKind::symbols: return "symbols";
    case SourceKind::none: break;
  }
  return {};
}

void LineSource::answer_together(std::span<const ImageAddress> addresses, const Question& settings, unsigned threads,
                                 const AnswerSink& sink) const {
  if (addresses.size() <= handful_of_addresses) return;
  share_in_address_order(addresses, threads, [&](std::span<const BatchMember> share, unsigned /*worker*/) {
    Question question = settings;
    Answer answer;
    for (const auto [address, index] : share) {
      question.address = address;
      answer.clear();
      if (ignoring_damage([&] { find_code(question, answer); })) sink(index, question.address, answer);
    }
  });
}

}  // namespace inspect
