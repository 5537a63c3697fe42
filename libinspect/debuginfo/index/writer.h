// Gathers an index's tables, in which each text, file and function is stored once.
#pragma once

#include <mutex>
#include <optional>
#include <unordered_map>

#include "debuginfo/index/file.h"
#include "debuginfo/index/rows.h"
#include "support/hash_table.h"

namespace inspect::index {

/// Texts, each after its length. Offset 0 is the empty text.
class TextPool {
 public:
  TextPool() { texts_.text(""); }

  /// `hash` is std::hash's, which a caller can work out before it takes a lock.
  u32 add(std::string_view text, size_t hash);
  Bytes bytes() const { return texts_.bytes(); }

 private:
  Encoder texts_;
  HashTable<u32> offsets_;
};

/// What tells one function from another. Texts are offsets that the writer gave.
struct FunctionKey {
  u32 name = 0;
  u32 plain_name = 0;
  u32 declared_file = 0;
  u32 declared_line = 0;
  /// Only for a name that cannot be demangled: another has its scopes in it.
  u32 qualified_name = 0;
  bool is_inlined = false;

  bool operator==(const FunctionKey&) const = default;
};

/// Safe to use from several threads.
class Writer {
 public:
  Writer();

  // Each returns the offset or number by which rows and other tables refer to the thing.
  u32 add_name(std::string_view text);
  u32 add_plain_name(std::string_view text);
  u32 add_file(std::string_view path, std::string_view relative_path);

  /// Whether `text`, which is at `name`, can be demangled. Most names are tried only once.
  bool is_demangled(u32 name, std::string_view text);

  std::optional<u32> find_function(const FunctionKey& key);

  /// The two texts are what a frame has when no declaration is asked for.
  u32 add_function(const FunctionKey& key, std::string_view unasked_plain_name, std::string_view qualified_name);

  /// The rows of different calls must not overlap.
  void add_rows(RowEncoder& rows);

  /// See SourceFileEncoder.
  void set_source_files(Encoder table) { source_files_ = std::move(table); }

  /// Call it once, when no other thread is adding.
  void write(Bytes image, Bytes symbols, Bytes provenance, unsigned threads, const ByteSink& sink);

 private:
  struct KeyHash {
    u64 operator()(const FunctionKey& key) const;
  };

  std::mutex names_mutex_;
  TextPool names_;
  std::mutex plain_names_mutex_;
  TextPool plain_names_;

  std::mutex demangled_mutex_;
  /// Two bits for each offset in `names_`: whether the name has been tried, and what came of it.
  std::vector<bool> demangled_;

  std::mutex files_mutex_;
  std::unordered_map<u64, u32> file_numbers_;
  Encoder files_;

  std::mutex functions_mutex_;
  FlatMap<FunctionKey, u32, KeyHash> function_numbers_;
  Encoder functions_;
  Encoder declarations_;

  std::mutex rows_mutex_;
  std::vector<RowEncoder::Block> blocks_;
  Encoder rows_;

  Encoder source_files_;
};

}  // namespace inspect::index
