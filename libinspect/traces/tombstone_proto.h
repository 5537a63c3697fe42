// From Android 12 a tombstone is also written as a protocol buffer, and that is all that an app gets of its own crash.
#pragma once

#include <string>

#include "support/bytes.h"
#include "support/error.h"

namespace inspect {

/// By its first fields: the architecture, unless that is Arm, and the build's fingerprint.
bool starts_tombstone_proto(Bytes start);

/// The tombstone in debuggerd's text layout, without its memory, logs and open files. Damage joins `problems`, and
/// what came before it is kept.
std::string tombstone_as_text(Bytes proto, Problems& problems);

}  // namespace inspect
