#include <doctest/doctest.h>
#include <inspect/process.h>

#include <filesystem>
#include <fstream>
#include <random>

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

TEST_CASE("a file that is overwritten in place is found, however many files lie beside it") {
  namespace fs = std::filesystem;
  const fs::path folder = fs::temp_directory_path() / ("inspect-" + std::to_string(std::random_device()()));
  fs::create_directory(folder);
  for (int number = 0; number < 300; ++number) std::ofstream(folder / std::to_string(number)) << "not a binary";
  const std::string wanted = TESTDATA "/logs/symbols/linux.debug";
  const std::string identity = Session().open(wanted).binary().identity();

  const Session session({.search = {.debug_dirs = {folder.string()}}});
  CHECK_THROWS_AS(session.find(identity), Error);
  fs::copy_file(wanted, folder / "7", fs::copy_options::overwrite_existing);
  CHECK_NOTHROW(session.find(identity));
  fs::remove_all(folder);
}
