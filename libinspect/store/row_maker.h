// Turns answers into the rows of an index.
#pragma once

#include "base/line_source.h"
#include "debuginfo/index/writer.h"

namespace inspect::store {

/// The numbers of functions whose texts last as long as the module, by those texts' addresses. Many units inline the
/// same function, and this spares all but the first from looking up each of its texts. Safe across threads.
class KnownFunctions {
 public:
  struct Key {
    const void* name = nullptr;
    const void* plain_name = nullptr;
    u32 name_size = 0;
    u32 declared_file = 0;
    u32 declared_line = 0;
    bool is_inlined = false;

    bool operator==(const Key&) const = default;
  };

  std::optional<u32> find(const Key& key) const;
  void add(const Key& key, u32 number);

 private:
  struct KeyHash {
    u64 operator()(const Key& key) const;
  };

  mutable std::mutex mutex_;
  FlatMap<Key, u32, KeyHash> numbers_;
};

/// For one thread, and for the answers of one source, since it knows text by its address. Neighbouring answers are
/// nearly the same, so it works out only what has changed.
class RowMaker {
 public:
  /// Asks about the same address again, with other settings.
  using Ask = std::function<void(const Question& question, Answer& answer)>;

  /// How the answers that are given to row_for() must have been asked for.
  static Question question_at(u64 address) { return {.address = {address}, .declarations = true, .folding = true}; }

  RowMaker(index::Writer& writer, KnownFunctions& known, Ask ask)
      : writer_(writer), known_(known), ask_(std::move(ask)) {}

  /// The row lasts until the next call.
  const index::Row& row_for(u64 address, const Answer& answer);

  /// The last row, with its innermost frame at another place, which has a line.
  const index::Row& row_moved_to(u64 address, const Frame& place);

 private:
  /// A frame's function, by the addresses of its texts.
  struct FunctionId {
    const void* name = nullptr;
    const void* plain_name = nullptr;
    const void* declared_file = nullptr;
    const NameQualifier* qualifier = nullptr;
    u64 qualifier_key = 0;
    u32 name_size = 0;
    u32 declared_line = 0;
    bool is_inlined = false;

    bool operator==(const FunctionId&) const = default;
  };

  /// The numbers of what was met lately. One that has been pushed out is only asked of the writer again.
  template <typename Key, unsigned bits>
  class RecentNumbers {
   public:
    u32 get(const Key& key, u64 hash, const auto& ask) {
      auto& [known, number] = slots_[scatter(hash) >> (64 - bits)];
      if (!number || known != key) {
        number = ask();
        known = key;
      }
      return *number;
    }

   private:
    std::vector<std::pair<Key, std::optional<u32>>> slots_{size_t{1} << bits};
  };

  void set_head(const Answer& answer);
  u32 function_number(const Answer& answer, size_t frame, bool is_inlined);
  u32 file_number(std::string_view path, const auto& relative_path);
  index::Place place_of(const Answer& answer, size_t frame, bool skip_line_zero = false);
  const Frame& frame_again(Question settings, size_t frame);

  index::Writer& writer_;
  KnownFunctions& known_;
  Ask ask_;
  u64 address_ = 0;
  index::Row row_;
  Answer again_;

  /// What the row's lists and reason were made from.
  std::vector<FunctionId> scope_ids_;
  std::vector<std::string_view> folded_;
  Reason reason_;

  RecentNumbers<FunctionId, 12> functions_;
  RecentNumbers<const char*, 10> files_;
};

}  // namespace inspect::store
