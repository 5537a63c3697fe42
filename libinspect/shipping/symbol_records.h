// A module's functions, lines and inlined calls, in the shape that a Breakpad file gives them.
#pragma once

#include <array>
#include <unordered_map>

#include "base/arena.h"
#include "symbolize/module.h"

namespace inspect::shipping {

/// A name or a path. Equal texts are one object.
struct RecordText {
  static constexpr u32 unnumbered = ~0U;

  std::string_view text;
  /// For the writer: its number as a FILE or an INLINE_ORIGIN.
  u32 number = unnumbered;
  bool is_mangled = false;
};

/// Safe to use from several threads.
class RecordTexts {
 public:
  /// Whether the text can be demangled is worked out only if `is_name`.
  RecordText& add(std::string_view text, bool is_name);

 private:
  struct alignas(64) Shard {
    std::mutex mutex;
    std::unordered_map<std::string_view, RecordText> texts;
  };

  std::array<Shard, 64> shards_;
  Arena arena_;
};

/// Bytes of a function, counted from the start of its record.
struct Extent {
  u32 begin = 0;
  u32 end = 0;
};

struct LineRecord {
  Extent extent;
  RecordText* file = nullptr;
  u32 line = 0;
};

struct InlineRecord {
  RecordText* origin = nullptr;
  /// Null if the place of the call is not known.
  RecordText* file = nullptr;
  u32 line = 0;
  u32 depth = 0;
  /// How many of the function's `call_extents` are this call's.
  u32 extent_count = 0;
};

/// One stretch of one function's code.
struct FunctionRecord {
  AddressRange range;
  RecordText* name = nullptr;
  std::optional<ImageAddress> start;
  bool is_folded = false;
  std::span<const LineRecord> lines;
  /// Each call comes before those inside it, and after those inside its earlier neighbours.
  std::span<const InlineRecord> calls;
  std::span<const Extent> call_extents;
};

struct SymbolRecords {
  SymbolRecords(const Module& module, unsigned threads);

  RecordTexts names;
  RecordTexts files;
  Arena arena;
  /// By address.
  std::vector<FunctionRecord> functions;
  /// The first sign that the debug info is damaged, if there is one.
  std::string damage;
};

}  // namespace inspect::shipping
