#include "traces/crash_evidence.h"

#include <array>

#include "images/load_address.h"
#include "images/return_sites.h"
#include "locate/folder_index.h"
#include "object/breakpad_binary.h"
#include "object/patched_images.h"
#include "support/path.h"
#include "traces/scan.h"

namespace inspect {
namespace {

/// What numbers and identities are spelt with.
constexpr std::array<bool, 256> is_in_number = [] {
  std::array<bool, 256> table{};
  for (const char character : std::string_view("0123456789abcdefABCDEFx-")) table[static_cast<u8>(character)] = true;
  return table;
}();

constexpr size_t shortest_number = 6;
constexpr size_t guid_digits = 32;

}  // namespace

void CrashEvidence::note(std::string_view what, std::string_view text) {
  if (!reason_)
    reason_ =
        make_reason(ReasonCode::not_understood, "no frame was read, though this line {}: {}", what, scan::quote(text));
}

void CrashEvidence::note_sign(std::string_view text) {
  if (scan::contains(text, "BREAKPAD MICRODUMP")) {
    reason_ = {ReasonCode::crash_file,
               "it holds a Breakpad microdump, whose stack has to be unwound; `xinspect stack` does that"};
  }
  note("reports a crash", text);
}

void CrashEvidence::examine(std::string_view text) {
  if (reason_ ||
      (process_.places().named.empty() && maps_.is_empty() && process_.session().search().options().debug_dirs.empty()))
    return;
  // A word that is long enough covers one of every few bytes, so only those are looked at until one is hit.
  for (size_t probe = shortest_number - 1; probe < text.size(); probe += shortest_number) {
    if (!is_in_number[static_cast<u8>(text[probe])]) continue;
    size_t start = probe;
    while (start > 0 && is_in_number[static_cast<u8>(text[start - 1])]) --start;
    while (probe < text.size() && is_in_number[static_cast<u8>(text[probe])]) ++probe;
    if (probe - start >= shortest_number) examine_word(text, text.substr(start, probe - start));
  }
}

void CrashEvidence::examine_word(std::string_view text, std::string_view word) {
  if (word.size() >= guid_digits) {
    if (is_known_identity(word)) note("has the identity of a known image", text);
    return;
  }
  if (process_.places().named.empty() && maps_.is_empty()) return;
  // Dates, counts and request IDs have no `0x` and are not padded. A decimal address is told from a count by its size.
  std::optional<u64> number;
  if (const size_t prefix = word.find("0x"); prefix != std::string_view::npos) {
    number = parse_hex(word.substr(prefix));
  } else if (word.starts_with("00") || (word.size() == 8 && word.starts_with('0'))) {
    number = parse_hex(word);
  } else if (constexpr size_t digits_of_pointer = 12; word.size() >= digits_of_pointer) {
    number = word.size() == digits_of_pointer ? parse_hex(word) : parse_decimal(word);
  }
  const std::string image = number ? image_at(*number, text) : "";
  if (!image.empty()) note(fmt::format("points into {}", image), text);
}

std::string CrashEvidence::image_at(u64 number, std::string_view text) const {
  if (const ImageMap::Mapping* mapping = maps_.at(number)) return mapping->image->path;
  const std::vector<BinaryPtr>& named = process_.places().named;
  for (const BinaryPtr& file : named) {
    const auto is_code = [&](u64 address) {
      const Section* section = file->section_at({address});
      return section != nullptr && section->is_code;
    };
    if (load_address_ && file == named.front() && is_code(number - *load_address_ + file->image_base()))
      return file->name();
    if (!is_code(number)) continue;
    // The addresses of an image that starts near 0 are small numbers, as flags and sizes are, so more has to fit.
    constexpr u64 smallest_telling_address = 0x10000;
    bool is_telling = (file->image_base() != 0 || has_fixed_addresses(*file)) && number >= smallest_telling_address;
    ignoring_damage([&] { is_telling = is_telling || follows_call(*file, {number}); });
    if (is_telling || (scan::contains(text, base_name(file->path())) && number % 0x100 != 0)) return file->name();
  }
  return {};
}

bool CrashEvidence::is_known_identity(std::string_view word) {
  if (!identities_) {
    const SearchContext& search = process_.session().search();
    identities_ = search.folders().build_keys_under(search.options().debug_dirs);
    for (const BinaryPtr& file : process_.places().named) {
      if (file->identity()) identities_->insert(build_key(file->identity()));
    }
  }
  std::string digits = to_lower(word.substr(0, 2 * guid_digits));
  std::erase(digits, '-');
  if (digits.size() < guid_digits) return false;
  digits.resize(guid_digits);
  // Breakpad swaps the first bytes of a build ID.
  return identities_->contains(digits) ||
         (word.size() == guid_digits + 1 &&
          identities_->contains(to_lower(breakpad_id({Identity::Kind::build_id, digits})).substr(0, guid_digits)));
}

}  // namespace inspect
