#include "support/stream_decoders.h"

#include <lz4frame.h>
#include <lzma.h>
#include <zstd.h>

#include "library_names/lz4.h"
#include "library_names/lzma.h"
#include "library_names/zstd.h"
#include "support/error.h"
#include "support/shared_library.h"

namespace inspect {
namespace {

struct DecoderStep {
  size_t consumed = 0;
  size_t produced = 0;
  /// The input may end here. It may also go on, with another frame.
  bool is_whole = false;
  const char* damage = nullptr;
};

using StreamDecoder = std::function<DecoderStep(Bytes input, std::span<char> output, bool has_input_ended)>;

StreamDecoder zstd_decoder() {
  const SharedLibrary zstd =
      SharedLibrary::first_of({INSPECT_ZSTD_NAMES}, "zstd data needs libzstd, which is not installed; install it");
  const std::shared_ptr<ZSTD_DCtx> state(INSPECT_FUNCTION_IN(zstd, ZSTD_createDCtx)(),
                                         INSPECT_FUNCTION_IN(zstd, ZSTD_freeDCtx));
  if (state == nullptr) throw std::bad_alloc();
  return [zstd, state, decode = INSPECT_FUNCTION_IN(zstd, ZSTD_decompressStream),
          is_error = INSPECT_FUNCTION_IN(zstd, ZSTD_isError)](Bytes input, std::span<char> output, bool) {
    ZSTD_inBuffer from{input.data(), input.size(), 0};
    ZSTD_outBuffer to{output.data(), output.size(), 0};
    const size_t result = decode(state.get(), &to, &from);
    return DecoderStep{from.pos, to.pos, result == 0,
                       is_error(result) != 0 ? INSPECT_FUNCTION_IN(zstd, ZSTD_getErrorName)(result) : nullptr};
  };
}

StreamDecoder lz4_decoder() {
  const SharedLibrary lz4 =
      SharedLibrary::first_of({INSPECT_LZ4_NAMES}, "lz4 data needs liblz4, which is not installed; install it");
  LZ4F_dctx* made = nullptr;
  INSPECT_FUNCTION_IN(lz4, LZ4F_createDecompressionContext)(&made, LZ4F_VERSION);
  const std::shared_ptr<LZ4F_dctx> state(made, INSPECT_FUNCTION_IN(lz4, LZ4F_freeDecompressionContext));
  if (state == nullptr) throw std::bad_alloc();
  return [lz4, state, decode = INSPECT_FUNCTION_IN(lz4, LZ4F_decompress),
          is_error = INSPECT_FUNCTION_IN(lz4, LZ4F_isError)](Bytes input, std::span<char> output, bool) {
    DecoderStep step{input.size(), output.size()};
    const size_t result = decode(state.get(), output.data(), &step.produced, input.data(), &step.consumed, nullptr);
    step.is_whole = result == 0;
    if (is_error(result) != 0) step = {.damage = INSPECT_FUNCTION_IN(lz4, LZ4F_getErrorName)(result)};
    return step;
  };
}

StreamDecoder xz_decoder() {
  // Room for the largest dictionary that xz can be asked to write.
  constexpr u64 most_memory = u64{2} << 30;
  const SharedLibrary lzma =
      SharedLibrary::first_of({INSPECT_LZMA_NAMES}, "xz data needs liblzma, which is not installed; install it");
  const auto release = [end = INSPECT_FUNCTION_IN(lzma, lzma_end)](lzma_stream* stream) {
    end(stream);
    delete stream;
  };
  const std::shared_ptr<lzma_stream> state(new lzma_stream{}, release);
  if (INSPECT_FUNCTION_IN(lzma, lzma_stream_decoder)(state.get(), most_memory, LZMA_CONCATENATED) != LZMA_OK)
    throw std::bad_alloc();
  return [state, decode = INSPECT_FUNCTION_IN(lzma, lzma_code)](Bytes input, std::span<char> output, bool is_last) {
    state->next_in = input.data();
    state->avail_in = input.size();
    state->next_out = reinterpret_cast<u8*>(output.data());
    state->avail_out = output.size();
    const lzma_ret result = decode(state.get(), is_last ? LZMA_FINISH : LZMA_RUN);
    DecoderStep step{input.size() - state->avail_in, output.size() - state->avail_out, result == LZMA_STREAM_END};
    if (result == LZMA_MEM_ERROR || result == LZMA_MEMLIMIT_ERROR) {
      step.damage = "it asks for too much memory";
    } else if (result != LZMA_OK && result != LZMA_STREAM_END && result != LZMA_BUF_ERROR) {
      step.damage = "it cannot be decoded";
    }
    return step;
  };
}

class DecodedStream {
 public:
  DecodedStream(Packing packing, ByteSource source)
      : packing_(packing),
        source_(std::move(source)),
        decode_(packing == Packing::zstd  ? zstd_decoder()
                : packing == Packing::lz4 ? lz4_decoder()
                                          : xz_decoder()) {}

  /// What came before any damage is given first. It asks for more input only when it has nothing to give.
  size_t read(std::span<char> buffer) {
    while (damage_ == nullptr && !buffer.empty()) {
      const DecoderStep step = decode_(input_, buffer, has_ended_);
      input_ = input_.subspan(step.consumed);
      damage_ = step.damage;
      // With nothing to do, a decoder only says what the next frame would need.
      const bool has_moved = step.consumed != 0 || step.produced != 0;
      is_whole_ = step.is_whole || (is_whole_ && !has_moved);
      if (step.produced != 0) return step.produced;
      if (has_moved || damage_ != nullptr) continue;
      if (has_ended_ && is_whole_) return 0;
      if (has_ended_ || !input_.empty()) {
        damage_ = "it ends too soon";
      } else {
        input_ = as_bytes({block_.data(), source_(block_)});
        has_ended_ = input_.empty();
      }
    }
    if (damage_ != nullptr) fail("the {} data is cut off or damaged: {}", name_of(packing_), damage_);
    return 0;
  }

 private:
  Packing packing_;
  ByteSource source_;
  StreamDecoder decode_;
  std::vector<char> block_ = std::vector<char>(64 << 10);
  /// What is left of `block_`.
  Bytes input_;
  bool has_ended_ = false;
  bool is_whole_ = false;
  const char* damage_ = nullptr;
};

}  // namespace

ByteSource decoding(Packing packing, ByteSource source) {
  const auto stream = std::make_shared<DecodedStream>(packing, std::move(source));
  return [stream](std::span<char> buffer) { return stream->read(buffer); };
}

}  // namespace inspect
