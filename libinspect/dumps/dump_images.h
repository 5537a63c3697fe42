// Describes a dump's images to its process, which finds the file of each when that is first wanted.
#pragma once

#include "dumps/dump.h"
#include "images/process_state.h"

namespace inspect {

/// Each `image` is one of the dump's own, and the dump must outlive this.
class DumpImages {
 public:
  /// Throws Error if a named file cannot be read.
  DumpImages(const Dump& dump, std::shared_ptr<SessionState> session, const ProcessOptions& options);
  DumpImages(const DumpImages&) = delete;

  const Dump& dump() const { return dump_; }
  ProcessState& process() { return process_; }
  const ProcessState& process() const { return process_; }

  /// Null if the address is in none.
  const DumpImage* at(u64 address) const { return dump_.image_at(address); }

  const ImageRecord& find(const DumpImage& image) { return resolved(image); }
  /// As far as it is known, with no search.
  const ImageRecord& record_of(const DumpImage& image) const { return *records_[index_of(image)]; }

  /// A file of the image's build that holds its instructions. Null if there is none.
  const Binary* code_of(const DumpImage& image) { return process_.code_of(resolved(image)); }

  Result name(const DumpImage& image, u64 address, bool is_return_address, const LookupOptions& options);

  /// The image's binary or its debug info, in words, with what its system's servers file it under.
  std::string describe_binary(const DumpImage& image) const;
  std::string describe_debug_info(const DumpImage& image) const;

  size_t index_of(const DumpImage& image) const { return static_cast<size_t>(&image - dump_.images.data()); }

 private:
  ImageRecord& resolved(const DumpImage& image);
  BinaryPtr file_in_dump(const DumpImage& image) const;
  std::string loader_path();

  const Dump& dump_;
  ProcessState process_;
  std::vector<ImageRecord*> records_;
};

}  // namespace inspect
