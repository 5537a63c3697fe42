#include "debuginfo/pdb/compiland.h"

#include <algorithm>

namespace inspect::pdb {
namespace {

/// A record that opens a scope starts with the offsets of its parent and of the record that closes it.
Reader take_scope(Reader& symbols, Reader& body) {
  body.skip(4);
  const u32 end = body.read_u32();
  if (end < symbols.offset()) body.fail_here("a function ends before it starts");
  return symbols.take(end - symbols.offset());
}

}  // namespace

Variable read_variable(Reader body) {
  const u32 type = body.read_u32();
  const Place start = read_place(body);
  return {start, body.read_string(), type};
}

Compiland::Compiland(const File& file, const CompilandEntry& entry, Arena& arena)
    : file_(file), symbol_bytes_(entry.symbols().read_all()), line_bytes_(entry.lines().read_all()) {
  index_symbols(arena);
  index_subsections();
  parts_.sort();
  line_tables_.sort();
}

Reader Compiland::symbols() const {
  constexpr u32 c13_signature = 4;
  Reader in = symbol_bytes_.reader();
  if (!in.at_end() && in.read_u32() != c13_signature) in.fail_here("the symbols are not in CodeView's C13 format");
  return in;
}

void Compiland::index_symbols(Arena& arena) {
  for (Reader in = symbols(); !in.at_end();) {
    auto [kind, body] = read_record(in);
    const bool is_global = kind == sym::global_procedure || kind == sym::global_procedure_id;
    if (is_global || kind == sym::local_procedure || kind == sym::local_procedure_id) {
      const Reader inner_symbols = take_scope(in, body);
      body.skip(4);
      const u32 size = body.read_u32();
      body.skip(12);  // the bounds of its body, and its type
      Function& function = add_function({read_place(body), size});
      body.skip(1);
      function.name = arena.copy(body.read_string());
      function.is_global = is_global;
      function.scope = Scope::of(inner_symbols);
    } else if (kind == sym::thunk) {
      body.skip(12);
      Function& function = add_function({read_place(body), body.read_u16()});
      body.skip(1);
      function.name = body.read_string();
      function.is_global = true;
    } else if (kind == sym::trampoline) {
      const Reader fields(body.rest(), ByteOrder::little, "a trampoline");
      add_function({{fields.at(12).read_u16(), fields.at(4).read_u32()}, fields.at(2).read_u16()}).jumps_to =
          Place{fields.at(14).read_u16(), fields.at(8).read_u32()};
    } else if (kind == sym::separated_code) {
      add_separated_code(body);
    } else if (kind == sym::compiler) {
      is_c_ = body.read_u8() == 0;
    }
  }
}

Function& Compiland::add_function(Extent extent) {
  Function& function = functions_.emplace_back();
  function.start = extent.start;
  parts_.add({extent, &function, 0});
  return function;
}

/// Separated code follows its procedure, and inline sites refer to it by its number in that order.
void Compiland::add_separated_code(Reader body) {
  if (functions_.empty()) return;
  const Reader fields(body.rest(), ByteOrder::little, "separated code");
  const Extent extent{{fields.at(24).read_u16(), fields.at(16).read_u32()}, fields.at(8).read_u32()};
  const Place parent{fields.at(26).read_u16(), fields.at(20).read_u32()};
  Function& function = functions_.back();
  if (parent == function.start) parts_.add({extent, &function, ++function.separated_count});
}

void Compiland::index_subsections() {
  line_tables_.reserve(parts_.all().size());
  for (Reader in = line_bytes_.reader(); !in.at_end();) {
    const u32 kind = in.read_u32();
    const Reader body = subsection_reader(in.read_bytes(in.read_u32()));
    skip_padding(in);
    switch (kind) {
      case subsection::lines: line_tables_.add(LineTable(body.rest())); break;
      case subsection::file_checksums: checksums_ = body; break;
      case subsection::inlinee_lines: inlinee_tables_.push_back(body); break;
      case subsection::imports: imports_ = body; break;
      case subsection::exports: exports_ = body; break;
      default: break;
    }
  }
}

std::vector<Compiland::InlineeStart> Compiland::read_inlinee_starts() const {
  std::vector<InlineeStart> starts;
  for (Reader in : inlinee_tables_) {
    const bool lists_more_files = in.read_u32() == 1;
    while (!in.at_end()) {
      starts.push_back({in.read_u32(), {in.read_u32(), in.read_u32()}});
      if (lists_more_files) in.take_records(in.read_u32(), 4);
    }
  }
  std::ranges::stable_sort(starts, {}, &InlineeStart::id);
  return starts;
}

std::optional<SourceLine> Compiland::inlinee_start(u32 id) const {
  const auto& starts = inlinee_starts_.get([&] { return read_inlinee_starts(); });
  const auto found = std::ranges::lower_bound(starts, id, {}, &InlineeStart::id);
  return found != starts.end() && found->id == id ? std::optional(found->line) : std::nullopt;
}

std::string_view Compiland::file_name(u32 file) const { return file_.string_at(checksums_.at(file).read_u32()); }

void Compiland::list_files(bool needs_evidence, const SourceRecordSink& sink) const {
  // CodeView numbers these from 1.
  constexpr DigestKind kinds[] = {DigestKind::md5, DigestKind::sha1, DigestKind::sha256};
  for (Reader in = checksums_; !in.at_end(); skip_padding(in)) {
    SourceRecord record{.path = file_.string_at(in.read_u32())};
    const u8 size = in.read_u8();
    const u8 kind = in.read_u8();
    const Bytes checksum = in.read_bytes(size);
    if (kind >= 1 && kind <= std::size(kinds)) {
      record.kind = kinds[kind - 1];
      record.checksum = checksum;
    }
    if (!needs_evidence || record.has_evidence()) sink(record);
  }
}

/// The ID holds the number of a list of imports, and a position in that list.
ImportedId Compiland::imported(u32 id) const {
  Reader in = imports_;
  for (u32 list = id >> 20 & 0x7ff; list > 0; --list) {
    in.skip(4);
    in.take_records(in.read_u32(), 4);
  }
  const std::string_view compiland = file_.string_at(in.read_u32());
  Reader ids = in.take_records(in.read_u32(), 4);
  ids.take_records(id & 0xfffff, 4);
  return {compiland, ids.read_u32()};
}

u32 Compiland::exported(u32 id) const {
  const u64 count = exports_.remaining() / 8;
  const u64 index = count_before(count, [&](u64 tried) { return exports_.at(8 * tried).read_u32() < id; });
  return index < count && exports_.at(8 * index).read_u32() == id ? exports_.at(8 * index + 4).read_u32() : 0;
}

const std::vector<Variable>& Compiland::variables() const {
  return variables_.get([&] {
    std::vector<Variable> variables;
    for (Reader in = symbols(); !in.at_end();) {
      const auto [kind, body] = read_record(in);
      if (kind == sym::local_data || kind == sym::global_data) variables.push_back(read_variable(body));
    }
    std::ranges::stable_sort(variables, {}, &Variable::start);
    return variables;
  });
}

}  // namespace inspect::pdb
