#include <doctest/doctest.h>

#include <random>

#include "traces/scan.h"
#include "traces/text_log.h"

using namespace inspect;

namespace {

/// One report in each layout, of the program in testdata/logs, which has a return address at 0x12bd.
constexpr std::array<std::pair<TextLog::MakeFormat, std::string_view>, 24> reports{{
    {make_markup_format, "{{{bt:1:0x55f6bda012bd:ra}}}\n{{{bt:2:0x55f6bda012d6:ra}}}"},
    {make_sanitizer_format,
     "==7==ERROR: AddressSanitizer: SEGV on unknown address\n #0 0x55f6bda012a0 (/opt/crash+0x12a0)"},
    {make_android_format, "backtrace:\n #00 pc 00000000000012a0  /data/libcrash.so"},
    {make_flutter_format, "#00 abs 00000075000012a0 virt 00000000000012a0 _kDartIsolateSnapshotInstructions+0xa0"},
    {make_perf_script_format,
     "crash 7 9.1: 25 cpu-clock:\n\t 12a0 [unknown] (/opt/crash)\n\t 12bd [unknown] (/opt/crash)"},
    {make_coredumpctl_format, "#0  0x000055f6bda012a0 n/a (crash + 0x12a0)"},
    {make_gdb_format, "#0  0x000055f6bda012a0 in ?? ()"},
    {make_eu_stack_format, "#0  0x000055f6bda012a0"},
    {make_valgrind_format, "==7== Invalid read of size 4\n==7==    at 0x1092A0: ??? (in /opt/crash)"},
    {make_kernel_segfault_format,
     "crash[7]: segfault at 0 ip 000055f6bda012a0 sp 00007ffc00000010 error 4 in crash[55f6bda01000+1000]"},
    {make_kernel_oops_format, "Call Trace:\n bake+0x1c/0x80 [oven]"},
    {make_rust_format, "stack backtrace:\n   0:     0x55f6bda012bd - <unknown>"},
    {make_glog_format, "*** SIGSEGV (@0x0) received by PID 7\n    @     0x55f6bda012bd (unknown)"},
    {make_boost_format, " 0# 0x000055F6BDA012BD in ./a\n 1# 0x000055F6BDA012D6 in ./a"},
    {make_hs_err_format, "C  [libcrash.so+0x12a0]"},
    {make_windbg_format, "Child-SP RetAddr Call Site\n00 000000f5`2f8ff7a8 00007ff6`00001040 oven+0x1010"},
    {make_event_viewer_format,
     "Faulting module name: oven.exe, version: 1.0.0.0, time stamp: 0x6b35b934\nFault offset: 0x0000000000001010"},
    {make_stackwalk_format, "Thread 0 (crashed)\n 0  crash + 0x12a0"},
    {make_esp_idf_format, "Backtrace: 0x400d1234:0x3ffb5f10"},
    {make_apple_call_tree_format, "    + 12 ???  (in App)  load address 0x104a00000 + 0x3f20  [0x104a03f20]"},
    {make_glibc_format, "./crash(+0x12bd)[0x55f6bda012bd]"},
    {make_node_format, " 1: 0xd3a3c0 node::Abort() [node]\n 2: 0xd3a4c0  [node]"},
    {make_apple_report_format, "Thread 0 Crashed:\n0   App   0x1022303bc 0x102230000 + 956"},
    {make_fault_registers_format, "PC = 0x080008f2"},
}};

struct Reading {
  bool has_frames = false;
  Reason why_unread;
};

Reading read_log(std::string_view text, std::span<const TextLog::MakeFormat> formats) {
  const LogOptions options;
  ProcessState process(std::make_shared<SessionState>(SessionOptions()), ProcessOptions{.opens_recorded_paths = false});
  TextLog log(process, options, formats);
  std::string out;
  while (!text.empty()) log.add(LogLine(scan::line(text)), out);
  log.release(out);
  return {!process.records().empty(), log.why_unread()};
}

}  // namespace

TEST_CASE("a report whose format is turned off is never called free of frames") {
  // Of the two formats that are left, memory maps have no frames, and Go's need no names.
  REQUIRE(reports.size() + 2 == TextLog::all_formats().size());
  for (const auto& [format, text] : reports) {
    CAPTURE(std::string(text));
    CHECK(read_log(text, TextLog::all_formats()).has_frames);
    std::vector<TextLog::MakeFormat> others(TextLog::all_formats().begin(), TextLog::all_formats().end());
    REQUIRE(std::erase(others, format) == 1);
    const Reading reading = read_log(text, others);
    CHECK((reading.has_frames || reading.why_unread));
  }
}

TEST_CASE("an image map gives each address to the latest mapping that still stands") {
  std::mt19937 random(7);
  for (int round = 0; round < 200; ++round) {
    ImageMap map;
    std::vector<std::pair<AddressRange, std::string>> standing;
    for (int step = 0; step < 12; ++step) {
      const u64 begin = random() % 64;
      const AddressRange range{begin, begin + random() % 12};
      map.add(range, {std::to_string(step)});
      if (range.begin == range.end) continue;
      std::erase_if(standing,
                    [&](const auto& old) { return old.first.begin < range.end && range.begin < old.first.end; });
      standing.emplace_back(range, std::to_string(step));
    }
    for (u64 address = 1; address < 80; ++address) {
      // A return address belongs to the image that holds the call before it.
      FrameDescription frame{.runtime_address = address, .site = site_of_frame(round % 2 == 0)};
      const u64 inside = address - (frame.is_return_address() ? 1 : 0);
      const auto expected =
          std::ranges::find_if(standing, [&](const auto& each) { return each.first.contains(inside); });
      const ImageDescription* image = map.place(frame);
      REQUIRE((image != nullptr) == (expected != standing.end()));
      if (image != nullptr)
        REQUIRE((image->path == expected->second && frame.value == address - expected->first.begin));
    }
  }
}
