#include "object/open.h"

#include <algorithm>

#include "formats/coff/file.h"
#include "formats/elf/file.h"
#include "formats/macho/file.h"
#include "formats/macho/universal.h"
#include "object/breakpad_binary.h"
#include "object/bundle.h"
#include "object/container.h"
#include "object/foreign_file.h"
#include "object/formats.h"
#include "object/index_binary.h"
#include "object/package.h"
#include "object/pdb_binary.h"
#include "support/files.h"
#include "support/input_limits.h"
#include "support/packed.h"
#include "support/text.h"

namespace inspect {
namespace {

/// A pipe may never end, so one that does not start as a binary or a packed file is not read on.
void refuse_foreign_pipe(Bytes start) {
  if (!is_recognised(start) && packing_of(start) == Packing::none) throw Error(describe_foreign(start));
}

class Unpacker {
 public:
  explicit Unpacker(const Arch& arch) : arch_(arch) {}

  void add(const Origin& origin, unsigned depth) {
    if (depth > limits::container_depth)
      fail(ReasonCode::over_limit, "archives are nested over {} deep", limits::container_depth);
    if (macho::is_universal(origin.bytes)) {
      add_slices(origin, depth);
    } else if (archive::File::matches(origin.bytes)) {
      add_members(origin, depth);
    } else if (!origin.member.empty() && !is_recognised(origin.bytes)) {
      contents_.skipped.push_back(fmt::format("{}: {}", origin.name(), describe_foreign(origin.bytes).text));
    } else if (BinaryPtr binary = open_binary(origin); origin.slice || is_wanted(binary->arch())) {
      contents_.binaries.push_back(std::move(binary));
    }
  }

  /// `member` is the only one of a package that is wanted, or is empty.
  void add_file(const std::shared_ptr<const MappedFile>& file, const std::string& member) {
    const Origin origin = whole_file(decompressed(file));
    if (has_binary_magic(origin.bytes) || !is_package(packing_of(origin.bytes))) return add(origin, 0);
    for_each_packaged_binary(origin, member, contents_, [&](const Origin& binary) { add(binary, 1); });
  }

  Contents finish() {
    if (!found_arch_ && !other_archs_.empty())
      fail(ReasonCode::no_such_part, "has no {} code; it has {}", arch_.name(), join(other_archs_, ", "));
    return std::move(contents_);
  }

 private:
  bool is_wanted(const Arch& arch) {
    if (!arch_ || arch == arch_) return found_arch_ = true;
    if (std::ranges::find(other_archs_, arch.name()) == other_archs_.end()) other_archs_.push_back(arch.name());
    return false;
  }

  void add_slices(const Origin& origin, unsigned depth) {
    if (origin.slice) fail("a universal file inside another");
    const std::vector<Arch> archs = slice_archs(origin);
    for (size_t index = 0; index < archs.size(); ++index) {
      if (!is_wanted(archs[index])) continue;
      add_part(fmt::format("{} ({})", origin.name(), archs[index].name()),
               [&] { add(slice_at(origin, index), depth + 1); });
    }
  }

  void add_members(const Origin& origin, unsigned depth) {
    const ArchiveMembers members(origin);
    contents_.is_archive = true;
    for (const archive::Member& member : members.listed()) {
      add_part(fmt::format("{}({})", origin.path, member.name), [&] { add(members.origin_of(member), depth + 1); });
    }
    for (const std::string& problem : members.problems()) contents_.problems.push_back(origin.name() + ": " + problem);
  }

  template <typename Action>
  void add_part(const std::string& name, const Action& action) {
    attempt(contents_.problems, [&] { with_context(name, action); });
  }

  const Arch& arch_;
  bool found_arch_ = false;
  std::vector<std::string> other_archs_;
  Contents contents_;
};

/// Splits `lib.a(x.o)`, unless a file has that very name. Both parts may hold brackets of their own.
std::pair<std::string, std::string> split_member(const std::string& path) {
  size_t open = path.rfind('(');
  if (!path.ends_with(')') || open == std::string::npos || path_exists(path)) return {path, ""};
  for (size_t earlier = path.find('('); earlier < open; earlier = path.find('(', earlier + 1)) {
    if (FileStamp::of(path.substr(0, earlier))) open = earlier;
  }
  return {path.substr(0, open), path.substr(open + 1, path.size() - open - 2)};
}

Contents unpack(const std::shared_ptr<const MappedFile>& file, const OpenOptions& options, const std::string& member) {
  return with_context(file->path(), [&] {
    Unpacker unpacker(options.arch);
    unpacker.add_file(file, member);
    return unpacker.finish();
  });
}

[[noreturn]] void fail_with_choices(const std::string& path, const std::vector<BinaryPtr>& binaries) {
  std::vector<std::string> slices;
  for (const BinaryPtr& binary : binaries) {
    if (slices.empty() || slices.back() != binary->origin().slice.name())
      slices.push_back(binary->origin().slice.name());
  }
  const bool is_one_member = binaries.front()->origin().member == binaries.back()->origin().member;
  const bool is_universal_archive = binaries.front()->origin().file == binaries.back()->origin().file;
  if (slices.size() > 1 && (is_one_member || is_universal_archive))
    fail(ReasonCode::several_slices, "{}: holds {}", path, join(slices, ", "));
  fail(ReasonCode::several_members, "{}: holds {} members; name one, as in {}", path, binaries.size(),
       shell_quote(binaries[0]->name()));
}

}  // namespace

bool is_recognised(Bytes bytes) {
  return elf::File::matches(bytes) || macho::File::matches(bytes) || coff::File::matches(bytes) || is_pdb(bytes) ||
         macho::is_universal(bytes) || archive::File::matches(bytes) || is_breakpad_file(bytes) || is_index(bytes);
}

BinaryPtr open_binary(Origin origin) {
  if (elf::File::matches(origin.bytes)) return open_elf(std::move(origin));
  if (macho::File::matches(origin.bytes)) return open_macho(std::move(origin));
  if (is_pdb(origin.bytes)) return open_pdb(std::move(origin));
  if (is_breakpad_file(origin.bytes)) return open_breakpad(std::move(origin));
  if (is_index(origin.bytes)) return open_index(std::move(origin));
  if (coff::File::matches(origin.bytes)) return open_coff(std::move(origin));
  throw Error(describe_foreign(origin.bytes));
}

Contents open_all(const std::shared_ptr<const MappedFile>& file, const OpenOptions& options) {
  return unpack(file, options, "");
}

Contents open_all(const std::string& path, const OpenOptions& options) {
  const auto [file_path, member] = split_member(path);
  const auto map = [&, &name = file_path] {
    return MappedFile::open(binary_in_bundle(name), options.origin, refuse_foreign_pipe);
  };
  Contents contents = unpack(with_context(file_path, map), options, member);
  if (member.empty()) return contents;
  std::erase_if(contents.binaries,
                [&name = member](const BinaryPtr& binary) { return binary->origin().member != name; });
  if (contents.binaries.empty() && contents.is_package && !contents.problems.empty()) fail("{}", contents.problems[0]);
  if (contents.binaries.empty())
    fail(ReasonCode::no_such_part, "{}: has no readable member called {}", file_path, member);
  return {
      .binaries = std::move(contents.binaries), .is_archive = contents.is_archive, .is_package = contents.is_package};
}

BinaryPtr open_one(const std::string& path, const OpenOptions& options) {
  Contents contents = open_all(path, options);
  if (std::vector<BinaryPtr> main = main_binary_of_ipa(contents.binaries); !main.empty())
    contents.binaries = std::move(main);
  if (contents.binaries.size() > 1) fail_with_choices(path, contents.binaries);
  // With a damaged slice or member beside it, the one that is left may not be the one that was meant.
  if (!contents.problems.empty()) fail("{}", contents.problems[0]);
  if (contents.binaries.empty())
    fail("{}", contents.skipped.empty() ? path + ": holds no binary" : contents.skipped[0]);
  return contents.binaries[0];
}

}  // namespace inspect
