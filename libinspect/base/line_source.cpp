#include "base/line_source.h"

#include "base/address_order.h"
#include "support/error.h"
#include "support/parallel.h"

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
  const std::vector<BatchMember> members = in_address_order(addresses);
  const size_t shares = std::min<size_t>(members.size(), size_t{16} * threads);
  parallel_for(shares, threads, [&](size_t share, unsigned /*worker*/) {
    Question question = settings;
    Answer answer;
    for (size_t place = members.size() * share / shares; place < members.size() * (share + 1) / shares; ++place) {
      question.address = {members[place].address};
      answer.clear();
      if (ignoring_damage([&] { find_code(question, answer); })) sink(members[place].index, question.address, answer);
    }
  });
}

}  // namespace inspect
