// No list of formats is whole, so a log in which no frame was read passes only if nothing in it points to a crash: no
// words that report one, no number that points into a known image, and no known image's identity.
#pragma once

#include <unordered_set>

#include "images/process_state.h"

namespace inspect {

class CrashEvidence {
 public:
  /// `maps` are the process's memory maps, as they grow. Both must outlive this.
  CrashEvidence(ProcessState& process, const ImageMap& maps, std::optional<u64> load_address)
      : process_(process), maps_(maps), load_address_(load_address) {}

  /// The line says that a process died.
  void note_sign(std::string_view text);

  /// Takes a line that no format read.
  void examine(std::string_view text);

  /// The first line that points to a crash, and how. Empty if none did.
  const Reason& reason() const { return reason_; }

 private:
  void examine_word(std::string_view text, std::string_view word);
  /// The name of the known image that the number points into, or nothing.
  std::string image_at(u64 number, std::string_view text) const;
  bool is_known_identity(std::string_view word);
  void note(std::string_view what, std::string_view text);

  ProcessState& process_;
  const ImageMap& maps_;
  std::optional<u64> load_address_;
  /// The build_key() of each named file, and of each file in the search's folders.
  std::optional<std::unordered_set<std::string>> identities_;
  Reason reason_;
};

}  // namespace inspect
