#include "inspect/symbolizer.h"

#include "images/access.h"

namespace inspect {

struct Symbolizer::State {
  Image image;
  LookupOptions options;
};

Symbolizer::Symbolizer(const std::string& path, const SymbolizerOptions& options) {
  const Session session({.search = {.debug_dirs = options.debug_dirs}, .reads_pipes = true});
  state_ = std::make_unique<State>(
      State{session.open(path, options.arch), {.names = options.demangle ? NameStyle::full : NameStyle::linkage}});
}

Symbolizer::Symbolizer(Symbolizer&&) noexcept = default;
Symbolizer& Symbolizer::operator=(Symbolizer&&) noexcept = default;
Symbolizer::~Symbolizer() = default;

Lookup Symbolizer::lookup(std::uint64_t address) const {
  const auto& image = ApiAccess::unwrap(state_->image);
  Result result = image.lookup(FileAddress{address}, Role::code, state_->options);
  Lookup lookup{.reason = std::move(result.reason.text)};
  for (const ResultFrame& frame : result.frames) {
    lookup.frames.push_back({std::string(frame.function), std::string(frame.file), frame.line, frame.column});
  }
  if (const Reason reason = image.why_unreadable()) return {.reason = reason.text};
  return lookup;
}

}  // namespace inspect
