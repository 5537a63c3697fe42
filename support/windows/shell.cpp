// cmd.exe knows only double quotes, and both it and PowerShell act on some characters inside them.
#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "support/text.h"
#include "support/windows/system.h"

namespace inspect {

std::string shell_quote(std::string_view word) {
  const auto is_safe_when_bare = [](char character) {
    return std::isalnum(static_cast<u8>(character)) != 0 ||
           std::string_view("+-./:=\\_").find(character) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, is_safe_when_bare)) return std::string(word);

  std::wstring quoted;
  for (const wchar_t unit : windows::wide(word)) {
    const bool is_surrogate = unit >= 0xd800 && unit <= 0xdfff;
    const std::string alone = is_surrogate ? "" : windows::narrow({&unit, 1});
    // PowerShell takes curved quotes for straight ones.
    const bool is_active = std::wstring_view(L"\"$`%!\u201c\u201d\u201e").find(unit) != std::wstring_view::npos;
    if (is_active || printable(alone) != alone) {
      // PowerShell reads this as the character, and cmd.exe as harmless text.
      quoted += windows::wide(fmt::format("$([char]{:#x})", static_cast<unsigned>(unit)));
    } else {
      quoted += unit;
    }
  }
  // A program would take a backslash before the closing quote for an escape.
  quoted.append(quoted.size() - (quoted.find_last_not_of(L'\\') + 1), L'\\');
  return '"' + windows::narrow(quoted) + '"';
}

}  // namespace inspect
