#include <doctest/doctest.h>
#include <inspect/process.h>

#include <filesystem>

using namespace inspect;

TEST_CASE("a process names the frames of images that the caller describes") {
  const Session session({.search = {.debug_dirs = {TESTDATA "/logs/symbols"}}});
  const Image image = session.open(TESTDATA "/logs/symbols/linux.debug");
  constexpr std::uint64_t base = 0x55f6bda00000;
  const std::uint64_t outer = image.address_of("outer").value;
  Process process(session, {.opens_recorded_paths = false});
  process.add_image({.path = "/gone/crash", .identity = image.binary().identity(), .start = base, .size = 0x4000});
  process.add_image({.path = TESTDATA "/logs/crash", .start = 2 * base, .size = 0x4000});

  const Result result = process.lookup(base + outer);
  REQUIRE(result.frames.size() == 1);
  CHECK(result.frames[0].function == "outer");
  CHECK(result.match == Match::proven);
  CHECK(process.lookup(base - 1).reason.code == ReasonCode::outside_image);
  CHECK(process.images()[1].status == ImageStatus::unused);
  CHECK(process.lookup(2 * base + outer).reason.code == ReasonCode::image_missing);
  CHECK(process.images()[1].status == ImageStatus::missing);
}

TEST_CASE("a session outlasts a change of the working folder") {
  const std::filesystem::path before = std::filesystem::current_path();
  std::filesystem::current_path(TESTDATA "/logs");
  const Image image = Session({.search = {.debug_dirs = {"symbols"}}}).open("crash");
  std::filesystem::current_path("/");
  const Result result = image.lookup(image.address_of("main"));
  const Image::Freshness freshness = image.freshness();
  std::filesystem::current_path(before);
  REQUIRE(!result.frames.empty());
  CHECK(result.frames.back().file == "/src/crash.c");
  CHECK(freshness == Image::Freshness::current);
}
