#include "support/digest.h"

#include <algorithm>

#include "support/error.h"
#include "support/shared_library.h"
#include "support/windows/system.h"

namespace inspect {

std::vector<u8> digest_of(DigestKind kind, Bytes bytes) {
  const SharedLibrary cng = SharedLibrary::first_of({"bcrypt.dll"}, "checksums need Windows' bcrypt.dll");
  const auto [name, size] = kind == DigestKind::md5    ? std::pair(BCRYPT_MD5_ALGORITHM, 16)
                            : kind == DigestKind::sha1 ? std::pair(BCRYPT_SHA1_ALGORITHM, 20)
                                                       : std::pair(BCRYPT_SHA256_ALGORITHM, 32);
  const auto check = [](NTSTATUS status) {
    if (status < 0) fail(ReasonCode::unsupported, "Windows refuses a checksum, with {:#x}", static_cast<u32>(status));
  };
  BCRYPT_ALG_HANDLE algorithm = nullptr;
  check(INSPECT_FUNCTION_IN(cng, BCryptOpenAlgorithmProvider)(&algorithm, name, nullptr, 0));
  const auto close = [&](void* handle) { INSPECT_FUNCTION_IN(cng, BCryptCloseAlgorithmProvider)(handle, 0); };
  const std::unique_ptr<void, decltype(close)> algorithm_closer(algorithm, close);
  BCRYPT_HASH_HANDLE hash = nullptr;
  check(INSPECT_FUNCTION_IN(cng, BCryptCreateHash)(algorithm, &hash, nullptr, 0, nullptr, 0, 0));
  const std::unique_ptr<void, decltype(&BCryptDestroyHash)> closer(hash, INSPECT_FUNCTION_IN(cng, BCryptDestroyHash));

  // It counts bytes in 32 bits.
  constexpr size_t block_size = size_t{1} << 30;
  for (size_t done = 0; done < bytes.size(); done += block_size) {
    const auto count = static_cast<ULONG>(std::min(block_size, bytes.size() - done));
    check(INSPECT_FUNCTION_IN(cng, BCryptHashData)(hash, const_cast<u8*>(bytes.data()) + done, count, 0));
  }
  std::vector<u8> digest(size);
  check(INSPECT_FUNCTION_IN(cng, BCryptFinishHash)(hash, digest.data(), size, 0));
  return digest;
}

}  // namespace inspect
