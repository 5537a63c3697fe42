// One file that is wanted from a server, and the steps that symbol servers and debuginfod share: receiving what a
// server sends, and judging whether it is that file.
#pragma once

#include <optional>

#include "locate/search.h"
#include "locate/store_layout.h"
#include "support/http.h"
#include "support/new_file.h"

namespace inspect {

struct ServerRequest {
  /// May be absent. Breakpad's ID, or its hash of `.text`, is a build ID of 16 bytes.
  Identity identity;
  store::Part part = store::Part::debuginfo;
  /// Whatever is known of them. Servers with Microsoft's or Breakpad's layout cannot be asked without.
  ImageNames names;
  /// The debug info that is wanted is a PDB, and not DWARF.
  bool wants_pdb = false;
};

struct ServerResult {
  /// Null if no server has it.
  BinaryPtr file;
  /// The verdict on each server that was asked. None holds credentials.
  std::vector<Home> homes;
  /// What the user should hear even if the file turns up elsewhere.
  std::vector<std::string> warnings;
};

/// The file's name, or else words such as "the debug file for build ID 12ab…".
std::string describe_request(const ServerRequest& request);

/// The binary that was asked for, from a plain file, a cabinet or a universal file. Otherwise it throws an Error whose
/// text follows "a file".
BinaryPtr open_requested(const std::string& path, const ServerRequest& request);

/// The verdict on a server that has such a file, and on one that could not be asked.
Home unusable_file_verdict(HomeKind kind, const std::string& server, const ServerRequest& request, const Error& error);
Home failure_verdict(HomeKind kind, const std::string& server, std::string_view cause);

/// One reply, with its contents in a file that has no name yet.
class Receiver {
 public:
  /// `folder` is the cache, which may be empty if the user has none. `what` is for the progress line.
  Receiver(const SearchContext& context, std::string folder, std::string what, u64 size_limit);

  /// A reply of 200 leaves the contents in file(). Throws Error if the cache cannot be written.
  http::Reply get(const std::string& server, std::string_view path, http::Request request);

  NewFile& file() { return *file_; }

  /// Judges what came as open_requested() does, and leaves in file() the plain file that was wanted from it.
  BinaryPtr unwrap(const ServerRequest& request);

 private:
  void append(Bytes piece);

  const SearchContext& context_;
  const std::string folder_;
  const std::string what_;
  const u64 size_limit_;
  std::optional<NewFile> file_;
};

/// Runs `action`, and words an Error that it throws as the cache's failure.
void writing_to_cache(const std::function<void()>& action);

}  // namespace inspect
