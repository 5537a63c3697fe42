#include "debuginfo/breakpad/lookup.h"

#include <algorithm>

#include "debuginfo/breakpad/fields.h"
#include "support/input_limits.h"

namespace inspect::breakpad {

const Lookup::Body& Lookup::body_of(const Function& function) const {
  return cell_for(bodies_mutex_, bodies_, &function).get([&] { return read_body(function); });
}

Lookup::Body Lookup::read_body(const Function& function) const {
  std::vector<RangeIndex<Place>::Entry> lines;
  std::vector<RangeIndex<InlinedCall>::Entry> calls;
  for (std::string_view text = function.body; !text.empty();) {
    const std::string_view line = take_line(text);
    Fields fields(line);
    if (is_line_record(line)) {
      const AddressRange range = read_range(fields);
      const auto number = static_cast<u32>(std::max<i64>(fields.decimal(), 0));
      lines.push_back({range, {file_.file_name(fields.decimal()), number}});
    } else if (fields.accept("INLINE")) {
      // The record's first form, of 2021, names no file for the call, and so has one field fewer.
      const bool has_file = std::ranges::count(fields.rest(), ' ') % 2 == 1;
      InlinedCall call{.depth = static_cast<u64>(fields.decimal())};
      call.call.line = static_cast<u32>(std::max<i64>(fields.decimal(), 0));
      if (has_file) call.call.file = file_.file_name(fields.decimal());
      call.function = file_.inline_origin(fields.decimal());
      if (!has_file) {
        // That form's INLINE_ORIGIN has the number of the function's file before the name.
        Fields origin(call.function);
        call.function_file = file_.file_name(origin.decimal());
        if (origin.is_sound()) call.function = origin.rest();
      }
      while (!fields.at_end()) calls.push_back({read_range(fields), call});
    }
    if (!fields.is_sound()) fail("a record of {} is damaged: {}", function.name, line.substr(0, 80));
  }
  Body body{RangeIndex<Place>(std::move(lines)), RangeIndex<InlinedCall>(std::move(calls))};
  const auto is_own = [&](const auto& line) { return body.calls.find(line.range.begin) == nullptr; };
  const auto own = std::ranges::find_if(body.lines.entries(), is_own);
  if (own != body.lines.entries().end()) body.file = own->value.file;
  return body;
}

std::optional<u64> Lookup::find(u64 offset, std::vector<Frame>& frames) const {
  const auto* entry = file_.functions().find(offset);
  if (entry == nullptr) return std::nullopt;
  const Function& function = entry->value;
  const Body& body = body_of(function);

  std::vector<const InlinedCall*> calls;
  for (const auto* call = body.calls.find(offset); call != nullptr; call = body.calls.find_next(call, offset)) {
    calls.push_back(&call->value);
    if (calls.size() > limits::entry_depth) fail("the inlined calls of {} have no end", function.name);
  }
  std::ranges::sort(calls, std::greater(), &InlinedCall::depth);
  const auto repeats = std::ranges::unique(calls, {}, &InlinedCall::depth);
  calls.erase(repeats.begin(), repeats.end());

  const auto* line = body.lines.find(offset);
  Place place = line != nullptr ? line->value : Place();
  for (size_t index = 0; index < calls.size(); ++index) {
    frames.push_back({.function = calls[index]->function, .file = place.file, .line = place.line});
    place = calls[index]->call;
    // In the first form of the record, a call is in the file of the function that makes it.
    if (calls[index]->function_file)
      place.file = index + 1 < calls.size() ? calls[index + 1]->function_file.value_or("") : body.file;
  }
  frames.push_back({.function = function.name, .file = place.file, .line = place.line});
  for (Frame& frame : frames) {
    if (frame.function == omitted_name) frame.function = {};
  }
  return entry->range.begin;
}

u64 Lookup::next_change(u64 offset) const {
  const u64 next_function = file_.functions().next_boundary(offset);
  const auto* entry = file_.functions().find(offset);
  if (entry == nullptr) return next_function;
  const Body& body = body_of(entry->value);
  return std::min({next_function, body.lines.next_boundary(offset), body.calls.next_boundary(offset)});
}

}  // namespace inspect::breakpad
