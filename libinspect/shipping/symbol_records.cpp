#include "shipping/symbol_records.h"

#include <algorithm>
#include <limits>

#include "demangle/demangle.h"
#include "support/hash_table.h"
#include "symbolize/code_sweep.h"

namespace inspect::shipping {
namespace {

/// Collects the inlined calls of one function. A call's code comes in many pieces, which share one record.
class CallTree {
 public:
  /// Says that this call, inside those of the lower depths, has these bytes. They follow all that were given before.
  void add(const InlineRecord& call, Extent extent) {
    const Key key{call.depth == 0 ? no_parent : open_[call.depth - 1], call.line, call.origin, call.file};
    if (call.depth >= open_.size() || nodes_[open_[call.depth]].key != key) {
      const u32* known = numbers_.find(key);
      open_.resize(call.depth + 1);
      open_.back() = known != nullptr ? *known : numbers_.add(key, static_cast<u32>(nodes_.size()));
      if (known == nullptr) nodes_.push_back({.key = key, .call = call});
    }
    Node& node = nodes_[open_[call.depth]];
    if (node.call.extent_count != 0 && pieces_[node.last_piece].extent.end == extent.begin) {
      pieces_[node.last_piece].extent.end = extent.end;
    } else {
      node.last_piece = pieces_.size();
      ++node.call.extent_count;
      pieces_.push_back({open_[call.depth], extent});
    }
  }

  /// Moves the calls to the function, in the order of a walk down the tree.
  void take(Arena& arena, FunctionRecord& function) {
    if (nodes_.empty()) return;
    // A parent is made before its children, so one pass upwards gives each subtree's size, and one downwards its place.
    for (size_t index = nodes_.size(); index-- > 0;) {
      Node& node = nodes_[index];
      node.size.calls += 1;
      node.size.extents += node.call.extent_count;
      if (node.key.parent != no_parent) nodes_[node.key.parent].size += node.size;
    }
    std::vector<InlineRecord> calls(nodes_.size());
    Counts top;
    for (Node& node : nodes_) {
      Counts& free = node.key.parent == no_parent ? top : nodes_[node.key.parent].next_child;
      calls[free.calls] = node.call;
      node.next_extent = free.extents;
      node.next_child = {free.calls + 1, free.extents + node.call.extent_count};
      free += node.size;
    }
    std::vector<Extent> extents(pieces_.size());
    for (const Piece& piece : pieces_) extents[nodes_[piece.node].next_extent++] = piece.extent;
    function.calls = arena.copy(calls);
    function.call_extents = arena.copy(extents);
    nodes_.clear();
    pieces_.clear();
    open_.clear();
    numbers_ = {};
  }

 private:
  static constexpr u32 no_parent = ~0U;

  struct Key {
    u32 parent = 0;
    u32 line = 0;
    const RecordText* origin = nullptr;
    const RecordText* file = nullptr;

    bool operator==(const Key&) const = default;
  };
  struct KeyHash {
    u64 operator()(const Key& key) const {
      return scatter(scatter(std::hash<const void*>()(key.origin)) ^ (u64{key.parent} << 20) ^ key.line);
    }
  };
  struct Counts {
    size_t calls = 0;
    size_t extents = 0;

    void operator+=(Counts other) { *this = {calls + other.calls, extents + other.extents}; }
  };
  struct Node {
    Key key;
    InlineRecord call;
    size_t last_piece = 0;
    Counts size;
    Counts next_child;
    size_t next_extent = 0;
  };
  struct Piece {
    u32 node = 0;
    Extent extent;
  };

  std::vector<Node> nodes_;
  std::vector<Piece> pieces_;
  /// The node that was last given at each depth.
  std::vector<u32> open_;
  FlatMap<Key, u32, KeyHash> numbers_;
};

class FunctionCollector final : public RunSink {
 public:
  FunctionCollector(const Module& module, const LineSource* part, SymbolRecords& records, std::mutex& mutex)
      : module_(module), part_(part), records_(records), mutex_(mutex) {}

  void add_run(AddressRange range, const Answer& answer) override {
    end_calls();
    if (answer.frames.empty() || range.begin < module_.binary().image_base()) return close();
    RecordText* name = name_of(answer.frames.back());
    if (name != current_.name || range.begin != current_.range.end || answer.start != current_.start) {
      close();
      current_ = {.range = {range.begin, range.begin},
                  .name = name,
                  .start = answer.start,
                  .is_folded = is_folded(range.begin, answer)};
    }
    for (size_t frame = answer.frames.size() - 1; frame > 0; --frame) {
      const Frame& caller = answer.frames[frame];
      calls_here_.push_back(
          {name_of(answer.frames[frame - 1]), file_of(caller.file), caller.line, static_cast<u32>(calls_here_.size())});
    }
    calls_begin_ = extent_of(range).begin;
    add_line(range, answer.frames.front());
  }

  void add_line(AddressRange range, const Frame& place) override {
    if (current_.name == nullptr) return;
    const Extent extent = extent_of(range);
    current_.range.end = range.end;
    RecordText* file = file_of(place.file);
    if (file == nullptr) return;
    // The format has no columns, so rows that differ only in those are one.
    if (!lines_.empty() && lines_.back().extent.end == extent.begin && lines_.back().file == file &&
        lines_.back().line == place.line) {
      lines_.back().extent.end = extent.end;
    } else {
      lines_.push_back({extent, file, place.line});
    }
  }

  void finish() override {
    end_calls();
    close();
    const std::lock_guard lock(mutex_);
    records_.functions.insert(records_.functions.end(), done_.begin(), done_.end());
  }

 private:
  /// A source's text is known by its address for as long as the share lasts.
  struct TextId {
    const void* text = nullptr;
    size_t size = 0;
    const void* plain_name = nullptr;
    size_t plain_size = 0;
    u64 qualifier_key = 0;

    bool operator==(const TextId&) const = default;
  };
  struct TextIdHash {
    u64 operator()(const TextId& id) const {
      return scatter(std::hash<const void*>()(id.text) + 31 * id.qualifier_key);
    }
  };

  Extent extent_of(AddressRange range) const {
    if (range.end - current_.range.begin > std::numeric_limits<u32>::max())
      fail(ReasonCode::over_limit, "the function at {:#x} claims over 4 GiB", current_.range.begin);
    return {static_cast<u32>(range.begin - current_.range.begin), static_cast<u32>(range.end - current_.range.begin)};
  }

  /// The name that a lookup shows: see NameCache::readable().
  RecordText* name_of(const Frame& frame) {
    const TextId id{frame.function.data(), frame.function.size(), frame.plain_name.data(), frame.plain_name.size(),
                    frame.qualifier_key};
    if (RecordText* const* known = names_.find(id)) return *known;
    RecordText* name = &records_.names.add(frame.function, true);
    if (!name->is_mangled) {
      const std::string_view qualified = frame.qualified_name();
      const std::string_view other = qualified.empty() ? frame.plain_name : qualified;
      if (!other.empty()) name = &records_.names.add(other, true);
    }
    return names_.add(id, name);
  }

  RecordText* file_of(std::string_view path) {
    if (path.empty()) return nullptr;
    const TextId id{path.data(), path.size()};
    RecordText* const* known = files_.find(id);
    return known != nullptr ? *known : files_.add(id, &records_.files.add(path, false));
  }

  bool is_folded(u64 address, const Answer& answer) {
    if (!answer.start) return false;
    module_.find_as_recorded({.address = {address}, .folding = true}, part_, again_);
    return !again_.folded.empty();
  }

  void end_calls() {
    for (const InlineRecord& call : calls_here_) tree_.add(call, {calls_begin_, extent_of(current_.range).end});
    calls_here_.clear();
  }

  void close() {
    if (current_.name == nullptr) return;
    current_.lines = records_.arena.copy(lines_);
    tree_.take(records_.arena, current_);
    done_.push_back(std::exchange(current_, {}));
    lines_.clear();
  }

  const Module& module_;
  const LineSource* part_;
  SymbolRecords& records_;
  std::mutex& mutex_;
  FlatMap<TextId, RecordText*, TextIdHash> names_;
  FlatMap<TextId, RecordText*, TextIdHash> files_;
  Answer again_;

  std::vector<FunctionRecord> done_;
  /// It has no name between functions.
  FunctionRecord current_;
  std::vector<LineRecord> lines_;
  CallTree tree_;
  /// Those of the last run, outermost first.
  std::vector<InlineRecord> calls_here_;
  u32 calls_begin_ = 0;
};

}  // namespace

RecordText& RecordTexts::add(std::string_view text, bool is_name) {
  Shard& shard = shards_[text.size() % shards_.size()];
  const std::lock_guard lock(shard.mutex);
  if (const auto known = shard.texts.find(text); known != shard.texts.end()) return known->second;
  const std::string_view copy = arena_.copy(text);
  return shard.texts.emplace(copy, RecordText{.text = copy, .is_mangled = is_name && can_demangle(copy)}).first->second;
}

SymbolRecords::SymbolRecords(const Module& module, unsigned threads) {
  std::mutex mutex;
  damage = sweep_code(module, {}, threads, [&](const LineSource* part) {
    return std::make_unique<FunctionCollector>(module, part, *this, mutex);
  });
  std::ranges::sort(functions, {}, &FunctionRecord::range);
}

}  // namespace inspect::shipping
