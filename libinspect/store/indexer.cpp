#include "store/indexer.h"

#include "debuginfo/index/source_files.h"
#include "store/row_maker.h"
#include "symbolize/code_sweep.h"

namespace inspect::store {
namespace {

class IndexRows final : public RunSink {
 public:
  IndexRows(const Module& module, const LineSource* part, index::Writer& writer, KnownFunctions& known)
      : writer_(writer), maker_(writer, known, [&module, part](const Question& question, Answer& answer) {
          module.find_as_recorded(question, part, answer);
        }) {}

  void add_run(AddressRange range, const Answer& answer) override {
    rows_.add(range, maker_.row_for(range.begin, answer));
  }
  void add_line(AddressRange range, const Frame& place) override {
    rows_.add(range, maker_.row_moved_to(range.begin, place));
  }
  void finish() override { writer_.add_rows(rows_); }

 private:
  index::Writer& writer_;
  RowMaker maker_;
  index::RowEncoder rows_;
};

}  // namespace

Indexer::Indexer(const Module& module, const ImageNames& names)
    : module_(module),
      image_(encode_image(module.binary(), names)),
      symbols_(encode_symbols(module.binary(), module.symbol_holders(), writer_, symbol_problems_)) {
  // The sweep asks this about every function's name, and finds these answers waiting.
  for (const Symbol* symbol : module.symbols().all()) {
    const std::string_view name = symbol->unprefixed_name();
    if (symbol->kind == SymbolKind::function) writer_.is_demangled(writer_.add_name(name), name);
  }
}

std::string Indexer::add_rows(unsigned threads) {
  KnownFunctions known;
  const std::string damage = sweep_code(module_, RowMaker::question_at(0), threads, [&](const LineSource* part) {
    return std::make_unique<IndexRows>(module_, part, writer_, known);
  });
  index::SourceFileEncoder source_files;
  module_.list_source_files({.needs_evidence = true}, [&](const SourceRecord& record) { source_files.add(record); });
  writer_.set_source_files(source_files.encode());
  return damage.empty() && !symbol_problems_.empty() ? symbol_problems_.front() : damage;
}

void Indexer::write(const index::Provenance& provenance, unsigned threads, const index::ByteSink& sink) {
  writer_.write(image_.bytes(), symbols_.bytes(), encode_provenance(provenance).bytes(), threads, sink);
}

}  // namespace inspect::store
