// A weak default is replaced only by a global symbol of exactly its name. One that misses that is no error: it is
// collected, and the default runs.
#include <algorithm>
#include <cctype>
#include <map>

#include "link/image/examination.h"
#include "link/inputs/toolchain.h"
#include "link/tables/bounds.h"
#include "support/error.h"
#include "support/text.h"

namespace inspect::link {
namespace {

/// CMSIS ends an exception's name with `_Handler` and an interrupt's with `_IRQHandler`, which are easily mixed up.
std::string loose_spelling(std::string_view name) {
  std::string plain = to_lower(name);
  std::erase_if(plain, [](unsigned char letter) { return std::isalnum(letter) == 0; });
  replace_everywhere(plain, "irqhandler", "handler");
  return plain;
}

/// Whether the file has another name for the same code, as start-up files have for their default handler.
bool is_alias_in(const ObjectFile& object, std::string_view name) {
  const std::vector<Extent> extents = object.read_extents();
  const Extent& own = extents.at(std::ranges::find(object.symbols, name, &FileSymbol::name) - object.symbols.begin());
  return std::ranges::count_if(extents, [&](const Extent& other) {
           return other.section == own.section && other.offset == own.offset;
         }) > 1;
}

bool is_named_like_handler(std::string_view name) {
  const std::string lower = to_lower(name);
  return lower.ends_with("handler") || lower.ends_with("_isr") || lower.starts_with("isr_");
}

class HandlerCheck {
 public:
  explicit HandlerCheck(ImageExamination& exam) : exam_(exam), graph_(exam.graph) {}

  void run() {
    find_defaults();
    if (defaults_.empty()) return;
    for (const auto& [name, is_vector] : defaults_) {
      if (is_vector) vectors_by_spelling_[loose_spelling(name)] = name;
    }
    for (const LinkedFile& file : graph_.files) {
      if (file.object->kind == ObjectKind::library || is_toolchain_file(file.path)) continue;
      for (const FileSymbol& symbol : file.object->symbols) {
        if (symbol.definition == Definition::strong) examine_global(file, symbol);
        if (symbol.definition == Definition::weak && file.is_loaded() && !exam_.has_bitcode())
          examine_weak(file, symbol);
      }
      if (!vectors_by_spelling_.empty() && file.is_loaded() && !file.object->is_bitcode()) examine_statics(file);
    }
  }

 private:
  void find_defaults() {
    const std::vector<u32> vectors = live_vector_atoms(exam_);
    for (u32 index = 0; index < graph_.globals.size(); ++index) {
      const Global& global = graph_.globals[index];
      if (global.definition != Definition::weak || !exam_.collection.marks.is_read[index] || global.atom == none)
        continue;
      // An inline function is weak too, and is in a group.
      const Atom& atom = graph_.atoms[global.atom];
      const bool is_inline =
          exam_.link.format() == Format::elf ? atom.has(trait::grouped) : global.name.find("_Z") <= 1;
      if (atom.has(trait::code) && !is_inline) defaults_[global.name] = false;
    }
    for (const u32 table : vectors) {
      for (const Arrow arrow : graph_.arrows_from(table)) {
        const auto found = arrow.is_to_global ? defaults_.find(graph_.globals[arrow.target].name) : defaults_.end();
        if (found != defaults_.end()) found->second = true;
      }
    }
    if (exam_.has_bitcode()) find_defaults_in_bitcode(!vectors.empty());
  }

  /// The optimiser makes a default local, or folds it into its target, so only the bitcode still shows it.
  void find_defaults_in_bitcode(bool has_vectors) {
    for (const LinkedFile& file : graph_.files) {
      if (!file.is_loaded() || !file.object->is_bitcode()) continue;
      for (const FileSymbol& symbol : file.object->symbols) {
        if (symbol.definition != Definition::weak || symbol.name.starts_with("_Z")) continue;
        defaults_[symbol.name] |= has_vectors && is_named_like_handler(symbol.name);
      }
    }
    for (const LinkedFile& file : graph_.files) {
      if (!file.is_loaded() || file.object->kind == ObjectKind::library || file.is_from_lto) continue;
      for (const FileSymbol& symbol : file.object->symbols) {
        if (symbol.definition == Definition::strong) defaults_.erase(symbol.name);
      }
    }
  }

  bool is_unused(const LinkedFile& file, const FileSymbol& symbol) const {
    const u32 index = graph_.find(symbol.name);
    if (index == none || !file.is_loaded()) return !file.is_loaded();
    // No edges are known in bitcode, but another file's reference to it is.
    if (file.object->is_bitcode() && graph_.globals[index].is_required) return false;
    return !exam_.collection.marks.is_read[index] && graph_.globals[index].needed_by == none &&
           symbol.name != exam_.link.entry();
  }

  void examine_global(const LinkedFile& file, const FileSymbol& symbol) {
    if (const std::string_view plain = unscoped_function_name(symbol.name); !plain.empty()) {
      const std::string name = std::string(symbol.name.starts_with("__Z") ? "_" : "").append(plain);
      const auto found = defaults_.find(name);
      if (found != defaults_.end() && is_unused(file, symbol))
        add(ImageFault::handler_mangled, found->first, file, symbol.name);
    } else if (!vectors_by_spelling_.empty() && file.is_loaded() && !defaults_.contains(symbol.name)) {
      const auto found = vectors_by_spelling_.find(loose_spelling(symbol.name));
      if (found != vectors_by_spelling_.end() && is_unused(file, symbol))
        add(ImageFault::handler_misspelt, found->second, file, symbol.name);
    }
  }

  /// Of two weak definitions the first wins.
  void examine_weak(const LinkedFile& file, const FileSymbol& symbol) {
    const auto found = defaults_.find(symbol.name);
    if (found == defaults_.end() || !found->second) return;
    const LinkedFile& winner = graph_.files[graph_.globals[graph_.find(symbol.name)].file];
    if (&winner != &file && is_alias_in(*winner.object, symbol.name) && !is_alias_in(*file.object, symbol.name))
      add(ImageFault::handler_weak, found->first, file, symbol.name);
  }

  void examine_statics(const LinkedFile& file) {
    for (const Label& label : file.object->read_labels()) {
      const std::string_view plain = unscoped_function_name(label.name);
      const auto found = defaults_.find(plain.empty() ? label.name : plain);
      if (found == defaults_.end() || !found->second || file.is_from_lto) continue;
      if (std::ranges::count(file.object->symbols, label.name, &FileSymbol::name) == 0)
        add(ImageFault::handler_static, found->first, file, label.name);
    }
  }

  void add(ImageFault fault, std::string_view name, const LinkedFile& file, std::string_view meant) {
    if (!reported_.insert(name).second) return;
    ImageFinding finding{.fault = fault,
                         .is_problem = defaults_[name] && fault != ImageFault::handler_weak,
                         .symbol = std::string(name),
                         .other = readable(meant),
                         .file = file.name()};
    const bool is_cpp = !unscoped_function_name(meant).empty();
    Edits& edits = finding.fixes.emplace_back().edits;
    if (fault == ImageFault::handler_misspelt) edits.emplace_back(Change::rename, meant, name);
    if (fault == ImageFault::handler_static) edits.emplace_back(Change::remove_static, finding.other);
    if (fault == ImageFault::handler_weak) edits.emplace_back(Change::remove_weak, finding.other);
    if (is_cpp) edits.emplace_back(Change::declare_extern_c, finding.other);
    // The optimiser binds a default in bitcode before the linker could change it.
    if (fault != ImageFault::handler_static && finding.is_problem && file.is_loaded() && !exam_.has_bitcode()) {
      exam_.offer_flags(finding, {fmt::format("--defsym={}={}", name, meant)},
                        [&](const Binary& fixed) { return vectors_lead_to(fixed, meant); });
    }
    exam_.findings.push_back(std::move(finding));
  }

  /// Whether a word of a vector table holds the function's address, with or without the Thumb bit.
  bool vectors_lead_to(const Binary& image, std::string_view function) const {
    const Symbol* symbol = find_defined_symbol(image, function);
    return symbol != nullptr && std::ranges::any_of(live_vector_atoms(exam_), [&](u32 table) {
             const Section* section = image.find_section(exam_.link.output_of(table));
             for (Reader in(section != nullptr ? image.contents(*section) : Bytes(), image.order(), "a vector table");
                  in.remaining() >= 4;) {
               if ((in.read_u32() & ~1U) == symbol->address) return true;
             }
             return false;
           });
  }

  ImageExamination& exam_;
  const Graph& graph_;
  /// The weak functions that are in use, and whether each is in a vector table.
  std::map<std::string_view, bool> defaults_;
  /// Those in a vector table, by loose_spelling().
  std::map<std::string, std::string_view> vectors_by_spelling_;
  std::set<std::string_view> reported_;
};

}  // namespace

void check_handlers(ImageExamination& exam) {
  // What a library does not use itself, its clients may.
  if (exam.link.options.output == OutputKind::program) HandlerCheck(exam).run();
}

}  // namespace inspect::link
