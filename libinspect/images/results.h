// From a caller's options to the library's question, and from the library's answer to the caller's result.
#pragma once

#include "images/access.h"

namespace inspect {

class ResultMaker {
 public:
  ResultMaker(const ApiAccess::ImageState& image, const LookupOptions& options)
      : image_(image), options_(options), names_(image.names(options.names)) {}

  /// Has no address yet.
  Question question() const;

  /// Gives the frames of an answer about code their final names.
  void finish(ImageAddress address, Answer& answer) const;

  /// Looks the address up on its own, and finishes the answer.
  void find(ImageAddress address, Role role, Answer& answer) const;

  /// `answer` is finished, and is about `address`. Looks for a variable in its place if the role allows that.
  void fill(ImageAddress address, Role role, Answer& answer, Result& result) const;

 private:
  void add_sources(ImageAddress address, Result& result) const;
  void spell_names(Answer& answer) const;
  FileAddress file_address_of(ImageAddress address) const;

  const ApiAccess::ImageState& image_;
  LookupOptions options_;
  NameCache* names_;
};

/// Empties `result` and keeps its memory.
void refuse(const Reason& reason, Result& result);

}  // namespace inspect
