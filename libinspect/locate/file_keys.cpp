#include "locate/file_keys.h"

#include <array>

#include "formats/elf/dynamic.h"
#include "object/breakpad_binary.h"
#include "support/path.h"
#include "support/text.h"

namespace inspect {

std::string identity_key(const Identity& identity) { return std::string(identity_key_start) + build_key(identity); }

std::string name_key(std::string_view name) {
  std::string stem = to_lower(name.substr(0, name.find('.', 1)));
  std::erase_if(stem, [](char letter) { return (letter < 'a' || letter > 'z') && (letter < '0' || letter > '9'); });
  return "name " + stem;
}

std::vector<std::string> keys_of(const Binary& binary) {
  std::vector<std::string> keys;
  if (const Identity identity = binary.identity() ? binary.identity() : text_hash_of(binary))
    keys.push_back(identity_key(identity));
  if (const std::string_view soname = soname_of(binary); !soname.empty()) keys.push_back(name_key(soname));
  if (!binary.origin().member.empty()) keys.push_back(name_key(base_name(binary.origin().member)));
  if (!binary.origin().member.empty() && binary.path().ends_with(".apk")) keys.emplace_back(apk_member_key);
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

bool is_shared_library_name(std::string_view path) {
  const std::string_view name = base_name(path);
  return name.ends_with(".so") || name.find(".so.") != std::string_view::npos;
}

}  // namespace inspect
