#include "debuginfo/breakpad/lookup.h"
#include "locate/breakpad_homes.h"
#include "object/breakpad_binary.h"
#include "object/patched_images.h"
#include "support/parallel.h"
#include "symbolize/module.h"
#include "symbolize/only_address.h"
#include "symbolize/sources.h"

namespace inspect {
namespace {

class BreakpadSource final : public LineSource {
 public:
  BreakpadSource(const Binary& holder, BreakpadOrigin origin)
      : holder_(holder),
        name_(holder.name()),
        file_(breakpad_file_of(holder)),
        lookup_(file_),
        image_base_(origin.address),
        is_proven_(origin.is_proven) {}

  void find_code(const Question& question, Answer& answer) const override {
    const auto start =
        with_context(name_, [&] { return lookup_.find(question.address.value - image_base_, answer.frames); });
    if (start) answer.start = ImageAddress{image_base_ + *start};
    answer.is_unverified = start && !is_proven_;
  }

  /// The file's names are demangled already, so a function is also found without its parameters.
  std::optional<ImageAddress> find_name(std::string_view name) const override {
    std::vector<u64> addresses;
    for (const auto& entry : file_.functions().entries()) {
      const std::string_view full = entry.value.name;
      const bool is_match = full.starts_with(name) && (full.size() == name.size() || full[name.size()] == '(');
      if (is_match) addresses.push_back(image_base_ + entry.range.begin);
    }
    return only_address(name, std::move(addresses));
  }

  u64 next_change(ImageAddress address) const override {
    if (address.value < image_base_) return image_base_;
    const u64 offset = with_context(name_, [&] { return lookup_.next_change(address.value - image_base_); });
    return offset + std::min(image_base_, ~offset);
  }

  void for_each_part(unsigned threads, const PartSink& sink) const override {
    constexpr size_t functions_in_part = 1024;
    const auto& functions = file_.functions().entries();
    parallel_for((functions.size() + functions_in_part - 1) / functions_in_part, threads, [&](size_t part, unsigned) {
      const size_t next = (part + 1) * functions_in_part;
      const u64 end = next < functions.size() ? functions[next].range.begin : functions.back().range.end;
      const AddressRange range{image_base_ + functions[part * functions_in_part].range.begin, image_base_ + end};
      if (range.begin < range.end) sink({&range, 1}, BreakpadSource(holder_, {image_base_, is_proven_}));
    });
  }

  Abilities survey(unsigned /*threads*/) const override { return file_.abilities(); }

 private:
  const Binary& holder_;
  std::string name_;
  const breakpad::File& file_;
  breakpad::Lookup lookup_;
  u64 image_base_;
  bool is_proven_;
};

}  // namespace

std::unique_ptr<LineSource> open_breakpad_source(const Module& module) {
  const Binary* holder = find_breakpad_file(module.search());
  if (holder == nullptr) return nullptr;
  const std::string damage = with_context(holder->name(), [&] { return breakpad_file_of(*holder).damage(); });
  if (!damage.empty()) module.search().warn(holder->name() + ": " + damage);
  const BreakpadOrigin origin = breakpad_origin(*holder, module.binary());
  if (!origin.is_proven) module.search().warn(why_origin_is_unproven(*holder));
  return std::make_unique<BreakpadSource>(*holder, origin);
}

}  // namespace inspect
