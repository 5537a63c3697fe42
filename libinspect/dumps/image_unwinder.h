// The unwind info of one image, where a dump's process has it, with what the dump holds in place of a missing file.
#pragma once

#include "dumps/dump_images.h"
#include "unwind/image_rules.h"

namespace inspect {

class ImageUnwinder {
 public:
  ImageUnwinder(const unwind::Processor& processor, DumpImages& images, const DumpImage& image);
  ImageUnwinder(const ImageUnwinder&) = delete;

  // As those of ImageRules, with run-time addresses.
  std::optional<unwind::Step> step(const unwind::Callee& callee);
  Bytes bytes_from(u64 address) const { return rules_.bytes_from(address - base_); }
  bool may_be_code(u64 address) const { return rules_.may_be_code(address - base_); }
  bool omits_leaves() const { return rules_.omits_leaves(); }

 private:
  Bytes dumped_pdata() const;
  unwind::SourcePtr open_dumped_table(unwind::ImageBytes image) const;

  const unwind::Processor& processor_;
  const Dump& dump_;
  const DumpImage& image_;
  unwind::ImageRules rules_;
  /// Where the process has the header of the rules' file.
  u64 base_;
};

}  // namespace inspect
