// An ad hoc signature is only hashes of the file's pages, so anyone can make it again. The format is that of xnu's
// <kern/cs_blobs.h>.
#pragma once

#include "shipping/macho_writer.h"

namespace inspect::shipping {

/// Whether the signature is ad hoc, and of a form that resign() can make again.
bool can_resign(Bytes signature);

/// The signature for other code. It keeps the identifier, flags, entitlements and requirements.
Buffer resign(Bytes signature, Bytes code);

/// The size of that, which the code has to record before it is signed.
u64 resigned_size(Bytes signature, u64 code_size);

/// Whether every directory of the signature has the hash of each page of `code`.
bool signature_holds(Bytes signature, Bytes code);

}  // namespace inspect::shipping
