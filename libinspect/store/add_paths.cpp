// From the paths that the user names to the binaries in them, in the order that makes the least work.
#include <algorithm>
#include <set>

#include "locate/folder_index.h"
#include "locate/folders.h"
#include "locate/split_files.h"
#include "locate/store_manifest.h"
#include "object/open.h"
#include "store/add.h"
#include "support/parallel.h"

namespace inspect::store {
namespace {

/// An object of a debug map serves a program as a dwz file does.
bool is_part_of_another(const Binary& file) { return file.kind() == FileKind::object || is_supplement(file); }

class PathAddition {
 public:
  PathAddition(const std::string& root, const AddOptions& options) : root_(root), options_(options) {
    if (options_.threads == 0) options_.threads = available_threads();
  }

  std::vector<AddedBuild> run(const std::vector<std::string>& paths) {
    for (const std::string& path : paths) gather(path, paths.size() > 1);
    // An index spares its binary the indexing, and a program brings its own debug file.
    std::ranges::stable_sort(binaries_, {}, [](const BinaryPtr& binary) {
      return std::tuple(binary->format() != Format::index, !has_code(*binary), is_part_of_another(*binary));
    });
    for (const BinaryPtr& binary : binaries_) paths_of_builds_.emplace(key_of(binary->identity()), binary.get());
    for (size_t index = 0; index < binaries_.size(); ++index) add_one(index);
    return std::move(results_);
  }

 private:
  void report(AddedBuild result) {
    if (options_.on_result) options_.on_result(result);
    results_.push_back(std::move(result));
  }

  /// A path in which split DWARF or a dwz file may be becomes a debug folder.
  void gather(const std::string& operand, bool has_others) {
    std::vector<std::string>& debug_dirs = options_.search.debug_dirs;
    const bool is_walked = is_folder(operand);
    const bool is_split = !is_walked && has_others && is_split_file(operand);
    if (is_walked || is_split) debug_dirs.push_back(operand);
    if (is_split) return;

    // The store may lie in a folder of releases. It is added to itself only if that is asked for in so many words.
    const std::string store_prefix = real_path(root_) + "/";
    const bool skips_store = is_walked && !(real_path(operand) + "/").starts_with(store_prefix);
    const size_t before = binaries_.size();
    Problems problems;
    for (const std::string& path : is_walked ? binary_files_under(operand, problems).paths : std::vector{operand}) {
      if (skips_store && real_path(path).starts_with(store_prefix)) continue;
      attempt(problems, [&] {
        Contents contents = open_all(path);
        problems.insert(problems.end(), contents.problems.begin(), contents.problems.end());
        // A build folder is full of objects and split DWARF, which come in through the programs that use them.
        const auto is_piece = [](const BinaryPtr& file) {
          return file->kind() == FileKind::core || (file->kind() == FileKind::object && !file->identity());
        };
        if (is_walked || contents.is_package || contents.is_archive) std::erase_if(contents.binaries, is_piece);
        binaries_.insert(binaries_.end(), contents.binaries.begin(), contents.binaries.end());
      });
    }
    if (!is_walked && binaries_.size() > before && is_part_of_another(*binaries_.back())) debug_dirs.push_back(operand);
    if (problems.empty() && binaries_.size() == before)
      problems.push_back(operand + ": holds no program, library or debug file");
    for (std::string& problem : problems)
      report({.path = operand, .problem = {ReasonCode::unreadable_file, std::move(problem)}});
  }

  void add_one(size_t index) {
    const Binary& binary = *binaries_[index];
    const auto source_id = [](const std::string& path, const Identity& identity) {
      return identity.text() + " " + real_path(path);
    };
    if (read_already_.contains(source_id(binary.name(), binary.identity()))) return;
    // One operand may be the debug file of another.
    SearchOptions search = options_.search;
    const auto [first, end] = paths_of_builds_.equal_range(key_of(binary.identity()));
    for (auto other = first; other != end && binary.identity(); ++other) {
      if (other->second != &binary) search.debug_dirs.push_back(other->second->path());
    }

    if (options_.on_start) options_.on_start(binary.name(), index + 1, binaries_.size());
    AddedBuild result;
    FilesRead files_read;
    try {
      result = add_build(root_, binaries_[index], options_, context_.with(std::move(search)), files_read);
    } catch (const Error& error) {
      result.problem = make_reason(error.code(), "{}: {}", binary.name(), error.what());
    }
    context_.folders().expect_changes();
    for (const auto& [path, identity] : files_read) read_already_.insert(source_id(path, identity));
    result.path = binary.name();
    result.arch = binary.arch().name();
    result.is_slice = static_cast<bool>(binary.origin().slice);
    report(std::move(result));
  }

  const std::string& root_;
  AddOptions options_;
  const SearchContext context_;
  std::vector<BinaryPtr> binaries_;
  std::multimap<std::string, const Binary*> paths_of_builds_;
  std::set<std::string> read_already_;
  std::vector<AddedBuild> results_;
};

}  // namespace

std::vector<AddedBuild> add_paths(const std::string& root, const std::vector<std::string>& paths,
                                  const AddOptions& options) {
  constexpr size_t longest_label = 200;
  for (const std::string& label : options.labels) {
    if (label.empty() || label.size() > longest_label || !fits_on_a_line(label))
      fail("a label must be one line of 1 to {} bytes, with no tab", longest_label);
  }
  return PathAddition(root, options).run(paths);
}

}  // namespace inspect::store
