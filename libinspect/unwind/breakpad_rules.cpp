#include "debuginfo/breakpad/fields.h"
#include "debuginfo/breakpad/file.h"
#include "support/text.h"
#include "unwind/sources.h"

namespace inspect::unwind {
namespace {

X86FrameData read_windows_frame(std::string_view record) {
  breakpad::Fields fields(record);
  fields.hex();  // its type
  X86FrameData data{.code = breakpad::read_range(fields), .prologue_size = static_cast<u32>(fields.hex())};
  fields.hex();  // the size of the epilogue
  for (u32* size : {&data.parameter_size, &data.saved_register_size, &data.local_size, &data.most_stack})
    *size = static_cast<u32>(fields.hex());
  if (fields.hex() != 0) {
    data.program = fields.rest();
  } else {
    data.overwrites_ebp = fields.hex() != 0;
  }
  if (!fields.is_sound()) fail("a STACK WIN record is damaged: {}", record.substr(0, 80));
  return data;
}

class BreakpadRuleSource final : public Source {
 public:
  BreakpadRuleSource(const Processor& processor, const breakpad::File& file, u64 origin)
      : processor_(processor), file_(file), origin_(origin) {}

  std::optional<Rule> rule_at(u64 offset, bool /*is_interrupted*/) const override {
    offset -= origin_;
    const std::string_view record = has_frame_data() ? file_.windows_frame(offset) : "";
    if (!record.empty()) return read_windows_frame(record);
    const auto* entry = file_.call_frames().find(offset);
    if (entry == nullptr) return std::nullopt;
    std::optional<Rule> found;
    for_each_row(entry->range, entry->value, offset, [&](AddressRange code, const FrameRule& rule, bool is_whole) {
      if (is_whole && code.contains(offset)) found = rule;
    });
    return found;
  }

  void list(RuleSink& sink) const override {
    for (const auto* records : file_.windows_frames()) {
      for (const auto& entry : records->entries()) {
        if (has_frame_data()) sink.add_frame_data(read_windows_frame(entry.value));
      }
    }
    for (const auto& entry : file_.call_frames().entries()) {
      sink.add_function(in_image(entry.range), [&] {
        for_each_row(
            entry.range, entry.value, entry.range.end,
            [&](AddressRange code, const FrameRule& rule, bool /*is_whole*/) { sink.add_rule(in_image(code), rule); });
      });
    }
  }

 private:
  AddressRange in_image(AddressRange code) const { return {code.begin + origin_, code.end + origin_}; }

  bool has_frame_data() const { return processor_.pe_table == TableKind::x86_frame_data; }

  /// Nearly every expression is `BASE`, `BASE N +` or `BASE N -`, with or without a `^` after it.
  Location read_location(std::string_view text) const {
    if (text == ".undef") return {};
    const Location general{.kind = Location::Kind::postfix, .expression = as_bytes(text)};
    breakpad::Fields words(text);
    const std::string_view name = words.word();
    const std::optional<unsigned> base = name == ".cfa" ? Location::cfa : processor_.register_called(name);
    if (!base) return general;
    Location location = Location::value(static_cast<u8>(*base));
    if (!words.at_end() && words.rest() != "^") {
      location.offset = static_cast<u64>(words.decimal());
      if (words.accept("-")) {
        location.offset = -location.offset;
      } else if (!words.accept("+")) {
        return general;
      }
    }
    if (words.accept("^")) location = location.word_at();
    return words.is_sound() && words.at_end() ? location : general;
  }

  /// `text` is a list of `NAME: EXPRESSION`. Returns whether it has one for the return address.
  bool update(FrameRule& rule, std::string_view text) const {
    bool has_return = false;
    for (size_t colon = text.rfind(':'); colon != std::string_view::npos; colon = text.rfind(':')) {
      const size_t start = text.rfind(' ', colon) + 1;
      const std::string_view name = text.substr(start, colon - start);
      const std::string_view expression = breakpad::Fields(text.substr(colon + 1)).rest();
      if (name == ".cfa") {
        rule.cfa = read_location(expression);
      } else if (name == ".ra") {
        has_return = true;
        rule.return_address = read_location(expression == "0" ? ".undef" : expression);
      } else if (const auto number = processor_.register_called(name)) {
        rule.set(*number, read_location(expression));
      }
      text = text.substr(0, start);
    }
    return has_return;
  }

  /// `text` starts at a STACK CFI INIT record. Rows that start past `last` are not read.
  template <typename Visit>
  void for_each_row(AddressRange code, std::string_view text, u64 last, const Visit& visit) const {
    breakpad::Fields fields(breakpad::take_line(text));
    for (int field = 0; field < 5; ++field) fields.word();  // STACK CFI INIT, the address and the size
    FrameRule rule;
    for (bool has_return = false; code.begin < code.end && code.begin <= last;) {
      has_return |= update(rule, fields.rest());
      const bool is_outermost = has_return && rule.return_address.kind == Location::Kind::undefined &&
                                rule.cfa.kind != Location::Kind::undefined;
      rule.transfer = is_outermost ? Transfer::end : Transfer::call;
      do {
        fields = breakpad::Fields(breakpad::take_line(text));
      } while (fields.at_end() && !text.empty());
      const u64 next = fields.accept("STACK") && fields.accept("CFI") ? fields.hex() : code.end;
      const u64 end = fields.is_sound() ? std::clamp(next, code.begin, code.end) : code.end;
      if (end > code.begin) visit({code.begin, end}, rule, has_return);
      code.begin = end;
    }
  }

  const Processor& processor_;
  const breakpad::File& file_;
  u64 origin_;
};

}  // namespace

SourcePtr open_breakpad_rules(const Processor& processor, const breakpad::File& file, u64 origin) {
  return std::make_unique<BreakpadRuleSource>(processor, file, origin);
}

}  // namespace inspect::unwind
