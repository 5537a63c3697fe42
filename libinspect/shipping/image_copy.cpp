#include "shipping/image_copy.h"

#include <algorithm>

#include "debuginfo/stabs/stab.h"
#include "formats/macho/symbols.h"
#include "shipping/code_signature.h"
#include "shipping/copy_check.h"
#include "shipping/linkedit.h"

namespace inspect::shipping {
namespace {

constexpr u64 signature_alignment = 16, signature_command_size = 16;

bool has_debug_map(const macho::File& image) {
  const macho::SymbolTable symbols(image);
  for (u64 index = 0; index < symbols.size(); ++index) {
    if (symbols[index].type == stabs::n::oso) return true;
  }
  return false;
}

class ImageRewriter {
 public:
  ImageRewriter(const macho::File& image, std::span<const DwarfSection> sections)
      : image_(image),
        layout_(image.header()),
        sections_(sections),
        tables_(list_linkedit_tables(image)),
        old_linkedit_(check_layout(image)),
        old_dwarf_(image.find_segment("__DWARF")),
        signature_(table_of_kind(tables_, TableKind::signature)) {
    for (const macho::LoadCommand& command : image.commands())
      commands_.emplace_back(command.bytes.begin(), command.bytes.end());
  }

  ImageCopy run() {
    const Bytes old_signature = contents_of(image_, signature_);
    const SignatureFate fate = signature_.kind != TableKind::signature ? SignatureFate::none
                               : can_resign(old_signature)             ? SignatureFate::made_again
                                                                       : SignatureFate::removed;
    writer_.add(image_.bytes().first(old_dwarf_ != nullptr && old_dwarf_->file_size != 0 ? old_dwarf_->offset
                                                                                         : old_linkedit_.offset));
    writer_.pad_to(macho_page_size);
    const u64 dwarf_offset = out_.size();
    for (const DwarfSection& section : sections_) writer_.add(section.bytes());
    writer_.pad_to(macho_page_size);

    const u64 linkedit_offset = out_.size();
    if (has_debug_map(image_)) remove_debug_map();
    add_tables();
    u64 end = out_.size();
    if (fate == SignatureFate::made_again) {
      writer_.pad_to(signature_alignment);
      end = out_.size() + align_up(resigned_size(old_signature, out_.size()), signature_alignment);
      set_field(signature_.command, signature_.field, out_.size());
      set_field(signature_.command, signature_.field + 4, end - out_.size());
    }
    const u64 image_end = place_linkedit(linkedit_offset, end - linkedit_offset);
    place_dwarf(dwarf_offset, image_end);
    if (fate == SignatureFate::removed) commands_[signature_.command].clear();
    // codesign will need the room of the command that went.
    write_commands(fate == SignatureFate::removed ? signature_command_size : 0);
    if (fate == SignatureFate::made_again) writer_.add(resign(old_signature, out_));
    out_.resize(end);
    return {std::move(out_), fate};
  }

 private:
  void set_field(size_t command, u64 field, u64 value, unsigned size = 4) {
    RecordWriter(commands_[command], image_.header()).set(field, value, size);
  }

  size_t command_of_segment(std::string_view name) const {
    const auto is_it = [&](const macho::LoadCommand& command) { return segment_name(image_, command) == name; };
    return static_cast<size_t>(std::ranges::find_if(image_.commands(), is_it) - image_.commands().begin());
  }

  void remove_debug_map() {
    plain_ = without_stabs(image_, tables_);
    const LinkeditTable strings = table_of_kind(tables_, TableKind::strings);
    // Whatever follows the strings keeps its alignment.
    while ((plain_->strings.size() - strings.size) % layout_.word != 0) plain_->strings.push_back(0);
    set_field(strings.command, 12, plain_->new_indexes.back());
    set_field(strings.command, 20, plain_->strings.size());

    const LinkeditTable indirect = table_of_kind(tables_, TableKind::indirect_symbols);
    if (indirect.kind != TableKind::indirect_symbols) return;
    // The local, defined and undefined symbols are each a first index and a count.
    for (const u64 field : {8, 16, 24}) {
      Reader in = image_.reader(image_.commands()[indirect.command].bytes, "LC_DYSYMTAB").at(field);
      const u64 first = in.read_u32();
      const u64 end = first + in.read_u32();
      set_field(indirect.command, field, new_index(first));
      set_field(indirect.command, field + 4, new_index(end) - new_index(first));
    }
  }

  u32 new_index(u64 old) const {
    if (old >= plain_->new_indexes.size()) fail("symbol {} is named, and the table is shorter", old);
    return plain_->new_indexes[old];
  }

  void add_indirect_symbols(Reader in) {
    constexpr u32 local_or_absolute = 0xc0000000;
    while (!in.at_end()) {
      const u32 index = in.read_u32();
      writer_.add_u32((index & local_or_absolute) != 0 ? index : new_index(index));
    }
  }

  /// The second word is bit fields, whose order follows that of the bytes.
  void add_external_relocations(Reader in) {
    const bool is_big = in.order() == ByteOrder::big;
    const u32 shift = is_big ? 8 : 0, index_mask = 0xffffffU << shift, is_external = is_big ? 1 << 4 : 1 << 27;
    while (!in.at_end()) {
      writer_.add(in.read_bytes(4));
      const u32 word = in.read_u32();
      writer_.add_u32(
          (word & is_external) == 0 ? word : (word & ~index_mask) | new_index((word & index_mask) >> shift) << shift);
    }
  }

  void add_table(const LinkeditTable& table) {
    const Bytes old = contents_of(image_, table);
    switch (plain_ ? table.kind : TableKind::other) {
      case TableKind::symbols: return writer_.add(plain_->records);
      case TableKind::strings: return writer_.add(plain_->strings);
      case TableKind::indirect_symbols: return add_indirect_symbols(image_.reader(old, "indirect symbols"));
      case TableKind::external_relocations: return add_external_relocations(image_.reader(old, "external relocations"));
      default: return writer_.add(old);
    }
  }

  /// The tables keep their order and the padding between them, as Apple's strip and codesign insist on both.
  void add_tables() {
    std::vector<LinkeditTable> tables = tables_;
    std::erase_if(tables, [&](const LinkeditTable& table) {
      return table.kind == TableKind::signature || table.offset < old_linkedit_.offset;
    });
    std::ranges::stable_sort(tables, {},
                             [](const LinkeditTable& table) { return std::pair(table.offset, table.size); });
    u64 copied_end = old_linkedit_.offset;
    for (const LinkeditTable& table : tables) {
      if (table.size != 0) {
        writer_.add(image_.bytes().subspan(copied_end, table.offset - copied_end));
        copied_end = table.offset + table.size;
      }
      set_field(table.command, table.field, out_.size(), table.field_size);
      add_table(table);
    }
  }

  /// Returns the first address after the image.
  u64 place_linkedit(u64 offset, u64 size) {
    const u64 memory_size = std::max(old_linkedit_.memory_size, align_up(size, macho_page_size));
    RecordWriter command(commands_[command_of_segment("__LINKEDIT")], image_.header());
    command.set_word(layout_.segment_offset, offset);
    command.set_word(layout_.segment_file_size, size);
    if (size > old_linkedit_.memory_size) command.set_word(layout_.segment_memory_size, memory_size);
    return align_up(old_linkedit_.address + memory_size, macho_page_size);
  }

  /// A new command comes last and has address 0. No segment or section changes its number that way, which fixups and
  /// symbols rely on, and dyld maps no later segment that is at a library's own start.
  void place_dwarf(u64 offset, u64 image_end) {
    const macho::Segment segment{.address = old_dwarf_ != nullptr ? old_dwarf_->address : 0,
                                 .offset = offset,
                                 .file_size = total_size(sections_)};
    commands_.resize(commands_.size() + (old_dwarf_ == nullptr ? 1 : 0));
    commands_[command_of_segment("__DWARF")] =
        dwarf_segment_command(image_.header(), segment, segment.address != 0 ? segment.address : image_end, sections_);
  }

  void write_commands(u64 spare) {
    std::erase_if(commands_, [](const Buffer& command) { return command.empty(); });
    Buffer head = header_with_commands(image_, image_.header().file_type, commands_);
    const u64 old_size = end_of_commands(image_);
    const u64 room = start_of_contents(image_);
    if (head.size() + spare > room) {
      const u64 needed = head.size() + spare - old_size;
      fail(
          ReasonCode::unsupported,
          "the load command for __DWARF needs {} bytes, and the header has room for {}; link with -Wl,-headerpad,{:#x}",
          needed, room - old_size, align_up(needed + signature_command_size, 0x1000));
    }
    head.resize(std::max<u64>(head.size(), old_size));
    std::ranges::copy(head, out_.begin());
  }

  const macho::File& image_;
  RecordLayout layout_;
  std::span<const DwarfSection> sections_;
  std::vector<LinkeditTable> tables_;
  const macho::Segment& old_linkedit_;
  const macho::Segment* old_dwarf_;
  LinkeditTable signature_;
  /// In the order of the image's own.
  std::vector<Buffer> commands_;
  /// Set if the debug map is being removed.
  std::optional<PlainSymbols> plain_;
  Buffer out_;
  RecordWriter writer_{out_, image_.header()};
};

}  // namespace

ImageCopy copy_with_dwarf(const macho::File& image, std::span<const DwarfSection> sections) {
  return ImageRewriter(image, sections).run();
}

}  // namespace inspect::shipping
