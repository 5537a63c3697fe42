// One binary with all of its line sources. Each source is opened when those before it have no line for an address.
#pragma once

#include <array>
#include <map>

#include "base/described_calls.h"
#include "base/line_source.h"
#include "base/source_files.h"
#include "locate/dwarf_homes.h"
#include "symbolize/aliases.h"
#include "symbolize/index_lookup.h"
#include "symbolize/symbol_index.h"

namespace inspect {

/// Safe to use from several threads.
class Module {
 public:
  Module(BinaryPtr binary, SearchContext context);

  const Binary& binary() const { return search_.binary(); }
  Search& search() const { return search_; }
  const DwarfHomes& dwarf_homes() const { return dwarf_homes_; }
  const SymbolIndex& symbols() const;
  /// The other files that symbols() reads.
  std::vector<const Binary*> symbol_holders() const;
  /// Null if no index is in use.
  const IndexLookup* index() const;

  /// These never throw Error: damage, like every other failure, becomes the answer's reason.
  void find_code(const Question& question, Answer& answer) const;
  void find_data(ImageAddress address, Answer& answer) const;

  /// The calls that the function around the address makes, if the debug info describes them and can be read.
  std::optional<FunctionCalls> calls_of(ImageAddress address) const;

  /// Where a function or variable starts. Throws if the name is unknown, or is that of several.
  ImageAddress find_name(std::string_view name) const;

  /// From the debug info, and never from an index. It never throws Error.
  void list_source_files(const SourceFileQuery& query, const SourceRecordSink& sink) const;

  /// Gives `sink` the answers that are faster to find together. See Batch.
  void answer_together(std::span<const ImageAddress> addresses, const Question& settings, unsigned threads,
                       const AnswerSink& sink) const;

  struct Run {
    u64 end = 0;
    /// If the part gave the answer: only its own changes come before this address. Otherwise 0.
    u64 limit_of_part = 0;
  };

  // For making an index. These use none, and leave paths as they are recorded.
  /// The parts of the best source. See LineSource::for_each_part().
  void for_each_part(unsigned threads, const PartSink& sink) const;
  /// As find_code(). `part` is one that covers the address, or is null.
  void find_as_recorded(const Question& question, const LineSource* part, Answer& answer) const;
  /// The same, and returns an address below which the answer stays as it is.
  Run find_run(const Question& question, const LineSource* part, Answer& answer) const;

  struct Survey {
    SourceKind source = SourceKind::none;
    Abilities abilities;
    /// Damage that stopped the source from being read.
    std::string problem;
  };

  /// Tries every home, for the record in search(). Lists the sources that the binary has, best first.
  std::vector<Survey> survey(unsigned threads) const;

 private:
  static constexpr size_t source_count = 6;

  const LineSource* source(size_t index) const;
  size_t best_source() const;
  const LineSource* source_of(const Answer& answer) const;
  template <typename Ask>
  void ask_source(size_t index, const Ask& ask, Answer& answer) const;
  template <typename Ask>
  void ask_sources(Answer& answer, const Ask& ask) const;
  bool is_in_image(ImageAddress address, Answer& answer) const;
  bool find_in_index(const Question& question, Answer& answer) const;
  bool find_in_part(const Question& question, const LineSource* part, Answer& answer) const;
  void find_in_sources(const Question& question, Answer& answer) const;
  void finish_code(const Question& question, Answer& answer) const;
  void explain(ImageAddress address, Answer& answer) const;
  void remap_files(Answer& answer) const;

  mutable Search search_;
  DwarfHomes dwarf_homes_;
  Lazy<std::unique_ptr<SymbolIndex>> symbols_;
  Lazy<std::unique_ptr<AliasFinder>> aliases_;
  std::array<Lazy<std::unique_ptr<LineSource>>, source_count> sources_;
  Lazy<std::unique_ptr<IndexLookup>> index_;
  Lazy<Reason> why_no_lines_;

  mutable std::mutex remapped_mutex_;
  mutable std::map<std::string_view, std::string> remapped_;
};

}  // namespace inspect
