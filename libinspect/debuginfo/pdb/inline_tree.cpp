#include "debuginfo/pdb/inline_tree.h"

#include <algorithm>
#include <utility>

#include "support/error.h"

namespace inspect::pdb {
namespace {

enum Annotation : u32 {
  padding,
  set_offset,
  set_part,
  advance_code,
  set_length,
  set_file,
  advance_line,
  set_line_count,
  set_range_kind,
  set_column,
  advance_end_column,
  advance_code_and_line,
  set_length_and_advance_code,
  set_end_column
};

/// One, two or four bytes, most significant first; the leading bits say how many.
[[gnu::always_inline]] inline u32 read_compressed(Reader& in) {
  u32 value = in.read_u8();
  if (value < 0x80) return value;
  if (value < 0xc0) return (value & 0x3f) << 8 | in.read_u8();
  if (value >= 0xe0) in.fail_here("a bad number in an inline site");
  value &= 0x1f;
  for (const u8 byte : in.read_bytes(3)) value = value << 8 | byte;
  return value;
}

/// The sign is the lowest bit.
u32 signed_delta(u32 value) { return (value & 1) != 0 ? 0 - (value >> 1) : value >> 1; }

/// Runs one site's annotations. A move of the code offset starts a run, which lasts until the next one unless it is
/// given a length.
class SiteProgram {
 public:
  SiteProgram(u32 site, std::vector<InlineRun>& runs) : site_(site), runs_(runs) {}

  void run(Reader in) {
    while (!in.at_end()) {
      const u32 annotation = read_compressed(in);
      if (annotation == padding) break;
      if (annotation > set_end_column) in.fail_here("an unknown annotation in an inline site");
      step(annotation, read_compressed(in), in);
    }
  }

 private:
  [[gnu::always_inline]] void step(u32 annotation, u32 operand, Reader& in) {
    switch (annotation) {
      case set_offset: offset_ = operand; break;
      case set_part:
        part_ = operand;
        offset_ = 0;
        is_open_ = false;
        break;
      case advance_code: start_run(operand); break;
      case set_length:
        end_run(operand);
        offset_ += operand;
        break;
      case set_file: file_ = operand; break;
      case advance_line: line_offset_ += signed_delta(operand); break;
      case advance_code_and_line:
        line_offset_ += signed_delta(operand >> 4);
        start_run(operand & 0xf);
        break;
      case set_length_and_advance_code:
        // Unlike a length on its own, this one does not move the offset: the next move counts from the run's start.
        start_run(read_compressed(in));
        end_run(operand);
        break;
      default: break;
    }
  }

  [[gnu::always_inline]] void start_run(u32 distance) {
    offset_ += distance;
    if (is_open_) end_run(offset_ - static_cast<u32>(runs_.back().begin));
    InlineRun& run = runs_.emplace_back();
    run.site = site_;
    run.begin = InlineTree::position(part_, offset_);
    run.size = ~offset_;
    run.file = file_;
    run.line_offset = line_offset_;
    is_open_ = true;
  }

  void end_run(u32 length) {
    if (!std::exchange(is_open_, false)) return;
    runs_.back().size = length;
    if (length == 0) runs_.pop_back();
  }

  u32 site_;
  std::vector<InlineRun>& runs_;
  u32 part_ = 0;
  u32 offset_ = 0;
  u32 file_ = InlineRun::own_file;
  u32 line_offset_ = 0;
  bool is_open_ = false;
};

bool is_inline_site(u16 kind) { return kind == sym::inline_site || kind == sym::counted_inline_site; }

/// Takes the records inside a site, whose own record says at which offset they end. Only a linker fills that in, so
/// they are crossed one by one unless the record that closes a site is there.
[[gnu::always_inline]] inline Reader take_site_scope(Reader& symbols, u32 end) {
  constexpr u64 header_size = 4;
  if (end >= symbols.offset() && fits(end - symbols.offset(), header_size, symbols.remaining()) &&
      symbols.at(end + 2).read_u16() == sym::inline_site_end) {
    return symbols.take(end - symbols.offset());
  }
  Reader in = symbols;
  for (u64 depth = 1; depth > 0 && !in.at_end();) {
    const u16 kind = read_record(in).kind;
    if (is_inline_site(kind)) ++depth;
    if (kind == sym::inline_site_end) --depth;
  }
  return symbols.take(in.offset() - symbols.offset());
}

}  // namespace

// GCC would otherwise make a call for each run that is added.
[[gnu::flatten]] InlineTree::InlineTree(Reader symbols, Arena& arena) {
  // Reused, since growing a list for each function would cost more than the decoding.
  thread_local std::vector<InlineRun> runs;
  thread_local std::vector<InlineSite> sites;
  runs.clear();
  sites.clear();
  while (!symbols.at_end()) {
    symbols.prefetch(512);
    auto [kind, body] = read_record(symbols);
    if (!is_inline_site(kind)) continue;
    body.skip(4);  // the offset of its parent
    InlineSite& site = sites.emplace_back();
    site.scope = Scope::of(take_site_scope(symbols, body.read_u32()));
    site.inlinee = body.read_u32();
    if (kind == sym::counted_inline_site) body.skip(4);
    SiteProgram(static_cast<u32>(sites.size() - 1), runs).run(body);
  }
  if (!std::ranges::is_sorted(runs, {}, &InlineRun::begin)) std::ranges::sort(runs, {}, &InlineRun::begin);
  runs_ = arena.copy(runs);
  sites_ = arena.copy(sites).data();
}

const InlineRun* InlineTree::call_at(u64 position) const {
  const size_t count = hint_.count(runs_, position, &InlineRun::begin);
  return count != 0 && position - runs_[count - 1].begin < runs_[count - 1].size ? &runs_[count - 1] : nullptr;
}

}  // namespace inspect::pdb
