#include "link/script/memory.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <map>
#include <utility>

#include "link/script/scanner.h"
#include "support/error.h"
#include "support/input_limits.h"
#include "support/text.h"

namespace inspect::link {
namespace {

/// Nothing if it depends on the layout, or on a symbol that is not known.
using Constant = std::optional<u64>;

/// `4096`, `0x1000`, `1000h`, `010`, `4K` and `1M`.
Constant script_number(std::string_view text) {
  const std::string lower = to_lower(text);
  std::string_view digits = lower;
  const u64 scale = digits.ends_with('k') ? 1 << 10 : digits.ends_with('m') ? 1 << 20 : 1;
  if (scale != 1) digits.remove_suffix(1);
  const bool has_suffix = digits.ends_with('h');
  const bool has_prefix = digits.starts_with("0x");
  digits = digits.substr(has_prefix ? 2 : 0, digits.size() - (has_suffix ? 1 : 0));
  u64 value = 0;
  const int base = has_prefix || has_suffix ? 16 : digits.starts_with('0') ? 8 : 10;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
  return error == std::errc() && end == digits.data() + digits.size() ? Constant(value * scale) : std::nullopt;
}

struct BinaryOperator {
  std::string_view sign;
  int precedence;
  Constant (*apply)(u64, u64);
};

/// A sign comes before those that it starts with.
constexpr BinaryOperator binary_operators[] = {
    {"||", 1, [](u64 a, u64 b) -> Constant { return a != 0 || b != 0; }},
    {"&&", 2, [](u64 a, u64 b) -> Constant { return a != 0 && b != 0; }},
    {"|", 3, [](u64 a, u64 b) -> Constant { return a | b; }},
    {"^", 4, [](u64 a, u64 b) -> Constant { return a ^ b; }},
    {"&", 5, [](u64 a, u64 b) -> Constant { return a & b; }},
    {"==", 6, [](u64 a, u64 b) -> Constant { return a == b; }},
    {"!=", 6, [](u64 a, u64 b) -> Constant { return a != b; }},
    {"<<", 8, [](u64 a, u64 b) -> Constant { return a << (b & 63); }},
    {">>", 8, [](u64 a, u64 b) -> Constant { return a >> (b & 63); }},
    {"<=", 7, [](u64 a, u64 b) -> Constant { return a <= b; }},
    {">=", 7, [](u64 a, u64 b) -> Constant { return a >= b; }},
    {"<", 7, [](u64 a, u64 b) -> Constant { return a < b; }},
    {">", 7, [](u64 a, u64 b) -> Constant { return a > b; }},
    {"+", 9, [](u64 a, u64 b) -> Constant { return a + b; }},
    {"-", 9, [](u64 a, u64 b) -> Constant { return a - b; }},
    {"*", 10, [](u64 a, u64 b) -> Constant { return a * b; }},
    {"/", 10, [](u64 a, u64 b) { return b == 0 ? std::nullopt : Constant(a / b); }},
    {"%", 10, [](u64 a, u64 b) { return b == 0 ? std::nullopt : Constant(a % b); }},
};

class MemoryReader {
 public:
  MemoryReader(std::string_view text, std::string_view file, const TextSource& read, const SymbolValues& symbols)
      : in_(text, file), read_(read), symbols_(symbols) {}

  std::vector<MemoryRegion> read() {
    while (!in_.at_end()) command();
    return std::move(regions_);
  }

 private:
  void command() {
    const char next = in_.peek();
    if (next == '{' || next == '(') return in_.skip_balanced(next, next == '{' ? '}' : ')');
    const std::string_view name = in_.symbol();
    if (name.empty()) {
      if (next != '"') in_.skip_character();
    } else if (name == "MEMORY") {
      for (in_.expect("{"); !in_.accept("}");) region();
    } else if (name == "INCLUDE") {
      include(&MemoryReader::command);
    } else if (name == "PROVIDE" || name == "PROVIDE_HIDDEN" || name == "HIDDEN") {
      in_.expect("(");
      assignment(in_.symbol(), name != "HIDDEN");
    } else {
      assignment(name, false);
    }
  }

  void assignment(std::string_view name, bool is_provided) {
    const bool is_plain = in_.accept("=");
    const auto accepts = [&](const BinaryOperator& known) { return in_.accept(fmt::format("{}=", known.sign)); };
    const auto* change = is_plain ? nullptr : std::ranges::find_if(binary_operators, accepts);
    if (change == std::end(binary_operators)) return;
    Constant value = expression();
    const Constant old = value_of(name);
    if (change != nullptr) value = old && value ? change->apply(*old, *value) : std::nullopt;
    if (!is_provided || !old) values_[std::string(name)] = value;
  }

  void include(void (MemoryReader::*statement)()) {
    const std::string file(in_.word());
    if (include_depth_ == limits::include_depth || ++included_ > limits::included_files) {
      in_.fail_here("INCLUDE is nested too deeply");
    }
    const std::string text = with_context(in_.place(), [&] { return read_(file); });
    const Scanner outer = std::exchange(in_, Scanner(text, file));
    for (++include_depth_; !in_.at_end();) (this->*statement)();
    --include_depth_;
    in_ = outer;
  }

  /// `FLASH (rx) : ORIGIN = 0x08000000, LENGTH = 64K`.
  void region() {
    if (in_.accept(",") || in_.accept(";")) return;
    const std::string name(in_.word(":"));
    if (name == "INCLUDE") return include(&MemoryReader::region);
    constexpr size_t most_regions = 1024;
    if (regions_.size() == most_regions) in_.fail_here(fmt::format("there are over {} regions", most_regions));
    if (in_.peek() == '(') in_.skip_balanced('(', ')');
    in_.expect(":");
    const auto field = [&](std::string_view what) {
      in_.symbol();
      in_.expect("=");
      unknown_.clear();
      const Constant value = expression();
      if (!value) {
        in_.fail_here(fmt::format("the {} of {} depends on {}, which is not known; give the linker's map instead", what,
                                  name, unknown_.empty() ? "a value" : unknown_));
      }
      in_.accept(",");
      return *value;
    };
    const u64 origin = field("origin");
    regions_.push_back({name, origin, field("length")});
  }

  Constant expression() {
    const Constant condition = binary(0);
    if (!in_.accept("?")) return condition;
    const Constant if_true = nested(&MemoryReader::expression);
    in_.expect(":");
    const Constant if_false = nested(&MemoryReader::expression);
    return !condition ? std::nullopt : *condition != 0 ? if_true : if_false;
  }

  Constant nested(Constant (MemoryReader::*part)()) {
    constexpr unsigned deepest = 128;
    if (++depth_ > deepest) in_.fail_here("an expression is nested too deeply");
    const Constant value = (this->*part)();
    --depth_;
    return value;
  }

  Constant binary(int above) {
    Constant left = nested(&MemoryReader::operand);
    while (in_.peek() != 0) {
      const auto* next = std::ranges::find_if(
          binary_operators, [&](const BinaryOperator& known) { return in_.rest().starts_with(known.sign); });
      if (next == std::end(binary_operators) || next->precedence <= above) break;
      in_.expect(next->sign);
      const Constant right = binary(next->precedence);
      left = left && right ? next->apply(*left, *right) : std::nullopt;
    }
    return left;
  }

  Constant operand() {
    for (const std::string_view sign : {"-", "~", "!", "+"}) {
      if (!in_.accept(sign)) continue;
      const Constant value = nested(&MemoryReader::operand);
      if (!value || sign == "+") return value;
      return sign == "-" ? -*value : sign == "~" ? ~*value : u64{*value == 0};
    }
    if (in_.accept("(")) {
      const Constant value = expression();
      in_.expect(")");
      return value;
    }
    const std::string_view name = in_.symbol();
    if (name.empty()) in_.fail_here("expected a number or a name");
    const bool is_number = std::isdigit(static_cast<u8>(name[0])) != 0;
    const Constant value = is_number ? script_number(name) : in_.accept("(") ? call(name) : value_of(name);
    if (!value && unknown_.empty()) unknown_ = name;
    return value;
  }

  Constant call(std::string_view function) {
    if (function == "ORIGIN" || function == "LENGTH" || function == "DEFINED") {
      const std::string_view name = in_.word();
      in_.expect(")");
      if (function == "DEFINED") {
        const bool is_defined = values_.contains(name) || value_of(name);
        return is_defined || symbols_ ? Constant(is_defined) : std::nullopt;
      }
      const auto found = std::ranges::find(regions_, name, &MemoryRegion::name);
      return found == regions_.end() ? std::nullopt : Constant(function == "ORIGIN" ? found->origin : found->length);
    }
    if (function != "ABSOLUTE" && function != "MAX" && function != "MIN" && function != "ALIGN") {
      for (size_t depth = 1; depth > 0 && !in_.at_end(); in_.skip_character()) {
        depth += in_.peek() == '(' ? 1 : 0;
        depth -= in_.peek() == ')' ? 1 : 0;
      }
      return std::nullopt;
    }
    const Constant first = expression();
    if (!in_.accept(",")) {
      in_.expect(")");
      return function == "ABSOLUTE" ? first : std::nullopt;
    }
    const Constant second = expression();
    in_.expect(")");
    if (!first || !second) return std::nullopt;
    if (function == "ALIGN") return *second == 0 ? *first : (*first + *second - 1) / *second * *second;
    return function == "MAX" ? std::max(*first, *second) : std::min(*first, *second);
  }

  Constant value_of(std::string_view name) const {
    const auto found = values_.find(name);
    if (found != values_.end() && found->second) return found->second;
    return symbols_ ? symbols_(name) : std::nullopt;
  }

  Scanner in_;
  const TextSource& read_;
  const SymbolValues& symbols_;
  std::vector<MemoryRegion> regions_;
  std::map<std::string, Constant, std::less<>> values_;
  /// The first name of the present expression that has no value.
  std::string unknown_;
  unsigned depth_ = 0;
  unsigned include_depth_ = 0;
  unsigned included_ = 0;
};

}  // namespace

std::vector<MemoryRegion> read_memory_regions(std::string_view text, std::string_view file, const TextSource& read,
                                              const SymbolValues& symbols) {
  return MemoryReader(text, file, read, symbols).read();
}

}  // namespace inspect::link
