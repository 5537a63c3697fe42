#include "support/isolated.h"

#include <doctest/doctest.h>

#include <unistd.h>

#include <csignal>
#include <vector>

#include "support/error.h"

using namespace inspect;

TEST_CASE("a child's messages arrive, and its death or failure is an error") {
  std::string received;
  const auto run = [&](void (*last_step)()) {
    received.clear();
    const auto work = [&](size_t /*job*/, const MessageSink& send) {
      send("read so far");
      last_step();
    };
    IsolatedWorker("the library", "", work).run(0, 10, [&](std::string_view message) { received += message; });
  };

  run([] {});
  CHECK(received == "read so far");
  CHECK_THROWS_WITH_AS(run([] { fail("a cause"); }), "a cause", Error);
  CHECK_THROWS_WITH_AS(run([] { std::raise(SIGKILL); }), "the library crashed (Killed)", Error);
  CHECK(received == "read so far");
}

TEST_CASE("one child does many jobs, and another takes over when it dies") {
  IsolatedWorker worker("the library", "", [](size_t job, const MessageSink& send) {
    if (job == 2) std::raise(SIGKILL);
    send(std::to_string(getpid()));
  });
  std::vector<std::string> children;
  const auto run = [&](size_t job) { worker.run(job, 10, [&](std::string_view id) { children.emplace_back(id); }); };

  run(0);
  run(1);
  CHECK_THROWS_WITH_AS(run(2), "the library crashed (Killed)", Error);
  run(3);
  REQUIRE(children.size() == 3);
  CHECK(children[0] == children[1]);
  CHECK(children[1] != children[2]);
}
