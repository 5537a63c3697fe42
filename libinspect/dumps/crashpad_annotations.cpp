// Crashpad's stream of annotations. Programs put anything there, so only those that say why the process ended are read.

#include "dumps/limits.h"
#include "dumps/readers.h"
#include "support/text.h"

namespace inspect {
namespace {

class AnnotationReader {
 public:
  AnnotationReader(const minidump::File& file, Dump& dump) : file_(file), dump_(dump) {}

  /// The stream has a version and two IDs, the process's own pairs, and a record for each module that has any.
  void read(Reader in) {
    in.seek(36);
    read_pairs(records(in, 8), 0);
    for (Reader modules = records(in, 12); !modules.at_end();) {
      modules.skip(4);  // the module's index
      Reader module = file_.follow_location(modules, place).at(4);
      read_crash_info(records(module, 4));
      read_pairs(records(module, 8), 0);
      if (!module.at_end()) read_pairs(records(module, 12), 4);
    }
  }

 private:
  static constexpr const char* place = "Crashpad's annotations";

  /// Follows a location to a count and its records.
  Reader records(Reader& location, u64 record_size) {
    Reader in = file_.follow_location(location, place);
    if (in.at_end()) return in;
    const u64 count = std::min<u64>(in.read_u32(), records_left_);
    records_left_ -= count;
    return in.take_records(count, record_size);
  }

  /// On Apple's systems these are the messages in a module's `__crash_info` section.
  void read_crash_info(Reader list) {
    while (!list.at_end() && dump_.image_format == Format::macho) {
      const std::string_view text = trim(until_nul(file_.bytes_at(list.read_u32())));
      if (!text.empty() && dump_.annotations.size() < limits::crash_annotations) dump_.annotations.emplace_back(text);
    }
  }

  /// A typed annotation has its type between its key and its value.
  void read_pairs(Reader list, u64 gap) {
    while (!list.at_end() && dump_.crash) {
      const std::string_view key = file_.bytes_at(list.read_u32());
      list.skip(gap);
      const u32 value = list.read_u32();
      // Android's abort message, and an NSException's name and reason.
      if (key == "abort_message" || key == "exceptionReason")
        dump_.crash->message = trim(until_nul(file_.bytes_at(value)));
      if (key == "exceptionName") dump_.crash->exception = until_nul(file_.bytes_at(value));
    }
  }

  const minidump::File& file_;
  Dump& dump_;
  u64 records_left_ = limits::annotation_records;
};

}  // namespace

void read_crashpad_annotations(const minidump::File& file, Dump& dump) {
  const Reader in = file.first_stream(minidump::StreamType::crashpad_info, "Crashpad's annotations");
  if (!in.at_end()) AnnotationReader(file, dump).read(in);
}

}  // namespace inspect
