#include "unwind/stack_records.h"

#include <algorithm>
#include <charconv>
#include <exception>
#include <utility>

#include "support/text.h"
#include "unwind/dwarf_postfix.h"
#include "unwind/image_rules.h"

namespace inspect::unwind {
namespace {

class StackRecordWriter final : public RuleSink {
 public:
  StackRecordWriter(const Processor& processor, const std::function<void(std::string_view)>& write)
      : processor_(processor), write_(write) {
    for (unsigned number = 0; number < processor.register_names.size(); ++number) {
      // The return address stands for these two, and a walker overwrites them.
      const bool is_implied = number == processor.program_counter || number == processor.link_register;
      if (!is_implied && !processor.register_names[number].empty()) listed_ |= u64{1} << number;
    }
  }

  /// Breakpad drops a record that overlaps an earlier one, as those of folded functions do.
  void add_function(AddressRange code, const std::function<void()>& add_rules) override {
    if (code.begin >= code.end || code.begin < function_.end || is_covered(code)) return;
    const size_t start = text_.size();
    function_ = code;
    has_row_ = has_undefined_ = false;
    try {
      add_rules();
    } catch (const Error& error) {
      if (damaged_++ == 0) first_damage_ = fmt::format("at {:#x}: {}", code.begin, error.what());
      return text_.resize(start);
    }
    if (has_row_) added_.push_back(code);
    inexpressible_ += has_undefined_ ? 1 : 0;
    flush_if_full();
  }

  void add_rule(AddressRange code, const FrameRule& rule) override {
    constexpr u64 longest_stubs = 1 << 24;
    if (!function_.contains(code.begin)) return;
    // A PLT has one rule for all of its entries, which tests the low bits of the program counter.
    const bool varies = rule.cfa.kind == Location::Kind::dwarf_value && code.end - code.begin <= longest_stubs &&
                        stub_bytes_ <= longest_stubs && !as_postfix(rule.cfa, false, {}) &&
                        as_postfix(rule.cfa, false, code.begin + rule.image_base);
    if (!varies) return add_row(code.begin, rule, rule.cfa);
    stub_bytes_ += code.end - code.begin;
    for (u64 offset = code.begin; offset < code.end; ++offset) {
      const auto cfa = as_postfix(rule.cfa, false, offset + rule.image_base);
      add_row(offset, rule, cfa && cfa->location ? *cfa->location : Location());
    }
  }

  void add_frame_data(const X86FrameData& data) override {
    const bool is_text = std::ranges::all_of(data.program, [](char letter) { return letter >= ' ' && letter <= '~'; });
    if (data.code.begin >= data.code.end || is_covered(data.code) || !is_text) return;
    const bool has_program = !data.program.empty();
    fmt::format_to(std::back_inserter(text_), "STACK WIN {} {:x} {:x} {:x} 0 {:x} {:x} {:x} {:x} {:d} {}\n",
                   has_program ? 4 : 0, data.code.begin, data.code.end - data.code.begin, data.prologue_size,
                   data.parameter_size, data.saved_register_size, data.local_size, data.most_stack, has_program,
                   has_program           ? trim(data.program)
                   : data.overwrites_ebp ? "1"
                                         : "0");
    added_.push_back(data.code);
    flush_if_full();
  }

  /// What one table has covered is closed to those after it.
  void end_table() {
    added_.insert(added_.end(), covered_.begin(), covered_.end());
    std::ranges::sort(added_, {}, &AddressRange::begin);
    covered_.clear();
    for (const AddressRange code : added_) {
      if (covered_.empty() || covered_.back().end < code.begin) covered_.push_back(code);
      covered_.back().end = std::max(covered_.back().end, code.end);
    }
    added_.clear();
    function_ = {};
  }

  bool has_read_all() const { return damaged_ == 0; }

  /// The parts of `code` that no table covers.
  std::vector<AddressRange> gaps_in(AddressRange code) const {
    std::vector<AddressRange> gaps;
    for (auto next = std::ranges::upper_bound(covered_, code.begin, {}, &AddressRange::end);
         next != covered_.end() && next->begin < code.end; code.begin = next++->end) {
      if (code.begin < next->begin) gaps.push_back({code.begin, next->begin});
    }
    if (code.begin < code.end) gaps.push_back(code);
    return gaps;
  }

  void finish(Problems& problems) {
    flush();
    if (write_failure_) std::rethrow_exception(write_failure_);
    if (damaged_ != 0) {
      problems.push_back(
          fmt::format("the unwind info of {} cannot be read, first {}", count_of(damaged_, "function"), first_damage_));
    }
    if (inexpressible_ != 0) {
      problems.push_back(fmt::format("Breakpad's records cannot express the unwind rules in {}",
                                     count_of(inexpressible_, "function")));
    }
  }

 private:
  using Kind = Location::Kind;

  bool is_covered(AddressRange code) const {
    const auto next = std::ranges::upper_bound(covered_, code.begin, {}, &AddressRange::end);
    return next != covered_.end() && next->begin < code.end;
  }

  /// A failure to write must not pass for damage in the table that is being listed.
  void flush() {
    try {
      if (!text_.empty() && !write_failure_) write_(text_);
    } catch (const Error&) {
      write_failure_ = std::current_exception();
    }
    text_.clear();
  }

  void flush_if_full() {
    constexpr size_t enough = 1 << 16;
    if (text_.size() >= enough) flush();
  }

  template <typename Integer>
  void append_number(Integer value, int base) {
    std::array<char, 24> digits{};
    text_.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value, base).ptr);
  }

  std::optional<Postfix> as_postfix(const Location& location, bool has_cfa, std::optional<u64> pc) const {
    return dwarf_as_postfix(processor_, location.expression, has_cfa, pc);
  }

  bool append_name(unsigned number) {
    if (number >= processor_.register_names.size() || processor_.register_names[number].empty()) return false;
    text_ += processor_.breakpad_prefix;
    text_ += processor_.register_names[number];
    return true;
  }

  bool append_expression(const Location& location, bool has_cfa) {
    switch (location.kind) {
      case Kind::undefined: return false;
      case Kind::postfix: text_ += as_text(location.expression); return true;
      case Kind::dwarf_value:
      case Kind::dwarf_saved: {
        const auto postfix = as_postfix(location, has_cfa, {});
        if (!postfix) return false;
        text_ += postfix->text;
        break;
      }
      case Kind::value:
      case Kind::saved:
        if (location.base == Location::cfa) {
          text_ += ".cfa";
        } else if ((location.base >= processor_.dwarf_registers && location.base != processor_.link_register) ||
                   !append_name(location.base)) {
          return false;
        }
        if (location.offset == 0 && has_cfa) break;
        text_ += ' ';
        append_number(processor_.as_signed(location.offset), 10);
        text_ += " +";
    }
    if (location.kind == Kind::saved || location.kind == Kind::dwarf_saved) text_ += " ^";
    return true;
  }

  /// No walker can evaluate `.undef`, so each falls back on its other methods.
  void append_essential(std::string_view name, const Location& location, bool has_cfa) {
    text_ += name;
    if (append_expression(location, has_cfa)) return;
    text_ += ".undef";
    has_undefined_ = true;
  }

  /// A saved register stays where it is while the stack pointer moves, so counting from the CFA spares most changes.
  static Location counted_from(const Location& cfa, Location location) {
    const bool has_base = location.kind == Kind::saved || (location.kind == Kind::value && location.offset != 0);
    if (has_base && cfa.kind == Kind::value && location.base == cfa.base) {
      location.base = Location::cfa;
      location.offset -= cfa.offset;
    }
    return location;
  }

  void add_row(u64 offset, const FrameRule& rule, Location cfa) {
    // Breakpad ends a stack at a return address of 0.
    const Location zero{.kind = Kind::postfix, .expression = as_bytes(zero_text_)};
    Location return_address = counted_from(cfa, rule.return_address);
    if (rule.transfer == Transfer::end) {
      return_address = zero;
      if (cfa.kind == Kind::undefined) cfa = Location::value(processor_.stack_pointer);
    } else if (switches_stack(rule.transfer)) {
      cfa = {};
    }

    const size_t start = text_.size();
    text_ += has_row_ ? "STACK CFI " : "STACK CFI INIT ";
    append_number(offset, 16);
    if (!has_row_) {
      text_ += ' ';
      append_number(function_.end - offset, 16);
    }
    const size_t empty_size = text_.size();
    if (!has_row_ || cfa != last_.cfa) append_essential(" .cfa: ", cfa, false);
    if (!has_row_ || return_address != last_.return_address) append_essential(" .ra: ", return_address, true);
    // No table could do better for a switch of stacks, so that is no loss to warn of.
    if (switches_stack(rule.transfer)) has_undefined_ = false;
    last_.cfa = cfa;
    last_.return_address = return_address;
    if (!has_row_) for_each_register(last_.located(), [&](unsigned number) { last_.clear(number); });
    has_row_ = true;
    append_registers(rule, cfa);
    if (text_.size() == empty_size) return text_.resize(start);
    text_ += '\n';
  }

  /// One rule that cannot be evaluated fails them all, so a register that is lost is said to be unchanged.
  void append_registers(const FrameRule& rule, const Location& cfa) {
    const bool restores_link = interrupts(rule.transfer) && processor_.has_link_register();
    const u64 link = restores_link ? u64{1} << processor_.link_register : 0;
    for_each_register((rule.located() & (listed_ | link)) | last_.located(), [&](unsigned number) {
      const Location same = Location::value(static_cast<u8>(number));
      Location location = counted_from(cfa, rule.of(number));
      if (location.kind == Kind::undefined) location = same;
      if (location == last_.of(number)) return;
      last_.set(number, location);
      // With no rule, the caller's stack pointer is the CFA.
      if (number == processor_.stack_pointer && location == same)
        location = Location::value(Location::cfa, -u64{processor_.cfa_bias});
      text_ += ' ';
      append_name(number);
      text_ += ": ";
      if (!append_expression(location, true)) append_name(number);
    });
  }

  const Processor& processor_;
  const std::function<void(std::string_view)>& write_;
  const std::string_view zero_text_ = "0";
  u64 listed_ = 0;
  std::string text_;
  std::exception_ptr write_failure_;
  /// By earlier tables, in order; and by this one.
  std::vector<AddressRange> covered_;
  std::vector<AddressRange> added_;

  AddressRange function_;
  /// What the function's records have said so far.
  FrameRule last_;
  bool has_row_ = false;
  bool has_undefined_ = false;

  u64 stub_bytes_ = 0;
  u64 inexpressible_ = 0;
  u64 damaged_ = 0;
  std::string first_damage_;
};

/// Not every walker knows that a leaf of 64-bit Windows has no unwind info, so each gets a record. Padding needs none,
/// and assembly that starts with a push is no such leaf.
void add_omitted_leaves(const Processor& processor, const Module& module, const ImageRules& rules,
                        StackRecordWriter& writer) {
  const u64 base = module.binary().image_base();
  const FrameRule leaf = processor.rule_at_depth();
  const auto add_leaf = [&](AddressRange function) {
    Bytes code = rules.bytes_from(function.begin);
    code = code.first(std::min<u64>(code.size(), function.end - function.begin));
    const auto rule = processor.rule_after_prologue != nullptr ? processor.rule_after_prologue(code, {}) : leaf;
    const bool is_padding =
        std::ranges::all_of(code, [](u8 byte) { return byte == 0 || byte == 0x90 || byte == 0xcc; });
    if (rule && rule->cfa == leaf.cfa && !is_padding)
      writer.add_function(function, [&] { writer.add_rule(function, leaf); });
  };
  const std::span<const Symbol* const> symbols = module.symbols().all();
  for (const Section& section : module.binary().sections()) {
    if (!section.is_code) continue;
    for (AddressRange gap : writer.gaps_in({section.address - base, section.address - base + section.size})) {
      while (gap.begin < gap.end) {
        const auto next = std::ranges::upper_bound(symbols, base + gap.begin, {}, &Symbol::address);
        const u64 end = next == symbols.end() ? gap.end : std::min(gap.end, (*next)->address - base);
        add_leaf({std::exchange(gap.begin, end), end});
      }
    }
  }
}

}  // namespace

Problems write_stack_records(const Module& module, const std::function<void(std::string_view)>& write) {
  const Binary& binary = module.binary();
  const Processor* processor = Processor::of(binary.arch());
  if (processor == nullptr) return {fmt::format("the unwind info of {} is not read", binary.arch().name())};
  const ImageRules rules(
      *processor, {.format = binary.image_format(), .module = &module, .code = has_code(binary) ? &binary : nullptr});
  StackRecordWriter writer(*processor, write);
  Problems problems;
  rules.list(writer, [&](const Reason& damage) {
    if (damage) problems.push_back("some unwind info cannot be read: " + damage.text);
    writer.end_table();
  });
  // A damaged table leaves gaps that are no leaves.
  if (problems.empty() && writer.has_read_all() && rules.omits_leaves())
    attempt(problems, [&] { add_omitted_leaves(*processor, module, rules, writer); });
  writer.finish(problems);
  return problems;
}

}  // namespace inspect::unwind
