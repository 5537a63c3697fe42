#include "shipping/symbol_file.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "debuginfo/breakpad/lookup.h"
#include "debuginfo/dwarf/source.h"
#include "demangle/demangle.h"
#include "locate/file_keys.h"
#include "object/breakpad_binary.h"
#include "object/index_binary.h"
#include "shipping/symbol_records.h"
#include "support/parallel.h"
#include "support/path.h"
#include "support/text.h"
#include "unwind/stack_records.h"

namespace inspect::shipping {
namespace {

std::string_view breakpad_system(const Binary& binary) {
  return binary.image_format() == Format::macho ? "mac" : binary.image_format() == Format::elf ? "Linux" : "windows";
}

std::string breakpad_arch(const Binary& binary) {
  if (binary.image_format() == Format::macho && binary.arch().cpu() != Cpu::x86) return binary.arch().name();
  const std::string_view width = binary.is_64() ? "64" : "";
  switch (binary.arch().cpu()) {
    case Cpu::x86: return "x86";
    case Cpu::x86_64: return "x86_64";
    case Cpu::arm: return "arm";
    case Cpu::arm64: return "arm64";
    case Cpu::mips: return fmt::format("mips{}", width);
    case Cpu::ppc: return fmt::format("ppc{}", width);
    case Cpu::riscv: return fmt::format("riscv{}", width);
    default: return binary.arch().name();
  }
}

/// The number has no `0x`, and a space follows it.
void add_field(std::string& out, u64 value, int base) {
  std::array<char, 24> digits{};
  char* end = std::to_chars(digits.data(), digits.data() + digits.size() - 1, value, base).ptr;
  *end++ = ' ';
  out.append(digits.data(), end);
}

void add_hex_field(std::string& out, u64 value) { add_field(out, value, 16); }
void add_decimal_field(std::string& out, u64 value) { add_field(out, value, 10); }

/// Ends the record.
void add_last_text(std::string& out, std::string_view text) {
  append_printable(out, trim(text).empty() ? breakpad::omitted_name : text);
  out += '\n';
}

void add_readable_name(std::string& out, const RecordText& name) {
  const std::optional<std::string> readable = name.is_mangled ? demangle(name.text) : std::nullopt;
  add_last_text(out, readable ? *readable : name.text);
}

class SymbolFileWriter {
 public:
  SymbolFileWriter(const Module& module, unsigned threads, const std::function<void(Bytes)>& sink)
      : module_(module),
        base_(module.binary().image_base()),
        threads_(threads),
        sink_(sink),
        records_(module, threads) {}

  SymbolFileSummary write(std::string_view name) {
    summary_.damage = records_.damage;
    number_texts();
    write_header(name);
    write_each(files_.size(), [&](size_t index, std::string& out) {
      out += "FILE ";
      add_decimal_field(out, index);
      add_last_text(out, module_.search().remap(files_[index]->text));
    });
    write_each(origins_.size(), [&](size_t index, std::string& out) {
      out += "INLINE_ORIGIN ";
      add_decimal_field(out, index);
      add_readable_name(out, *origins_[index]);
    });
    write_each(functions_.size(), [&](size_t index, std::string& out) { add_function(functions_[index], out); });
    write_each(functions_.size(), [&](size_t index, std::string& out) {
      if (is_public(functions_[index])) add_head("PUBLIC", functions_[index], false, out);
    });
    write_unwind_rules();
    return summary_;
  }

 private:
  /// Records that follow one another and are one function, which the sweep's shares may have cut.
  using Function = std::span<const FunctionRecord>;

  static bool is_public(Function function) {
    return std::ranges::all_of(function, [](const FunctionRecord& piece) { return piece.lines.empty(); });
  }

  /// Texts are numbered in the order of their first use, so that the file does not depend on the threads.
  void number_texts() {
    const auto number = [](RecordText* text, std::vector<const RecordText*>& list) {
      if (text == nullptr || text->number != RecordText::unnumbered) return;
      text->number = static_cast<u32>(list.size());
      list.push_back(text);
    };
    for (const FunctionRecord& piece : records_.functions) {
      const FunctionRecord* last = functions_.empty() ? nullptr : &functions_.back().back();
      if (last != nullptr && last->range.end == piece.range.begin && last->name == piece.name &&
          last->start == piece.start) {
        functions_.back() = {functions_.back().data(), &piece + 1};
      } else {
        functions_.emplace_back(&piece, 1);
      }
      for (const LineRecord& line : piece.lines) number(line.file, files_);
      for (const InlineRecord& call : piece.calls) {
        number(call.file, files_);
        number(call.origin, origins_);
      }
      summary_.lines += piece.lines.size();
      summary_.inlined_calls += piece.calls.size();
    }
    summary_.public_symbols = static_cast<u64>(std::ranges::count_if(functions_, is_public));
    summary_.functions = functions_.size() - summary_.public_symbols;
  }

  void write_header(std::string_view name) {
    const Binary& binary = module_.binary();
    const Identity identity = binary.identity() ? binary.identity() : text_hash_of(binary);
    if (!identity)
      module_.search().warn(
          fmt::format("{} has no identity, so no minidump will match its symbol file", binary.name()));
    summary_.id = breakpad_id(identity);
    std::string out =
        fmt::format("MODULE {} {} {} ", breakpad_system(binary), printable(breakpad_arch(binary)), summary_.id);
    add_last_text(out, name);
    if (identity.kind == Identity::Kind::build_id) {
      out += fmt::format("INFO CODE_ID {}\n", to_upper(identity.digits));
    } else if (const ImageNames names = image_names_of(binary); names.image_size != 0) {
      out += fmt::format("INFO CODE_ID {:08X}{:x} ", names.timestamp, names.image_size);
      add_last_text(out, names.file);
    }
    sink_(as_bytes(out));
  }

  void write_unwind_rules() {
    const Problems left_out = unwind::write_stack_records(module_, [&](std::string_view lines) {
      summary_.stack_records += static_cast<u64>(std::ranges::count(lines, '\n'));
      sink_(as_bytes(lines));
    });
    for (const std::string& problem : left_out) module_.search().warn(problem);
  }

  /// Formats on every thread, and keeps only a few batches' text at a time.
  template <typename Add>
  void write_each(size_t count, const Add& add) const {
    constexpr size_t batch_size = 128;
    std::vector<std::string> texts(size_t{16} * threads_);
    for (size_t first = 0; first < count; first += texts.size() * batch_size) {
      const size_t batches = std::min(texts.size(), (count - first + batch_size - 1) / batch_size);
      parallel_for(batches, threads_, [&](size_t batch, unsigned /*worker*/) {
        const size_t begin = first + batch * batch_size;
        std::string text = std::move(texts[batch]);
        text.clear();
        for (size_t index = begin; index < std::min(count, begin + batch_size); ++index) add(index, text);
        texts[batch] = std::move(text);
      });
      for (size_t batch = 0; batch < batches; ++batch) sink_(as_bytes(texts[batch]));
    }
  }

  void add_head(std::string_view kind, Function function, bool has_size, std::string& out) const {
    const FunctionRecord& first = function.front();
    out += kind;
    out += first.is_folded ? " m " : " ";
    add_hex_field(out, first.range.begin - base_);
    if (has_size) add_hex_field(out, function.back().range.end - first.range.begin);
    add_hex_field(out, 0);  // STACK WIN records give the size of the parameters, where that matters.
    add_readable_name(out, *first.name);
  }

  void add_extent(const FunctionRecord& piece, Extent extent, std::string& out) const {
    add_hex_field(out, piece.range.begin - base_ + extent.begin);
    add_hex_field(out, extent.end - extent.begin);
  }

  void add_calls(const FunctionRecord& piece, std::string& out) const {
    auto extent = piece.call_extents.begin();
    for (const InlineRecord& call : piece.calls) {
      out += "INLINE ";
      add_decimal_field(out, call.depth);
      add_decimal_field(out, call.line);
      if (call.file != nullptr) add_decimal_field(out, call.file->number);
      if (call.file == nullptr) out += "-1 ";
      add_decimal_field(out, call.origin->number);
      for (u32 count = 0; count < call.extent_count; ++count) add_extent(piece, *extent++, out);
      out.back() = '\n';
    }
  }

  /// A public symbol gets a FUNC record too. PUBLIC has no size, so it would lend its name to the unnamed code after
  /// it.
  void add_function(Function function, std::string& out) const {
    add_head("FUNC", function, true, out);
    for (const FunctionRecord& piece : function) add_calls(piece, out);
    for (const FunctionRecord& piece : function) {
      for (const LineRecord& line : piece.lines) {
        add_extent(piece, line.extent, out);
        add_decimal_field(out, line.line);
        add_decimal_field(out, line.file->number);
        out.back() = '\n';
      }
    }
  }

  const Module& module_;
  u64 base_;
  unsigned threads_;
  const std::function<void(Bytes)>& sink_;
  SymbolRecords records_;
  std::vector<Function> functions_;
  std::vector<const RecordText*> files_;
  std::vector<const RecordText*> origins_;
  SymbolFileSummary summary_;
};

}  // namespace

std::string symbol_file_name(const Binary& binary) {
  if (const std::string_view soname = base_name(soname_of(binary)); !soname.empty()) return std::string(soname);
  const ImageNames names = image_names_of(binary);
  return names.pdb.empty() ? names.file : names.pdb;
}

void unpack_dwarf(const Module& module, unsigned threads) {
  if (const Binary* holder = module.dwarf_homes().main())
    dwarf::unpack_ahead(holder->debug_sections(), threads, [&] { module.symbols().named("main"); });
}

SymbolFileSummary write_symbol_file(const Module& module, std::string_view name, unsigned threads,
                                    const std::function<void(Bytes)>& sink) {
  const FileKind kind = module.binary().kind();
  if (kind == FileKind::object || kind == FileKind::core)
    fail(ReasonCode::unsupported, "a symbol file describes a linked image, and this is another kind of file ({})",
         module.binary().describe());
  return SymbolFileWriter(module, threads, sink).write(name);
}

}  // namespace inspect::shipping
