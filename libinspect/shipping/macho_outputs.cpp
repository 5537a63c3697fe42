#include "shipping/macho_outputs.h"

#include <algorithm>

#include "locate/folders.h"
#include "shipping/copy_check.h"
#include "shipping/dsym_file.h"
#include "shipping/output_file.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect::shipping {
namespace {

/// Calls `make` for each slice, and joins what it returns as the input was joined.
template <typename Make>
Buffer for_each_slice(Slices slices, std::vector<SliceResult>& results, const Make& make) {
  std::vector<Buffer> outputs;
  for (const auto& module : slices) {
    const Binary& image = module->binary();
    with_context(image.origin().slice ? fmt::format("{} ({})", image.name(), image.arch().name()) : image.name(), [&] {
      const bool is_linked = image.kind() == FileKind::executable || image.kind() == FileKind::library;
      if (image.macho() == nullptr || !is_linked)
        fail(ReasonCode::unsupported,
             "this takes a Mach-O executable, library or bundle, and it is another kind of file ({})",
             image.describe());
      if (!image.problems().empty()) fail("{}", image.problems().front());
      outputs.push_back(make(*module, results.emplace_back()));
    });
  }
  return outputs.size() == 1 ? std::move(outputs[0]) : join_slices(outputs);
}

/// Spotlight indexes a bundle by this, which is how Apple's tools find a dSYM from its UUID.
std::string property_list_for(std::string_view name) {
  std::string identifier = "com.apple.xcode.dsym.";
  for (const unsigned char letter : name)
    identifier += std::isalnum(letter) != 0 || letter == '.' ? static_cast<char>(letter) : '-';
  std::string text = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<plist version=\"1.0\">\n<dict>\n";
  const std::pair<const char*, std::string_view> entries[] = {{"CFBundleIdentifier", identifier},
                                                              {"CFBundleInfoDictionaryVersion", "6.0"},
                                                              {"CFBundlePackageType", "dSYM"},
                                                              {"CFBundleShortVersionString", "1.0"},
                                                              {"CFBundleVersion", "1"}};
  for (const auto& [key, value] : entries) text += fmt::format("\t<key>{}</key>\n\t<string>{}</string>\n", key, value);
  return text + "</dict>\n</plist>\n";
}

/// Nothing is ever removed, so the place must be free or hold a dSYM of a file of this name.
void check_bundle_place(const std::string& bundle, const std::string& dwarf_path) {
  if (!is_present(bundle)) return;
  Problems ignored;
  const std::vector<std::string> files = entries_of(std::string(directory_of(dwarf_path)), ignored);
  const bool is_own = files.size() == 1 && base_name(files[0]) == base_name(dwarf_path);
  if (!is_folder(bundle) || (!is_own && !files_under(bundle, ignored).empty()))
    fail(ReasonCode::unreadable_file, "cannot write {}: something is there that is not a dSYM of {}", bundle,
         base_name(dwarf_path));
}

}  // namespace

std::vector<SliceResult> embed_dwarf(Slices slices, const GatherOptions& options, const std::string& path) {
  std::vector<SliceResult> results;
  const Buffer bytes = for_each_slice(slices, results, [&](const Module& module, SliceResult& result) {
    const macho::File& image = *module.binary().macho();
    check_layout(image);
    result.dwarf = whole_dwarf_of(module, options);
    const std::vector<DwarfSection> sections = read_dwarf_sections(*result.dwarf.file->macho());
    ImageCopy copy = copy_with_dwarf(image, sections);
    with_context("the copy failed its check, and was not written", [&] { check_copy(image, sections, copy); });
    result.dwarf_size = total_size(sections);
    result.signature = copy.signature;
    return std::move(copy.bytes);
  });
  OutputFile output(path);
  for (const auto& module : slices) output.protect_inputs(module->search());
  output.append(bytes);
  output.copy_permissions_of(slices[0]->binary().path());
  output.publish();
  return results;
}

std::vector<SliceResult> export_dsym(Slices slices, const GatherOptions& options, const std::string& path) {
  const Origin& origin = slices[0]->binary().origin();
  const std::string_view name = base_name(origin.member.empty() ? origin.path : origin.member);
  const std::string resources = join_path(path, "Contents/Resources");
  const std::string dwarf_path = fmt::format("{}/DWARF/{}", resources, name);
  check_bundle_place(path, dwarf_path);

  std::vector<SliceResult> results;
  const Buffer bytes = for_each_slice(slices, results, [&](const Module& module, SliceResult& result) {
    if (!module.binary().identity())
      fail(ReasonCode::no_identity, "it has no UUID, so no tool could match a dSYM to it");
    result.dwarf = whole_dwarf_of(module, options);
    const Binary& holder = *result.dwarf.file;
    const std::vector<DwarfSection> sections = read_dwarf_sections(*holder.macho());
    result.dwarf_size = total_size(sections);
    if (holder.kind() != FileKind::debug_info) return dsym_file_for(*holder.macho(), sections);
    return Buffer(holder.origin().bytes.begin(), holder.origin().bytes.end());
  });

  const auto write = [](const std::string& file, Bytes contents) {
    OutputFile output(file);
    output.append(contents);
    output.publish();
  };
  if (FileStamp::of(dwarf_path) && FileStamp::of(dwarf_path) == FileStamp::of(origin.path))
    fail(ReasonCode::unreadable_file, "cannot write {}: it is an input; choose another name", dwarf_path);
  write(dwarf_path, bytes);
  if (const std::string list = join_path(path, "Contents/Info.plist"); !is_present(list))
    write(list, as_bytes(property_list_for(name)));
  for (const SliceResult& result : results) {
    for (const auto& [inside, contents] : result.dwarf.resources) write(join_path(resources, inside), contents);
  }
  return results;
}

}  // namespace inspect::shipping
