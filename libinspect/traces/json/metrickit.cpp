#include "traces/json/metrickit.h"

#include "support/error.h"
#include "support/name_set.h"
#include "support/text.h"
#include "traces/json/ips_json.h"
#include "traces/text/apple_lines.h"

namespace inspect::metrickit {
namespace {

using ips::Json;
using ips::label_at;
using ips::list_at;
using ips::member;
using ips::number_at;

/// Some releases of iOS put the image's load address where the offset belongs. No image is as large as the lowest
/// address at which one is loaded, so the smaller of the two readings is the offset.
u64 image_offset_of(const Json& frame) {
  const u64 stated = number_at(frame, "offsetIntoBinaryTextSegment").value_or(0);
  const u64 address = number_at(frame, "address").value_or(0);
  constexpr u64 page_size = 0x1000;
  const bool is_load_address = stated % page_size == 0 && stated < address && address - stated < stated;
  return is_load_address ? address - stated : stated;
}

/// A crash's tree starts at the running instruction. A tree of samples starts where its thread did.
bool starts_at_outermost(const Json& root) {
  const bool starts_threads =
      is_among(label_at(root, "binaryName"), {"dyld", "libdyld.dylib", "libsystem_pthread.dylib"});
  return starts_threads || number_at(root, "sampleCount").value_or(1) > 1;
}

class PayloadWriter {
 public:
  explicit PayloadWriter(LogContext& log) : log_(log) {}

  /// The payload may be whole, or one diagnostic, or only its tree.
  std::optional<std::string> write(const Json& payload) {
    write_diagnostic("MetricKit diagnostic", payload);
    for (const auto& entry : payload.items()) {
      if (!entry.value().is_array() || !entry.key().ends_with("Diagnostics")) continue;
      for (const Json& diagnostic : entry.value())
        write_diagnostic(entry.key().substr(0, entry.key().size() - 1), diagnostic);
    }
    return has_tree_ ? std::optional(std::move(out_)) : std::nullopt;
  }

 private:
  void line(std::string_view text) {
    constexpr size_t most_bytes = size_t{256} << 20;
    if (out_.size() > most_bytes) fail(ReasonCode::over_limit, "its names would take over 256 MiB");
    out_ += printable(text) + "\n";
  }

  /// Every member that is a plain value, and those of the objects in it.
  void write_fields(const Json& object, unsigned depth = 0) {
    constexpr unsigned deepest = 3;
    if (!object.is_structured() || depth > deepest) return;
    for (const auto& entry : object.items()) {
      if (entry.key().starts_with("callStack") || entry.key().ends_with("Diagnostics")) continue;
      const Json& value = entry.value();
      if (value.is_primitive())
        line(fmt::format("{:<28} {}", entry.key() + ":", value.is_string() ? ips::text_of(value) : value.dump()));
      write_fields(value, depth + 1);
    }
  }

  void write_diagnostic(const std::string& kind, const Json& diagnostic) {
    const Json& tree = diagnostic.contains("callStacks") ? diagnostic : member(diagnostic, "callStackTree");
    if (tree.contains("callStacks")) line(fmt::format("{}{}", has_tree_ ? "----- " : "", kind));
    if (tree.contains("callStacks"))
      log_.outline().note_crash(
          crash_sign_in("signal " + ips::text_at(member(diagnostic, "diagnosticMetaData"), "signal")).value_or(""));
    write_fields(diagnostic);
    has_tree_ |= tree.contains("callStacks");
    size_t number = 0;
    for (const Json& stack : list_at(tree, "callStacks")) {
      log_.outline().start_thread(std::to_string(number), member(stack, "threadAttributed") == true);
      line("");
      line(fmt::format("Thread {}{}:", number++, member(stack, "threadAttributed") == true ? " (attributed)" : ""));
      for (const Json& root : list_at(stack, "callStackRootFrames"))
        write_tree(root, kind != "crashDiagnostic" && starts_at_outermost(root));
    }
  }

  /// Without recursion, since a stack may be thousands of frames deep.
  void write_tree(const Json& root, bool is_outermost_first) {
    std::vector<std::pair<const Json*, u64>> pending{{&root, 0}};
    while (!pending.empty()) {
      const auto [frame, depth] = pending.back();
      pending.pop_back();
      const Json& children = list_at(*frame, "subFrames");
      write_frame(*frame, depth, is_outermost_first ? !children.empty() : depth > 0, is_outermost_first);
      for (auto child = children.rbegin(); child != children.rend(); ++child) pending.emplace_back(&*child, depth + 1);
    }
  }

  void write_frame(const Json& frame, u64 depth, bool is_return_address, bool is_outermost_first) {
    ImageDescription image{label_at(frame, "binaryName"),
                           parse_identity(Identity::Kind::uuid, label_at(frame, "binaryUUID"))};
    if (!image.identity) image.why_unidentified = "the payload gives it no UUID";
    const u64 offset = image_offset_of(frame);
    const std::optional<u64> address = number_at(frame, "address");
    const Result result = log_.name(image, {.base = FrameDescription::Base::image_offset,
                                            .value = offset,
                                            .runtime_address = address,
                                            .site = site_of_frame(is_return_address)});
    auto texts = each_frame(result, [&](const ResultFrame& named) { return apple::describe_frame(result, named); });
    if (texts.empty()) texts.push_back({fmt::format("<{}> + {}", image.identity.text(), offset)});
    if (is_outermost_first) std::ranges::reverse(texts);
    const u64 samples = number_at(frame, "sampleCount").value_or(1);
    for (const LogLine::Replacement& text : texts) {
      out_ += apple::frame_columns(depth, image.path.empty() ? "???" : image.path, address.value_or(0));
      line(samples > 1 ? fmt::format("{} [{} samples]", text.text, samples) : text.text);
      out_ += text.below;
    }
  }

  LogContext& log_;
  std::string out_;
  bool has_tree_ = false;
};

}  // namespace

std::optional<std::string> rewrite(std::string_view text, LogContext& log) {
  const Json payload = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  return payload.is_object() ? PayloadWriter(log).write(payload) : std::nullopt;
}

}  // namespace inspect::metrickit
