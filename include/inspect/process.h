// One crash's images, and the frames in them. Logs and dumps are read into a process, and so can a report in a format
// of your own be.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "inspect/session.h"

namespace inspect {

/// Where one report's files may be, beyond the session's folders and servers.
struct ProcessOptions {
  /// Binaries, debug files, packages and folders of them, to try first.
  std::vector<std::string> binaries;
  /// The slice of a universal file, where the report has nothing to choose it by.
  std::string arch;
  /// A copy of the crashed machine's files.
  std::string sysroot;
  /// Whether the paths in the report are tried on this machine. Turn it off for reports from strangers.
  bool opens_recorded_paths = true;
  /// When the report was written, in seconds since 1970. A file that has nothing but its path to show that it ran, and
  /// is newer than this, is not used.
  std::optional<std::int64_t> written;
};

/// An image as a report describes it. What is unknown is empty or 0.
struct LoadedImage {
  std::string path;
  /// A build ID, a UUID, or a GUID and age.
  std::string identity;
  /// Where its header was, and how far it reached.
  std::uint64_t start = 0;
  std::uint64_t size = 0;
  /// Windows only: the name of its PDB, and its TimeDateStamp. Symbol servers file by these.
  std::string pdb_name;
  std::uint32_t timestamp = 0;
};

enum class ImageStatus : std::uint8_t {
  /// No frame needed it, so its file was not looked for.
  unused,
  found,
  missing,
  /// The only file that was found is from another build.
  mismatch,
};

/// As JSON spells it.
INSPECT_API std::string_view name_of(ImageStatus status);

/// An image, and what was found for it.
struct ProcessImage {
  LoadedImage loaded;
  ImageStatus status = ImageStatus::unused;
  /// The build that names its frames, if there is one, and what shows that it is the one that ran.
  std::optional<Image> image;
  Match match = Match::unverified;
  /// Why there is none, or why it is not proven.
  Reason reason;
};

/// Make one for each report, and use it from one thread at a time. Its doubts end with it, while the session keeps
/// the images open for the next.
class INSPECT_API Process {
 public:
  /// Throws Error if one of the binaries cannot be read.
  explicit Process(const Session& session, const ProcessOptions& options = {});
  Process(Process&&) noexcept;
  Process& operator=(Process&&) noexcept;
  ~Process();

  /// Its file is looked for when a lookup first needs it. Throws Error if the identity is not hex digits.
  void add_image(const LoadedImage& image);

  /// `address` is a run-time address. The result's text lasts as long as the process. Never throws Error.
  Result lookup(std::uint64_t address, Role role = Role::code, const LookupOptions& options = {});

  /// In the order in which they were added.
  std::vector<ProcessImage> images() const;

  /// What the user should hear, such as damage that was passed over.
  std::vector<std::string> take_warnings();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace inspect
