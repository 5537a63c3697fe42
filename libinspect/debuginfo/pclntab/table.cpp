#include "debuginfo/pclntab/table.h"

#include <algorithm>
#include <ranges>

#include "support/error.h"
#include "support/input_limits.h"

namespace inspect::pclntab {
namespace {

constexpr u32 none = ~0U;

// Positions in a function's lists of programs and of data, from Go's internal/abi.
constexpr u32 inline_program_slot = 2;
constexpr u32 inline_tree_slot = 3;

}  // namespace

std::optional<Header> read_header(Bytes bytes, ByteOrder order) {
  constexpr u64 word_count = 8;
  if (bytes.size() < 8) return std::nullopt;
  Reader in(bytes, order, "Go's pclntab");
  Header header{.magic = in.read_u32()};
  if ((header.magic != magic::go_1_18 && header.magic != magic::go_1_20) || in.read_u16() != 0) return std::nullopt;
  header.quantum = in.read_u8();
  header.word_size = in.read_u8();
  if ((header.word_size != 4 && header.word_size != 8) || in.remaining() < word_count * header.word_size)
    return std::nullopt;
  header.function_count = in.read_sized(header.word_size);
  in.take_records(2, header.word_size);  // the number of files, and an address that Go 1.26 leaves out
  for (u64* part : {&header.names, &header.unit_files, &header.file_names, &header.programs, &header.functions}) {
    *part = in.read_sized(header.word_size);
  }
  return header;
}

Table::Table(const Header& header, Bytes bytes, Bytes function_data, ByteOrder order)
    : header_(header), function_data_(function_data, order, "Go's trees of inlined calls") {
  const auto part = [&](u64 begin, u64 end, const char* place) {
    return Reader(Reader(bytes, order, place).at(begin).read_bytes(end - begin), order, place);
  };
  names_ = part(header.names, header.unit_files, "pclntab's function names");
  unit_files_ = part(header.unit_files, header.file_names, "pclntab's file lists");
  file_names_ = part(header.file_names, header.programs, "pclntab's file names");
  programs_ = part(header.programs, header.functions, "pclntab's line tables");
  functions_ = part(header.functions, bytes.size(), "pclntab's functions");
  functions_.at(0).take_records(header.function_count, 8);
}

Table::Function Table::function(u64 index) const {
  Reader in = functions_.at(functions_.at(8 * index + 4).read_u32());
  Function function;
  function.start = in.read_u32();
  function.name = in.read_u32();
  in.skip(8);  // arguments and deferred calls
  function.stack_program = in.read_u32();
  function.file_program = in.read_u32();
  function.line_program = in.read_u32();
  const u32 program_count = in.read_u32();
  function.first_unit_file = in.read_u32();
  if (has_first_lines()) function.first_line = in.read_u32();
  function.flags = in.read_bytes(3)[1];  // between an ID for special functions, and padding
  const u32 data_count = in.read_u8();
  if (program_count <= inline_program_slot || data_count <= inline_tree_slot) return function;

  Reader programs = in.take_records(program_count, 4);
  programs.skip(4 * inline_program_slot);
  in.skip(4 * inline_tree_slot);
  if (const u32 tree = in.read_u32(); tree != none) {
    function.inline_program = programs.read_u32();
    function.inline_tree = tree;
  }
  return function;
}

Table::InlinedCall Table::inlined_call(u32 tree, u32 index) const {
  const u64 record_size = has_first_lines() ? 16 : 20;
  Reader in = function_data_.at(tree + index * record_size);
  in.skip(has_first_lines() ? 4 : 12);
  return {in.read_u32(), in.read_u32(), has_first_lines() ? in.read_u32() : 0};
}

/// A program is pairs of a change of value and the length of code that has it. Gives nothing past its end, and where
/// the value is -1. `end` becomes the offset where that code ends.
std::optional<u32> Table::value_at(u32 program, u64 offset, u64& end) const {
  if (program == 0) return std::nullopt;
  Reader in = programs_.at(program);
  u32 value = none;
  end = 0;
  for (bool is_first = true; end <= offset; is_first = false) {
    const auto change = static_cast<u32>(in.read_uleb());
    if (change == 0 && !is_first) return std::nullopt;
    value += (change & 1) != 0 ? ~(change >> 1) : change >> 1;
    end += in.read_uleb() * header_.quantum;
  }
  return value == none ? std::nullopt : std::optional(value);
}

Frame Table::place_at(const Function& function, u64 offset) const {
  const auto file = value_at(function.file_program, offset);
  if (!file) return {};
  const u32 name = unit_files_.at(4 * (u64{function.first_unit_file} + *file)).read_u32();
  if (name == none) return {};
  return {.file = file_names_.at(name).read_string(), .line = value_at(function.line_program, offset).value_or(0)};
}

bool Table::is_start_of_name(u32 offset) const {
  return offset < names_.remaining() && (offset == 0 || names_.at(offset - 1).read_u8() == 0);
}

/// A tree's first call is made by the function itself, from its own code.
void Table::check_inlined_calls(const Function& function, u64 size) const {
  if (function.inline_program == 0) return;
  const InlinedCall call = inlined_call(function.inline_tree, 0);
  const bool is_called_by_function = call.call_offset < size && !value_at(function.inline_program, call.call_offset);
  if (!is_start_of_name(call.name) || name_at(call.name).empty() || !is_called_by_function)
    fail("the inlined calls of {} are not where they should be", name_at(function.name));
}

void Table::check_invariants() const {
  for (u64 index = 0; index < function_count(); ++index) {
    const Function record = function(index);
    const u32 next_start = start_of(index + 1);
    if (record.start != start_of(index) || next_start < record.start) fail("function {} is out of order", index);
    if (!is_start_of_name(record.name)) fail("function {} has no name", index);
    // The linker's markers and C functions have no lines.
    const bool has_lines = record.line_program != 0;
    if (has_lines && (place_at(record, 0).file.empty() || value_at(record.line_program, next_start - record.start)))
      fail("the lines of {} do not fit its code", name_at(record.name));
    check_inlined_calls(record, next_start - record.start);
  }
}

std::optional<u32> Table::find(u64 offset, std::vector<Frame>& frames) const {
  const auto indexes = std::views::iota(u32{0}, static_cast<u32>(function_count()));
  const auto next = std::ranges::upper_bound(indexes, offset, {}, [&](u32 index) { return u64{start_of(index)}; });
  if (next == indexes.begin()) return std::nullopt;
  const u32 start = start_of(next[-1]);
  const Function outer = function(next[-1]);
  offset -= start;
  // The line table is all that records a function's size. Past it is padding, or code that is not Go.
  if (!value_at(outer.line_program, offset)) return std::nullopt;

  // A call is listed after the one that it was inlined into, so the walk outwards ends.
  for (u32 inner = none;;) {
    Frame& frame = frames.emplace_back(place_at(outer, offset));
    const auto index = value_at(outer.inline_program, offset);
    if (index && (*index >= inner || frames.size() > limits::entry_depth)) {
      fail("pclntab: the inlined calls of {} have no end", name_at(outer.name));
    }
    const InlinedCall call =
        index ? inlined_call(outer.inline_tree, *index) : InlinedCall{outer.name, 0, outer.first_line};
    frame.function = frame.plain_name = name_at(call.name);
    frame.declared_line = call.first_line;
    if (!index) return start;
    inner = *index;
    offset = call.call_offset;
  }
}

std::optional<StackFrame> Table::stack_frame_at(u64 offset) const {
  constexpr u8 top_frame_flag = 1, writes_stack_pointer_flag = 2;
  const auto indexes = std::views::iota(u32{0}, static_cast<u32>(function_count()));
  const auto next = std::ranges::upper_bound(indexes, offset, {}, [&](u32 index) { return u64{start_of(index)}; });
  if (next == indexes.begin()) return std::nullopt;
  const Function found = function(next[-1]);
  u64 end = 0;
  const auto size = value_at(found.stack_program, offset - start_of(next[-1]), end);
  if (!size) return std::nullopt;
  return StackFrame{name_at(found.name), *size, (found.flags & top_frame_flag) != 0,
                    (found.flags & writes_stack_pointer_flag) != 0, start_of(next[-1]) + end};
}

}  // namespace inspect::pclntab
