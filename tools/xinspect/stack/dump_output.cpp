#include "stack/dump_output.h"

#include "commands/report.h"
#include "debug_report/summary.h"
#include "stack/crash_output.h"
#include "support/parallel.h"
#include "support/text.h"
#include "unwind/processor.h"

namespace xinspect {

using namespace inspect;

namespace {

std::string_view system_of(const Dump& dump) {
  return dump.image_format == Format::pe ? "windows" : dump.image_format == Format::macho ? "apple" : "linux";
}

void print_dump_headline(const Dump& dump) {
  print(Tone::strong, "{}: {} {} of {}", dump.path, dump.arch.name(), name_of(dump.kind), crash_line(dump));
}

std::optional<u64> program_counter(const Dump& dump, const DumpThread& thread) {
  const unwind::Processor* processor = unwind::Processor::of(dump.arch);
  const auto value = processor != nullptr ? thread.registers.find(processor->program_counter) : std::nullopt;
  return value ? std::optional(processor->instruction_address(*value)) : std::nullopt;
}

struct ImageVerdict {
  std::string_view label = "MISSING";
  std::string summary;
  bool is_usable = false;
  bool is_complete = false;
  std::vector<std::string> wanted;
};

ImageVerdict judge_image(DumpImages& images, const DumpImage& image) {
  const Dump& dump = images.dump();
  const ImageRecord& record = images.find(image);
  ImageVerdict verdict{.summary = record.reason().text};
  if (record.module() != nullptr && record.module()->binary().path() == "[vdso]") {
    return {"ok", "The kernel's own code, whose names and unwind info are in the dump.", true, true};
  }
  bool has_rules = false;
  if (record.module() != nullptr) {
    const DebugReport found = make_debug_report(*record.module(), available_threads());
    verdict = {found.is_complete() ? "ok"
               : found.is_usable() ? "partial"
                                   : "MISSING",
               summary_of(found), found.is_usable(), found.is_complete()};
    const bool has_frame_data = dump.arch.cpu() == Cpu::x86 && found.find(HomeKind::pdb) != nullptr;
    has_rules = has_frame_data || found.find(HomeKind::breakpad) != nullptr || images.code_of(image) != nullptr;
    if (record.reason()) warn(record.reason().text);
    print_warnings(record.module()->search());
  }
  if (!verdict.is_usable && image.logged.identity) verdict.wanted.push_back(images.describe_debug_info(image));
  if (!has_rules) verdict.wanted.push_back(images.describe_binary(image));
  if (!has_rules && verdict.is_complete) {
    verdict.label = "partial";
    verdict.is_complete = false;
  }
  return verdict;
}

}  // namespace

std::string crash_line(const Dump& dump) {
  std::string line = dump.process.empty() ? "a process" : dump.process;
  if (dump.process_id) line += fmt::format(" (pid {})", *dump.process_id);
  return line + ": " + (dump.crash ? describe_crash(*dump.crash) : "no crash is recorded");
}

void add_dump_json(const Dump& dump, Json& item) {
  item["dump"] = name_of(dump.kind);
  item["system"] = system_of(dump);
  item["process"] = json_text_or_null(dump.process);
  item["pid"] = dump.process_id ? Json(*dump.process_id) : Json();
  item["crash"] = crash_json(dump.crash);
}

Json image_json(const DumpImage& image) {
  return {{"path", json_text_or_null(image.logged.path)},
          {"id", json_text_or_null(image.logged.identity.text())},
          {"start", json_address(image.range.begin)},
          {"size", image.range.end - image.range.begin}};
}

void describe_dump(const Dump& dump, Json* item) {
  if (item != nullptr) {
    add_dump_json(dump, *item);
    Json threads = Json::array();
    for (const DumpThread& thread : dump.threads) {
      const auto address = program_counter(dump, thread);
      threads.push_back({{"id", thread.id},
                         {"name", json_text_or_null(thread.name)},
                         {"crashed", thread.is_crashed},
                         {"address", address ? json_address(*address) : Json()}});
    }
    (*item)["threads"] = std::move(threads);
    Json& images = (*item)["images"] = Json::array();
    for (const DumpImage& image : dump.images) images.push_back(image_json(image));
    return;
  }
  print_dump_headline(dump);
  print(Tone::faint, "  {:>18} {:>12}", "address", "thread");
  for (const DumpThread& thread : dump.threads) {
    const auto address = program_counter(dump, thread);
    print("  {:>18} {:>12}{}{}", address ? fmt::format("{:#x}", *address) : "", thread.id,
          thread.name.empty() ? "" : "  " + thread.name, thread.is_crashed ? "  (crashed)" : "");
  }
  print(Tone::faint, "  {:>18} {:>12}  image", "address", "size");
  for (const DumpImage& image : dump.images) {
    print("  {:>#18x} {:>12}  {}, {}", image.range.begin, image.range.end - image.range.begin,
          image.logged.path.empty() ? "no name" : image.logged.path, image.logged.identity.describe());
  }
}

Status report_dump_images(const Dump& dump, const DumpSearch& search, bool is_strict, Json* item) {
  if (dump.images.empty()) fail("it lists no images");
  DumpImages images(dump,
                    std::make_shared<SessionState>(SessionOptions{
                        .search = search.search.options(), .watches_files = false, .may_change_folder = false}),
                    {.sysroot = search.sysroot});
  Status status = status_ok;
  if (item != nullptr) {
    add_dump_json(dump, *item);
  } else {
    print_dump_headline(dump);
  }
  for (const DumpImage& image : dump.images) {
    const ImageVerdict verdict = judge_image(images, image);
    if (!(is_strict ? verdict.is_complete : verdict.is_usable)) status = status_problem_found;
    if (item != nullptr) {
      Json entry = image_json(image);
      entry.update({{"status", name_of(images.record_of(image).status())},
                    {"summary", verdict.summary},
                    {"usable", verdict.is_usable},
                    {"complete", verdict.is_complete},
                    {"fetch", verdict.wanted}});
      (*item)["images"].push_back(std::move(entry));
      continue;
    }
    const std::string advice =
        verdict.wanted.empty()
            ? ""
            : fmt::format("{} Fetch {}.", verdict.summary.ends_with('.') ? "" : ".", join(verdict.wanted, ", and "));
    print(verdict.is_complete ? Tone::plain : Tone::bad, "{:<9}{}: {}{}", verdict.label,
          image.logged.path.empty() ? image.name() : image.logged.path, verdict.summary, advice);
  }
  if (item != nullptr)
    (*item)["usable"] =
        std::ranges::all_of((*item)["images"], [](const Json& image) { return image["usable"].get<bool>(); });
  return status;
}

}  // namespace xinspect
