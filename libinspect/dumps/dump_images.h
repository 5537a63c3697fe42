// Finds the file of each image of a dump, when it is first wanted, through the map and the search that logs use.
#pragma once

#include "dumps/dump.h"
#include "traces/image_namer.h"

namespace inspect {

/// Each `image` is one of the dump's own, and the dump must outlive this.
class DumpImages {
 public:
  struct Outcome {
    enum class Status { unused, found, missing, mismatch };

    Status status = Status::unused;
    /// Null if no file can be used.
    const Module* module = nullptr;
    /// Why there is none; or with one, why it may not be the right build.
    Reason doubt;
    /// What the namer knows the image as.
    ImageDescription logged;
  };

  DumpImages(const Dump& dump, ImageNamer::Options options);

  const Dump& dump() const { return dump_; }

  /// Null if the address is in none.
  const DumpImage* at(u64 address) const { return dump_.image_at(address); }

  const Outcome& find(const DumpImage& image);
  /// As far as it is known, with no search.
  const Outcome& outcome_of(const DumpImage& image) const { return outcomes_[index_of(image)]; }

  /// A file of the image's build that holds its instructions. Null if there is none.
  const Binary* code_of(const DumpImage& image);

  Naming name(const DumpImage& image, u64 address, bool is_return_address);

  /// The image's binary or its debug info, in words, with what its system's servers file it under.
  std::string describe_binary(const DumpImage& image) const;
  std::string describe_debug_info(const DumpImage& image) const;

  size_t index_of(const DumpImage& image) const { return static_cast<size_t>(&image - dump_.images.data()); }

 private:
  BinaryPtr file_in_dump(const DumpImage& image) const;
  std::vector<BinaryPtr> files_at(const std::string& path) const;
  std::string path_beside_dump(const DumpImage& image) const;
  BinaryPtr file_beside_dump(const DumpImage& image) const;
  std::string loader_path();
  BinaryPtr find_unidentified(const DumpImage& image, Reason& doubt);

  const Dump& dump_;
  ImageNamer::Options options_;
  ImageNamer namer_;
  std::vector<Outcome> outcomes_;
};

/// As JSON spells it.
std::string_view name_of(DumpImages::Outcome::Status status);

}  // namespace inspect
