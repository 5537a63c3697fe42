// Each entry of `.pdata` points to a list of unwind codes, which undo the prologue's instructions from last to first.

#include <algorithm>
#include <utility>

#include "support/error.h"
#include "unwind/limits.h"
#include "unwind/sorted_table.h"
#include "unwind/sources.h"
#include "unwind/x64_epilogue.h"

namespace inspect::unwind {
namespace {

namespace uwop {
enum : u8 {
  push_nonvol,
  alloc_large,
  alloc_small,
  set_fpreg,
  save_nonvol,
  save_nonvol_far,
  epilog,
  save_xmm128 = 8,
  save_xmm128_far,
  push_machframe,
};
}

struct RuntimeFunction {
  u32 begin = 0;
  u32 end = 0;
  u32 unwind_info = 0;

  static RuntimeFunction read(Reader in) { return {in.read_u32(), in.read_u32(), in.read_u32()}; }
};

struct X64Code {
  /// Where in the prologue its instruction ends.
  u8 offset = 0;
  u8 operation = 0;
  u8 info = 0;
  /// A size or an offset, in bytes.
  u64 operand = 0;
};

struct X64UnwindInfo {
  u8 prologue_size = 0;
  u8 frame_register = 0;
  u64 frame_offset = 0;
  std::vector<X64Code> codes;
  /// The piece of the same function whose prologue ran before this one's.
  std::optional<RuntimeFunction> parent;
};

X64Code read_x64_code(Reader& in) {
  X64Code code{.offset = in.read_u8()};
  const u8 packed = in.read_u8();
  code.operation = packed & 0xf;
  code.info = packed >> 4;
  switch (code.operation) {
    case uwop::alloc_small: code.operand = 8 * (u64{code.info} + 1); break;
    case uwop::alloc_large: code.operand = code.info == 0 ? u64{8} * in.read_u16() : in.read_u32(); break;
    case uwop::save_nonvol:
    case uwop::save_xmm128: code.operand = u64{8} * in.read_u16(); break;
    case uwop::save_nonvol_far:
    case uwop::save_xmm128_far: code.operand = in.read_u32(); break;
    case uwop::push_nonvol:
    case uwop::set_fpreg:
    case uwop::epilog:
    case uwop::push_machframe: break;
    default: in.fail_here("an unknown unwind code");
  }
  return code;
}

class X64PdataSource final : public Source {
 public:
  X64PdataSource(const Processor& processor, Bytes table, ImageBytes image)
      : processor_(processor), table_(table, ByteOrder::little, ".pdata"), image_(std::move(image)) {}

  std::optional<Rule> rule_at(u64 offset, bool is_interrupted) const override {
    const auto function = function_at(offset);
    if (!function) return std::nullopt;
    const X64UnwindInfo info = read_info(*function);
    const u64 progress = offset - function->begin;
    if (is_interrupted && progress >= info.prologue_size) {
      if (const auto rule = read_x64_epilogue(image_(offset), offset, leaves_function())) return *rule;
    }
    return rule_after(info, progress);
  }

  void list(RuleSink& sink) const override {
    for (Reader in = table_; in.remaining() >= 12;) {
      const RuntimeFunction function = RuntimeFunction::read(in.take(12));
      sink.add_function({function.begin, function.end}, [&] {
        const X64UnwindInfo info = read_info(function);
        for (u64 progress = 0; progress < info.prologue_size; ++progress) {
          if (progress == 0 || std::ranges::find(info.codes, progress, &X64Code::offset) != info.codes.end())
            sink.add_rule({function.begin + progress, function.end}, rule_after(info, progress));
        }
        const u64 body = u64{function.begin} + info.prologue_size;
        const Bytes code = image_(body);
        const auto epilogue_at = [&](u64 offset) {
          return read_x64_epilogue(code.subspan(offset - body), offset, leaves_function());
        };
        list_x64_rules(processor_, code, {body, function.end}, rule_after(info, info.prologue_size), epilogue_at, sink);
      });
    }
  }

 private:
  FrameRule rule_after(X64UnwindInfo info, u64 progress) const {
    FrameRule rule;
    rule.cfa = Location::value(x64::rsp);
    for (unsigned depth = 0; depth < limits::unwind_nesting; ++depth) {
      undo(info, progress, rule);
      if (rule.transfer == Transfer::interruption) return rule;
      if (!info.parent) {
        rule.pop_return_address(8);
        return rule;
      }
      info = read_info(*info.parent);
      progress = ~u64{0};
    }
    fail("its chain of unwind records has no end");
  }

  std::optional<RuntimeFunction> function_at(u64 rva) const {
    const auto record = last_record_up_to(table_, 12, rva);
    if (!record) return std::nullopt;
    const RuntimeFunction function = RuntimeFunction::read(*record);
    return rva < function.end ? std::optional(function) : std::nullopt;
  }

  /// False for a later piece of a function, which is entered with its frame built.
  bool starts_function(u64 rva) const {
    const auto function = function_at(rva);
    if (!function) return true;
    const X64UnwindInfo info = read_info(*function);
    return rva == function->begin && !info.parent && (info.prologue_size != 0 || info.codes.empty());
  }

  X64UnwindInfo read_info(const RuntimeFunction& function) const {
    constexpr u8 chained_flag = 4 << 3;
    Reader in(image_(function.unwind_info & ~1U), ByteOrder::little, "unwind information");
    // Post-link optimisers point at another entry, and mark that with the low bit.
    if ((function.unwind_info & 1) != 0) return {.parent = RuntimeFunction::read(in)};
    const Bytes header = in.read_bytes(4);
    if ((header[0] & 7) != 1 && (header[0] & 7) != 2) in.fail_here("not a version that xinspect knows");
    X64UnwindInfo info{.prologue_size = header[1],
                       .frame_register = x64::by_encoding[header[3] & 0xf],
                       .frame_offset = u64{16} * (header[3] >> 4)};
    for (Reader codes = in.take_records(header[2], 2); !codes.at_end();) info.codes.push_back(read_x64_code(codes));
    if ((header[0] & chained_flag) != 0) info.parent = RuntimeFunction::read(in.at(align_up(in.offset(), 4)));
    return info;
  }

  /// Undoes the instructions that end within `progress` bytes, with the rule's `cfa` as the stack pointer.
  static void undo(const X64UnwindInfo& info, u64 progress, FrameRule& rule) {
    const auto has_run = [&](const X64Code& code) { return progress >= info.prologue_size || code.offset <= progress; };
    const auto sets_frame = [&](const X64Code& code) { return code.operation == uwop::set_fpreg && has_run(code); };
    const bool has_frame =
        info.frame_register != x64::rax && (info.parent || std::ranges::any_of(info.codes, sets_frame));
    const Location frame = has_frame ? Location::value(info.frame_register, -info.frame_offset) : rule.cfa;
    for (const X64Code& code : info.codes) {
      if (!has_run(code)) continue;
      const unsigned number = x64::by_encoding[code.info];
      switch (code.operation) {
        case uwop::push_nonvol: rule.pop(number, 8); break;
        case uwop::alloc_small:
        case uwop::alloc_large: rule.cfa.offset += code.operand; break;
        case uwop::set_fpreg: rule.cfa = frame; break;
        case uwop::save_nonvol:
        case uwop::save_nonvol_far: rule.set(number, frame.word_at(code.operand)); break;
        case uwop::push_machframe:
          if (code.info != 0) rule.cfa.offset += 8;  // an error code
          rule.return_address = rule.cfa.word_at();
          rule.cfa = rule.cfa.word_at(24);
          rule.transfer = Transfer::interruption;
          return;
        default: break;
      }
    }
  }

  std::function<bool(u64)> leaves_function() const {
    return [this](u64 target) { return starts_function(target); };
  }

  const Processor& processor_;
  Reader table_;
  ImageBytes image_;
};

}  // namespace

SourcePtr open_x64_pdata(const Processor& processor, Bytes table, ImageBytes image) {
  return std::make_unique<X64PdataSource>(processor, table, std::move(image));
}

}  // namespace inspect::unwind
