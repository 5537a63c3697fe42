// One report's images, with what was found for each and the doubts about it. Log parsers and dump readers only
// describe images and frames to it. It ends with the report, so no doubt reaches the next.
#pragma once

#include <deque>
#include <map>

#include "images/frame_description.h"
#include "images/image_map.h"
#include "images/session_state.h"
#include "inspect/process.h"

namespace inspect {

/// One image of a process.
struct ImageRecord {
  ImageDescription description;
  /// Nothing until its file is first wanted.
  std::optional<Resolution> resolution;

  /// Set once a frame has not fitted the file's code: how far that frame's process had moved the image, if it said.
  std::optional<std::optional<u64>> misfit;

  /// The address of a program's first instruction, if the report gives it.
  std::optional<u64> entry_address;
  /// A frame came from a Breakpad file whose offsets may count from another start.
  bool has_unproven_origin = false;

  u64 frames = 0;
  u64 unnamed = 0;
  u64 with_lines = 0;
  /// For the first frame with no name, or else the first with no line.
  Reason shortfall;
  /// For the first frame whose match was doubtful.
  Reason doubt;

  /// What code_of() found, once it has looked.
  std::optional<BinaryPtr> code;
  /// Load addresses that were worked out from the code, the latest last.
  std::vector<u64> inferred_bases;
  /// The builds that had the image's path before, if the log does not say which build it means.
  std::vector<Image> replaced;
  /// The process's generation when the file was last looked for, and its count of frames when this was last used.
  u64 generation = 0;
  u64 last_use = 0;

  /// Null if no file is in use.
  const Module* module() const {
    return resolution && resolution->image ? &ApiAccess::unwrap(*resolution->image).module : nullptr;
  }
  ImageStatus status() const;
  /// Why no file is in use; or with one, why it is not proven.
  Reason reason() const { return resolution ? resolution->reason : Reason(); }
  Reason why_misfit() const;
  ProcessImage summary(LoadedImage loaded) const;
};

/// Use it from one thread at a time. Results borrow their text from it.
class ProcessState {
 public:
  /// Throws Error if a named file cannot be read.
  ProcessState(std::shared_ptr<SessionState> session, const ProcessOptions& options);
  ProcessState(std::shared_ptr<SessionState> session, ReportPlaces places);

  SessionState& session() const { return *session_; }
  const ReportPlaces& places() const { return places_; }
  ReportPlaces& places() { return places_; }

  /// The image's one record, which lasts as long as the process. No file is looked for.
  ImageRecord& record_of(const ImageDescription& image);
  /// A record that no other description shares.
  ImageRecord& add_record(ImageDescription image) { return records_.emplace_back(ImageRecord{std::move(image)}); }
  /// In the order in which they were first described.
  const std::deque<ImageRecord>& records() const { return records_; }

  /// Looks for the image's file if that has not been tried.
  const Resolution& resolve(ImageRecord& record);

  /// A file of the image's build that holds its instructions, as a debug file does not. Null if there is none.
  const Binary* code_of(ImageRecord& record);

  /// Throws no Error.
  Result name(ImageRecord& record, const FrameDescription& frame, const LookupOptions& options);

  /// Adds to `images` those that the named files, or the files that the frames name, show to lie under these addresses.
  /// `load_address` is that of the first named file.
  void place(std::span<const BareAddress> addresses, std::optional<u64> load_address, ImageMap& images);

  /// Time has passed, so files that were missing may have come.
  void look_again();

  /// Lets go of the images that were used longest ago. It ends the life of earlier results.
  void release_idle_images();

  /// What was assumed or passed over since the last call.
  std::vector<std::string> take_warnings();

 private:
  void search(ImageRecord& record);
  void refresh(ImageRecord& record);
  const Image& build_for(const ImageRecord& record, const FrameDescription& frame) const;
  void look_up(const Image& image, const FrameDescription& frame, const LookupOptions& options, ImageRecord& record,
               Result& result);
  bool fits_call(const Module* module, const FrameDescription& frame, const ImageRecord& record);
  void place_image(ImageDescription image, std::span<const BareAddress> addresses, ImageMap& images);
  void gather_warnings(const ImageRecord& record);

  std::shared_ptr<SessionState> session_;
  ReportPlaces places_;
  std::deque<ImageRecord> records_;
  std::map<std::string, ImageRecord*, std::less<>> by_description_;
  /// The records that hold an image and can find it again.
  std::vector<ImageRecord*> releasable_;
  std::vector<std::string> warnings_;
  u64 generation_ = 0;
  u64 frames_ = 0;
  /// The last frame was, or may have been, the stub that signal handlers return to.
  bool may_follow_signal_ = false;
};

}  // namespace inspect
