// One image with all of its unwind info. Each kind is opened when those before it do not cover some code, so that a
// debug file is seldom read for unwinding.
#pragma once

#include <unordered_map>

#include "symbolize/module.h"
#include "unwind/source.h"
#include "unwind/step.h"

namespace inspect::unwind {

struct ImageFiles {
  Format format = Format::elf;
  /// Either may be null. `code` is a file of the image's build that holds its instructions.
  const Module* module = nullptr;
  const Binary* code = nullptr;
  /// What a dump holds of the image, and the opener of the table there. Either may be empty.
  ImageBytes dumped_bytes;
  std::function<SourcePtr(ImageBytes image)> open_dumped_table;
};

class ImageRules {
 public:
  ImageRules(const Processor& processor, ImageFiles files);
  ImageRules(const ImageRules&) = delete;

  /// The file that offsets count from the header of. Null if there is none.
  const Binary* anchor() const { return anchor_; }

  /// `base` is where the process has that header. Nothing if no kind covers the callee. Throws the first failure if
  /// none gives a step.
  std::optional<Step> step(const Callee& callee, u64 base);

  /// Each kind in turn, best first. `after_each` is told of a kind's end, with the damage that ended it if any did.
  void list(RuleSink& sink, const std::function<void(const Reason& damage)>& after_each) const;

  /// Whether the image's tables leave out the functions that keep no frame, as those of 64-bit Windows do.
  bool omits_leaves() const;

  /// From the image's file, or else from the dump.
  Bytes bytes_from(u64 offset) const;

  /// False if a file shows the offset to be in the image's data or headers.
  bool may_be_code(u64 offset) const;

 private:
  /// In the order in which they are tried.
  enum Kind : u8 { go, compact, eh_frame, pdata, dumped, debug_frame, arm_index, pdb, breakpad, kind_count };

  const Source* source(unsigned kind) const;
  const std::optional<Rule>& rule_at(unsigned kind, const Source& source, u64 offset, bool is_interrupted);

  SourcePtr open_go() const;
  SourcePtr open_compact() const;
  SourcePtr open_eh_frame() const;
  SourcePtr open_pdata() const;
  SourcePtr open_dumped() const;
  SourcePtr open_debug_frame() const;
  SourcePtr open_index() const;
  SourcePtr open_pdb() const;
  SourcePtr open_breakpad() const;

  ImageBytes image_bytes() const;
  std::vector<const Binary*> debug_files() const;
  const Binary* file_of_format(Format format, const Binary* (*find)(Search&)) const;

  const Processor& processor_;
  ImageFiles files_;
  const Binary* anchor_ = nullptr;
  u64 image_base_ = 0;
  std::array<Lazy<SourcePtr>, kind_count> sources_;
  /// Threads and recursion come back to a few addresses, so each rule is decoded once.
  std::unordered_map<u64, std::optional<Rule>> rules_;
};

/// For a `.pdata` table of either processor.
SourcePtr open_pdata_of(const Processor& processor, Bytes table, ImageBytes image);

}  // namespace inspect::unwind
