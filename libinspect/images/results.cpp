#include "images/results.h"

#include "symbolize/addresses.h"
#include "symbolize/places.h"
#include "symbolize/symbol_names.h"

namespace inspect {
namespace {

/// Of several ELF symbols at one address, such as a class's two destructors, LLVM takes the largest and then the last.
const Symbol* last_alias(const Module& module, const Symbol* symbol) {
  const SymbolIndex& symbols = module.symbols();
  const auto rank = [&](const Symbol* alias) { return std::pair(alias->size, symbols.position_of(*alias)); };
  for (const Symbol* alias : symbols.starting_at({symbol->address})) {
    if (rank(alias) > rank(symbol)) symbol = alias;
  }
  return symbol;
}

/// llvm-symbolizer's rule for the outermost name.
void name_as_symbol_table(const Module& module, ImageAddress address, Answer& answer) {
  if (answer.source != SourceKind::dwarf && answer.source != SourceKind::symbols) return;
  const Symbol* symbol = nullptr;
  ignoring_damage([&] { symbol = module.symbols().covering(address).symbol; });
  if (symbol == nullptr || symbol->kind != SymbolKind::function) return;
  answer.start = ImageAddress{symbol->address};
  if (module.binary().image_format() == Format::elf) symbol = last_alias(module, symbol);

  Frame& frame = answer.frames.back();
  const std::string_view name = symbol->unprefixed_name();
  if (name == frame.function) return;
  // A function that was only folded here must not lend its name, which would not go with the line.
  if (answer.source == SourceKind::dwarf && !is_same_function(name, frame.function)) return;
  frame.function = name;
  frame.plain_name = {};
  frame.qualifier = nullptr;
}

}  // namespace

Question ResultMaker::question() const {
  return {.declarations = options_.declaration || options_.short_names,
          .folding = options_.folded,
          .skip_line_zero = options_.skip_line_zero,
          .relative_files = options_.relative_files};
}

void ResultMaker::spell_names(Answer& answer) const {
  for (Frame& frame : answer.frames) {
    if (options_.short_names && !frame.plain_name.empty()) {
      frame.function = frame.plain_name;
    } else if (names_ != nullptr) {
      frame.function = names_->readable(frame);
    }
  }
  if (names_ == nullptr) return;
  for (std::string_view& name : answer.folded) name = names_->readable(name);
}

void ResultMaker::finish(ImageAddress address, Answer& answer) const {
  if (options_.symbol_names && !answer.frames.empty()) name_as_symbol_table(image_.module, address, answer);
  spell_names(answer);
}

void ResultMaker::find(ImageAddress address, Role role, Answer& answer) const {
  if (role == Role::variable) {
    image_.module.find_data(address, answer);
    return spell_names(answer);
  }
  Question asked = question();
  asked.address = address;
  image_.module.find_code(asked, answer);
  finish(address, answer);
}

FileAddress ResultMaker::file_address_of(ImageAddress address) const {
  const Binary& binary = image_.module.binary();
  return binary.kind() == FileKind::object ? to_file_address(binary, address) : FileAddress{address.value};
}

void ResultMaker::add_sources(ImageAddress address, Result& result) const {
  for (const ResultFrame& frame : result.frames)
    result.sources.push_back(image_.source_text.around(address, frame.file, frame.line, *options_.source_lines));
}

void ResultMaker::fill(ImageAddress address, Role role, Answer& answer, Result& result) const {
  if (role == Role::any && answer.reason.code == ReasonCode::not_code) {
    role = Role::variable;
    find(address, role, answer);
  }
  if (!options_.inlines && !answer.frames.empty()) answer.frames.erase(answer.frames.begin(), answer.frames.end() - 1);
  result.frames.resize(answer.frames.size());
  for (size_t index = 0; index < answer.frames.size(); ++index) {
    const Frame& frame = answer.frames[index];
    // Field by field, since GCC would clear a whole new frame with an instruction that is slow to start.
    ResultFrame& shown = result.frames[index];
    shown.function = frame.function;
    shown.file = frame.file;
    shown.line = frame.line;
    shown.column = frame.column;
    shown.discriminator = frame.discriminator;
    shown.is_approximate = frame.is_approximate;
    shown.declaration = {};
    if (!options_.declaration) continue;
    shown.declaration = {frame.declared_file, frame.declared_line};
    if (frame.entry) shown.declaration.entry = file_address_of(*frame.entry);
  }
  if (answer.reason || result.reason) result.reason = answer.reason;
  const Reason* doubt =
      answer.doubt != nullptr || answer.frames.empty() ? answer.doubt : image_.module.search().doubt();
  result.match = doubt != nullptr ? Match::doubtful : answer.is_unverified ? Match::unverified : Match::proven;
  if (doubt != nullptr || result.doubt) result.doubt = doubt != nullptr ? *doubt : Reason();
  result.sources.clear();
  if (options_.source_lines) add_sources(address, result);
  result.source = answer.source;
  result.address = FileAddress{file_address_of(address).value + step_back_for(role)};
  result.start = answer.start ? std::optional(file_address_of(*answer.start)) : std::nullopt;
  result.is_variable = role == Role::variable;
  result.size = answer.size;
  result.folded = answer.folded;
  const bool may_have_symbol_file = answer.source == SourceKind::symbols || role == Role::variable;
  const bool gets_symbol_file = options_.symbol_file && may_have_symbol_file && answer.start;
  result.symbol_file = gets_symbol_file ? image_.symbol_files.file_of(*answer.start) : std::string_view();
  if (image_.module.search().files().has_lost_pages()) refuse(image_.why_unreadable(), result);
}

void refuse(const Reason& reason, Result& result) {
  std::vector<ResultFrame> frames = std::move(result.frames);
  frames.clear();
  result = {.frames = std::move(frames), .reason = reason};
}

}  // namespace inspect
