// A client for the servers in `DEBUGINFOD_URLS`. It follows the variables of debuginfod-client-config(7), and shares
// the cache of elfutils' client with gdb and perf.
#pragma once

#include "locate/candidates.h"
#include "locate/server_request.h"

namespace inspect {

/// The URLs in `DEBUGINFOD_URLS`, with any credentials. A `file://` URL gives its folder.
std::vector<std::string> debuginfod_servers();

inline bool has_debuginfod_servers() { return !debuginfod_servers().empty(); }

/// With the user's timeouts and headers.
http::Request debuginfod_request();

/// For the debug file or the binary of a build ID. Offline, only the cache answers. It throws no Error.
ServerResult ask_debuginfod(const ServerRequest& request, const SearchContext& context, bool is_offline);

/// Asks the servers, unless a file has matched already. What they send is judged like any other file.
void try_debuginfod(Candidates& candidates, HomeKind kind, const Identity& build_id);

}  // namespace inspect
