#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "cli/advice.h"
#include "cli/output.h"
#include "stack/dump_output.h"
#include "stack/stack_formats.h"
#include "support/path.h"
#include "support/result_text.h"
#include "support/text.h"

namespace xinspect {

using namespace inspect;

namespace {

/// One line of a thread. One with no image is a remark, which takes no part in the columns.
struct StackRow {
  std::string number;
  std::string function;
  std::string place;
  std::string marks;
  std::string image;
  /// Shown below it.
  const SourceExcerpt* source = nullptr;
};

/// Frames that repeat the `period` frames before them.
struct Recursion {
  size_t period = 0;
  size_t repeats = 0;
};

/// The shortest cycle that starts at `first` and is worth a line in place of its repeats.
Recursion recursion_from(const std::vector<StackFrame>& frames, size_t first) {
  constexpr size_t longest_period = 64, fewest_hidden = 4;
  for (size_t period = 1; period <= longest_period; ++period) {
    size_t end = first + period;
    while (end < frames.size() && frames[end] == frames[end - period]) ++end;
    const size_t repeats = (end - first) / period - 1;
    if (repeats >= 2 && repeats * period >= fewest_hidden) return {period, repeats};
  }
  return {};
}

std::string marks_of(const StackFrame& frame) {
  std::vector<std::string_view> marks;
  if (frame.is_guess) marks.emplace_back("guess");
  if (frame.found_by == FoundBy::scan) marks.emplace_back("by scan");
  if (frame.found_by == FoundBy::frame_pointer) marks.emplace_back("by frame pointer");
  if (frame.is_tail_call) marks.emplace_back("tail call");
  if (!frame.result->frames.empty() && frame.result->match == Match::doubtful) marks.emplace_back("doubtful");
  return marks.empty() ? "" : "(" + join(marks, ", ") + ")";
}

void add_frame_rows(const Stack& stack, const StackFrame& frame, size_t index, const StackLayout& layout,
                    std::vector<StackRow>& rows) {
  const Result& result = *frame.result;
  if (frame.follows_gap) rows.push_back({"", "(frames may be missing)"});
  std::string number = fmt::format("#{}", index);
  if (frame.is_signal) return rows.push_back({number, std::string(trim("<signal handler called> " + marks_of(frame)))});
  const StackImage* image = frame.image ? &stack.images[*frame.image] : nullptr;
  if (result.frames.empty()) {
    const std::string place = image == nullptr
                                  ? "no image"
                                  : fmt::format("{}+{:#x}{}", image->name, frame.address - image->loaded.start,
                                                image->is_unloaded ? " (unloaded)" : "");
    return rows.push_back({number, fmt::format("{:#x}", frame.address), "", marks_of(frame), place});
  }
  for (const ResultFrame& call : result.frames) {
    ResultFrame shown = call;
    if (!layout.full_paths) shown.file = base_name(call.file);
    rows.push_back({std::exchange(number, ""), std::string(call.function), call.file.empty() ? "" : place_of(shown),
                    "(inlined)", image != nullptr ? image->name : "no image", result.source_of(call)});
  }
  StackRow& outermost = rows.back();
  outermost.marks = marks_of(frame);
  if (const auto offset = result.offset(); offset && outermost.place.empty())
    outermost.function += fmt::format("+{:#x}", *offset);
  if (!result.folded.empty()) {
    outermost.image +=
        fmt::format("  [same code as {}{}]", result.folded[0],
                    result.folded.size() > 1 ? fmt::format(" and {} more", result.folded.size() - 1) : "");
  }
}

std::vector<StackRow> rows_of(const Stack& stack, const std::vector<StackFrame>& frames, const StackLayout& layout) {
  std::vector<StackRow> rows;
  for (size_t index = 0; index < frames.size();) {
    const auto [period, repeats] = layout.expand ? Recursion() : recursion_from(frames, index);
    const size_t first = index;
    for (; index < first + std::max<size_t>(period, 1); ++index)
      add_frame_rows(stack, frames[index], index, layout, rows);
    if (period == 0) continue;
    const std::string cycle = period == 1 ? fmt::format("#{}", first) : fmt::format("#{} to #{}", first, index - 1);
    rows.push_back({"", fmt::format("... {} {} more times, up to #{}", cycle, repeats, index + period * repeats - 1)});
    index += period * repeats;
  }
  return rows;
}

/// `told` has the reasons for missing source that have been given, since each is worth only one line.
void print_source(const SourceExcerpt& source, std::set<std::string>& told) {
  if (source.problem && !told.insert(source.problem.text).second) return;
  std::string text;
  append_excerpt(text, source, "      ");
  write_raw(text);
}

void print_rows(const std::vector<StackRow>& rows, std::set<std::string>& told) {
  // One long template name should not push every other line off the screen.
  constexpr size_t widest_column = 56;
  const auto width_of = [&](std::string StackRow::* column) {
    size_t width = 0;
    for (const StackRow& row : rows) {
      const bool counts = (column == &StackRow::number || !row.image.empty()) && (row.*column).size() <= widest_column;
      if (counts && !(row.*column).empty()) width = std::max(width, (row.*column).size() + 2);
    }
    return width;
  };
  const std::array columns{&StackRow::number, &StackRow::function, &StackRow::place, &StackRow::marks};
  std::array<size_t, columns.size()> widths{};
  std::ranges::transform(columns, widths.begin(), width_of);
  for (const StackRow& row : rows) {
    std::string line;
    size_t end = 0;
    for (size_t index = 0; index < columns.size(); ++index) {
      const std::string& cell = row.*columns[index];
      end += widths[index];
      line += cell.empty() ? cell : cell + "  ";
      line.resize(std::max(line.size(), end), ' ');
    }
    line += row.image;
    print(row.image.empty() ? Tone::faint : Tone::plain, "  {}", line.substr(0, line.find_last_not_of(' ') + 1));
    if (row.source != nullptr) print_source(*row.source, told);
  }
}

void print_registers(const std::vector<RegisterValue>& registers) {
  constexpr size_t per_line = 4;
  for (size_t first = 0; first < registers.size(); first += per_line) {
    std::string line;
    for (const RegisterValue& item : std::span(registers).subspan(first, std::min(per_line, registers.size() - first)))
      line += fmt::format("  {:>6} {:#018x}", item.name, item.value);
    print(Tone::faint, "{}", line);
  }
}

std::string describe_wait(const MutexWait& wait) {
  const std::string mutex = wait.name.empty() ? fmt::format("the mutex at {:#x}", wait.mutex) : wait.name;
  if (!wait.holder) return "waits for " + mutex;
  return fmt::format("waits for {}, held by thread {}{}", mutex, *wait.holder,
                     wait.is_holder_in_dump ? "" : ", which is not in the dump");
}

/// Equal for threads that would be printed alike.
std::string stack_key(const StackThread& thread) {
  std::string key = thread.stopped.text + thread.gap.text + (thread.waits_for ? describe_wait(*thread.waits_for) : "");
  for (const StackFrame& frame : thread.frames) key += fmt::format(" {:x}/{}", frame.address, name_of(frame.found_by));
  return key;
}

using ThreadGroup = std::vector<const StackThread*>;

std::vector<ThreadGroup> group_threads(const Stack& stack, const StackLayout& layout) {
  std::vector<ThreadGroup> groups;
  std::map<std::string, size_t> indexes;
  for (const StackThread& thread : stack.threads) {
    const bool stands_alone = layout.expand || layout.registers || thread.is_crashed;
    const size_t index =
        stands_alone ? groups.size() : indexes.try_emplace(stack_key(thread), groups.size()).first->second;
    if (index == groups.size()) groups.emplace_back();
    groups[index].push_back(&thread);
  }
  return groups;
}

std::string heading_of(const ThreadGroup& group) {
  constexpr size_t most_listed = 8;
  std::vector<std::string> labels;
  for (const StackThread* thread : std::span(group).first(std::min(group.size(), most_listed))) {
    labels.push_back(thread->name.empty() ? std::to_string(thread->id)
                                          : fmt::format("{} \"{}\"", thread->id, thread->name));
  }
  if (group.size() == 1) return fmt::format("Thread {}{}", labels[0], group[0]->is_crashed ? " (crashed)" : "");
  const std::string others = group.size() > most_listed ? fmt::format(" and {} more", group.size() - most_listed) : "";
  return fmt::format("Threads {}{} ({} with this stack)", join(labels, ", "), others, group.size());
}

void print_fact(std::string_view label, std::string_view text) {
  if (!text.empty()) print("  {:<12} {}", label, text);
}

/// Those of the images on the first thread's stack.
void print_packages(const Stack& stack) {
  std::set<size_t> images;
  for (const StackFrame& frame : stack.threads[0].frames) {
    if (frame.image) images.insert(*frame.image);
  }
  for (const size_t index : images) {
    const Json package = package_of(stack.images[index]);
    std::vector<std::string> words;
    for (const char* key : {"name", "version"}) {
      if (package.contains(key) && package[key].is_string()) words.push_back(package[key].get<std::string>());
    }
    if (!words.empty()) print_fact("package", fmt::format("{}, for {}", join(words, " "), stack.images[index].name));
  }
}

void print_deadlocks(const Stack& stack) {
  std::map<u64, std::string> waits;
  for (const StackThread& thread : stack.threads) {
    if (thread.waits_for) waits[thread.id] = describe_wait(*thread.waits_for);
  }
  for (const std::vector<u64>& cycle : stack.deadlocks) {
    for (const u64 id : cycle) print_fact(id == cycle[0] ? "deadlock" : "", fmt::format("thread {} {}", id, waits[id]));
  }
}

}  // namespace

void print_stack(const Stack& stack, const StackLayout& layout) {
  print(Tone::strong, "{}", crash_line(stack));
  print_deadlocks(stack);
  if (stack.crash) print_fact("instruction", stack.crash->first_fault.value_or(*stack.crash).instruction);
  print_fact("command", stack.command_line);
  print_packages(stack);
  std::set<std::string> told;
  bool is_first = true;
  for (const ThreadGroup& group : group_threads(stack, layout)) {
    const StackThread& thread = *group[0];
    if (!std::exchange(is_first, false)) print("");
    print(Tone::strong, "{}", heading_of(group));
    if (thread.waits_for) print("  {}", describe_wait(*thread.waits_for));
    if (layout.registers) print_registers(thread.registers);
    print_rows(rows_of(stack, thread.frames, layout), told);
    if (thread.gap) print(Tone::bad, "  {}", with_advice(thread.gap));
    if (thread.stopped) print(Tone::bad, "  stopped: {}", with_advice(thread.stopped));
  }
}

}  // namespace xinspect
