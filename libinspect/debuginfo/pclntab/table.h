// The table with which a Go program prints its own stack traces. No strip can remove it. For each function it holds
// small programs that map an offset to a value: the file, the line, and the innermost inlined call.
#pragma once

#include <optional>
#include <vector>

#include "base/line_source.h"
#include "base/reader.h"

namespace inspect::pclntab {

/// The first four bytes of a table, which change with its layout.
namespace magic {
inline constexpr u32 go_1_2 = 0xfffffffb, go_1_16 = 0xfffffffa, go_1_18 = 0xfffffff0, go_1_20 = 0xfffffff1;
}

struct Header {
  u32 magic = 0;
  /// The size of the shortest instruction, which is the unit of code offsets.
  u8 quantum = 0;
  u8 word_size = 0;
  u64 function_count = 0;
  // Where the parts of the table start.
  u64 names = 0;
  u64 unit_files = 0;
  u64 file_names = 0;
  u64 programs = 0;
  u64 functions = 0;
};

/// Nothing unless the bytes start as a table of Go 1.18 or later does.
std::optional<Header> read_header(Bytes bytes, ByteOrder order);

/// What the runtime needs to find the caller of some instruction.
struct StackFrame {
  std::string_view function;
  /// How far the function has lowered the stack pointer by then.
  u32 size = 0;
  /// It starts a goroutine or a thread.
  bool is_top_frame = false;
  /// It changes stacks, so `size` means nothing.
  bool writes_stack_pointer = false;
  /// The code offset up to which all this holds.
  u64 end = 0;
};

/// Code offsets count from the start of Go's code, `runtime.text`.
class Table {
 public:
  /// `bytes` start with the header. `function_data` starts at `go:func.*`, where the trees of inlined calls are.
  Table(const Header& header, Bytes bytes, Bytes function_data, ByteOrder order);

  /// Adds the frames at `offset`, innermost first, and returns where the outermost function starts.
  std::optional<u32> find(u64 offset, std::vector<Frame>& frames) const;

  /// Throws unless every function's record and inlined calls are as Go's linker writes them. A table that is read with
  /// the wrong layout fails this at once.
  void check_invariants() const;

  std::optional<StackFrame> stack_frame_at(u64 offset) const;

  u64 function_count() const { return header_.function_count; }
  u32 start_of(u64 index) const { return functions_.at(8 * index).read_u32(); }
  std::string_view name_of(u64 index) const { return name_at(function(index).name); }

 private:
  struct Function {
    u32 start = 0;
    u32 name = 0;
    u32 stack_program = 0;
    u32 file_program = 0;
    u32 line_program = 0;
    u32 inline_program = 0;
    u32 first_unit_file = 0;
    u32 first_line = 0;
    u32 inline_tree = 0;
    u8 flags = 0;
  };
  struct InlinedCall {
    u32 name = 0;
    /// The offset of an instruction that has the call's own file and line.
    u32 call_offset = 0;
    u32 first_line = 0;
  };

  bool has_first_lines() const { return header_.magic == magic::go_1_20; }
  Function function(u64 index) const;
  InlinedCall inlined_call(u32 tree, u32 index) const;
  std::optional<u32> value_at(u32 program, u64 offset, u64& end) const;
  std::optional<u32> value_at(u32 program, u64 offset) const {
    u64 end = 0;
    return value_at(program, offset, end);
  }
  Frame place_at(const Function& function, u64 offset) const;
  bool is_start_of_name(u32 offset) const;
  void check_inlined_calls(const Function& function, u64 size) const;
  std::string_view name_at(u32 offset) const { return names_.at(offset).read_string(); }

  Header header_;
  Reader names_;
  Reader unit_files_;
  Reader file_names_;
  Reader programs_;
  Reader functions_;
  Reader function_data_;
};

}  // namespace inspect::pclntab
