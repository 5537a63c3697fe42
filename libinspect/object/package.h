// Binaries as they are shipped: compressed, or inside a zip or tar file such as an APK, an IPA or a zipped dSYM.
#pragma once

#include <functional>

#include "object/open.h"

namespace inspect {

/// Whether the bytes start as an ELF, Mach-O, PE, PDB or Breakpad file does. Unlike is_recognised(), this goes by magic
/// numbers alone, so it suits a folder or a package, most of whose files are no binary.
bool has_binary_magic(Bytes start);

/// Whether the file is such a binary or a package, once any compression is undone. Only its start is unpacked.
bool may_hold_binaries(Bytes file);

/// Calls `add` with each member that has_binary_magic(), unpacked in memory. A member of an inner package is called
/// `inner.apk!lib/x.so`. If `wanted` is not empty, only that member is unpacked. The rest is noted in `contents`.
void for_each_packaged_binary(const Origin& package, const std::string& wanted, Contents& contents,
                              const std::function<void(const Origin&)>& add);

/// The name of the zip file's member that is stored whole over this offset, as Android maps a library from its APK.
/// Empty if there is none. Throws Error on damage.
std::string stored_member_at(Bytes zip, u64 offset);

/// The slices of an IPA's main executable. Empty for any other package.
std::vector<BinaryPtr> main_binary_of_ipa(const std::vector<BinaryPtr>& members);

}  // namespace inspect
