#include "object/package.h"

#include <algorithm>

#include "base/reader.h"
#include "formats/elf/file.h"
#include "formats/macho/file.h"
#include "formats/macho/universal.h"
#include "object/breakpad_binary.h"
#include "object/index_binary.h"
#include "object/pdb_binary.h"
#include "support/input_limits.h"
#include "support/packed.h"

namespace inspect {
namespace {

using PackagedFile = std::shared_ptr<const MappedFile>;

class PackageWalk {
 public:
  PackageWalk(const Origin& package, const std::string& wanted, Contents& contents,
              const std::function<void(const Origin&)>& add)
      : package_(package), wanted_(wanted), contents_(contents), add_(add) {}

  void add_members(Bytes bytes, const std::string& prefix, unsigned depth) {
    if (depth > limits::container_depth)
      fail(ReasonCode::over_limit, "packages are nested over {} deep", limits::container_depth);
    PackageReader reader(bytes);
    while (!is_spent_ && reader.next()) {
      Origin member = package_;
      member.member = prefix + reader.name();
      member.modified = reader.modified();
      if (!reader.link_target().empty() || !is_wanted(member.member)) continue;
      try {
        add_member(reader, member, depth);
      } catch (const Error& error) {
        contents_.problems.push_back(fmt::format("{}: {}", member.name(), error.what()));
        is_spent_ |= error.code() == ReasonCode::over_limit;
      }
    }
  }

 private:
  bool is_wanted(const std::string& name) const {
    return wanted_.empty() || wanted_ == name || wanted_.starts_with(name + "!");
  }

  /// One ceiling covers every level, or each package inside another would multiply it.
  PackagedFile charged(PackagedFile file) {
    budget_ -= std::min<u64>(budget_, file->bytes().size());
    return file;
  }

  void add_member(PackageReader& reader, Origin& member, unsigned depth) {
    const bool is_worth_reading = has_binary_magic(reader.start()) || packing_of(reader.start()) != Packing::none;
    if (is_worth_reading)
      member.file = charged(MappedFile::from_memory(package_.path, reader.read(budget_), package_.file->stamp()));
    if (!is_worth_reading || !may_hold_binaries(member.file->bytes())) {
      ++contents_.other_members;
      return;
    }
    if (is_compressed(packing_of(member.file->bytes()))) member.file = charged(decompressed(member.file, budget_));
    member.bytes = member.file->bytes();
    if (has_binary_magic(member.bytes)) return add_(member);
    add_members(member.bytes, member.member + "!", depth + 1);
  }

  const Origin& package_;
  const std::string& wanted_;
  Contents& contents_;
  const std::function<void(const Origin&)>& add_;
  u64 budget_ = unpacking_ceiling(package_.file->stamp() ? package_.file->stamp().size : package_.bytes.size());
  bool is_spent_ = false;
};

}  // namespace

bool has_binary_magic(Bytes start) {
  using namespace std::string_view_literals;
  const std::string_view text = as_text(start).substr(0, 4096);
  // Two letters are too little to go by, so the PE signature must follow, or else the DOS header's zeros.
  const bool is_pe = text.starts_with("MZ") && (text.find("PE\0\0"sv) != std::string_view::npos ||
                                                text.starts_with("MZ\x90\0"sv) || text.starts_with("MZx\0"sv));
  return is_pe || elf::File::matches(start) || macho::File::matches(start) || macho::is_universal(start) ||
         is_pdb(start) || is_breakpad_file(start) || is_index(start);
}

bool may_hold_binaries(Bytes file) {
  const std::string unpacked = is_compressed(packing_of(file)) ? start_of_contents(file) : "";
  const Bytes start = unpacked.empty() ? file : as_bytes(unpacked);
  return has_binary_magic(start) || is_package(packing_of(start));
}

void for_each_packaged_binary(const Origin& package, const std::string& wanted, Contents& contents,
                              const std::function<void(const Origin&)>& add) {
  contents.is_package = true;
  attempt(contents.problems, [&] {
    with_context(package.path, [&] { PackageWalk(package, wanted, contents, add).add_members(package.bytes, "", 0); });
  });
}

std::string stored_member_at(Bytes zip, u64 offset) {
  using namespace std::string_view_literals;
  const auto field = [&](u64 place, unsigned size) {
    Reader in(zip, ByteOrder::little, "a zip file's directory");
    in.seek(place);
    return in.read_sized(size);
  };
  const size_t end_record = as_text(zip).rfind("PK\5\6"sv);
  if (end_record == std::string_view::npos) return {};
  constexpr u64 directory_entry_size = 46, local_header_size = 30;
  u64 entry = field(end_record + 16, 4);
  for (u64 left = field(end_record + 10, 2); left > 0; --left) {
    const u64 name_size = field(entry + 28, 2);
    const u64 header = field(entry + 42, 4);
    const u64 start = header + local_header_size + field(header + 26, 2) + field(header + 28, 2);
    const bool is_stored = field(entry + 10, 2) == 0;
    if (is_stored && offset >= start && offset - start < field(entry + 24, 4))
      return std::string(as_text(zip).substr(entry + directory_entry_size, name_size));
    entry += directory_entry_size + name_size + field(entry + 30, 2) + field(entry + 32, 2);
  }
  return {};
}

std::vector<BinaryPtr> main_binary_of_ipa(const std::vector<BinaryPtr>& members) {
  std::vector<BinaryPtr> slices;
  for (const BinaryPtr& binary : members) {
    const std::string& name = binary->origin().member;
    const bool is_at_top_of_app = name.starts_with("Payload/") && std::ranges::count(name, '/') == 2;
    if (is_at_top_of_app && binary->kind() == FileKind::executable) slices.push_back(binary);
  }
  return slices;
}

}  // namespace inspect
