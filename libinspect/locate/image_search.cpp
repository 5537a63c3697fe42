#include "locate/image_search.h"

#include <algorithm>

#include "locate/debug_files.h"
#include "locate/file_keys.h"
#include "locate/folder_index.h"
#include "locate/folders.h"
#include "locate/image_match.h"
#include "locate/recorded_path.h"
#include "locate/servers.h"
#include "locate/symbol_servers.h"
#include "object/open.h"
#include "object/package.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect {
namespace {

class ImageSearch {
 public:
  enum class Need { names, code };

  ImageSearch(const ImageDescription& image, const ReportPlaces& places, const SearchContext& context, Need need)
      : image_(image), places_(places), context_(context), need_(need), identities_(possible_identities(image)) {}

  ImageFile run() {
    if (image_.identity ? try_by_identity() : try_by_name()) return found_;
    if (found_.binary != nullptr) return found_;
    if (other_build_ == nullptr || !options().allow_mismatch) return {.reason = why_none()};
    return {other_build_, Match::doubtful,
            make_reason(ReasonCode::other_build, "{} is from another build, and is used all the same",
                        other_build_->name())};
  }

 private:
  using Files = std::vector<BinaryPtr>;
  using Strength = ImageLayout::Strength;

  const SearchOptions& options() const { return context_.options(); }

  // Each `try_` returns whether the search is over.

  bool try_by_identity() {
    // A stale copy under a debug folder is the likeliest mistake, so those come last, for the sake of the reason.
    return try_files(places_.named) || try_files(beside_report(), true) || try_files(under_sysroot(), true) ||
           try_files(at_recorded_path(), true) || try_files(at_recorded_path(".dSYM"), true) ||
           try_folders_by_identity() || try_servers() || try_files(copies_in_folders(), true);
  }

  bool try_by_name() {
    const auto is_namesake = [&](const Binary& file) { return is_called(file, image_); };
    if (try_files(members_at_offset(places_.named), true) || try_files(named_where(is_namesake), true)) return true;
    // A log that should have had an identity gets no file but one that the user vouches for.
    if (!image_.why_unidentified.empty()) return false;
    const auto may_be_renamed = [&](const Binary& file) {
      const bool has_key = !identities_.empty() || (image_.timestamp.value_or(0) != 0 && file.coff() != nullptr);
      return may_be_program(file, image_) || image_.layout.strength != Strength::none ||
             (has_key && fit_of(file, image_).match != Match::doubtful);
    };
    if (try_files(named_where(may_be_renamed)) || try_folders_by_identity()) return true;
    if (image_.file_name().empty()) return false;
    return try_files(under_sysroot(), true) || try_files(copies_in_folders(), true) ||
           try_files(namesakes_in_stores(), true) || try_files(namesakes_in_folders(), true) ||
           try_files(members_at_offset(packages_in_folders()), true) || try_files(holders_of_name_in_folders(), true) ||
           try_unvouched_places() || try_servers();
  }

  /// Nobody has said that the files here are the ones that ran, and they may have been built again since.
  bool try_unvouched_places() {
    if (image_.layout.difference && image_.layout.strength != Strength::contents) return false;
    Files files = image_.is_deleted || image_.path.ends_with(" (deleted)") ? Files() : at_recorded_path();
    std::erase_if(files, [&](const BinaryPtr& file) {
      // FAT keeps dates to two seconds.
      constexpr i64 slack = 2;
      const i64 age = file->origin().file->modified() - places_.written.value_or(0);
      if (!places_.written || age <= slack || fit_of(*file, image_).match != Match::unverified) return false;
      turn_down(file, fmt::format("it was written {} after the report; if it is a copy of the one that ran, name it",
                                  count_of(static_cast<u64>(age), "second")));
      return true;
    });
    return try_files(files, true) || try_files(beside_report(), true);
  }

  bool try_folders_by_identity() {
    return std::ranges::any_of(identities_, [&](const Identity& identity) {
      if (try_files(context_.folders().find(options().debug_dirs, identity))) return true;
      for (const std::string& folder : options().debug_dirs) {
        if (Reason reason = store::why_unreadable(folder, identity)) failure_ = std::move(reason);
      }
      if (identity.kind != Identity::Kind::build_id) return false;
      // A file with no build ID is listed under the hash that Breakpad takes for one, which has 16 bytes.
      constexpr size_t hash_digits = 32;
      for (const std::string& folder : options().debug_dirs) {
        if (identity.digits.size() == hash_digits &&
            try_files(context_.folders().find_by_key(folder, identity_key(identity))))
          return true;
      }
      return need_ == Need::names && try_files(slices_at(build_id_path(system_debug_folder, identity)), true);
    });
  }

  bool try_servers() {
    using store::Part;
    static constexpr Part parts[] = {Part::index, Part::debuginfo, Part::breakpad, Part::executable};
    const std::span<const Part> wanted = need_ == Need::code ? std::span(parts).last(1) : parts;
    return std::ranges::any_of(
        identities_.empty() ? std::vector<Identity>(1) : identities_, [&](const Identity& identity) {
          const ServerRequest request{
              .identity = identity, .names = names(), .wants_pdb = identity.kind == Identity::Kind::guid};
          const BinaryPtr file = fetch_first_part(request, wanted, context_, &failure_);
          return file != nullptr && try_files({file}, true);
        });
  }

  /// `is_meant` says that the files are where the image should be, so one that differs is worth a word.
  bool try_files(const Files& files, bool is_meant = false) {
    Files plausible;
    for (const BinaryPtr& file : files) {
      if (need_ == Need::code ? !has_code(*file)
                              : file->format() == Format::index && !options().use_indexes && &files != &places_.named)
        continue;
      const Fit fit = fit_of(*file, image_, is_meant);
      if (fit.match == Match::proven) {
        found_ = {file};
        return true;
      }
      const bool is_rival = image_.layout.is_program && file->kind() == FileKind::executable;
      if (fit.match == Match::unverified) {
        plausible.push_back(file);
      } else if (is_meant || is_rival || is_called(*file, image_)) {
        turn_down(file, fit.difference);
      }
    }
    return !plausible.empty() && found_.binary == nullptr && choose(std::move(plausible));
  }

  /// Among files that nothing proves.
  bool choose(Files files) {
    const Arch arch(image_.arch.empty() ? places_.arch : image_.arch);
    const auto is_other_slice = [&](const BinaryPtr& file) { return file->arch() != arch; };
    if (arch && !std::ranges::all_of(files, is_other_slice)) std::erase_if(files, is_other_slice);
    keep_one_file_of_each_build(files);
    if (files.size() > 1 && image_.layout.strength != Strength::contents) {
      if (!ambiguity_)
        ambiguity_ = make_reason(ReasonCode::several_slices, "several files or slices have its name, such as {} and {}",
                                 files[0]->name(), files[1]->name());
      return false;
    }
    found_ = {
        files[0], Match::unverified,
        image_.layout.difference
            ? make_reason(ReasonCode::no_identity,
                          "the dump has no identity for {}, so only its layout shows that it is the build that ran",
                          files[0]->name())
            : make_reason(ReasonCode::no_identity, "nothing in the log shows that {} is the build that ran",
                          files[0]->name())};
    // With a key to go by, a later place may yet have a file that it proves.
    return identities_.empty() && image_.timestamp.value_or(0) == 0;
  }

  void turn_down(const BinaryPtr& file, const std::string& difference) {
    std::string verdict = fmt::format("{} is from another build: {}", file->name(), difference);
    if (std::ranges::count(verdicts_, verdict) == 0) verdicts_.push_back(std::move(verdict));
    if (other_build_ == nullptr || (file->arch() == Arch(image_.arch) && other_build_->arch() != file->arch()))
      other_build_ = file;
  }

  ImageNames names() const {
    const bool has_image_key = image_.timestamp && image_.size_of_image;
    return {std::string(image_.file_name()), std::string(base_name(image_.pdb_name)), image_.timestamp.value_or(0),
            has_image_key ? *image_.size_of_image : 0};
  }

  Files named_where(const std::function<bool(const Binary&)>& is_wanted) const {
    Files files;
    std::ranges::copy_if(places_.named, std::back_inserter(files),
                         [&](const BinaryPtr& file) { return is_wanted(*file); });
    return files;
  }

  /// Of a package, only the members that may be the image. What is wrong with the file joins the verdicts.
  Files slices_at(const std::string& path) {
    Contents contents;
    if (is_present(path)) attempt(verdicts_, [&] { contents = open_all(path, {.origin = PathOrigin::recorded}); });
    if (!contents.is_package) return contents.is_archive ? Files() : contents.binaries;
    if (Files members = members_at_offset(contents.binaries); !members.empty()) return members;
    std::erase_if(contents.binaries, [&](const BinaryPtr& file) {
      return !is_called(*file, image_) && fit_of(*file, image_).match != Match::proven;
    });
    return contents.binaries;
  }

  std::string recorded_path() const { return place_of_recorded(options(), image_.file_path()); }

  Files at_recorded_path(std::string_view suffix = {}) {
    if (!places_.opens_recorded_paths || image_.path.empty()) return {};
    return slices_at(join_path(places_.working_folder, recorded_path()).append(suffix));
  }

  Files under_sysroot() {
    if (places_.sysroot.empty() || image_.path.empty()) return {};
    const std::string path = recorded_path();
    return slices_at(places_.sysroot + (path.starts_with('/') ? "" : "/") + path);
  }

  Files beside_report() {
    const std::string path = places_.folder ? join_path(*places_.folder, image_.file_name()) : "";
    return FileStamp::of(path) ? slices_at(path) : Files();
  }

  /// Where a file of the image's name would be at the top of each debug folder.
  Files copies_in_folders() {
    if (image_.file_name().empty()) return {};
    for (const std::string& folder : options().debug_dirs) {
      for (const std::string_view suffix : {"", ".debug", ".dSYM", ".app.dSYM"}) {
        const std::string path = join_path(folder, image_.file_name()).append(suffix);
        // Stores and Breakpad's trees have a folder for each name.
        if (suffix.empty() && is_folder(path)) continue;
        if (Files files = slices_at(path); !files.empty()) return files;
      }
    }
    return {};
  }

  /// One file for each build that a store has under the image's name: the one that can best be held against the image.
  Files namesakes_in_stores() {
    constexpr size_t most_builds = 256;
    Files files;
    for (const std::string& folder : options().debug_dirs) {
      if (!store::is_store(folder)) continue;
      const std::vector<Identity> builds = context_.servers().builds_called(folder, names());
      if (builds.size() > most_builds) {
        ambiguity_ = make_reason(ReasonCode::several_slices, "{} has {} builds of its name", folder, builds.size());
        return {};
      }
      for (const Identity& identity : builds) {
        const Files parts = context_.folders().find({folder}, identity);
        const auto merit = [&](const BinaryPtr& file) {
          // Of the parts, only the index has both a PE file's timestamp and its name.
          const bool is_index = file->format() == Format::index;
          return std::tuple(!is_index || options().use_indexes, is_index && image_.timestamp, has_code(*file),
                            is_index);
        };
        if (!parts.empty()) files.push_back(*std::ranges::max_element(parts, {}, merit));
      }
    }
    return files;
  }

  /// At any depth, as the modules of a kernel are.
  Files namesakes_in_folders() {
    Files files;
    for (const std::string& folder : options().debug_dirs) {
      for (const std::string& path : context_.folders().files_called(folder, name_key(image_.file_name()))) {
        if (is_name_of(base_name(path), image_)) std::ranges::move(slices_at(path), std::back_inserter(files));
      }
    }
    return files;
  }

  /// By soname, or as a package's member. This reads every file.
  Files holders_of_name_in_folders() const {
    Files files;
    for (const std::string& folder : options().debug_dirs) {
      for (BinaryPtr& file : context_.folders().find_by_key(folder, name_key(image_.file_name()))) {
        if (is_called(*file, image_)) files.push_back(std::move(file));
      }
    }
    return files;
  }

  /// A device calls every app's package `base.apk`, whatever the build called it.
  Files packages_in_folders() const {
    Files members;
    if (!image_.package_offset) return members;
    for (const std::string& folder : options().debug_dirs)
      std::ranges::move(context_.folders().find_by_key(folder, std::string(apk_member_key)),
                        std::back_inserter(members));
    return members;
  }

  Files members_at_offset(const Files& files) const {
    Files members;
    // Where Android gives the library's name too, the name is the better key.
    if (!image_.package_offset || !image_.file_name().ends_with(".apk")) return members;
    for (const BinaryPtr& file : files) {
      const Origin& origin = file->origin();
      if (origin.member.empty()) continue;
      ignoring_damage([&] {
        const auto package = MappedFile::open(origin.path, PathOrigin::recorded);
        if (stored_member_at(package->bytes(), *image_.package_offset) == origin.member) members.push_back(file);
      });
    }
    return members;
  }

  Reason why_none() const {
    if (ambiguity_) return ambiguity_;
    Problems verdicts = verdicts_;
    if (failure_) verdicts.push_back(failure_.text);
    if (other_build_ != nullptr) return {ReasonCode::other_build, join(verdicts, "; ")};
    if (!verdicts.empty()) return {failure_ ? failure_.code : ReasonCode::bad_input, join(verdicts, "; ")};
    if (image_.identity) return {ReasonCode::image_missing, std::string(why_identity_is_missing())};
    if (!image_.why_unidentified.empty()) return {ReasonCode::bad_input, std::string(image_.why_unidentified)};
    if (image_.layout.strength == Strength::contents) return {ReasonCode::image_missing, "no file was found"};
    if (image_.layout.difference)
      return {ReasonCode::image_missing, "the dump has no identity for it; name its file on the command line"};
    if (image_.is_deleted)
      return {ReasonCode::image_missing,
              "its file was deleted while the process ran, so the one at its path is another build"};
    if (!image_.path.empty())
      return {ReasonCode::image_missing, "the file is not there; name a copy of it on the command line"};
    if (places_.named.empty())
      return {ReasonCode::unknown_base, "the log gives only run-time addresses; name the program on the command line"};
    return {
        ReasonCode::unknown_base,
        "they are in none of the files given, as far as the log shows; where those were loaded cannot be known from "
        "too few frames, another build or a debug file alone"};
  }

  std::string_view why_identity_is_missing() const {
    if (has_symbol_servers(options(), image_.identity))
      return "no folder or symbol server has a file with this identity";
    if (!options().debug_dirs.empty()) return "no file in the debug folders has this identity";
    return places_.named.empty() ? "no file was found" : "none of the files given has this identity";
  }

  const ImageDescription& image_;
  const ReportPlaces& places_;
  const SearchContext& context_;
  const Need need_;
  const std::vector<Identity> identities_;

  ImageFile found_;
  Problems verdicts_;
  BinaryPtr other_build_;
  Reason ambiguity_;
  /// Why a store or a server could not be asked.
  Reason failure_;
};

}  // namespace

ImageFile find_image_file(const ImageDescription& image, const ReportPlaces& places, const SearchContext& context) {
  if (image.file == nullptr) return ImageSearch(image, places, context, ImageSearch::Need::names).run();
  if (image.is_file_checked) return {image.file};
  return {image.file, Match::unverified,
          make_reason(ReasonCode::no_identity, "nothing in the log shows that {} is the build that ran",
                      image.file->name())};
}

BinaryPtr find_code_file(ImageDescription image, const Identity& identity, const ReportPlaces& places,
                         const SearchContext& context) {
  if (!identity) return nullptr;
  image.identity = identity;
  const ImageFile file = ImageSearch(image, places, context, ImageSearch::Need::code).run();
  return file.match == Match::proven ? file.binary : nullptr;
}

}  // namespace inspect
