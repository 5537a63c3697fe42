#include "lookup/request.h"

#include <algorithm>
#include <cctype>

#include "lookup/module_names.h"
#include "support/error.h"
#include "support/path.h"
#include "support/text.h"

namespace xinspect {

using namespace inspect;

namespace {

constexpr size_t nowhere = std::string_view::npos;
constexpr std::string_view list_separators = " \t,;";

/// Old kernels print `[<ffffffff81000000>]`, glibc `[0x4011d6]`, and Python a list of quoted strings.
std::string_view without_punctuation(std::string_view text) {
  const size_t first = text.find_first_not_of("[<({'\"");
  const size_t last = text.find_last_not_of("]>)}'\",;:");
  return first == nowhere || last == nowhere || last < first ? "" : text.substr(first, last + 1 - first);
}

/// As crash reports and debuggers write it: decimal unless it can only be hex.
std::optional<u64> parse_offset(std::string_view text) {
  text = trim(text);
  const auto decimal = parse_decimal(text);
  return decimal ? decimal : parse_hex(text);
}

/// The parts of a request that is not a plain number.
struct NamedPlace {
  std::string_view name;
  std::optional<u64> offset;
  u64 size = 0;
  std::string_view module;
  std::string_view build_id;
};

/// Linux ends the line with `[ext4]`, or with `[ext4 BUILD-ID]` when it is built to print those.
void take_kernel_module(std::string_view& text, NamedPlace& place) {
  const size_t open = text.rfind(" [");
  if (open == nowhere || !text.ends_with(']') || text.substr(0, open).find('+') == nowhere) return;
  const std::string_view inside = text.substr(open + 2, text.size() - open - 3);
  place.module = inside.substr(0, inside.find(' '));
  place.build_id = trim(inside.substr(place.module.size()));
  text = trim(text.substr(0, open));
}

/// Takes `+0x1c`, and the function's size if Linux added it after a slash.
void take_offset(std::string_view& text, NamedPlace& place) {
  const size_t plus = text.rfind('+');
  if (plus == nowhere) return;
  const std::string_view numbers = text.substr(plus + 1);
  const size_t slash = numbers.find('/');
  const std::optional<u64> size = slash == nowhere ? 0 : parse_offset(numbers.substr(slash + 1));
  const std::optional<u64> offset = parse_offset(numbers.substr(0, slash));
  if (!offset || !size) return;
  place.offset = offset;
  place.size = *size;
  text = trim(text.substr(0, plus));
}

/// WinDbg writes `app!main` and lldb ``app`main``. The mark in `operator!=` follows no module.
void take_debugger_module(std::string_view& text, NamedPlace& place) {
  const size_t mark = text.find_first_of("!`");
  if (mark == nowhere || mark == 0 || mark + 1 == text.size()) return;
  const std::string_view module = text.substr(0, mark);
  const auto is_in_file_names = [](char character) {
    return std::isalnum(static_cast<u8>(character)) != 0 || std::string_view("_-+.").find(character) != nowhere;
  };
  if (module == "operator" || !std::ranges::all_of(module, is_in_file_names)) return;
  place.module = module;
  text.remove_prefix(mark + 1);
}

NamedPlace parse_named_place(std::string_view text) {
  NamedPlace place;
  // A sanitizer prints `(app+0x11d6)`, and gdb `<main+28>`.
  const bool is_wrapped =
      (text.starts_with('(') && text.ends_with(')')) || (text.starts_with('<') && text.ends_with('>'));
  if (is_wrapped && text.find('+') != nowhere) text = text.substr(1, text.size() - 2);
  take_kernel_module(text, place);
  take_offset(text, place);
  if (place.module.empty()) take_debugger_module(text, place);
  place.name = text;
  return place;
}

/// The length of the first item of a list: a word, with the ` + 12` or the ` [module]` that belongs to it.
size_t first_item_length(std::string_view list) {
  const auto word_end = [&](size_t from) { return std::min(list.find_first_of(list_separators, from), list.size()); };
  size_t end = word_end(0);
  if (list.substr(end).starts_with(" + ")) end = word_end(end + 3);
  const size_t close = list.substr(end).starts_with(" [") ? list.find(']', end) : nowhere;
  if (close == nowhere || list.substr(0, end).find('+') == nowhere) return end;
  return parse_address(list.substr(end + 1, close - end)) ? end : close + 1;
}

bool may_be_list(std::string_view line) {
  return std::ranges::any_of(line, [](char character) { return character <= ',' || character == ';'; });
}

void split_line(std::string_view line, std::vector<std::string_view>& requests) {
  const size_t first = requests.size();
  bool is_list = may_be_list(line);
  for (std::string_view rest = line; is_list;) {
    rest.remove_prefix(std::min(rest.find_first_not_of(list_separators), rest.size()));
    if (rest.empty()) return;
    const std::string_view item = rest.substr(0, first_item_length(rest));
    rest.remove_prefix(item.size());
    if (item == "[" || item == "]") continue;
    is_list = parse_address(item) || parse_named_place(item).offset;
    requests.push_back(item);
  }
  requests.resize(first);
  if (!line.empty()) requests.push_back(line);
}

}  // namespace

std::optional<u64> parse_any_address(std::string_view text) {
  if (const auto number = parse_hex(text)) return number;
  text = without_punctuation(text);
  const size_t backtick = text.find('`');
  // The low half always has eight digits, which tells it from lldb's ``cafe`add``.
  if (backtick == nowhere || text.size() - backtick != 9) return parse_hex(text);
  return parse_hex(std::string(text).erase(backtick, 1));
}

std::span<const std::string_view> split_requests(std::span<const std::string_view> lines,
                                                 std::vector<std::string_view>& storage) {
  if (std::ranges::none_of(lines, [](std::string_view line) { return line.empty() || may_be_list(line); }))
    return lines;
  storage.clear();
  storage.reserve(lines.size());
  for (const std::string_view line : lines) split_line(line, storage);
  return storage;
}

RequestReader::RequestReader(Image image, AddressKind kind, Role role)
    : image_(std::move(image)), kind_(std::move(kind)), role_(role) {
  if (kind_.load_address) kind_.slide = *kind_.load_address - image_.binary().image_base().value;
}

Address RequestReader::number(u64 value) const {
  if (kind_.slide) return RuntimeAddress{value, *kind_.slide};
  if (kind_.is_image_offset) return ImageOffset{value};
  if (!kind_.section.empty()) return SectionOffset{kind_.section, value};
  return FileAddress{value};
}

Address RequestReader::named(std::string_view request) const {
  const NamedPlace place = parse_named_place(request);
  if (!place.module.empty()) require_module(place.module, place.build_id);
  const SymbolOffset symbol{.name = place.name, .value = place.offset.value_or(0), .size = place.size};
  const bool may_be_module =
      place.offset && place.module.empty() && place.size == 0 && is_module_called(image_.binary(), place.name);
  // A program may have a function of its own name, and then that is meant wherever it reaches.
  return may_be_module && image_.lookup(symbol, role_).frames.empty() ? in_module(*place.offset) : Address(symbol);
}

void RequestReader::require_module(std::string_view name, std::string_view build_id) const {
  const BinaryFile& binary = image_.binary();
  const std::string identity = binary.identity();
  if (!build_id.empty() && !identity.empty()) {
    if (to_lower(build_id) == identity) return;
    fail(ReasonCode::other_build, "this is in build {} of {}, and {} is build {}", build_id, name, binary.path(),
         identity);
  }
  if (!is_module_called(binary, name)) fail(ReasonCode::no_such_part, "this is in {}, not in {}", name, binary.path());
}

/// Debuggers count from the image's header, and sanitizers from address 0. The two differ in a program that is not
/// position independent, so the reading that lands in the image is taken.
Address RequestReader::in_module(u64 offset) const {
  const u64 base = image_.binary().image_base().value;
  if (base == 0 || offset < base) return ImageOffset{offset};
  const auto lands = [&](const Address& address) { return !image_.lookup(address, role_).frames.empty(); };
  if (!lands(FileAddress{offset})) return ImageOffset{offset};
  if (!lands(ImageOffset{offset})) return FileAddress{offset};
  fail(ReasonCode::ambiguous_address, "a sanitizer would mean {:#x} by this, and a debugger {:#x}; give one of those",
       offset, base + offset);
}

}  // namespace xinspect
