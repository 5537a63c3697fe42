#include <algorithm>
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
};

/// Frames that repeat the `period` frames before them.
struct Recursion {
  size_t period = 0;
  size_t repeats = 0;
};

/// The shortest cycle that starts at `first` and is worth a line in place of its repeats.
Recursion recursion_from(const ThreadStack& stack, size_t first) {
  constexpr size_t longest_period = 64, fewest_hidden = 4;
  const auto& frames = stack.walk.frames;
  for (size_t period = 1; period <= longest_period; ++period) {
    size_t end = first + period;
    while (end < frames.size() && frames[end] == frames[end - period]) ++end;
    const size_t repeats = (end - first) / period - 1;
    if (repeats >= 2 && repeats * period >= fewest_hidden) return {period, repeats};
  }
  return {};
}

std::string marks_of(const unwind::WalkedFrame& frame) {
  if (frame.found_by == unwind::FoundBy::scan) return "(guess, by scan)";
  if (frame.found_by == unwind::FoundBy::frame_pointer)
    return frame.is_guess ? "(guess, by frame pointer)" : "(by frame pointer)";
  return frame.is_guess ? "(guess)" : "";
}

void add_frame_rows(const ThreadStack& stack, size_t index, const StackLayout& layout, std::vector<StackRow>& rows) {
  const unwind::WalkedFrame& walked = stack.walk.frames[index];
  const auto& [image, result] = *stack.sites[index];
  std::string number = fmt::format("#{}", index);
  if (walked.is_signal_frame)
    return rows.push_back({number, std::string(trim("<signal handler called> " + marks_of(walked)))});
  const std::string image_name = image != nullptr ? image->name() : "no image";
  if (result.frames.empty()) {
    const std::string offset = image != nullptr ? fmt::format("+{:#x}", walked.address - image->range.begin) : "";
    return rows.push_back({number, fmt::format("{:#x}", walked.address), "", marks_of(walked), image_name + offset});
  }
  for (ResultFrame frame : result.frames) {
    if (!layout.full_paths) frame.file = base_name(frame.file);
    rows.push_back({std::exchange(number, ""), std::string(frame.function), frame.file.empty() ? "" : place_of(frame),
                    "(inlined)", image_name});
  }
  StackRow& outermost = rows.back();
  outermost.marks = marks_of(walked);
  if (outermost.place.empty() && result.offset()) outermost.function += fmt::format("+{:#x}", *result.offset());
  if (result.match == Match::doubtful) outermost.image += "  [doubtful: the file seems to be from another build]";
  if (!result.folded.empty()) {
    outermost.image +=
        fmt::format("  [same code as {}{}]", result.folded[0],
                    result.folded.size() > 1 ? fmt::format(" and {} more", result.folded.size() - 1) : "");
  }
}

std::vector<StackRow> rows_of(const ThreadStack& stack, const StackLayout& layout) {
  std::vector<StackRow> rows;
  for (size_t index = 0; index < stack.sites.size();) {
    const auto [period, repeats] = layout.expand ? Recursion() : recursion_from(stack, index);
    const size_t first = index;
    while (index < first + std::max<size_t>(period, 1)) add_frame_rows(stack, index++, layout, rows);
    if (period == 0) continue;
    const std::string cycle = period == 1 ? fmt::format("#{}", first) : fmt::format("#{} to #{}", first, index - 1);
    rows.push_back({"", fmt::format("... {} {} more times, up to #{}", cycle, repeats, index + period * repeats - 1)});
    index += period * repeats;
  }
  return rows;
}

void print_rows(const std::vector<StackRow>& rows) {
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
  }
}

/// Equal for threads that would be printed alike.
std::string stack_key(const ThreadStack& stack) {
  std::string key = stack.walk.stopped.text;
  for (const unwind::WalkedFrame& frame : stack.walk.frames)
    key += fmt::format(" {:x}/{}", frame.address, static_cast<int>(frame.found_by));
  return key;
}

using ThreadGroup = std::vector<const ThreadStack*>;

std::vector<ThreadGroup> group_threads(const Stacks& stacks, const StackLayout& layout) {
  std::vector<ThreadGroup> groups;
  std::map<std::string, size_t> indexes;
  for (const ThreadStack& stack : stacks.threads()) {
    const bool stands_alone = layout.expand || stack.thread.is_crashed;
    const size_t index =
        stands_alone ? groups.size() : indexes.try_emplace(stack_key(stack), groups.size()).first->second;
    if (index == groups.size()) groups.emplace_back();
    groups[index].push_back(&stack);
  }
  return groups;
}

std::string heading_of(const ThreadGroup& group) {
  constexpr size_t most_listed = 8;
  std::vector<std::string> labels;
  for (const ThreadStack* stack : std::span(group).first(std::min(group.size(), most_listed))) {
    const DumpThread& thread = stack->thread;
    labels.push_back(thread.name.empty() ? std::to_string(thread.id)
                                         : fmt::format("{} \"{}\"", thread.id, thread.name));
  }
  if (group.size() == 1) return fmt::format("Thread {}{}", labels[0], group[0]->thread.is_crashed ? " (crashed)" : "");
  const std::string others = group.size() > most_listed ? fmt::format(" and {} more", group.size() - most_listed) : "";
  return fmt::format("Threads {}{} ({} with this stack)", join(labels, ", "), others, group.size());
}

}  // namespace

void print_stacks(const Dump& dump, const Stacks& stacks, const StackLayout& layout) {
  print(Tone::strong, "{}", crash_line(dump));
  bool is_first = true;
  for (const ThreadGroup& group : group_threads(stacks, layout)) {
    if (!std::exchange(is_first, false)) print("");
    print(Tone::strong, "{}", heading_of(group));
    print_rows(rows_of(*group[0], layout));
    if (const Reason& reason = group[0]->walk.stopped) print(Tone::bad, "  stopped: {}", with_advice(reason));
  }
}

}  // namespace xinspect
