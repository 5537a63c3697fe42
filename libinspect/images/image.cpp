#include "images/access.h"
#include "images/results.h"
#include "support/parallel.h"
#include "symbolize/addresses.h"
#include "symbolize/places.h"

namespace inspect {
namespace {

DemangleStyle demangle_style(NameStyle style) {
  switch (style) {
    case NameStyle::gnu: return DemangleStyle::gnu;
    case NameStyle::llvm: return DemangleStyle::llvm;
    case NameStyle::apple: return DemangleStyle::atos;
    case NameStyle::gnu_v3: return DemangleStyle::gnu_v3;
    case NameStyle::java: return DemangleStyle::java;
    case NameStyle::rust: return DemangleStyle::rust;
    case NameStyle::gnat: return DemangleStyle::gnat;
    case NameStyle::dlang: return DemangleStyle::dlang;
    default: return DemangleStyle::standard;
  }
}

}  // namespace

NameCache* Image::State::names(NameStyle style) const {
  if (style == NameStyle::linkage) return nullptr;
  const std::lock_guard lock(names_mutex_);
  return &names_.try_emplace(style, demangle_style(style)).first->second;
}

std::vector<std::string> Image::State::take_warnings() const {
  const std::lock_guard lock(names_mutex_);
  for (const auto& [style, cache] : names_) {
    for (const Reason& problem : cache.problems()) module.search().warn(problem.text);
  }
  return module.search().take_warnings();
}

Reason Image::State::why_unreadable() const {
  const FileWatch::Finding finding = module.search().files().check();
  if (finding.change != FileChange::overwritten) return {};
  return make_reason(ReasonCode::file_changed, "{} was overwritten while it was open", finding.path);
}

const BinaryFile& Image::binary() const { return state_->file; }

Result Image::State::lookup(const Address& address, Role role, const LookupOptions& options) const {
  Result result{.reason = why_unreadable()};
  if (result.reason) return result;
  try {
    const ImageAddress place = PlaceFinder(module).find(address, role);
    const ResultMaker maker(*this, options);
    Answer answer;
    maker.find(place, role, answer);
    maker.fill(place, role, answer, result);
  } catch (const Error& error) {
    refuse(error.reason(), result);
  }
  return result;
}

Result Image::lookup(const Address& address, Role role, const LookupOptions& options) const {
  Result result = state_->lookup(address, role, options);
  if (const Reason reason = state_->why_unreadable()) refuse(reason, result);
  return result;
}

FileAddress Image::address_of(std::string_view name) const {
  if (const Reason reason = state_->why_unreadable()) throw Error(reason);
  return to_file_address(state_->module.binary(), state_->module.find_name(name));
}

u32 Image::count_symbols(std::string_view name) const {
  return state_->why_unreadable() ? 0 : static_cast<u32>(state_->module.symbols().named(name).size());
}

Image::Freshness Image::freshness() const {
  switch (state_->module.search().files().check().change) {
    case FileChange::none: return Freshness::current;
    case FileChange::replaced: return Freshness::replaced;
    default: return Freshness::overwritten;
  }
}

std::vector<std::string> Image::take_warnings() const { return state_->take_warnings(); }

std::vector<SearchStep> Image::search_record() const {
  if (!state_->why_unreadable()) state_->module.survey(available_threads());
  std::vector<SearchStep> steps;
  for (const Home& home : state_->module.search().homes()) {
    steps.push_back({std::string(name_of(home.kind)), home.path, std::string(name_of(home.status)), home.detail});
  }
  return steps;
}

}  // namespace inspect
