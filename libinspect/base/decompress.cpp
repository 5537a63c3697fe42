#include "base/decompress.h"

#include <libdeflate.h>
#include <lzma.h>
#include <zstd.h>

#include <algorithm>
#include <memory>

#include "library_names/lzma.h"
#include "library_names/zstd.h"
#include "support/error.h"
#include "support/input_limits.h"
#include "support/shared_library.h"

namespace inspect {
namespace {

// The best that each format can do: 258 bytes from two bits, and a 128 KiB run from four bytes.
constexpr u64 best_zlib_ratio = 1032;
constexpr u64 best_zstd_ratio = 32768;

// xz holds only MiniDebugInfo, a symbol table of a few megabytes.
constexpr u64 xz_output_limit = u64{256} << 20;
constexpr u64 xz_dictionary_limit = u64{256} << 20;

void inflate_whole(Bytes packed, std::span<u8> output) {
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> decompressor(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!decompressor) throw std::bad_alloc();
  const libdeflate_result result = libdeflate_zlib_decompress(decompressor.get(), packed.data(), packed.size(),
                                                              output.data(), output.size(), nullptr);
  if (result == LIBDEFLATE_BAD_DATA) fail("its zlib data is damaged");
  if (result != LIBDEFLATE_SUCCESS) fail("its zlib data does not unpack to the recorded {} bytes", output.size());
}

SharedLibrary libzstd() {
  return SharedLibrary::first_of({INSPECT_ZSTD_NAMES}, "zstd data needs libzstd, which is not installed; install it");
}

void unpack_zstd(Bytes packed, std::span<u8> output) {
  const SharedLibrary zstd = libzstd();
  const size_t size =
      INSPECT_FUNCTION_IN(zstd, ZSTD_decompress)(output.data(), output.size(), packed.data(), packed.size());
  if (INSPECT_FUNCTION_IN(zstd, ZSTD_isError)(size) != 0)
    fail("its zstd data is damaged: {}", INSPECT_FUNCTION_IN(zstd, ZSTD_getErrorName)(size));
  if (size != output.size()) fail("its zstd data does not unpack to the recorded {} bytes", output.size());
}

}  // namespace

std::string_view name_of(Compression compression) {
  switch (compression) {
    case Compression::zlib: return "zlib";
    case Compression::zstd: return "zstd";
    case Compression::xz: return "xz";
    case Compression::none: break;
  }
  return {};
}

void check_unpacked_size(Compression compression, Bytes packed, u64 size) {
  if (size > limits::unpacked_size)
    fail(ReasonCode::over_limit, "it claims {} bytes unpacked; the limit is {}", size, limits::unpacked_size);
  if (size / (compression == Compression::zlib ? best_zlib_ratio : best_zstd_ratio) > packed.size()) {
    fail("it claims {} bytes unpacked, more than {} bytes of {} can hold", size, packed.size(), name_of(compression));
  }
}

void unpack(Compression compression, Bytes packed, std::span<u8> output) {
  if (output.empty()) return;
  if (compression == Compression::zlib) {
    inflate_whole(packed, output);
  } else {
    unpack_zstd(packed, output);
  }
}

std::vector<u8> unpack_xz(Bytes packed) {
  const SharedLibrary lzma =
      SharedLibrary::first_of({INSPECT_LZMA_NAMES}, "xz data needs liblzma, which is not installed; install it");
  lzma_stream stream = LZMA_STREAM_INIT;
  const std::unique_ptr<lzma_stream, decltype(&lzma_end)> closer(&stream, INSPECT_FUNCTION_IN(lzma, lzma_end));
  lzma_ret result = INSPECT_FUNCTION_IN(lzma, lzma_stream_decoder)(&stream, xz_dictionary_limit, 0);
  stream.next_in = packed.data();
  stream.avail_in = packed.size();
  std::vector<u8> output;
  while (result == LZMA_OK) {
    if (stream.total_out >= xz_output_limit)
      fail(ReasonCode::over_limit, "its xz data unpacks to over {} bytes", xz_output_limit);
    output.resize(std::max<size_t>(65536, 2 * stream.total_out));
    stream.next_out = output.data() + stream.total_out;
    stream.avail_out = output.size() - stream.total_out;
    result = INSPECT_FUNCTION_IN(lzma, lzma_code)(&stream, LZMA_FINISH);
  }
  if (result != LZMA_STREAM_END) fail("its xz data is damaged");
  output.resize(stream.total_out);
  return output;
}

std::vector<u8> pack_zstd(Bytes plain) {
  const SharedLibrary zstd = libzstd();
  std::vector<u8> packed(INSPECT_FUNCTION_IN(zstd, ZSTD_compressBound)(plain.size()));
  const size_t size = INSPECT_FUNCTION_IN(zstd, ZSTD_compress)(packed.data(), packed.size(), plain.data(), plain.size(),
                                                               ZSTD_CLEVEL_DEFAULT);
  if (INSPECT_FUNCTION_IN(zstd, ZSTD_isError)(size) != 0)
    fail("zstd cannot pack: {}", INSPECT_FUNCTION_IN(zstd, ZSTD_getErrorName)(size));
  return {packed.data(), packed.data() + size};
}

u32 crc32_of(Bytes bytes, u32 so_far) {
  return bytes.empty() ? so_far : libdeflate_crc32(so_far, bytes.data(), bytes.size());
}

}  // namespace inspect
