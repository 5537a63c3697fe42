// What a session has learnt of its symbol servers.
#pragma once

namespace inspect {

/// Safe to use from several threads.
class Servers {};

}  // namespace inspect
