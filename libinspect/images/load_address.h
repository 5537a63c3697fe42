// Where an image was loaded, when a log gives only run-time addresses. Loaders move an image by whole pages, and a
// return address follows a call, so a wrong slide soon puts one of a trace's frames where no call ends.
#pragma once

#include "images/frame_description.h"
#include "object/binary.h"

namespace inspect {

/// From the image's header to the end of its last loaded section, in its own addresses.
AddressRange extent_of(const Binary& binary);

class SlideFinder {
 public:
  /// `code` holds the image's instructions. Both must outlive the finder.
  SlideFinder(const Binary& code, std::span<const BareAddress> addresses);

  /// Whether, with this slide, each return address that falls in the image follows a call.
  bool fits(u64 slide) const { return count_calls(slide).has_value(); }

  /// One slide for each process that the addresses come from. A slide is given only if no other that takes in the same
  /// frames fits, and if they are too many to fit by chance.
  std::vector<u64> find_slides() const;

 private:
  struct Return {
    u64 address = 0;
    std::optional<u64> inner_address;
  };

  std::span<const Return> returns_in(AddressRange range) const;
  std::optional<unsigned> count_calls(u64 slide) const;
  unsigned fewest_convincing_calls() const;
  std::optional<u64> slide_through(u64 anchor, unsigned fewest_calls) const;

  const Binary& code_;
  AddressRange extent_;
  std::vector<AddressRange> code_ranges_;
  /// Distinct, in order.
  std::vector<Return> returns_;
};

}  // namespace inspect
