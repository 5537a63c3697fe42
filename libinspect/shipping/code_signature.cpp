#include "shipping/code_signature.h"

#include <algorithm>

#include "support/digest.h"

namespace inspect::shipping {
namespace {

constexpr u32 superblob_magic = 0xfade0cc0, directory_magic = 0xfade0c02, ad_hoc_flag = 2;

/// Offsets in a code directory.
namespace directory_field {
constexpr u64 length = 4, version = 8, flags = 12, hashes = 16, page_count = 28, code_size = 32, hash_size = 36,
              scatter = 44, pre_encryption_hashes = 92, linkage = 100;
}

struct SignatureBlob {
  u32 slot = 0;
  Bytes bytes;

  u32 field(u64 offset) const { return Reader(bytes, ByteOrder::big, "code signature").at(offset).read_u32(); }
  bool is_directory() const { return field(0) == directory_magic; }
};

std::vector<SignatureBlob> read_blobs(Bytes signature) {
  constexpr u32 most_blobs = 32;
  Reader in(signature, ByteOrder::big, "code signature");
  if (in.read_u32() != superblob_magic) in.fail_here("it is of an unknown kind");
  in.skip(4);
  const u32 count = in.read_u32();
  if (count > most_blobs) in.fail_here("it has too many parts");
  std::vector<SignatureBlob> blobs(count);
  for (SignatureBlob& blob : blobs) {
    blob.slot = in.read_u32();
    const u64 offset = in.read_u32();
    blob.bytes = in.at(offset).read_bytes(in.at(offset + 4).read_u32());
  }
  return blobs;
}

/// How a code directory hashes pages.
class PageHashes {
 public:
  explicit PageHashes(const SignatureBlob& directory) {
    constexpr u8 sha1 = 1, sha256 = 2, cut_sha256 = 3;
    Reader in = Reader(directory.bytes, ByteOrder::big, "code directory").at(directory_field::hash_size);
    hash_size_ = in.read_u8();
    const u8 type = in.read_u8();
    in.skip(1);
    const u8 page_shift = in.read_u8();
    const bool is_known = type == sha256 ? hash_size_ == 32 : (type == sha1 || type == cut_sha256) && hash_size_ == 20;
    if (!is_known || page_shift < 12 || page_shift > 16) in.fail_here("its hashes are of an unknown kind");
    kind_ = type == sha1 ? DigestKind::sha1 : DigestKind::sha256;
    page_size_ = u64{1} << page_shift;
    head_ = slice(directory.bytes, 0, directory.field(directory_field::hashes), "the code directory's head");
  }

  /// All that comes before the pages' hashes.
  Bytes head() const { return head_; }
  u64 page_count(u64 code_size) const { return (code_size + page_size_ - 1) / page_size_; }
  u64 directory_size(u64 code_size) const { return head_.size() + page_count(code_size) * hash_size_; }

  Buffer of(Bytes code) const {
    Buffer hashes;
    for (u64 offset = 0; offset < code.size(); offset += page_size_) {
      Buffer hash = digest_of(kind_, code.subspan(offset, std::min<u64>(page_size_, code.size() - offset)));
      hash.resize(hash_size_);
      hashes.insert(hashes.end(), hash.begin(), hash.end());
    }
    return hashes;
  }

 private:
  DigestKind kind_ = DigestKind::sha256;
  u64 hash_size_ = 0;
  u64 page_size_ = 0;
  Bytes head_;
};

bool is_plain_ad_hoc(const SignatureBlob& directory) {
  const u32 version = directory.field(directory_field::version);
  const auto uses = [&](u32 since, u64 field) { return version >= since && directory.field(field) != 0; };
  return (directory.field(directory_field::flags) & ad_hoc_flag) != 0 &&
         PageHashes(directory).head().size() >= directory_field::scatter && !uses(0x20100, directory_field::scatter) &&
         !uses(0x20500, directory_field::pre_encryption_hashes) && !uses(0x20600, directory_field::linkage);
}

Buffer directory_for(const SignatureBlob& old, Bytes code) {
  const PageHashes hashes(old);
  Buffer directory;
  RecordWriter out(directory, ByteOrder::big, false);
  out.add(hashes.head());
  out.add(hashes.of(code));
  out.set_u32(directory_field::length, directory.size());
  out.set_u32(directory_field::page_count, hashes.page_count(code.size()));
  out.set_u32(directory_field::code_size, code.size());
  return directory;
}

}  // namespace

bool can_resign(Bytes signature) {
  bool can = false;
  ignoring_damage([&] {
    std::vector<SignatureBlob> directories = read_blobs(signature);
    std::erase_if(directories, [](const SignatureBlob& blob) { return !blob.is_directory(); });
    can = !directories.empty() && std::ranges::all_of(directories, is_plain_ad_hoc);
  });
  return can;
}

u64 resigned_size(Bytes signature, u64 code_size) {
  u64 size = 12;
  for (const SignatureBlob& blob : read_blobs(signature))
    size += 8 + (blob.is_directory() ? PageHashes(blob).directory_size(code_size) : blob.bytes.size());
  return size;
}

Buffer resign(Bytes signature, Bytes code) {
  const std::vector<SignatureBlob> blobs = read_blobs(signature);
  Buffer result(12 + 8 * blobs.size());
  RecordWriter out(result, ByteOrder::big, false);
  for (size_t index = 0; index < blobs.size(); ++index) {
    out.set_u32(12 + 8 * index, blobs[index].slot);
    out.set_u32(16 + 8 * index, result.size());
    if (blobs[index].is_directory()) {
      out.add(directory_for(blobs[index], code));
    } else {
      out.add(blobs[index].bytes);
    }
  }
  out.set_u32(0, superblob_magic);
  out.set_u32(4, result.size());
  out.set_u32(8, blobs.size());
  return result;
}

bool signature_holds(Bytes signature, Bytes code) {
  return can_resign(signature) && std::ranges::all_of(read_blobs(signature), [&](const SignatureBlob& blob) {
           if (!blob.is_directory()) return true;
           const PageHashes hashes(blob);
           return blob.field(directory_field::code_size) == code.size() &&
                  std::ranges::equal(blob.bytes.subspan(hashes.head().size()), hashes.of(code));
         });
}

}  // namespace inspect::shipping
