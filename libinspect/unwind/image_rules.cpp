#include "unwind/image_rules.h"

#include <algorithm>

#include "debuginfo/breakpad/file.h"
#include "formats/coff/file.h"
#include "formats/elf/eh_frame.h"
#include "locate/breakpad_homes.h"
#include "locate/pdb_homes.h"
#include "object/breakpad_binary.h"
#include "object/patched_images.h"
#include "object/pdb_binary.h"
#include "symbolize/pclntab_source_search.h"
#include "unwind/sources.h"

namespace inspect::unwind {

ImageRules::ImageRules(const Processor& processor, ImageFiles files) : processor_(processor), files_(std::move(files)) {
  // A file with no section table shows no code by its sections, and has it all the same.
  const Binary* own = files_.module != nullptr ? &files_.module->binary() : nullptr;
  if (files_.code == nullptr && own != nullptr && own->elf() != nullptr && own->sections().empty()) files_.code = own;
  anchor_ = files_.code != nullptr ? files_.code : own;
  if (anchor_ != nullptr) image_base_ = anchor_->image_base();
}

const Source* ImageRules::source(unsigned kind) const {
  constexpr std::array<SourcePtr (ImageRules::*)() const, kind_count> openers{
      &ImageRules::open_go,    &ImageRules::open_compact, &ImageRules::open_eh_frame,
      &ImageRules::open_pdata, &ImageRules::open_dumped,  &ImageRules::open_debug_frame,
      &ImageRules::open_index, &ImageRules::open_pdb,     &ImageRules::open_breakpad};
  return sources_[kind].get([&] { return (this->*openers[kind])(); }).get();
}

const std::optional<Rule>& ImageRules::rule_at(unsigned kind, const Source& source, u64 offset, bool is_interrupted) {
  constexpr size_t most_kept = 16384;
  const u64 key = (offset * kind_count + kind) * 2 + (is_interrupted ? 1 : 0);
  if (const auto known = rules_.find(key); known != rules_.end()) return known->second;
  if (rules_.size() == most_kept) rules_.clear();
  return rules_.emplace(key, source.rule_at(offset, is_interrupted)).first->second;
}

std::optional<Step> ImageRules::step(const Callee& callee, u64 base) {
  Reason failure;
  for (unsigned kind = 0; kind < kind_count; ++kind) {
    try {
      const Source* table = source(kind);
      if (table == nullptr) continue;
      const std::optional<Rule>& rule = rule_at(kind, *table, callee.lookup_address() - base, callee.is_interrupted);
      if (auto step = rule ? step_by_any_rule(*rule, callee, base) : std::nullopt) return step;
    } catch (const Error& error) {
      // Other rules would read the same stack.
      if (error.code() == ReasonCode::memory_missing) throw;
      if (!failure) failure = error.reason();
    }
  }
  if (failure) throw Error(failure);
  return std::nullopt;
}

void ImageRules::list(RuleSink& sink, const std::function<void(const Reason& damage)>& after_each) const {
  for (unsigned kind = 0; kind < kind_count; ++kind) {
    Reason damage;
    try {
      if (const Source* table = source(kind)) table->list(sink);
    } catch (const Error& error) {
      damage = error.reason();
    }
    after_each(damage);
  }
}

bool ImageRules::omits_leaves() const {
  if (files_.format != Format::pe || processor_.pe_table == TableKind::x86_frame_data) return false;
  if (source(pdata) != nullptr || source(dumped) != nullptr) return true;
  const Binary* file = file_of_format(Format::breakpad, find_breakpad_file);
  return file != nullptr && breakpad_file_of(*file).has_call_frame_rules();
}

Bytes ImageRules::bytes_from(u64 offset) const {
  const Binary* code = files_.code;
  const u64 address = image_base_ + offset;
  Bytes bytes;
  if (code != nullptr && code->elf() != nullptr) {
    bytes = code->elf()->loaded_bytes_from(address);
  } else if (const Section* section = code != nullptr ? code->section_at({address}) : nullptr) {
    ignoring_damage([&] { bytes = code->contents(*section); });
    bytes = bytes.subspan(std::min<u64>(bytes.size(), address - section->address));
  }
  return bytes.empty() && files_.dumped_bytes ? files_.dumped_bytes(offset) : bytes;
}

bool ImageRules::may_be_code(u64 offset) const {
  if (anchor_ == nullptr || anchor_->sections().empty()) return true;
  const Section* section = anchor_->section_at({image_base_ + offset});
  return section != nullptr && section->is_code;
}

ImageBytes ImageRules::image_bytes() const {
  return [this](u64 offset) { return bytes_from(offset); };
}

SourcePtr ImageRules::open_go() const {
  std::optional<GoTables> tables;
  // The table of a version that is not read leaves `.debug_frame`.
  if (files_.code != nullptr) ignoring_damage([&] { tables = find_go_tables(*files_.code); });
  return tables ? open_go_frames(processor_, std::move(tables->module), image_base_) : nullptr;
}

SourcePtr ImageRules::open_compact() const {
  const Binary* code = files_.code;
  const Section* section = code != nullptr ? code->find_section("__unwind_info") : nullptr;
  if (section == nullptr || processor_.macho_table == TableKind::none) return nullptr;
  std::vector<u64> starts;
  for (const FunctionBounds& function : code->function_bounds()) starts.push_back(function.begin - image_base_);
  std::ranges::sort(starts);
  return open_compact_unwind(processor_, code->contents(*section), image_bytes(), std::move(starts));
}

SourcePtr ImageRules::open_eh_frame() const {
  // Some ways of making a debug file or a dSYM keep the section.
  if (anchor_ == nullptr) return nullptr;
  if (const elf::File* file = anchor_->elf()) {
    const call_frames::Table table = elf::find_eh_frame(*file);
    if (table.size() == 0) return nullptr;
    return open_call_frames(processor_, table, elf::find_frame_search_table(*file), image_base_);
  }
  // PE keeps only eight letters of a loaded section's name, unless the file has a string table.
  for (const std::string_view name : {"__eh_frame", ".eh_frame", ".eh_fram"}) {
    const Section* section = anchor_->find_section(name);
    if (section == nullptr) continue;
    const call_frames::Table table(anchor_->contents(*section), section->address, call_frames::Flavour::eh_frame,
                                   anchor_->order(), anchor_->is_64());
    return open_call_frames(processor_, table, std::nullopt, image_base_);
  }
  return nullptr;
}

SourcePtr open_pdata_of(const Processor& processor, Bytes table, ImageBytes image) {
  if (processor.pe_table == TableKind::x64_pdata) return open_x64_pdata(processor, table, std::move(image));
  return processor.pe_table == TableKind::arm64_pdata ? open_arm64_pdata(table, std::move(image)) : nullptr;
}

SourcePtr ImageRules::open_pdata() const {
  const coff::File* file = files_.code != nullptr ? files_.code->coff() : nullptr;
  // A process may run the code of another processor through an emulator.
  if (file == nullptr || files_.code->arch().cpu() != processor_.cpu) return nullptr;
  const coff::Directory directory = file->directory(coff::directory::exceptions);
  const Bytes table =
      directory.size != 0 ? file->reader_at(directory.rva, ".pdata").read_bytes(directory.size) : Bytes();
  return open_pdata_of(processor_, table, image_bytes());
}

SourcePtr ImageRules::open_dumped() const {
  return files_.code == nullptr && files_.open_dumped_table ? files_.open_dumped_table(image_bytes()) : nullptr;
}

std::vector<const Binary*> ImageRules::debug_files() const {
  const Module* module = files_.module;
  if (module == nullptr) return {};
  // A debug file that has unwind rules and no other DWARF is kept only for its symbols.
  std::vector<const Binary*> files = module->dwarf_homes().symbol_holders();
  files.insert(files.begin(), {module->dwarf_homes().main(), &module->binary(), files_.code});
  std::erase(files, nullptr);
  return files;
}

SourcePtr ImageRules::open_debug_frame() const {
  for (const Binary* file : debug_files()) {
    const DebugSection* section = file->debug_sections().find(".debug_frame");
    if (section == nullptr) continue;
    const call_frames::Table table(section->bytes(), 0, call_frames::Flavour::debug_frame, file->order(),
                                   file->is_64());
    return open_call_frames(processor_, table, std::nullopt, image_base_);
  }
  return nullptr;
}

SourcePtr ImageRules::open_index() const {
  constexpr u32 arm_index_segment = 0x70000001;
  const elf::File* file = files_.code != nullptr ? files_.code->elf() : nullptr;
  const bool may_have_index = file != nullptr && processor_.elf_table == TableKind::arm_index;
  const elf::Segment* table = may_have_index ? file->find_segment(arm_index_segment) : nullptr;
  if (table == nullptr) return nullptr;
  u64 code_end = 0;
  for (const elf::Segment& segment : file->segments()) {
    if ((segment.flags & elf::pf::execute) != 0)
      code_end = std::max(code_end, segment.address + segment.file_size - image_base_);
  }
  std::vector<const Binary*> holders = debug_files();
  if (holders.empty()) holders.push_back(files_.code);
  std::vector<u64> starts;
  for (const Binary* holder : holders) {
    for (const Symbol& symbol : holder->symbols()) {
      if (symbol.kind == SymbolKind::function && symbol.section != Symbol::no_section)
        starts.push_back(symbol.address - image_base_);
    }
  }
  std::ranges::sort(starts);
  const u64 offset = table->address - image_base_;
  return open_arm_index({offset, offset + table->file_size}, image_bytes(), std::move(starts), code_end);
}

/// The one that names come from, if it has been opened for them.
const Binary* ImageRules::file_of_format(Format format, const Binary* (*find)(Search&)) const {
  if (files_.module == nullptr) return nullptr;
  for (const Home& home : files_.module->search().homes()) {
    if (home.file != nullptr && home.file->format() == format) return home.file;
  }
  return find(files_.module->search());
}

SourcePtr ImageRules::open_pdb() const {
  const bool may_have_frames = files_.format == Format::pe && processor_.pe_table == TableKind::x86_frame_data;
  const Binary* file = may_have_frames ? file_of_format(Format::pdb, find_pdb) : nullptr;
  return file != nullptr ? open_pdb_frames(pdb_file_of(*file), pdb_addresses_of(*file)) : nullptr;
}

SourcePtr ImageRules::open_breakpad() const {
  const Binary* file = file_of_format(Format::breakpad, find_breakpad_file);
  if (file == nullptr) return nullptr;
  return open_breakpad_rules(processor_, breakpad_file_of(*file),
                             breakpad_origin(*file, *anchor_).address - image_base_);
}

}  // namespace inspect::unwind
