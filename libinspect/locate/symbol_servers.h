// Microsoft's, Breakpad's and our own symbol servers, all of which are files under a URL. What they send is checked
// against the identity that was asked for, and then kept in a store of downloads.
#pragma once

#include "locate/candidates.h"
#include "locate/store_layout.h"

namespace inspect {

/// One file to ask for.
struct ServerRequest {
  Identity identity;
  store::Part part = store::Part::debuginfo;
  /// Whatever is known of them. Servers with Microsoft's or Breakpad's layout cannot be asked without.
  ImageNames names;
  /// The debug info that is wanted is a PDB, and not DWARF.
  bool wants_pdb = false;
};

struct ServerResult {
  /// The file on this machine. Empty if no server has it.
  std::string path;
  /// The verdict on each server that was asked. None holds credentials.
  std::vector<Home> homes;
};

/// Whether the user has named a server for files with this kind of identity.
bool has_symbol_servers(const SearchOptions& options, const Identity& identity);

/// Looks among earlier downloads, and then asks each server in turn. Offline, it asks only those that are folders.
/// It does nothing if no server is named, and throws no Error.
ServerResult ask_symbol_servers(const ServerRequest& request, const SearchContext& context, bool is_offline = false);

/// Whether a server sent or has something, of use or not. The other verdicts are that it lacks the file, or failed.
bool is_verdict_on_file(const Home& home);

/// Asks for the search's file, unless one has matched already, and has it judged as a home of that kind.
void try_symbol_servers(Candidates& candidates, HomeKind kind, const ServerRequest& request);

/// For a log or dump that has no binary: the first of `parts` that a server has. Null if there is none.
/// `failure`, unless null, is set if a server could not be asked or sent a file that is of no use.
BinaryPtr fetch_first_part(ServerRequest request, std::span<const store::Part> parts, const SearchContext& context,
                           Reason* failure);

}  // namespace inspect
