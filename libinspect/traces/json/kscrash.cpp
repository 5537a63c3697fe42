#include "traces/json/kscrash.h"

#include <map>

#include "support/path.h"

namespace inspect::kscrash {
namespace {

using ips::Json;
using ips::label_at;
using ips::list_at;
using ips::member;
using ips::number_at;
using ips::text_at;

class Converter {
 public:
  explicit Converter(const Json& report) : report_(report) {
    for (const Json& image : list_at(report, "binary_images")) {
      const std::string path = label_at(image, "name");
      add_image(number_at(image, "image_addr").value_or(0), {{"size", number_at(image, "image_size").value_or(0)},
                                                             {"path", path},
                                                             {"name", base_name(path)},
                                                             {"uuid", label_at(image, "uuid")}});
    }
  }

  Json convert() {
    const Json& crash = member(report_, "crash");
    const Json& error = member(crash, "error");
    const Json& system = member(report_, "system");
    Json body{
        {"procName", text_at(system, "process_name")},
        {"pid", text_at(system, "process_id")},
        {"incident", text_at(member(report_, "report"), "id")},
        {"exception",
         {{"type", text_at(member(error, "mach"), "exception_name")},
          {"signal", text_at(member(error, "signal"), "name")}}},
        {"exceptionReason",
         {{"name", text_at(member(error, "nsexception"), "name") + text_at(member(error, "cpp_exception"), "name")},
          {"composed_message", text_at(error, "reason")}}}};
    // The stack of a thread that threw is the one that was saved then, so all of it is return addresses.
    const bool has_thrown = text_at(error, "type").ends_with("exception");
    for (const Json& thread : list_at(crash, "threads")) {
      const bool is_crashed = member(thread, "crashed") == true;
      if (is_crashed) body["faultingThread"] = member(body, "threads").size();
      Json converted{{"frames", frames_of(thread)}};
      if (is_crashed && has_thrown) body["lastExceptionBacktrace"] = std::exchange(converted["frames"], Json::array());
      if (thread.contains("name")) converted["name"] = label_at(thread, "name");
      if (thread.contains("dispatch_queue")) converted["queue"] = label_at(thread, "dispatch_queue");
      body["threads"].push_back(std::move(converted));
    }
    body["usedImages"] = std::move(images_);
    return body;
  }

 private:
  size_t add_image(u64 base, Json image) {
    image["base"] = base;
    images_.push_back(std::move(image));
    return by_base_[base] = images_.size() - 1;
  }

  /// A frame names its image's base only if the device could tell.
  size_t image_of(const Json& frame, u64 address) {
    const std::optional<u64> base = number_at(frame, "object_addr");
    auto found = by_base_.upper_bound(base.value_or(address));
    if (found != by_base_.begin()) {
      --found;
      if (found->first == base || (!base && ips::range_of(images_[found->second]).contains(address)))
        return found->second;
    }
    const auto known = by_base_.find(base.value_or(0));
    return known != by_base_.end()
               ? known->second
               : add_image(base.value_or(0), {{"name", base ? label_at(frame, "object_name") : "???"}});
  }

  Json frames_of(const Json& thread) {
    Json frames = Json::array();
    for (const Json& frame : list_at(member(thread, "backtrace"), "contents")) {
      const u64 address = number_at(frame, "instruction_addr").value_or(0);
      const size_t index = image_of(frame, address);
      Json converted{{"imageIndex", index}, {"imageOffset", address - ips::range_of(images_[index]).begin}};
      // The device finds only the header of a stripped image, and hides the names in the system's.
      const std::string name = label_at(frame, "symbol_name");
      if (!name.empty() && name != "<redacted>" && !name.ends_with("mh_execute_header")) {
        converted["symbol"] = name;
        if (const std::optional<u64> start = number_at(frame, "symbol_addr"); start && *start <= address)
          converted["symbolLocation"] = address - *start;
      }
      frames.push_back(std::move(converted));
    }
    return frames;
  }

  const Json& report_;
  Json images_ = Json::array();
  std::map<u64, size_t> by_base_;
};

}  // namespace

Json as_ips_body(const Json& report) { return Converter(report).convert(); }

}  // namespace inspect::kscrash
