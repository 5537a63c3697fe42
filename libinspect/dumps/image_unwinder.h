// One image with all of its unwind info. Each kind is opened when those before it do not cover a frame, so that a
// debug file is seldom read for unwinding.
#pragma once

#include "dumps/dump_images.h"
#include "unwind/source.h"

namespace inspect {

class ImageUnwinder {
 public:
  ImageUnwinder(DumpImages& images, const DumpImage& image);
  ImageUnwinder(const ImageUnwinder&) = delete;

  /// Nothing if no kind covers the callee. Throws the first failure if none gives a step.
  std::optional<unwind::Step> step(const unwind::Callee& callee);

  /// From the image's file, or else from the dump.
  Bytes bytes_from(u64 address) const;

  /// False if a file shows the address to be in the image's data or headers.
  bool may_be_code(u64 address) const;

 private:
  using Opener = unwind::SourcePtr (ImageUnwinder::*)() const;

  unwind::SourcePtr open_go() const;
  unwind::SourcePtr open_compact() const;
  unwind::SourcePtr open_pdata() const;
  unwind::SourcePtr open_eh_frame() const;
  unwind::SourcePtr open_dumped_eh_frame() const;
  unwind::SourcePtr open_debug_frame() const;
  unwind::SourcePtr open_pdb() const;
  unwind::SourcePtr open_breakpad() const;

  u64 base() const { return image_.range.begin; }
  u64 slide_of(const Binary& file) const { return image_.slide_of(file); }
  unwind::ImageBytes image_bytes() const;
  Bytes dumped_pdata() const;
  std::vector<const Binary*> debug_files() const;
  const Binary* file_of_format(Format format, const Binary* (*find)(Search&)) const;

  const Dump& dump_;
  const DumpImage& image_;
  /// Either may be null.
  const Module* module_;
  const Binary* code_;
  std::array<Lazy<unwind::SourcePtr>, 8> sources_;
};

}  // namespace inspect
