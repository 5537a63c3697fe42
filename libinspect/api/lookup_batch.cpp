#include <map>
#include <stdexcept>

#include "images/access.h"
#include "images/results.h"
#include "support/parallel.h"
#include "symbolize/batch.h"
#include "symbolize/places.h"

namespace inspect {

struct LookupBatch::State {
  State(Image opened, const LookupOptions& options)
      : image(std::move(opened)), places(module()), maker(ApiAccess::unwrap(image), options) {}

  const Module& module() const { return ApiAccess::unwrap(image).module; }

  /// Stands in `addresses` for a request that the batch is not to look up.
  static constexpr ImageAddress nowhere{~u64{0}};

  Image image;
  PlaceFinder places;
  ResultMaker maker;

  std::vector<ImageAddress> addresses;
  std::vector<Role> roles;
  /// By index. Variables are rare, and gain nothing from being looked up together.
  std::map<size_t, ImageAddress> variables;
  std::map<size_t, Reason> refusals;

  bool has_run = false;
  Reason why_unreadable;
  std::optional<Batch> batch;
};

LookupBatch::LookupBatch(Image image, const LookupOptions& options)
    : state_(std::make_unique<State>(std::move(image), options)) {}
LookupBatch::LookupBatch(LookupBatch&&) noexcept = default;
LookupBatch& LookupBatch::operator=(LookupBatch&&) noexcept = default;
LookupBatch::~LookupBatch() = default;

void LookupBatch::reserve(size_t count) {
  state_->addresses.reserve(count);
  state_->roles.reserve(count);
}

Reason LookupBatch::add(const Address& address, Role role) {
  State& state = *state_;
  state.has_run = false;
  const size_t index = size();
  state.roles.push_back(role);
  ImageAddress& place = state.addresses.emplace_back(State::nowhere);
  try {
    // Only names are read from the files this early.
    if (std::holds_alternative<SymbolOffset>(address) || std::holds_alternative<SectionOffset>(address)) {
      if (const Reason reason = ApiAccess::unwrap(state.image).why_unreadable()) throw Error(reason);
    }
    const ImageAddress found = state.places.find(address, role);
    (role == Role::variable ? state.variables[index] : place) = found;
    return {};
  } catch (const Error& error) {
    return state.refusals[index] = error.reason();
  }
}

size_t LookupBatch::size() const { return state_->addresses.size(); }

void LookupBatch::run(unsigned threads) {
  State& state = *state_;
  state.why_unreadable = ApiAccess::unwrap(state.image).why_unreadable();
  const bool has_code = state.variables.size() + state.refusals.size() < size();
  if (has_code && !state.why_unreadable) {
    const auto finish = [&maker = state.maker](ImageAddress address, Answer& answer) { maker.finish(address, answer); };
    state.batch.emplace(state.module(), state.addresses, state.maker.question(), finish,
                        threads != 0 ? threads : available_threads());
    state.why_unreadable = ApiAccess::unwrap(state.image).why_unreadable();
  }
  state.has_run = true;
}

void LookupBatch::get(size_t index, Result& result) const {
  const State& state = *state_;
  if (!state.has_run || index >= size()) throw std::out_of_range("the batch has no result at this index");
  if (const auto refusal = state.refusals.find(index); refusal != state.refusals.end()) {
    return refuse(refusal->second, result);
  }
  if (state.why_unreadable) return refuse(state.why_unreadable, result);

  // Kept so that a result costs no allocation.
  thread_local Answer scratch;
  Answer& answer = scratch;
  const Role role = state.roles[index];
  const ImageAddress address = role == Role::variable ? state.variables.at(index) : state.addresses[index];
  if (role == Role::variable) {
    state.maker.find(address, role, answer);
  } else {
    state.batch->find_code(index, answer);
  }
  state.maker.fill(address, role, answer, result);
}

}  // namespace inspect
