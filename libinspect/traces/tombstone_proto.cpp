// The numbers of the fields are those of debuggerd's tombstone.proto.
#include "traces/tombstone_proto.h"

#include <array>
#include <map>

#include "base/reader.h"
#include "support/text.h"

namespace inspect {
namespace tombstone_proto {
namespace {

/// One level of a message. A repeated field keeps its order.
class Message {
 public:
  /// Damage joins `problems`.
  Message(Bytes bytes, Problems& problems) : problems_(problems) {
    attempt(problems, [&] {
      for (Reader in(bytes, ByteOrder::little, "the tombstone"); in.remaining() > 0;) read_field(in);
    });
  }

  u64 number(u64 field) const { return fields_.contains(field) ? fields_.find(field)->second.number : 0; }
  std::string text(u64 field) const {
    return fields_.contains(field) ? printable(as_text(fields_.find(field)->second.bytes)) : "";
  }
  Message message(u64 field) const {
    return {fields_.contains(field) ? fields_.find(field)->second.bytes : Bytes(), problems_};
  }

  template <typename Visit>
  void for_each(u64 field, const Visit& visit) const {
    for (auto [entry, end] = fields_.equal_range(field); entry != end; ++entry)
      visit(Message(entry->second.bytes, problems_));
  }

 private:
  struct Value {
    u64 number = 0;
    Bytes bytes;
  };

  void read_field(Reader& in) {
    constexpr size_t most_fields = 200'000;
    enum WireType : u8 { varint = 0, fixed_64 = 1, sized = 2, fixed_32 = 5 };
    if (fields_.size() == most_fields) fail(ReasonCode::over_limit, "a message has over {} fields", most_fields);
    const u64 tag = in.read_uleb();
    Value value;
    switch (tag & 7) {
      case varint: value.number = in.read_uleb(); break;
      case fixed_64: value.number = in.read_u64(); break;
      case sized: value.bytes = in.read_bytes(in.read_uleb()); break;
      case fixed_32: value.number = in.read_u32(); break;
      default: fail("field {} is of an unknown type", tag >> 3);
    }
    fields_.emplace(tag >> 3, value);
  }

  Problems& problems_;
  std::multimap<u64, Value> fields_;
};

namespace tombstone {
enum : u8 {
  arch = 1,
  fingerprint = 2,
  timestamp = 4,
  pid = 5,
  tid = 6,
  command_line = 9,
  signal = 10,
  abort_message = 14,
  causes = 15,
  threads = 16
};
}
namespace signal {
enum : u8 { number = 1, name = 2, code = 3, code_name = 4, has_fault_address = 8, fault_address = 9 };
}
namespace thread {
enum : u8 { id = 1, name = 2, backtrace = 4 };
}
namespace frame {
enum : u8 { relative_pc = 1, function = 4, function_offset = 5, file = 6, file_offset = 7, build_id = 8 };
}
/// An entry of a map is a message of these two.
constexpr u8 map_value = 2;

constexpr std::array<std::string_view, 5> abis{"arm", "arm64", "x86", "x86_64", "riscv64"};

std::string heading_of(const Message& report, const Message& stack) {
  return fmt::format("pid: {}, tid: {}, name: {}  >>> {} <<<\n", report.number(tombstone::pid),
                     stack.number(thread::id), stack.text(thread::name), report.text(tombstone::command_line));
}

std::string backtrace_of(const Message& stack, bool is_64) {
  std::string out = "\nbacktrace:\n";
  u64 number = 0;
  stack.for_each(thread::backtrace, [&](const Message& each) {
    out += fmt::format("      #{:02} pc {:0{}x}  {}", number++, each.number(frame::relative_pc), is_64 ? 16 : 8,
                       each.text(frame::file));
    if (each.number(frame::file_offset) != 0) out += fmt::format(" (offset {:#x})", each.number(frame::file_offset));
    if (!each.text(frame::function).empty())
      out += fmt::format(" ({}+{})", each.text(frame::function), each.number(frame::function_offset));
    out += each.text(frame::build_id).empty() ? "\n" : fmt::format(" (BuildId: {})\n", each.text(frame::build_id));
  });
  return out;
}

std::string cause_of(const Message& report) {
  const Message info = report.message(tombstone::signal);
  std::string out =
      fmt::format("signal {} ({}), code {} ({}), fault addr {}\n", info.number(signal::number), info.text(signal::name),
                  static_cast<std::int32_t>(info.number(signal::code)), info.text(signal::code_name),
                  info.number(signal::has_fault_address) != 0 ? fmt::format("{:#x}", info.number(signal::fault_address))
                                                              : "--------");
  if (!report.text(tombstone::abort_message).empty())
    out += fmt::format("Abort message: '{}'\n", report.text(tombstone::abort_message));
  report.for_each(tombstone::causes, [&](const Message& cause) { out += fmt::format("Cause: {}\n", cause.text(1)); });
  return out;
}

}  // namespace
}  // namespace tombstone_proto

bool starts_tombstone_proto(Bytes start) {
  constexpr u8 arch_tag = 0x08, fingerprint_tag = 0x12;
  if (start.size() >= 2 && start[0] == arch_tag && start[1] < tombstone_proto::abis.size()) start = start.subspan(2);
  // A fingerprint is `brand/product/device:release/…`.
  return start.size() > 2 && start[0] == fingerprint_tag &&
         as_text(start).substr(2, start[1]).find('/') != std::string_view::npos;
}

std::string tombstone_as_text(Bytes proto, Problems& problems) {
  using namespace tombstone_proto;
  const Message report(proto, problems);
  const u64 arch = report.number(tombstone::arch);
  const std::string_view abi = arch < abis.size() ? abis[arch] : "unknown";
  std::string crashed;
  std::string others;
  report.for_each(tombstone::threads, [&](const Message& entry) {
    constexpr size_t most_text = size_t{256} << 20;
    if (others.size() > most_text) return;
    const Message stack = entry.message(map_value);
    const std::string frames = backtrace_of(stack, abi.ends_with("64"));
    if (stack.number(thread::id) == report.number(tombstone::tid)) {
      crashed = heading_of(report, stack) + cause_of(report) + frames;
    } else {
      others +=
          "--- --- --- --- --- --- --- --- --- --- --- --- --- --- --- ---\n" + heading_of(report, stack) + frames;
    }
  });
  return fmt::format(
      "*** *** *** *** *** *** *** *** *** *** *** *** *** *** *** ***\nBuild fingerprint: '{}'\nABI: '{}'\nTimestamp: "
      "{}\n{}{}",
      report.text(tombstone::fingerprint), abi, report.text(tombstone::timestamp),
      crashed.empty() ? cause_of(report) : crashed, others);
}

}  // namespace inspect
