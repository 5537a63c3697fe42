// Symbolizer markup: `{{{module:…}}}` and `{{{mmap:…}}}` lay out the process, then `{{{bt:…}}}` and others point in it.
#pragma once

#include <map>
#include <memory>

#include "traces/frames.h"
#include "traces/log_line.h"

namespace inspect {

class Markup {
 public:
  /// Wants to see every line. Returns false, and appends nothing, if the line holds no element to replace.
  bool rewrite(const LogLine& line, FrameNamer& namer, std::string& out);

 private:
  struct Mapping {
    u64 size = 0;
    u64 file_address = 0;
    std::shared_ptr<const LoggedImage> image;
  };

  /// One text for each frame; none to keep the element.
  std::vector<std::string> present(std::string_view element, FrameNamer& namer);
  void add_module(std::string_view fields);
  void add_mapping(std::string_view fields);
  Naming name(std::string_view fields, bool is_data, FrameNamer& namer) const;
  void note_writer(std::string_view text);

  std::map<u64, std::shared_ptr<const LoggedImage>> modules_;
  /// By start address.
  std::map<u64, Mapping> mappings_;
  /// Whether addresses that are marked neither `:ra` nor `:pc` have been stepped back from already.
  bool writer_steps_back_ = false;
};

}  // namespace inspect
