#include "link/builds/reproduction.h"

#include <algorithm>

#include "link/builds/limits.h"
#include "link/command/user_path.h"
#include "support/error.h"
#include "support/files.h"
#include "support/packed.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect::link {
namespace {

/// By the rules of every system. Windows drops the dots and spaces at the end of a name.
bool stays_inside(std::string_view member) {
  if (is_absolute_path(member)) return false;
  for (std::string_view rest = member; !rest.empty(); rest = directory_of(rest)) {
    const std::string_view name = base_name(rest);
    if (name.starts_with("..") && name.find_first_not_of(". ") == std::string_view::npos) return false;
  }
  return true;
}

/// Returns the folder that holds `response.txt`, or nothing.
std::optional<std::string> unpack(Bytes tar, const TemporaryFolder& folder) {
  std::optional<std::string> root;
  unsigned count = 0;
  for (PackageReader reader(tar); reader.next();) {
    const std::string name = reader.name();
    if (++count > max_reproduced_files) fail(ReasonCode::over_limit, "it has over {} files", max_reproduced_files);
    // lld writes neither, and either could lead a later member out of the folder.
    if (!reader.link_target().empty()) fail("its member {} is a link", name);
    if (!stays_inside(name)) fail("its member {} would lie outside the folder that it is unpacked in", name);
    if (const std::error_code error = make_folders(join_path(folder.path(), directory_of(name))))
      fail("cannot unpack {}: {}", name, error.message());
    const std::string path = folder.write(name, as_text(reader.read()));
    if (base_name(name) == "response.txt" && (!root || directory_of(path).size() < root->size())) {
      root = directory_of(path);
    }
  }
  return root;
}

/// The major version in "Debian LLD 22.1.8". Empty if there is no such file, as lld-link writes none.
std::string recorded_version(const std::string& path) {
  if (!FileStamp::of(path)) return "";
  const std::string banner = read_text_file(path);
  const size_t mark = banner.find("LLD ");
  if (mark == banner.npos)
    fail(ReasonCode::not_understood, "it was written by {}, and not by lld", trim(banner.substr(0, 60)));
  const std::string rest = banner.substr(mark + 4, 4);
  return rest.substr(0, rest.find_first_not_of("0123456789"));
}

}  // namespace

Reproduction::Reproduction(const std::string& path) {
  with_context(path, [&] { read(path, decompressed(MappedFile::open(path, PathOrigin::user))->bytes()); });
}

Reproduction::Reproduction(const std::string& name, Bytes tar) { read(name, tar); }

void Reproduction::read(const std::string& name, Bytes tar) {
  if (!is_package(packing_of(tar))) fail(ReasonCode::not_understood, "it is not a tar file");
  const std::optional<std::string> root = unpack(tar, folder_);
  if (!root) fail(ReasonCode::not_understood, "it has no response.txt, so lld did not write it");
  const Words arguments = split_words(read_text_file(join_path(*root, "response.txt")));
  const auto has_option = [&](std::string_view option) { return std::ranges::count(arguments, option) != 0; };
  const std::string flavour = has_option("--chroot") ? "ld.lld" : has_option("-arch") ? "ld64.lld" : "lld-link";
  const std::string version = recorded_version(join_path(*root, "version.txt"));
  const std::string versioned = version.empty() ? flavour : flavour + "-" + version;
  linker_ = linker_named(versioned);
  step_ = {.name = name, .folder = *root, .words = {find_on_path(versioned) ? versioned : flavour, "@response.txt"}};
}

}  // namespace inspect::link
