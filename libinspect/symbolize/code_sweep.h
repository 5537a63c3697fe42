// Lists all that a module can say about its code, as runs of addresses that have one answer. An index and a Breakpad
// file are both made this way, so they answer as the module does.
#pragma once

#include "symbolize/module.h"

namespace inspect {

/// Takes the runs of one share of the code, in order of address and on one thread. Their text lasts until finish().
class RunSink {
 public:
  virtual ~RunSink() = default;

  virtual void add_run(AddressRange range, const Answer& answer) = 0;

  /// A run that follows the last one, and differs from it only in the innermost place, which has a line.
  virtual void add_line(AddressRange range, const Frame& place) = 0;

  virtual void finish() = 0;
};

/// Called from several threads. `part` is what Module::find_as_recorded() needs to be asked again about the share.
using RunSinkMaker = std::function<std::unique_ptr<RunSink>(const LineSource* part)>;

/// Asks with the `settings` of that question. Returns the first sign that the debug info is damaged, if there is one.
std::string sweep_code(const Module& module, const Question& settings, unsigned threads, const RunSinkMaker& make_sink);

}  // namespace inspect
