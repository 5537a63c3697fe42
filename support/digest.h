// The checksums that debug info and code signatures record. The system's library computes them: OpenSSL's libcrypto,
// which is loaded at the first call, CommonCrypto on macOS, or CNG on Windows.
#pragma once

#include <vector>

#include "support/bytes.h"

namespace inspect {

enum class DigestKind : u8 { md5, sha1, sha256 };

/// 16, 20 or 32 bytes. Throws an Error with ReasonCode::unsupported if the library is not installed.
std::vector<u8> digest_of(DigestKind kind, Bytes bytes);

}  // namespace inspect
