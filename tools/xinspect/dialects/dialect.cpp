#include "dialects/dialect.h"

#include <map>

#include "base/stream.h"
#include "base/text.h"
#include "cli/line_input.h"
#include "cli/output.h"
#include "lookup/ordered_output.h"

namespace xinspect {

using namespace inspect;

void Dialect::serve(const Arguments& operands) {
  std::vector<std::string_view> lines(operands.begin(), operands.end());
  if (!lines.empty()) return answer(lines);
  for (LineInput input; input.next_requests(lines);) answer(lines);
}

void Dialect::answer(std::span<const std::string_view> lines) {
  requests_.clear();
  requests_.reserve(lines.size());
  for (const std::string_view line : lines) split(line, requests_);
  queries_.clear();
  queries_.reserve(requests_.size());
  for (const std::string_view request : requests_) queries_.push_back(query_for(request));

  const std::vector<const Module*> modules = prepare_modules();
  write_in_order(queries_.size(), threads_, [&](size_t index, Answer& scratch, std::string& out) {
    scratch.clear();
    append(out, requests_[index], queries_[index], scratch);
  });
  for (const Module* module : modules) pass_on_warnings(*module);
}

std::string Dialect::reply_to(std::string_view request) {
  const Query query = query_for(request);
  Answer answer;
  std::string reply;
  append(reply, request, query, answer);
  if (const Module* module = query.target->module()) pass_on_warnings(*module);
  return reply;
}

void Dialect::complain(std::string_view text) {
  constexpr size_t most_bytes = 8 << 10;
  if (complaint_bytes_ > most_bytes) return;
  const std::string shown = printable(text).substr(0, most_bytes);
  complaint_bytes_ += shown.size();
  warn(shown);
  if (complaint_bytes_ > most_bytes) warn("further warnings are not shown");
}

void Dialect::pass_on_warnings(const Module& module) {
  for (const std::string& warning : module.search().take_warnings()) complain(warning);
}

Query Dialect::query_for(std::string_view request) {
  Query query;
  try {
    read(request, query);
  } catch (const Error& error) {
    complain(fmt::format("{}: {}", request, error.what()));
  }
  return query;
}

/// Returns the modules that the batch asks about.
std::vector<const Module*> Dialect::prepare_modules() {
  std::map<const Module*, std::vector<ImageAddress>> batches;
  for (const Query& query : queries_) {
    if (query.target->module() == nullptr) continue;
    std::vector<ImageAddress>& addresses = batches[query.target->module()];
    // A sentinel is no work, so a client that sends one after each address does not start threads.
    const bool is_work = query.address && query.kind == Query::Kind::code && query.address->value != ~u64{0};
    if (is_work) addresses.push_back(*query.address);
  }
  std::vector<const Module*> modules;
  for (const auto& [module, addresses] : batches) {
    if (addresses.size() > 1) module->prepare(addresses, threads_);
    modules.push_back(module);
  }
  return modules;
}

Reply Dialect::reply_for(std::string_view request, const Query& query, const Answer& answer, bool is_data) const {
  return {.binary = query.target->binary(),
          .request = request,
          .asked = query.asked,
          .address = query.address.value_or(ImageAddress()),
          .answer = answer,
          .is_data = is_data,
          .names = names_};
}

bool can_serve(const Target& target, const Arguments& operands) {
  if (target.problem().empty()) return true;
  report(target.problem());
  return operands.empty() && !is_terminal(Stream::input);
}

}  // namespace xinspect
