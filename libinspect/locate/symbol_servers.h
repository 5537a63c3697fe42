// Microsoft's, Breakpad's and our own symbol servers, all of which are files under a URL. What they send is checked
// against what was asked for, and then kept in a store of downloads.
#pragma once

#include "locate/candidates.h"
#include "locate/server_request.h"

namespace inspect {

/// Whether the user has named a server for files with this kind of identity.
bool has_symbol_servers(const SearchOptions& options, const Identity& identity);

/// Looks among earlier downloads, and then asks each server in turn until one has a complete file. Offline, it asks
/// only those that are folders, and passes over a download that is due to be checked. It throws no Error.
ServerResult ask_symbol_servers(const ServerRequest& request, const SearchContext& context, bool is_offline = false);

/// Gives the search the warnings, and returns the verdicts that it lacks. Most servers have no index and no Breakpad
/// file, so that they lack one is left out.
std::vector<Home> news_for(Search& search, const ServerRequest& request, ServerResult result);

/// Asks for the search's file, unless one has matched already, and has it judged as a home of that kind.
void try_symbol_servers(Candidates& candidates, HomeKind kind, const ServerRequest& request);

/// For a log or dump that has no binary: the first of `parts` that a symbol server or debuginfod has. With no identity
/// it goes by a PE file's timestamp and size, or else by a name that only one build has. Null if there is none.
/// `failure`, unless null, is set if a server could not be asked or sent a file that is of no use.
BinaryPtr fetch_first_part(ServerRequest request, std::span<const store::Part> parts, const SearchContext& context,
                           Reason* failure);

}  // namespace inspect
