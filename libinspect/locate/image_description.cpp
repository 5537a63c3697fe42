#include "locate/image_description.h"

#include "support/path.h"
#include "support/text.h"

namespace inspect {
namespace {

std::string_view less_deleted_mark(std::string_view path) {
  constexpr std::string_view mark = " (deleted)";
  return path.ends_with(mark) ? path.substr(0, path.size() - mark.size()) : path;
}

}  // namespace

std::string_view ImageDescription::file_name() const {
  const std::string_view name = base_name(less_deleted_mark(path));
  return name.substr(name.rfind('!') + 1);
}

std::string_view ImageDescription::file_path() const {
  const size_t package = path.find(".apk!");
  return package != std::string::npos ? std::string_view(path).substr(0, path.find('!', package))
                                      : less_deleted_mark(path);
}

Identity parse_identity(Identity::Kind kind, std::string_view text) {
  std::string digits = to_lower(text);
  std::erase(digits, '-');
  const bool has_length = kind == Identity::Kind::uuid ? digits.size() == 32 : digits.size() % 2 == 0;
  const bool is_hex = digits.find_first_not_of("0123456789abcdef") == std::string::npos;
  const bool is_zero = digits.find_first_not_of('0') == std::string::npos;
  return has_length && is_hex && !is_zero ? Identity{kind, std::move(digits)} : Identity();
}

std::vector<Identity> readings_of_identity(std::string_view text) {
  constexpr size_t guid_digits = 32;
  std::vector<Identity> readings{parse_identity(Identity::Kind::build_id, text)};
  std::string digits = to_lower(text);
  std::erase(digits, '-');
  if (digits.size() == guid_digits) readings.push_back(parse_identity(Identity::Kind::uuid, digits));
  // An age has few digits, and a build ID of the usual 20 bytes has eight more than a GUID.
  if (digits.size() > guid_digits && digits.size() < guid_digits + 8) {
    Identity guid = parse_identity(Identity::Kind::uuid, digits.substr(0, guid_digits));
    const std::optional<u64> age = parse_hex(digits.substr(guid_digits));
    if (guid && age) readings.push_back({Identity::Kind::guid, std::move(guid.digits), static_cast<u32>(*age)});
  }
  std::erase(readings, Identity());
  return readings;
}

}  // namespace inspect
