#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "link/diagnosis/diagnosis.h"

namespace xinspect::gc_sections_command {

/// A link can take minutes, so after a second a terminal is shown what is being waited for.
class LinkProgress {
 public:
  LinkProgress();
  LinkProgress(const LinkProgress&) = delete;
  LinkProgress& operator=(const LinkProgress&) = delete;
  ~LinkProgress();

  void enter(inspect::link::Stage stage);

 private:
  void show_until_done();

  std::mutex mutex_;
  std::condition_variable ended_;
  std::string activity_ = "reading the inputs";
  unsigned trial_count_ = 0;
  bool is_done_ = false;
  std::thread thread_;
};

}  // namespace xinspect::gc_sections_command
