#include "api/c_values.h"

namespace inspect::c {

void store_error(inspect_error** error, ReasonCode code, const char* text) noexcept {
  if (error == nullptr) return;
  try {
    *error = new inspect_error{std::string(name_of(code)), text};
  } catch (const std::bad_alloc&) {
    *error = nullptr;
  }
}

std::vector<std::string> read_list(const char* const* list) {
  std::vector<std::string> texts;
  for (; list != nullptr && *list != nullptr; ++list) texts.emplace_back(*list);
  return texts;
}

const char* Report::text(std::string_view text) {
  char* copy = static_cast<char*>(arena_->allocate(text.size() + 1));
  *std::ranges::copy(text, copy).out = '\0';
  return copy;
}

const inspect_reason* Report::reason(const Reason& reason) {
  return reason ? value(inspect_reason{text(name_of(reason.code)), text(reason.text)}) : nullptr;
}

const inspect_answer* Report::answer(const Result& result) {
  const auto frame = [&](const ResultFrame& each) {
    return value(inspect_frame{text(each.function), text(each.file), each.line, each.column});
  };
  return value(inspect_answer{list(result.frames, frame), text(result.frames.empty() ? "" : name_of(result.match)),
                              reason(result.reason), reason(result.doubt)});
}

}  // namespace inspect::c

void inspect_free(const void* report) {
  if (report != nullptr) delete static_cast<inspect::Arena* const*>(report)[-1];
}
