#include "support/text_input.h"

#include <algorithm>
#include <locale>
#include <optional>
#include <utility>

#include "support/error.h"
#include "support/stream.h"

namespace inspect {
namespace {

constexpr size_t utf16_unit = 2;

/// The order that a UTF-16 byte-order mark names.
std::optional<ByteOrder> marked_order(std::string_view text) {
  if (text.starts_with("\xff\xfe")) return ByteOrder::little;
  return text.starts_with("\xfe\xff") ? std::optional(ByteOrder::big) : std::nullopt;
}

class Utf16Decoder {
 public:
  explicit Utf16Decoder(ByteOrder order) : order_(order) {}

  /// A character that the piece cuts in two waits for the next piece.
  std::string decode(std::string_view piece) {
    waiting_ += piece;
    Bytes whole = as_bytes(waiting_).first(waiting_.size() / utf16_unit * utf16_unit);
    const bool ends_inside_pair = !whole.empty() && load<u16>(whole.last(utf16_unit).data(), order_) >> 10 == 0x36;
    if (ends_inside_pair) whole = whole.first(whole.size() - utf16_unit);
    std::string text = utf8_from_utf16(whole, order_);
    waiting_.erase(0, whole.size());
    return text;
  }

  /// What stands for a last character that is cut off.
  std::string finish() { return utf8_from_utf16(as_bytes(std::exchange(waiting_, {})), order_); }

 private:
  ByteOrder order_;
  std::string waiting_;
};

/// A source whose first bytes can be looked at before they are read.
class PeekableSource {
 public:
  explicit PeekableSource(ByteSource source) : source_(std::move(source)) {}

  /// Enough to hold a magic number, unless a line or the input ends sooner.
  std::string_view start() {
    constexpr size_t longest_magic = 10;
    std::string block(4096, '\0');
    while (!has_ended_ && held_.size() < longest_magic && held_.find('\n') == std::string::npos) {
      held_.append(block, 0, pull(block));
    }
    return held_;
  }

  bool has_bytes() const { return taken_ < held_.size(); }

  size_t read(std::span<char> buffer) {
    if (!has_bytes()) return pull(buffer);
    const size_t count = held_.copy(buffer.data(), buffer.size(), taken_);
    taken_ += count;
    return count;
  }

 private:
  /// A terminal would wait for a second end of input.
  size_t pull(std::span<char> buffer) {
    const size_t count = has_ended_ ? 0 : source_(buffer);
    has_ended_ = count == 0;
    return count;
  }

  ByteSource source_;
  std::string held_;
  size_t taken_ = 0;
  bool has_ended_ = false;
};

}  // namespace

std::string utf8_from_utf16(Bytes bytes, ByteOrder order) {
  constexpr std::string_view replacement = "\xef\xbf\xbd";
  std::u16string units(bytes.size() / utf16_unit, 0);
  for (size_t index = 0; index < units.size(); ++index) units[index] = load<u16>(&bytes[index * utf16_unit], order);
  // Unlike iconv, this needs no module at run time. A unit becomes at most three bytes.
  const auto& converter = std::use_facet<std::codecvt<char16_t, char, std::mbstate_t>>(std::locale::classic());
  std::string text(replacement.size() * (units.size() + 1), '\0');
  char* to = text.data();
  const char16_t* from = units.data();
  const char16_t* const end = from + units.size();
  while (true) {
    std::mbstate_t state{};
    converter.out(state, from, end, from, to, text.data() + text.size(), to);
    if (from == end && bytes.size() % utf16_unit == 0) break;
    to = std::ranges::copy(replacement, to).out;
    if (from == end) break;
    const bool is_high_surrogate = *from++ >> 10 == 0x36;
    if (from == end && is_high_surrogate) break;
  }
  text.resize(static_cast<size_t>(to - text.data()));
  return text;
}

bool has_utf16_mark(std::string_view text) { return marked_order(text).has_value(); }

std::string decoded_text(std::string_view text) {
  const std::optional<ByteOrder> order = marked_order(text);
  return order ? utf8_from_utf16(as_bytes(text.substr(utf16_unit)), *order) : std::string(text);
}

struct TextInput::State {
  std::optional<int> descriptor;
  PeekableSource raw;
  /// Set if the input is compressed.
  std::optional<PeekableSource> unpacked;
  /// Set if the text is UTF-16: the decoder, and what it has made that has not been read.
  std::optional<Utf16Decoder> decoder;
  std::string decoded;
  size_t decoded_taken = 0;
  bool has_started = false;

  explicit State(ByteSource source) : raw(std::move(source)) {}

  PeekableSource& bytes() { return unpacked ? *unpacked : raw; }

  void start() {
    has_started = true;
    if (const Packing packing = packing_of(as_bytes(raw.start())); is_compressed(packing)) {
      unpacked.emplace(decompressing(packing, [this](std::span<char> buffer) { return raw.read(buffer); }));
    }
    if (const std::optional<ByteOrder> order = marked_order(bytes().start())) {
      decoder.emplace(*order);
      char mark[utf16_unit];
      bytes().read(mark);
    }
  }

  size_t read_decoded(std::span<char> buffer) {
    while (decoded_taken == decoded.size()) {
      const size_t count = bytes().read(buffer);
      decoded = count == 0 ? decoder->finish() : decoder->decode({buffer.data(), count});
      decoded_taken = 0;
      if (count == 0) break;
    }
    const size_t count = decoded.copy(buffer.data(), buffer.size(), decoded_taken);
    decoded_taken += count;
    return count;
  }
};

TextInput::TextInput(int descriptor)
    : state_(std::make_unique<State>([descriptor](std::span<char> buffer) { return read_some(descriptor, buffer); })) {
  state_->descriptor = descriptor;
}

TextInput::TextInput(Bytes bytes) : state_(std::make_unique<State>(source_of(bytes))) {}

TextInput::~TextInput() = default;

size_t TextInput::read(std::span<char> buffer) {
  if (!state_->has_started) state_->start();
  return state_->decoder ? state_->read_decoded(buffer) : state_->bytes().read(buffer);
}

std::string TextInput::read_all(u64 limit) {
  std::string text;
  std::vector<char> block(size_t{1} << 16);
  while (const size_t count = read(block)) {
    if (text.size() + count > limit) fail(ReasonCode::over_limit, "its text is over {} MiB", limit >> 20);
    text.append(block.data(), count);
  }
  return text;
}

bool TextInput::is_ready(int milliseconds) const {
  const bool has_bytes = state_->bytes().has_bytes() || state_->decoded_taken < state_->decoded.size();
  return has_bytes || !state_->descriptor || has_input_ready(*state_->descriptor, milliseconds);
}

}  // namespace inspect
