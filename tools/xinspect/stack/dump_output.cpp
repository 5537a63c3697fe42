#include "stack/dump_output.h"

#include "cli/output.h"
#include "stack/crash_output.h"
#include "support/text.h"

namespace xinspect {

using namespace inspect;

std::string crash_line(const Stack& stack) {
  std::string line = stack.process.empty() ? "a process" : stack.process;
  if (stack.process_id) line += fmt::format(" (pid {})", *stack.process_id);
  line += ": " + (stack.crash ? describe_crash(*stack.crash) : "no crash is recorded");
  if (!stack.crash && !stack.annotations.empty())
    line += ", and its annotations are: " + join(stack.annotations, " | ");
  for (const StackImage& image : stack.images) {
    const u64 address = stack.crash ? stack.crash->address.value_or(0) : 0;
    if (image.is_unloaded && address - image.loaded.start < image.loaded.size) line += ", " + image.name;
  }
  if (stack.deadlocks.empty()) return line;
  if (stack.deadlocks.size() > 1) return fmt::format("{}; {} deadlocks", line, stack.deadlocks.size());
  return fmt::format("{}; a deadlock of {}", line, count_of(stack.deadlocks[0].size(), "thread"));
}

void print_dump_headline(const Stack& stack) {
  print(Tone::strong, "{}: {} {} of {}", stack.path, stack.arch, name_of(stack.kind), crash_line(stack));
}

void add_dump_json(const Stack& stack, Json& item) {
  item["dump"] = name_of(stack.kind);
  item["system"] = name_of(stack.system);
  item["process"] = json_text_or_null(stack.process);
  item["pid"] = stack.process_id ? Json(*stack.process_id) : Json();
  item["command_line"] = json_text_or_null(stack.command_line);
  item["crash"] = crash_json(stack.crash);
  item["annotations"] = stack.annotations;
}

Json package_of(const StackImage& image) {
  const Json note = Json::parse(image.package, nullptr, false);
  const auto is_plain = [](const Json& value) { return value.is_primitive(); };
  return note.is_object() && std::all_of(note.begin(), note.end(), is_plain) ? note : Json();
}

Json image_json(const StackImage& image) {
  return {{"path", json_text_or_null(image.loaded.path)},
          {"id", json_text_or_null(image.loaded.identity)},
          {"start", json_address(image.loaded.start)},
          {"size", image.loaded.size},
          {"package", package_of(image)},
          {"unloaded", image.is_unloaded}};
}

void describe_dump(const Stack& stack, Json* item) {
  if (item != nullptr) {
    add_dump_json(stack, *item);
    Json& threads = (*item)["threads"] = Json::array();
    for (const StackThread& thread : stack.threads) {
      threads.push_back({{"id", thread.id},
                         {"name", json_text_or_null(thread.name)},
                         {"crashed", thread.is_crashed},
                         {"address", thread.address ? json_address(*thread.address) : Json()}});
    }
    Json& images = (*item)["images"] = Json::array();
    for (const StackImage& image : stack.images) images.push_back(image_json(image));
    return;
  }
  print_dump_headline(stack);
  print(Tone::faint, "  {:>18} {:>12}", "address", "thread");
  for (const StackThread& thread : stack.threads) {
    print("  {:>18} {:>12}{}{}", thread.address ? fmt::format("{:#x}", *thread.address) : "", thread.id,
          thread.name.empty() ? "" : "  " + thread.name, thread.is_crashed ? "  (crashed)" : "");
  }
  print(Tone::faint, "  {:>18} {:>12}  image", "address", "size");
  for (const StackImage& image : stack.images) {
    print("  {:>#18x} {:>12}  {}, {}{}", image.loaded.start, image.loaded.size,
          image.loaded.path.empty() ? "no name" : image.loaded.path, identity_in_words(stack, image),
          image.is_unloaded ? " (unloaded)" : "");
  }
}

std::string identity_in_words(const Stack& stack, const StackImage& image) {
  constexpr size_t guid_digits = 32;
  const std::string& text = image.loaded.identity;
  if (text.empty()) return "no identity";
  if (stack.system != System::windows) return (stack.system == System::apple ? "UUID " : "build ID ") + text;
  const std::string_view age = std::string_view(text).substr(std::min(text.size(), guid_digits));
  return fmt::format("GUID {} age {}", text.substr(0, guid_digits), parse_hex(age).value_or(0));
}

}  // namespace xinspect
