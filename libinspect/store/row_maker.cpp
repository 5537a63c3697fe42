#include "store/row_maker.h"

#include <algorithm>

#include "support/error.h"
#include "support/parallel.h"

namespace inspect::store {
namespace {

const void* address_of(std::string_view text) { return text.data(); }

}  // namespace

u64 KnownFunctions::KeyHash::operator()(const Key& key) const {
  return scatter(scatter(std::hash<const void*>()(key.name)) + key.declared_file);
}

std::optional<u32> KnownFunctions::find(const Key& key) const {
  const std::unique_lock lock = lock_briefly_held(mutex_);
  const u32* number = numbers_.find(key);
  return number == nullptr ? std::nullopt : std::optional(*number);
}

void KnownFunctions::add(const Key& key, u32 number) {
  const std::unique_lock lock = lock_briefly_held(mutex_);
  if (numbers_.find(key) == nullptr) numbers_.add(key, number);
}

const Frame& RowMaker::frame_again(Question settings, size_t frame) {
  settings.address = {address_};
  again_.clear();
  ask_(settings, again_);
  if (frame >= again_.frames.size()) fail("the debug info gave two answers for {:#x}", address_);
  return again_.frames[frame];
}

u32 RowMaker::file_number(std::string_view path, const auto& relative_path) {
  if (path.empty()) return 0;
  return files_.get(path.data(), std::hash<const char*>()(path.data()),
                    [&] { return writer_.add_file(path, relative_path()); });
}

index::Place RowMaker::place_of(const Answer& answer, size_t frame, bool skip_line_zero) {
  // A copy, since `answer` may be the one that asking again overwrites.
  const Frame own = answer.frames[frame];
  const auto relative_path = [&] {
    return frame_again({.skip_line_zero = skip_line_zero, .relative_files = true}, frame).file;
  };
  return {file_number(own.file, relative_path), own.line, own.column, own.discriminator};
}

u32 RowMaker::function_number(const Answer& answer, size_t frame, bool is_inlined) {
  const Frame& own = answer.frames[frame];
  const auto relative_path = [&] {
    return frame_again({.declarations = true, .relative_files = true}, frame).declared_file;
  };
  const KnownFunctions::Key known{.name = address_of(own.function),
                                  .plain_name = address_of(own.plain_name),
                                  .name_size = static_cast<u32>(own.function.size()),
                                  .declared_file = file_number(own.declared_file, relative_path),
                                  .declared_line = own.declared_line,
                                  .is_inlined = is_inlined};
  // A debug map's texts end with their part, and a function that is not inlined is seldom met twice.
  const bool may_be_known = answer.source == SourceKind::dwarf && is_inlined;
  if (const std::optional<u32> number = may_be_known ? known_.find(known) : std::nullopt) return *number;

  const u32 name = writer_.add_name(own.function);
  // The other two names are shown only in place of one that cannot be demangled.
  const bool needs_others = !writer_.is_demangled(name, own.function);
  const index::FunctionKey key{.name = name,
                               .plain_name = writer_.add_plain_name(own.plain_name),
                               .declared_file = known.declared_file,
                               .declared_line = own.declared_line,
                               .qualified_name = needs_others ? writer_.add_name(own.qualified_name()) : 0,
                               .is_inlined = is_inlined};
  std::optional<u32> number = writer_.find_function(key);
  if (!number) {
    number = needs_others ? writer_.add_function(key, frame_again({}, frame).plain_name, own.qualified_name())
                          : writer_.add_function(key, "", "");
  }
  if (may_be_known && !needs_others) known_.add(known, *number);
  return *number;
}

void RowMaker::set_head(const Answer& answer) {
  index::Head& head = row_.head;
  head.source = answer.source;
  head.has_start = answer.start.has_value();
  head.start = answer.start.value_or(ImageAddress()).value;
  if (answer.reason.code != reason_.code || answer.reason.text != reason_.text) {
    reason_ = answer.reason;
    head.reason_code = writer_.add_name(name_of(reason_.code));
    head.reason = reason_ ? writer_.add_name(reason_.text) : 0;
  }
  if (answer.folded != folded_) {
    folded_ = answer.folded;
    head.folded.clear();
    for (const std::string_view name : folded_) head.folded.push_back(writer_.add_name(name));
  }
}

const index::Row& RowMaker::row_for(u64 address, const Answer& answer) {
  address_ = address;
  set_head(answer);
  const size_t count = answer.frames.size();
  const size_t known = std::min(count, row_.scopes.size());
  row_.scopes.resize(count);
  scope_ids_.resize(count);
  for (size_t depth = 0; depth < count; ++depth) {
    const size_t frame = count - 1 - depth;
    const Frame& own = answer.frames[frame];
    const FunctionId id{address_of(own.function),
                        address_of(own.plain_name),
                        address_of(own.declared_file),
                        own.qualifier,
                        own.qualifier_key,
                        static_cast<u32>(own.function.size()),
                        own.declared_line,
                        depth != 0};
    index::Scope& scope = row_.scopes[depth];
    if (depth >= known || id != scope_ids_[depth]) {
      const u64 hash = std::hash<const void*>()(id.name) + 31 * id.qualifier_key + id.declared_line;
      scope.function = functions_.get(id, hash, [&] { return function_number(answer, frame, id.is_inlined); });
    }
    scope_ids_[depth] = id;
    scope.call = depth == 0 ? index::Place() : place_of(answer, frame + 1);
    scope.has_entry = own.entry.has_value();
    scope.entry = own.entry.value_or(ImageAddress()).value;
  }

  row_.place = count == 0 ? index::Place() : place_of(answer, 0);
  row_.earlier_place = {};
  if (row_.place.file != 0 && row_.place.line == 0 && frame_again({.skip_line_zero = true}, 0).is_approximate)
    row_.earlier_place = place_of(again_, 0, /*skip_line_zero=*/true);
  return row_;
}

const index::Row& RowMaker::row_moved_to(u64 address, const Frame& place) {
  address_ = address;
  const auto relative_path = [&] { return frame_again({.relative_files = true}, 0).file; };
  row_.place = {file_number(place.file, relative_path), place.line, place.column, place.discriminator};
  return row_;
}

}  // namespace inspect::store
