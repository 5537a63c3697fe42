#include "traces/image_files.h"

#include <algorithm>

#include "formats/coff/file.h"
#include "locate/debug_files.h"
#include "locate/folder_index.h"
#include "locate/folders.h"
#include "locate/symbol_servers.h"
#include "object/breakpad_binary.h"
#include "object/open.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect {
namespace {

/// The last part of the path. Android writes a library that is loaded from its APK as `base.apk!liboven.so`.
std::string_view file_name_of(const ImageDescription& image) {
  const std::string_view name = base_name(image.path);
  return name.substr(name.rfind('!') + 1);
}

/// `prog`, or a copy with a suffix such as `prog.debug`.
bool is_name_of(std::string_view name, const ImageDescription& image) {
  const std::string_view wanted = file_name_of(image);
  if (wanted.empty()) return false;
  if (image.spelling == ImageDescription::Spelling::kernel) return name.starts_with(wanted);
  if (name == wanted || name.substr(0, name.rfind('.')) == wanted || name == image.pdb_name) return true;
  const bool is_its_pdb = to_lower(name).ends_with(".pdb") && is_file_called(name, wanted.substr(0, wanted.rfind('.')));
  return is_its_pdb || (image.spelling == ImageDescription::Spelling::loose && is_file_called(name, wanted));
}

bool is_called(const Binary& file, const ImageDescription& image) {
  return is_name_of(base_name(file.origin().member.empty() ? file.path() : file.origin().member), image);
}

/// Whether a program that the user named is the one that the log knows only by a title, or as the kernel.
bool may_be_program(const Binary& file, const ImageDescription& image) {
  if (file.format() != Format::elf || file.kind() == FileKind::object) return false;
  if (image.spelling == ImageDescription::Spelling::kernel)
    return file.find_section(".init.text") != nullptr || file.find_section("__ksymtab") != nullptr;
  const std::string_view name = base_name(file.path());
  if (image.title.empty() || file.kind() == FileKind::library || name.find(".so") != std::string_view::npos)
    return false;
  const bool is_path = image.path.starts_with('/') || image.path.starts_with('.');
  return !is_path || image.title.find(name.substr(0, name.find('.'))) != std::string::npos;
}

/// What a log may have in place of an identity.
enum class Evidence { none, agrees, differs };

Evidence weigh_build(const Binary& file, const ImageDescription& image) {
  if (!image.breakpad_id.empty() && file.identity())
    return breakpad_id(file.identity()) == image.breakpad_id ? Evidence::agrees : Evidence::differs;
  if (image.timestamp && file.coff() != nullptr)
    return file.coff()->header().timestamp == *image.timestamp ? Evidence::agrees : Evidence::differs;
  return Evidence::none;
}

/// A binary and its debug file are one build, and the binary finds the other.
void keep_one_file_of_each_build(std::vector<BinaryPtr>& files) {
  std::ranges::stable_partition(files, [](const BinaryPtr& file) { return has_code(*file); });
  std::vector<BinaryPtr> kept;
  for (const BinaryPtr& file : files) {
    const auto is_same = [&](const BinaryPtr& other) {
      return file->identity() && other->identity() == file->identity();
    };
    if (std::ranges::none_of(kept, is_same)) kept.push_back(file);
  }
  files = std::move(kept);
}

/// The slices at a path that the log gave. What is wrong with the file joins `verdicts`.
std::vector<BinaryPtr> slices_at(const std::string& path, Problems& verdicts) {
  Contents contents;
  if (is_present(path)) attempt(verdicts, [&] { contents = open_all(path, {.origin = PathOrigin::recorded}); });
  return contents.is_archive && !contents.is_package ? std::vector<BinaryPtr>() : contents.binaries;
}

/// Where the image that a log records would be on this machine.
std::string local_path(const ImageDescription& image, const SearchContext& search, const std::string& sysroot) {
  const std::string path = remap_path(
      search.options(),
      image.path.substr(0, image.path.find(".apk!") != std::string::npos ? image.path.find('!') : image.path.size()));
  return !sysroot.empty() && is_present(sysroot + "/" + path) ? sysroot + (path.starts_with('/') ? "" : "/") + path
                                                              : path;
}

Reason unchecked_build(const Binary& file) {
  return {ReasonCode::other_build, "nothing in the log shows that " + file.name() + " is the build that ran"};
}

ServerRequest request_for(const ImageDescription& image) {
  const bool has_image_key = image.timestamp && image.size_of_image;
  return {.identity = image.identity,
          .names = {std::string(base_name(image.path)), std::string(base_name(image.pdb_name)),
                    image.timestamp.value_or(0), has_image_key ? *image.size_of_image : 0},
          .wants_pdb = image.identity.kind == Identity::Kind::guid};
}

BinaryPtr find_by_request(const ServerRequest& request, const SearchContext& search, Reason* failure) {
  using store::Part;
  for (const BinaryPtr& file : search.folders().find(search.options().debug_dirs, request.identity)) {
    if (search.options().use_indexes || file->format() != Format::index) return file;
  }
  if (BinaryPtr file = find_in_usual_homes(request.identity, search, failure)) return file;
  constexpr Part parts[] = {Part::index, Part::debuginfo, Part::breakpad, Part::executable};
  return fetch_first_part(request, parts, search, failure);
}

class Hunt {
 public:
  Hunt(const ImageDescription& image, const std::vector<BinaryPtr>& given, const SearchContext& search,
       const std::string& sysroot)
      : image_(image), given_(given), search_(search), path_(local_path(image, search, sysroot)) {}

  ImageFile by_identity() {
    if (BinaryPtr match = matching(given_)) return {match};
    if (BinaryPtr match = matching(slices_at(path_, verdicts_))) return {match};
    if (BinaryPtr match = matching(slices_at(path_ + ".dSYM", verdicts_))) return {match};
    Reason failure;
    if (BinaryPtr match = find_by_request(request_for(image_), search_, &failure)) return {match};
    // A stale copy under --debug-dir is the likeliest mistake, and worth a word.
    for (const std::string& path : copies()) matching(slices_at(path, verdicts_));
    if (other_build_ != nullptr && search_.options().allow_mismatch) {
      return {other_build_,
              {ReasonCode::other_build, other_build_->path() + " is from another build, and is used all the same"}};
    }
    if (failure) verdicts_.push_back(failure.text);
    if (failure && other_build_ == nullptr) return {nullptr, {failure.code, join(verdicts_, "; ")}};
    if (!verdicts_.empty())
      return {nullptr,
              {other_build_ != nullptr ? ReasonCode::other_build : ReasonCode::bad_input, join(verdicts_, "; ")}};
    if (has_symbol_servers(search_.options(), image_.identity))
      return {nullptr, {ReasonCode::image_missing, "no folder or symbol server has a file with this identity"}};
    if (!search_.options().debug_dirs.empty())
      return {nullptr,
              {ReasonCode::image_missing, "no file in the debug folders or the usual homes has this identity"}};
    return {nullptr,
            {ReasonCode::image_missing,
             given_.empty() ? "no file was found" : "none of the files given has this identity"}};
  }

  ImageFile by_name(const std::string& arch) {
    std::vector<BinaryPtr> files;
    std::ranges::copy_if(given_, std::back_inserter(files), [&](auto& file) { return is_called(*file, image_); });
    // A log that should have had an identity gets no file but one that the user vouches for.
    if (files.empty() && !image_.why_unidentified.empty())
      return {nullptr, {ReasonCode::bad_input, std::string(image_.why_unidentified)}};
    if (files.empty())
      std::ranges::copy_if(given_, std::back_inserter(files), [&](auto& file) {
        return may_be_program(*file, image_) || weigh_build(*file, image_) == Evidence::agrees;
      });
    if (image_.path.empty() && files.empty()) return {nullptr, {ReasonCode::unknown_base, why_unplaced()}};
    for (const std::string& path : copies()) {
      if (files.empty()) files = slices_at(path, verdicts_);
    }
    if (files.empty()) files = namesakes_in_folders();
    if (files.empty()) files = slices_at(path_, verdicts_);
    if (!files.empty() && !files[0]->origin().member.empty())
      std::erase_if(files, [&](auto& file) { return !is_called(*file, image_); });
    if (files.empty()) {
      return {nullptr,
              {ReasonCode::image_missing,
               verdicts_.empty() ? "the file is not there; name a copy of it on the command line" : verdicts_[0]}};
    }
    if (files.size() > 1 && !arch.empty()) std::erase_if(files, [&](auto& file) { return file->arch() != Arch(arch); });
    return choose_build(std::move(files));
  }

 private:
  std::string why_unplaced() const {
    if (given_.empty()) return "the log gives only run-time addresses; name the program on the command line";
    return "they are in none of the files given, as far as the log shows; where those were loaded cannot be known from "
           "too few frames, another build or a debug file alone";
  }

  ImageFile choose_build(std::vector<BinaryPtr> files) const {
    keep_one_file_of_each_build(files);
    for (const BinaryPtr& file : files) {
      if (weigh_build(*file, image_) == Evidence::agrees) return {file};
    }
    if (files.size() != 1) return {nullptr, {ReasonCode::several_slices, "several files or slices have its name"}};
    if (weigh_build(*files[0], image_) == Evidence::none) return {files[0], unchecked_build(*files[0])};
    const Reason reason = make_reason(ReasonCode::other_build, "{} is from another build", files[0]->name());
    return {search_.options().allow_mismatch ? files[0] : nullptr, reason};
  }

  /// At any depth, as the modules of a kernel are.
  std::vector<BinaryPtr> namesakes_in_folders() {
    std::vector<BinaryPtr> files;
    Problems ignored;
    for (const std::string& folder : search_.options().debug_dirs) {
      for (const std::string& path : files_under(folder, ignored)) {
        if (!is_name_of(base_name(path), image_)) continue;
        for (BinaryPtr& file : slices_at(path, ignored)) files.push_back(std::move(file));
      }
    }
    return files;
  }

  /// Where a file of the image's name would be under each `--debug-dir`.
  std::vector<std::string> copies() const {
    std::vector<std::string> paths;
    if (file_name_of(image_).empty()) return paths;
    for (const std::string& folder : search_.options().debug_dirs) {
      for (const char* suffix : {"", ".debug", ".dSYM", ".app.dSYM"}) {
        paths.push_back(join_path(folder, file_name_of(image_)) + suffix);
      }
    }
    return paths;
  }

  BinaryPtr matching(const std::vector<BinaryPtr>& files) {
    const auto match =
        std::ranges::find_if(files, [&](auto& file) { return is_same_build(file->identity(), image_.identity); });
    if (match != files.end()) return *match;
    for (const BinaryPtr& file : files) {
      if (&files == &given_ && !is_called(*file, image_)) continue;
      verdicts_.push_back(
          fmt::format("{} is from another build: it has {}", file->path(), file->identity().describe()));
      if (other_build_ == nullptr || file->arch() == Arch(image_.arch)) other_build_ = file;
    }
    return nullptr;
  }

  const ImageDescription& image_;
  const std::vector<BinaryPtr>& given_;
  const SearchContext& search_;
  std::string path_;
  Problems verdicts_;
  BinaryPtr other_build_;
};

}  // namespace

BinaryPtr find_image_file(const Identity& identity, const SearchContext& search, Reason* failure) {
  return find_by_request({identity}, search, failure);
}

ImageFile find_image_file(const ImageDescription& image, const std::vector<BinaryPtr>& given, const std::string& arch,
                          const SearchContext& search, const std::string& sysroot) {
  if (image.file != nullptr) return {image.file, image.is_file_checked ? Reason() : unchecked_build(*image.file)};
  Hunt hunt(image, given, search, sysroot);
  return image.identity ? hunt.by_identity() : hunt.by_name(image.arch.empty() ? arch : image.arch);
}

bool has_newer_debug_file(const Module& module, const SearchContext& search) {
  const std::vector<Home> known = module.search().homes();
  return std::ranges::any_of(
      search.folders().find(search.options().debug_dirs, module.binary().identity()), [&](const BinaryPtr& file) {
        const bool is_known =
            file->name() == module.binary().name() || std::ranges::any_of(known, [&](const Home& home) {
              return home.path == file->name() && home.status == HomeStatus::found;
            });
        return !is_known && (file->has_dwarf() || !has_code(*file));
      });
}

BinaryPtr find_code_file(const ImageDescription& image, const Binary& debug_file, const std::vector<BinaryPtr>& given,
                         const SearchContext& search, const std::string& sysroot) {
  if (!debug_file.identity()) return nullptr;
  const auto pick = [&](const std::vector<BinaryPtr>& files) -> BinaryPtr {
    for (const BinaryPtr& file : files) {
      if (is_same_build(file->identity(), debug_file.identity()) && has_code(*file)) return file;
    }
    return nullptr;
  };
  Problems ignored;
  if (BinaryPtr file = pick(given)) return file;
  if (BinaryPtr file = pick(slices_at(local_path(image, search, sysroot), ignored))) return file;
  if (BinaryPtr file = pick(search.folders().find(search.options().debug_dirs, debug_file.identity()))) return file;
  ServerRequest request = request_for(image);
  request.identity = debug_file.identity();
  const BinaryPtr fetched = fetch_first_part(request, {{store::Part::executable}}, search, nullptr);
  return fetched != nullptr ? pick({fetched}) : nullptr;
}

}  // namespace inspect
