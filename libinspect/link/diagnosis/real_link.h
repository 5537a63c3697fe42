// The real linker, run so that all it writes goes to a temporary folder.
#pragma once

#include <list>

#include "link/command/invocation.h"
#include "link/command/sources.h"
#include "link/diagnosis/diagnosis.h"
#include "link/diagnosis/unknown_options.h"
#include "object/binary.h"
#include "support/process.h"

namespace inspect::link {

class RealLinker {
 public:
  struct Result {
    bool links = false;
    std::vector<Failure> failures;
    /// The objects that link-time optimisation made.
    FilePaths compiled;
    /// Null if the link fails, or writes something other than an image or an object.
    BinaryPtr image;
  };

  /// Messages speak of `output` and of `sources` in place of the temporary files.
  RealLinker(const Invocation& invocation, std::string output, const SourceNames& sources, ProgressListener progress);

  /// lld for PE keeps the objects of link-time optimisation only beside the bitcode that they come from, so it is given
  /// copies of these files. Call this before run().
  void link_copies_of_bitcode(std::set<std::string> paths) { bitcode_paths_ = std::move(paths); }

  /// Links as the command says, unless it has done so before.
  const Result& run() { return *try_with({}); }

  /// Null if the trials are used up.
  const Result* try_with(const Trial& trial);

  /// Returns the path of a temporary file with these contents.
  std::string copy_of(Bytes contents, std::string_view name) const { return folder_.write(name, as_text(contents)); }

  /// `contents` after ranlib has written its index. Nothing if that fails.
  std::optional<std::string> with_index(std::string_view contents, const std::string& ranlib) const;

 private:
  /// One run of the linker.
  struct Attempt {
    std::string folder;
    std::vector<DivertedValue> diverted;
    int status = 1;
    /// In the user's terms.
    Lines messages;

    bool ends_like(const Attempt& other) const;
    /// None if it links.
    std::vector<Failure> failures() const;
  };

  /// The output options for a run that only shows whether the command works as it was typed. They come last, with
  /// stand-ins for their files. Such a run is asked for nothing more, not even symbols.
  using TypedOutputs = std::optional<std::vector<OutputOption>>;

  Attempt attempt_link(const Trial& trial, const TypedOutputs& outputs = std::nullopt);
  /// The failures of the command as it was typed, given those of `plain`, which leaves out its output options.
  std::vector<Failure> failures_with_outputs(const Attempt& plain);
  /// The faults that the linker finds in these options before it starts to link.
  std::vector<Failure> rejections_of(std::vector<OutputOption> outputs);
  std::vector<Failure> failures_of_whole_link(const std::vector<OutputOption>& outputs);
  /// Returns the plain link once each diverted value that is shown to name no output is back as it was typed.
  Attempt restore_harmless_values(Attempt attempt);
  Command command_for(const Trial& trial, const TypedOutputs& outputs, Attempt& attempt) const;
  void add_outputs(const std::vector<OutputOption>& outputs, Attempt& attempt, Words& arguments) const;
  /// The arguments that put the output and the objects from link-time optimisation in `folder`.
  Words output_arguments(const Command& link, const std::string& folder) const;
  void divert_bitcode(Attempt& attempt, Words& arguments) const;
  void replace_files(const Trial& trial, const std::string& folder, Words& arguments) const;
  Lines in_users_terms(std::string messages, const Attempt& attempt) const;

  const Invocation& invocation_;
  std::string output_;
  const SourceNames& sources_;
  ProgressListener progress_;
  TemporaryFolder folder_;
  std::list<std::pair<Trial, Result>> results_;
  std::set<DivertedValue::Key> harmless_values_;
  std::set<std::string> bitcode_paths_;
  size_t trial_count_ = 0;
  size_t attempt_count_ = 0;
};

}  // namespace inspect::link
