#include "debuginfo/dwarf/line_table.h"

#include <utility>

namespace inspect::dwarf {
namespace {

/// Gathers the rows of one sequence at a time.
class SequenceBuilder {
 public:
  SequenceBuilder(const ImageContext& image, const WantedCode* wanted, Arena& arena)
      : image_(image), wanted_(wanted), arena_(arena) {}

  [[gnu::always_inline]] void add(u64 address, const LineRow& row) {
    const u64 offset = address - begin_;
    if (offset < last_offset_ || offset > UINT32_MAX || count_ + 1 >= capacity_) [[unlikely]] {
      add_slowly(address, row);
      return;
    }
    if (wanted_ == nullptr) {
      // Half of GCC's rows repeat the address before them, at random. Overwriting avoids a branch on that.
      count_ += static_cast<size_t>(offset != last_offset_) | static_cast<size_t>(row.line == 0);
    } else if (address > *next_wanted_ || row.line == 0) {
      // Any other row overwrites the one before it, which covers no wanted address.
      ++count_;
      while (address > *next_wanted_) ++next_wanted_;
    }
    last_offset_ = offset;
    offsets_[count_] = static_cast<u32>(offset);
    rows_[count_] = row;
  }

  bool is_open() const { return last_offset_ != closed; }

  void finish(u64 end) {
    const bool is_kept = is_open() && end > begin_ && end - begin_ <= UINT32_MAX && image_.is_loaded(begin_);
    if (is_kept) {
      const LineSequence sequence{arena_.copy(std::span<const u32>(offsets_, count_ + 1)),
                                  arena_.copy(std::span<const LineRow>(rows_, count_ + 1)).data(), opening_};
      sequences_.push_back({{begin_, end}, sequence});
    }
    last_offset_ = closed;
  }

  std::vector<RangeIndex<LineSequence>::Entry> take_sequences() { return std::move(sequences_); }

 private:
  static constexpr u64 closed = ~u64{0};

  /// Starts a sequence or makes room. A program that jumps backwards has started a new sequence without saying so.
  [[gnu::noinline]] void add_slowly(u64 address, LineRow row) {
    const u64 offset = address - begin_;
    if (is_open() && (offset < last_offset_ || offset > UINT32_MAX)) finish(begin_ + last_offset_);
    const bool is_first_row = !is_open();
    if (is_first_row) {
      begin_ = address;
      last_offset_ = 0;
      count_ = 0;
      opening_ = row;
      if (wanted_ != nullptr) next_wanted_ = &*std::ranges::lower_bound(wanted_->addresses, address);
    }
    if (count_ + 1 >= capacity_) {
      capacity_ = std::max({size_t{256}, 2 * capacity_, row_buffer.size()});
      offset_buffer.resize(capacity_);
      row_buffer.resize(capacity_);
      offsets_ = offset_buffer.data();
      rows_ = row_buffer.data();
    }
    if (is_first_row) {
      offsets_[0] = 0;
      rows_[0] = row;
      return;
    }
    add(address, row);
  }

  const ImageContext& image_;
  const WantedCode* wanted_;
  /// The lowest wanted address that is not below the last row's.
  const u64* next_wanted_ = nullptr;
  Arena& arena_;
  u64 begin_ = 0;
  u64 last_offset_ = closed;
  /// The index of the last row.
  size_t count_ = 0;
  size_t capacity_ = 0;
  LineRow opening_;
  /// Each thread keeps these, so that their memory is taken once.
  static inline thread_local std::vector<u32> offset_buffer;
  static inline thread_local std::vector<LineRow> row_buffer;
  u32* offsets_ = nullptr;
  LineRow* rows_ = nullptr;
  std::vector<RangeIndex<LineSequence>::Entry> sequences_;
};

/// What each special opcode adds, worked out once to keep division out of the loop.
struct Advance {
  u16 address = 0;
  std::int16_t line = 0;
};

std::array<Advance, 256> special_advances(const LineHeader::Parameters& parameters) {
  std::array<Advance, 256> advances{};
  for (unsigned opcode = parameters.opcode_base, operations = 0, lines = 0; opcode < advances.size(); ++opcode) {
    advances[opcode] = {static_cast<u16>(operations * parameters.instruction_size),
                        static_cast<std::int16_t>(parameters.line_base + static_cast<int>(lines))};
    if (++lines < parameters.line_range) continue;
    lines = 0;
    ++operations;
  }
  return advances;
}

void run_excerpt(const LineExcerpt excerpt, const LineHeader::Parameters parameters,
                 const std::array<Advance, 256>& advances, SequenceBuilder& builder) {
  constexpr LineRow first_row{.line = 1, .file = 1};
  Reader in = excerpt.program;
  u64 address = 0;
  LineRow row = first_row;
  while (!in.at_end()) {
    const u8 opcode = in.read_u8();
    if (opcode >= parameters.opcode_base || opcode == line_op::copy) {
      address += advances[opcode].address;
      row.line += static_cast<u32>(advances[opcode].line);
      if (address > excerpt.last_address) [[unlikely]]
        return builder.finish(address & parameters.code_address_mask);
      builder.add(address & parameters.code_address_mask, row);
      row.discriminator = 0;
      continue;
    }
    // The commonest of the rest come before the jump table, whose target is harder to predict than a test is.
    if (opcode == line_op::set_column) {
      row.column = static_cast<u32>(in.read_uleb());
      continue;
    }
    if (opcode == line_op::negate_stmt) continue;
    switch (opcode) {
      case line_op::advance_line: row.line += static_cast<u32>(in.read_sleb()); break;
      case line_op::set_file: row.file = static_cast<u32>(in.read_uleb()); break;
      case line_op::advance_pc: address += in.read_uleb() * parameters.instruction_size; break;
      case line_op::const_add_pc: address += advances.back().address; break;
      case line_op::fixed_advance_pc: address += in.read_u16(); break;
      case line_op::extended: {
        Reader operands = in.take(in.read_uleb());
        // Zeros read as opcodes with no length. Between sequences they are padding, but here they hide rows.
        if (operands.at_end() && builder.is_open()) in.fail_here("a sequence of rows is broken by zeros");
        const u8 extended = operands.at_end() ? 0 : operands.read_u8();
        if (extended == line_op::set_discriminator) {
          row.discriminator = static_cast<u32>(operands.read_uleb());
        } else if (extended == line_op::set_address) {
          address = operands.read_sized(static_cast<unsigned>(std::min<u64>(operands.remaining(), 8)));
        } else if (extended == line_op::end_sequence) {
          builder.finish(std::exchange(address, 0) & parameters.code_address_mask);
          row = first_row;
        }
        break;
      }
      default:
        for (u8 count = parameters.operand_counts[opcode - 1U]; count > 0; --count) in.read_uleb();
    }
  }
}

}  // namespace

LineTable read_line_table(const LineHeader& header, const ImageContext& image, const WantedCode* wanted, Arena& arena) {
  LineTable table;
  SequenceBuilder builder(image, wanted, arena);
  try {
    const std::array<Advance, 256> advances = special_advances(header.parameters());
    for (const LineExcerpt& excerpt : excerpts_for(header, wanted))
      run_excerpt(excerpt, header.parameters(), advances, builder);
  } catch (const Error& error) {
    table.problem = error.what();
  }
  table.sequences = RangeIndex<LineSequence>(builder.take_sequences());
  return table;
}

}  // namespace inspect::dwarf
