#include "shipping/dsymutil.h"

#include <algorithm>
#include <set>

#include "formats/macho/symbols.h"
#include "locate/folders.h"
#include "object/open.h"
#include "shipping/linkedit.h"
#include "support/environment.h"
#include "support/path.h"
#include "support/process.h"
#include "support/text.h"

namespace inspect::shipping {
namespace {

std::vector<std::string_view> split_at(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    const std::string_view part = text.substr(0, text.find(separator));
    if (!part.empty()) parts.push_back(part);
    text.remove_prefix(std::min(part.size() + 1, text.size()));
  }
  return parts;
}

/// Debian has `dsymutil-22` beside a plain `dsymutil` of an older release, which drops DWARF 5.
std::string find_dsymutil() {
  constexpr std::string_view numbered = "dsymutil-";
  const std::string suffix = program_file_name("");
  for (const std::string& folder : path_folders()) {
    Problems ignored;
    std::map<u64, std::string> releases;
    for (const std::string& path : entries_of(folder, ignored)) {
      if (!path.ends_with(suffix)) continue;
      const std::string_view name = base_name(std::string_view(path).substr(0, path.size() - suffix.size()));
      const std::optional<u64> release = name == "dsymutil"           ? 0
                                         : name.starts_with(numbered) ? parse_decimal(name.substr(numbered.size()))
                                                                      : std::nullopt;
      if (release && FileStamp::of(path)) releases.emplace(*release, path);
    }
    if (!releases.empty()) return releases.rbegin()->second;
  }
  fail(ReasonCode::unsupported,
       "its DWARF is in object files, and dsymutil, which gathers it, is not on PATH; install LLVM or Xcode's command "
       "line tools");
}

class DsymutilRun {
 public:
  DsymutilRun(const Binary& image, const DebugMapObjects& objects, const std::vector<bool>& is_wanted)
      : image_(image), objects_(objects), is_wanted_(is_wanted) {}

  Gathered run(const std::string& program) {
    const std::string name(base_name(image_.path()));
    const std::string input = folder_.write(name, as_text(redirected_image()));
    names_.emplace(input, image_.name());
    const std::string bundle = input + ".dSYM";
    std::vector<std::string> words{program, input, "-o", bundle};
    for (const std::string& library_folder : library_folders_) words.insert(words.end(), {"-D", library_folder});
    const ProgramResult result = run_program(words);
    Gathered gathered{.remarks = remarks_in(result.output)};
    if (result.status != 0)
      fail("{} ended with status {}{}", program, result.status,
           gathered.remarks.empty() ? "" : ": " + gathered.remarks.back());

    const std::string resources = bundle + "/Contents/Resources/";
    Problems problems;
    for (const std::string& path : files_under(bundle, problems)) {
      if (!path.starts_with(resources)) continue;
      const auto file = MappedFile::open(path, PathOrigin::recorded);
      Buffer bytes(file->bytes().begin(), file->bytes().end());
      if (std::string inside = path.substr(resources.size()); inside != "DWARF/" + name) {
        gathered.resources.emplace(std::move(inside), std::move(bytes));
      } else if (Contents contents = open_all(MappedFile::from_memory("dsymutil's output", std::move(bytes)));
                 contents.binaries.size() == 1) {
        gathered.file = contents.binaries[0];
      }
    }
    if (gathered.file == nullptr || gathered.file->macho() == nullptr || gathered.file->identity() != image_.identity())
      fail("{} wrote no dSYM for it", program);
    return gathered;
  }

 private:
  /// dsymutil tells the members of an archive apart by name and date alone, and skips a path that comes twice.
  std::string path_for(size_t index) {
    const ObjectVerdict& verdict = objects_.verdict(index);
    const std::string own_name = fmt::format("object-{}.o", index);
    std::string own_path = join_path(folder_.path(), own_name);
    names_.emplace(own_path, verdict.home.path);
    if (!is_wanted_[index] || verdict.is_library_dsym()) return own_path;
    const Origin& origin = verdict.object->binary().origin();
    const bool is_whole_file = origin.member.empty() && origin.bytes.size() == origin.file->stamp().size;
    if (is_whole_file && !origin.path.ends_with(')') && paths_.insert(origin.path).second)
      return real_path(origin.path);
    return folder_.write(own_name, as_text(origin.bytes));
  }

  Buffer redirected_image() {
    const macho::File& file = *image_.macho();
    const RecordLayout layout(file.header());
    const std::vector<LinkeditTable> tables = list_linkedit_tables(file);
    const LinkeditTable records = table_of_kind(tables, TableKind::symbols);
    Buffer copy(file.bytes().begin(), file.bytes().end());
    RecordWriter out(copy, file.header());
    const u64 strings_offset = copy.size();
    out.add(contents_of(file, table_of_kind(tables, TableKind::strings)));
    const auto redirect = [&](u64 symbol, const std::string& path) {
      const u64 record = records.offset + symbol * layout.symbol_size;
      out.set_u32(record, copy.size() - strings_offset);
      out.set_word(record + 8, 0);  // A date of 0 is not checked.
      out.add(as_bytes(path));
      copy.push_back(0);
    };

    const std::vector<stabs::MapObject>& listed = objects_.map().objects();
    const macho::SymbolTable symbols(file);
    size_t next = 0;
    for (u64 index = 0; index < symbols.size(); ++index) {
      const macho::Symbol symbol = symbols[index];
      if (symbol.type == stabs::n::ast) {
        if (const auto path = objects_.find_file(symbol.name())) redirect(index, real_path(*path));
      } else if (stabs::Stab{.description = symbol.description, .type = symbol.type}.names_dwarf_object()) {
        // The map also has entries for libraries whose symbols follow no N_OSO.
        while (next < listed.size() && listed[next].path.data() != symbol.name_onwards.data()) ++next;
        if (next < listed.size()) redirect(index, path_for(next++));
      }
    }
    for (size_t index = 0; index < listed.size(); ++index) {
      const std::string& path = objects_.verdict(index).home.path;
      if (objects_.verdict(index).is_library_dsym())
        library_folders_.emplace(directory_of(real_path(path.substr(0, path.rfind("/Contents/Resources/DWARF/")))));
    }
    out.set_u32(command_offset(records.command) + 16, strings_offset);
    out.set_u32(command_offset(records.command) + 20, copy.size() - strings_offset);
    return copy;
  }

  u64 command_offset(size_t command) const {
    return static_cast<u64>(image_.macho()->commands()[command].bytes.data() - image_.macho()->bytes().data());
  }

  /// Its lines, with the user's own names for the temporary files.
  std::vector<std::string> remarks_in(std::string_view output) const {
    std::vector<std::string> remarks;
    for (const std::string_view text : split_at(output, '\n')) {
      std::string& line = remarks.emplace_back(text);
      for (size_t at = line.find(folder_.path()); at != std::string::npos; at = line.find(folder_.path(), at + 1)) {
        const auto after = names_.upper_bound(line.substr(at));
        if (after != names_.begin() && line.substr(at).starts_with(std::prev(after)->first))
          line.replace(at, std::prev(after)->first.size(), std::prev(after)->second);
      }
    }
    return remarks;
  }

  const Binary& image_;
  const DebugMapObjects& objects_;
  const std::vector<bool>& is_wanted_;
  TemporaryFolder folder_;
  std::set<std::string> paths_;
  std::set<std::string> library_folders_;
  /// What each temporary file stands for.
  std::map<std::string, std::string> names_;
};

}  // namespace

Gathered run_dsymutil(const std::string& program, const Binary& image, const DebugMapObjects& objects,
                      const std::vector<bool>& is_wanted) {
  return DsymutilRun(image, objects, is_wanted).run(program.empty() ? find_dsymutil() : program);
}

}  // namespace inspect::shipping
