#include "commands/dump_images_report.h"

#include "commands/report.h"
#include "debug_report/summary.h"
#include "dumps/dump_images.h"
#include "dumps/stacks.h"
#include "stack/dump_output.h"
#include "support/parallel.h"
#include "support/text.h"

namespace xinspect {

using namespace inspect;

namespace {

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

Status report_dump_images(const Dump& dump, const DumpSearch& search, bool is_strict, Json* item) {
  if (dump.images.empty()) fail("it lists no images");
  DumpImages images(dump,
                    std::make_shared<SessionState>(SessionOptions{
                        .search = search.search.options(), .watches_files = false, .may_change_folder = false}),
                    {.sysroot = search.sysroot});
  const Stack outline = outline_of(dump);
  Status status = status_ok;
  if (item != nullptr) {
    add_dump_json(outline, *item);
  } else {
    print_dump_headline(outline);
  }
  for (const DumpImage& image : dump.images) {
    const ImageVerdict verdict = judge_image(images, image);
    if (!(is_strict ? verdict.is_complete : verdict.is_usable)) status = status_problem_found;
    if (item != nullptr) {
      Json entry = image_json(outline.images[images.index_of(image)]);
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
