// Makes an index by asking a module about all of its code, so that the index answers as the module does.
#pragma once

#include "debuginfo/index/provenance.h"
#include "debuginfo/index/writer.h"
#include "object/index_binary.h"
#include "symbolize/module.h"

namespace inspect::store {

class Indexer {
 public:
  /// Reads the symbols. That needs no DWARF, so it can be done while DWARF is being unpacked. `module` must not be
  /// using an index itself.
  Indexer(const Module& module, const ImageNames& names);

  /// Asks about all of the code, once. Returns the first sign that the debug info is damaged, if there is one.
  std::string add_rows(unsigned threads);

  /// Gives `sink` the index's bytes. The module may be gone by now.
  void write(const index::Provenance& provenance, unsigned threads, const index::ByteSink& sink);

 private:
  const Module& module_;
  index::Writer writer_;
  Problems symbol_problems_;
  index::Encoder image_;
  index::Encoder symbols_;
};

}  // namespace inspect::store
