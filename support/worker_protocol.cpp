#include "support/worker_protocol.h"

#include <cstdlib>

#include "support/error.h"

namespace inspect {
namespace {

struct Envelope {
  enum Kind : size_t { message, failure, finished } kind = message;
  size_t size = 0;
};

struct Order {
  size_t job = 0;
  size_t cpu_seconds = 0;
};

}  // namespace

void serve_jobs(std::FILE* orders, std::FILE* replies, const IsolatedWorker::Work& work,
                void (*allow_seconds)(size_t)) {
  const auto send = [&](Envelope::Kind kind, std::string_view text) {
    const Envelope envelope{kind, text.size()};
    std::fwrite(&envelope, sizeof envelope, 1, replies);
    std::fwrite(text.data(), 1, text.size(), replies);
    // At once, so that what was read before a crash is still reported.
    if (std::fflush(replies) != 0) std::_Exit(1);
  };
  try {
    for (Order order; std::fread(&order, sizeof order, 1, orders) == 1;) {
      allow_seconds(order.cpu_seconds);
      work(order.job, [&](std::string_view text) { send(Envelope::message, text); });
      send(Envelope::finished, "");
    }
  } catch (const std::bad_alloc&) {
    send(Envelope::failure, "out of memory");
  } catch (const std::exception& error) {
    send(Envelope::failure, error.what());
  }
  std::_Exit(0);
}

bool order_job(std::FILE* orders, std::FILE* replies, size_t job, unsigned cpu_seconds, const MessageSink& receive) {
  const Order order{job, cpu_seconds};
  std::fwrite(&order, sizeof order, 1, orders);
  if (std::fflush(orders) != 0) return false;
  std::string text;
  for (Envelope envelope; std::fread(&envelope, sizeof envelope, 1, replies) == 1;) {
    text.resize(envelope.size);
    if (std::fread(text.data(), 1, text.size(), replies) != text.size()) break;
    if (envelope.kind == Envelope::failure) fail("{}", text);
    if (envelope.kind == Envelope::finished) return true;
    receive(text);
  }
  return false;
}

}  // namespace inspect
