// A debug map may have ten thousand objects, and their pages and tables together are larger than their program. So a
// pass over many of them reads one at a time, and keeps only the text of its answers.
#pragma once

#include <array>
#include <map>

#include "base/arena.h"
#include "base/line_source.h"
#include "object/binary.h"
#include "support/hash_table.h"

namespace inspect {

/// The DWARF of a few objects, for one thread. Its tables and the objects' pages go with it.
class PassingObjects {
 public:
  PassingObjects() = default;
  PassingObjects(const PassingObjects&) = delete;
  PassingObjects& operator=(const PassingObjects&) = delete;
  ~PassingObjects();

  /// Throws if the object has none.
  const LineSource& dwarf_of(const Binary& object);

 private:
  struct Opened {
    /// A second view of the object, which takes its relocated sections with it.
    BinaryPtr binary;
    std::unique_ptr<LineSource> dwarf;
  };
  std::map<const Binary*, Opened> opened_;
};

/// One copy of each text. Safe to use from several threads.
class KeptText {
 public:
  std::string_view keep(std::string_view text);

 private:
  struct alignas(64) Shard {
    std::mutex mutex;
    HashTable<std::string_view> texts;
  };
  std::array<Shard, 16> shards_;
  Arena arena_;
};

/// Makes the text of answers outlast the objects that it came from. For one thread, and one PassingObjects.
class AnswerKeeper final : private NameQualifier {
 public:
  explicit AnswerKeeper(KeptText& kept) : kept_(kept) {}

  /// The frames' qualifiers last until the next call.
  void keep(Answer& answer);

 private:
  std::string_view qualified_name(u64 frame) const override { return kept_.keep(originals_[frame].qualified_name()); }

  /// A text, by its address, and what was kept of it. It takes the place of any other with the same hash.
  struct Copy {
    std::string_view original;
    std::string_view text;
  };
  static constexpr unsigned copy_bits = 6;

  KeptText& kept_;
  std::array<Copy, 1 << copy_bits> copies_;
  std::vector<Frame> originals_;
};

}  // namespace inspect
