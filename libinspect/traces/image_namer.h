// Names a log's frames from the files that can be found for its images, and keeps count of what it could not name.
#pragma once

#include <chrono>
#include <deque>
#include <map>

#include "demangle/name_cache.h"
#include "symbolize/module.h"
#include "traces/frames.h"

namespace inspect {

class ImageNamer final : public FrameNamer {
 public:
  struct Options {
    /// Files that the user named.
    std::vector<BinaryPtr> given;
    std::string arch;
    SearchContext search;
    bool inlines = true;
    bool demangle = true;
    /// A copy of the crashed machine's files, under which each recorded path is tried first.
    std::string sysroot;
    /// Where the first of `given` was loaded, for frames that have only a run-time address.
    std::optional<u64> load_address;
    /// How many lines of source to show on each side of a frame's.
    std::optional<unsigned> source_lines;
  };

  /// How one image's frames fared.
  struct Tally {
    ImageDescription image;
    /// Null if no file was found.
    const Module* module = nullptr;
    /// Why there is no file, or why it may be of another build.
    Reason doubt;
    /// Some frame did not fit the file.
    bool is_doubtful = false;
    u64 frames = 0;
    u64 unnamed = 0;
    u64 with_lines = 0;
    /// For the first frame with no name, or else the first with no line.
    Reason reason;
    /// What code_of() found, once it has looked.
    std::optional<BinaryPtr> code;
    /// Load addresses that were worked out from the code, the latest last.
    std::vector<u64> inferred_bases;
    /// The builds that had the image's path before, if the log does not say which build it means.
    std::vector<const Module*> replaced;
    /// When the files may be looked for again. A live log outlasts deployments.
    std::chrono::steady_clock::time_point next_search;
  };

  explicit ImageNamer(Options options);

  Naming name(const ImageDescription& image, const LoggedFrame& frame) override;
  void place(std::span<const BareAddress> addresses, ImageMap& images) override;

  /// Finds the image's file if that has not been tried. The reference lasts as long as the namer.
  const Tally& find(const ImageDescription& image) { return tally_for(image); }

  /// A file of the image's build that holds its instructions, as a debug file does not. Null if there is none.
  const Binary* code_of(const ImageDescription& image);

  /// Why names have stayed mangled.
  std::vector<Reason> name_problems() const { return names_.problems(); }

  /// In the order in which the log first points into each image.
  const std::deque<Tally>& tallies() const { return tallies_; }

 private:
  Tally& tally_for(const ImageDescription& image);
  void find_module(Tally& tally, const ImageDescription& image);
  void refresh(Tally& tally);
  const Module& module_for(const Tally& tally, const LoggedFrame& frame) const;
  void place_image(ImageDescription image, std::span<const BareAddress> addresses, ImageMap& images);
  void count(const LoggedFrame& frame, const Naming& naming, Tally& tally);
  void weigh_call(const Module* module, const LoggedFrame& frame, Tally& tally);
  Naming look_up(const Module& module, const LoggedFrame& frame);

  Options options_;
  NameCache names_;
  std::optional<SourceText> source_text_;
  /// The last frame was, or may have been, the stub that signal handlers return to.
  bool may_follow_signal_ = false;
  std::vector<std::unique_ptr<Module>> modules_;
  std::deque<Tally> tallies_;
  /// Indexes in `tallies_`: by all that the log says of an image, and by identity alone.
  std::map<std::tuple<std::string, std::string, std::string, std::string_view, const Binary*>, size_t> by_description_;
  std::map<std::string, size_t> by_identity_;
};

}  // namespace inspect
