#include "locate/file_keys.h"

#include <array>

#include "formats/coff/file.h"
#include "formats/elf/dynamic.h"
#include "object/breakpad_binary.h"
#include "object/index_binary.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect {

std::string identity_key(const Identity& identity) { return "identity " + build_key(identity); }

std::string breakpad_key(std::string_view breakpad_id) { return "breakpad " + to_lower(breakpad_id); }

std::string pe_key(u32 timestamp, u32 size_of_image) { return fmt::format("pe {:x} {:x}", timestamp, size_of_image); }

std::string name_key(std::string_view name) {
  std::string stem = to_lower(name.substr(0, name.find('.', 1)));
  std::erase_if(stem, [](char letter) { return (letter < 'a' || letter > 'z') && (letter < '0' || letter > '9'); });
  return "name " + stem;
}

std::vector<std::string> keys_of(const Binary& binary) {
  std::vector<std::string> keys;
  if (const Identity identity = binary.identity() ? binary.identity() : text_hash_of(binary)) {
    keys.push_back(identity_key(identity));
    keys.push_back(breakpad_key(breakpad_id(identity)));
  }
  if (binary.image_format() == Format::pe) {
    const ImageNames names = image_names_of(binary);
    keys.push_back(pe_key(names.timestamp, names.image_size));
  }
  if (const std::string_view soname = soname_of(binary); !soname.empty()) keys.push_back(name_key(soname));
  if (!binary.origin().member.empty()) keys.push_back(name_key(base_name(binary.origin().member)));
  return keys;
}

Identity text_hash_of(const Binary& binary) {
  constexpr size_t page_size = 4096;
  const Section* text = binary.elf() != nullptr && !binary.identity() ? binary.find_section(".text") : nullptr;
  Bytes code;
  if (text != nullptr) ignoring_damage([&] { code = binary.contents(*text); });
  if (code.empty()) return {};
  // Breakpad takes whole pieces of 16 bytes, so it reads past the end of a short section.
  std::array<u8, 16> hash{};
  const Bytes file = binary.origin().bytes;
  const bool is_in_file = code.data() >= file.data() && code.data() < file.data() + file.size();
  const Bytes onwards = is_in_file ? file.subspan(static_cast<size_t>(code.data() - file.data())) : code;
  const size_t size =
      std::min({page_size, (code.size() + hash.size() - 1) / hash.size() * hash.size(), onwards.size()});
  for (size_t index = 0; index < size; ++index) hash[index % hash.size()] ^= onwards[index];
  return Identity::build_id(hash);
}

std::string_view soname_of(const Binary& binary) {
  std::string_view soname;
  if (binary.elf() == nullptr) return soname;
  ignoring_damage([&] {
    const elf::DynamicTable table(*binary.elf());
    const std::optional<u64> offset = table.find(elf::dt::soname);
    if (offset && *offset < table.strings().size()) soname = until_nul(as_text(table.strings().subspan(*offset)));
  });
  return soname;
}

}  // namespace inspect
