#include "support/digest.h"

#ifdef __APPLE__
#include <CommonCrypto/CommonDigest.h>
#else
// OpenSSL's newer interface reads its configuration, registers an exit handler, and refuses MD5 in FIPS mode.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/md5.h>
#include <openssl/sha.h>
#endif

#include <algorithm>

#include "support/shared_library.h"

namespace inspect {
namespace {

template <typename Context, typename Size>
std::vector<u8> run_digest(Bytes bytes, size_t digest_size, int (*begin)(Context*),
                           int (*add)(Context*, const void*, Size), int (*finish)(u8*, Context*)) {
  // CommonCrypto counts bytes in 32 bits.
  constexpr size_t block_size = size_t{1} << 30;
  Context context;
  begin(&context);
  for (size_t done = 0; done < bytes.size(); done += block_size)
    add(&context, bytes.data() + done, static_cast<Size>(std::min(block_size, bytes.size() - done)));
  std::vector<u8> digest(digest_size);
  finish(digest.data(), &context);
  return digest;
}

#ifdef __APPLE__
#define DIGEST_FUNCTION(name) CC_##name
#else
SharedLibrary libcrypto() {
  return SharedLibrary::first_of({"libcrypto.so.3", "libcrypto.so.1.1"},
                                 "checksums need OpenSSL's libcrypto, which is not installed; install it");
}
#define DIGEST_FUNCTION(name) INSPECT_FUNCTION_IN(libcrypto(), name)
#endif

}  // namespace

std::vector<u8> digest_of(DigestKind kind, Bytes bytes) {
  if (kind == DigestKind::md5)
    return run_digest(bytes, 16, DIGEST_FUNCTION(MD5_Init), DIGEST_FUNCTION(MD5_Update), DIGEST_FUNCTION(MD5_Final));
  if (kind == DigestKind::sha1)
    return run_digest(bytes, 20, DIGEST_FUNCTION(SHA1_Init), DIGEST_FUNCTION(SHA1_Update), DIGEST_FUNCTION(SHA1_Final));
  return run_digest(bytes, 32, DIGEST_FUNCTION(SHA256_Init), DIGEST_FUNCTION(SHA256_Update),
                    DIGEST_FUNCTION(SHA256_Final));
}

}  // namespace inspect
