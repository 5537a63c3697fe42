#include "link/script/script.h"

#include <cctype>
#include <utility>

#include "support/error.h"
#include "support/input_limits.h"
#include "support/name_set.h"
#include "support/text.h"

namespace inspect::link {
namespace {

constexpr auto sorts = name_set("SORT", starting("SORT_BY_"), "SORT_NONE", "REVERSE");

class ScriptParser {
 public:
  ScriptParser(Script& script, std::string_view text, std::string_view file, const TextSource& read)
      : script_(script), in_(text, file), read_(read) {}

  std::vector<Input> parse() {
    while (!in_.at_end()) statement(&ScriptParser::command);
    return std::move(inputs_);
  }

 private:
  /// Reads the rest of a statement that is particular to one level of the script.
  using Level = void (ScriptParser::*)();

  /// Consumes the next word if it is one of `keywords`.
  bool accept_keyword(std::initializer_list<NamePattern> keywords) {
    return accept_keyword(NameSet(keywords.begin(), keywords.size()));
  }

  bool accept_keyword(NameSet keywords) {
    Scanner ahead = in_;
    if (ahead.peek() == '"' || !is_among(ahead.symbol(), keywords)) return false;
    in_ = ahead;
    return true;
  }

  std::string argument() {
    in_.expect("(");
    std::string value(in_.word());
    in_.expect(")");
    return value;
  }

  std::vector<std::string> arguments() {
    std::vector<std::string> values;
    for (in_.expect("("); !in_.accept(")"); in_.accept(",")) values.emplace_back(in_.word());
    return values;
  }

  void block(Level level) {
    for (in_.expect("{"); !in_.accept("}");) statement(level);
  }

  /// What may stand at any level.
  void statement(Level level) {
    if (in_.accept(";") || in_.accept(",") || assignment(false)) return;
    if (accept_keyword({"INCLUDE"})) {
      include(level);
    } else if (accept_keyword({"ENTRY"})) {
      script_.entry = argument();
    } else if (const bool is_provided = accept_keyword({"PROVIDE", "PROVIDE_HIDDEN"});
               is_provided || accept_keyword({"HIDDEN"})) {
      in_.expect("(");
      if (!assignment(is_provided)) in_.fail_here("expected an assignment");
      in_.accept(";");
      in_.expect(")");
    } else if (accept_keyword({"ASSERT", "BYTE", "SHORT", "LONG", "QUAD", "SQUAD", "FILL"})) {
      in_.expect("(");
      expression({});
      if (in_.accept(",")) in_.word();
      in_.expect(")");
    } else {
      (this->*level)();
    }
  }

  void include(Level level) {
    const std::string file(in_.word());
    if (depth_ == limits::include_depth || ++included_ > limits::included_files)
      in_.fail_here("INCLUDE is nested too deeply");
    const std::string text = with_context(in_.place(), [&] { return read_(file); });
    const Scanner outer = std::exchange(in_, Scanner(text, file));
    for (++depth_; !in_.at_end();) statement(level);
    --depth_;
    in_ = outer;
  }

  bool assignment(bool is_provided) {
    Scanner ahead = in_;
    const std::string_view symbol = ahead.symbol();
    for (const std::string_view sign : {"=", "+=", "-=", "*=", "/=", "<<=", ">>=", "&=", "|=", "^="}) {
      if (symbol.empty() || !ahead.accept(sign)) continue;
      in_ = ahead;
      expression({.symbol = symbol == "." ? "" : std::string(symbol), .is_provided = is_provided});
      return true;
    }
    return false;
  }

  /// Notes the symbols that an expression reads.
  void expression(Assignment assignment) {
    assignment.place = in_.place();
    assignment.output = output_;
    is_aligning_ = false;
    for (size_t depth = 0;;) {
      const char next = in_.peek();
      if (in_.at_end() || next == ';' || next == '}' || (depth == 0 && (next == ')' || next == ','))) break;
      if (const std::string_view name = in_.symbol(); !name.empty()) {
        depth += operand(name, assignment);
      } else if (next != '"') {
        assignment.has_arithmetic |= next != '(' && next != ')' && next != '+' && next != ',';
        depth += next == '(' ? 1 : 0;
        depth -= next == ')' ? 1 : 0;
        in_.skip_character();
      }
    }
    if (!assignment.symbol.empty() || !assignment.reads.empty()) script_.assignments.push_back(std::move(assignment));
  }

  /// Returns how many brackets it left open.
  size_t operand(std::string_view name, Assignment& assignment) {
    const bool is_call = in_.peek() == '(';
    const bool is_number = std::isdigit(static_cast<u8>(name[0])) != 0;
    if (name == "." || (is_call && name == "ALIGN")) {
      assignment.position = static_cast<u32>(script_.placements.size());
      is_aligning_ |= is_call;
    } else if (is_number) {
      assignment.has_arithmetic |= !std::exchange(is_aligning_, false);
    } else if (is_call && is_among(name, {"ADDR", "SIZEOF"})) {
      std::string& section = name == "ADDR" ? assignment.address_of : assignment.size_of;
      assignment.has_arithmetic |= !section.empty();
      section = argument();
    } else if (is_call && is_among(name, {"ALIGNOF", "CONSTANT", "DEFINED", "LENGTH", "LOADADDR", "ORIGIN"})) {
      assignment.has_arithmetic |= !std::exchange(is_aligning_, false);
      std::string section = argument();
      if (name == "LOADADDR") script_.load_symbols.emplace(std::move(section), assignment.symbol);
    } else if (is_call && name == "SEGMENT_START") {
      in_.expect("(");
      in_.word();
      return 1;
    } else if (!is_call && name != "SIZEOF_HEADERS") {
      assignment.reads.emplace_back(name);
    }
    return 0;
  }

  void command() {
    const std::string_view name = in_.word();
    if (name == "SECTIONS" || name == "OVERWRITE_SECTIONS") {
      script_.has_layout |= name == "SECTIONS";
      block(&ScriptParser::output_section);
    } else if (name == "INSERT") {
      script_.is_inserted = true;
      in_.word();  // AFTER or BEFORE
      in_.word();
    } else if (is_among(name, {"INPUT", "GROUP", "STARTUP"})) {
      if (name == "GROUP") inputs_.push_back({Input::Kind::group_start});
      input_list();
      if (name == "GROUP") inputs_.push_back({Input::Kind::group_end});
    } else if (name == "EXTERN") {
      for (std::string& symbol : arguments()) script_.externs.push_back(std::move(symbol));
    } else if (name == "REGION_ALIAS") {
      const std::vector<std::string> names = arguments();
      if (names.size() == 2) script_.region_aliases[names[0]] = names[1];
    } else if (name == "OUTPUT") {
      script_.output = argument();
    } else if (name == "SEARCH_DIR") {
      script_.search_paths.push_back(argument());
    } else if (name == "VERSION") {
      in_.expect("{");
      script_.versions.read(in_);
      in_.expect("}");
    } else if (is_among(name, {"MEMORY", "PHDRS"})) {
      in_.skip_balanced('{', '}');
    } else if (is_among(name, {"OUTPUT_ARCH", "OUTPUT_FORMAT", starting("NOCROSSREFS"), "LD_FEATURE"})) {
      in_.skip_balanced('(', ')');
    } else if (!is_among(name, {"FORCE_COMMON_ALLOCATION", "INHIBIT_COMMON_ALLOCATION", "FORCE_GROUP_ALLOCATION"})) {
      in_.fail_here(fmt::format("the command {} is not modelled", name.substr(0, 40)));
    }
  }

  void input_list() {
    const auto add = [&](std::string_view name, bool is_as_needed) {
      const bool is_library = name.starts_with("-l");
      inputs_.push_back({is_library ? Input::Kind::library : Input::Kind::file,
                         std::string(name.substr(is_library ? 2 : 0)),
                         {.is_as_needed = is_as_needed}});
    };
    for (in_.expect("("); !in_.accept(")"); in_.accept(",")) {
      if (!accept_keyword({"AS_NEEDED"})) {
        add(in_.word(), false);
        continue;
      }
      for (const std::string& name : arguments()) add(name, true);
    }
  }

  void output_section() {
    const bool is_overlay = accept_keyword({"OVERLAY"});
    if (!is_overlay) name_output();
    if (output_ == "CLASS" && in_.peek() == '(') in_.fail_here("section classes are not modelled");
    // The address, type, load address and alignment.
    for (bool is_load_address = false; in_.peek() != '{';) {
      if (in_.at_end() || in_.peek() == ';' || in_.peek() == '}') in_.fail_here("expected an output section's `{`");
      const std::string_view word = in_.symbol();
      is_conditional_ |= word.starts_with("ONLY_IF_R");
      is_unloaded_ |= is_among(word, {"NOLOAD", "COPY", "DSECT", "INFO"});
      if (is_load_address && !word.empty()) script_.load_symbols.emplace(output_, word);
      is_load_address |= word == "AT";
      if (word.empty()) in_.skip_character();
    }
    block(is_overlay ? &ScriptParser::overlay_section : &ScriptParser::input_sections);
    output_trailer();
  }

  void overlay_section() {
    name_output();
    block(&ScriptParser::input_sections);
    output_trailer();
  }

  void name_output() {
    output_ = in_.word(":");
    script_.output_sections.try_emplace(output_, OutputSection{.place = in_.place()});
    is_conditional_ = is_unloaded_ = false;
  }

  /// `>RAM AT>FLASH :text =0x90`.
  void output_trailer() {
    const auto section = script_.output_sections.find(std::exchange(output_, ""));
    while (true) {
      const bool is_load_region = accept_keyword({"AT"});
      const bool is_region = in_.accept(">");
      if (!is_region && !is_load_region && !in_.accept(":") && !in_.accept("=")) return;
      if (in_.peek() == '(') {
        in_.skip_balanced('(', ')');
        continue;
      }
      const std::string_view name = in_.word(":=>");
      if (!is_region || section == script_.output_sections.end()) continue;
      const auto alias = script_.region_aliases.find(std::string(name));
      std::string& region = is_load_region ? section->second.load_region : section->second.region;
      region = alias != script_.region_aliases.end() ? alias->second : std::string(name);
    }
  }

  void input_sections() {
    if (accept_keyword({"CONSTRUCTORS", "CREATE_OBJECT_SYMBOLS", "LINKER_VERSION"})) return;
    if (accept_keyword({"ASCIZ"})) return void(in_.word());
    Placement placement{
        .output = output_, .is_conditional = is_conditional_, .is_unloaded = is_unloaded_, .place = in_.place()};
    const std::string_view text = in_.rest();
    placement.is_kept = accept_keyword({"KEEP"});
    if (placement.is_kept) in_.expect("(");
    if (accept_keyword({"INPUT_SECTION_FLAGS"})) {
      if (placement.is_kept) in_.fail_here("KEEP with INPUT_SECTION_FLAGS is not modelled");
      in_.skip_balanced('(', ')');
      placement.is_conditional = true;
    }
    const bool is_sorted = accept_keyword(sorts) && in_.accept("(");
    if (accept_keyword({"EXCLUDE_FILE"})) placement.excluded_files = arguments();
    placement.file = in_.word();
    if (is_sorted) in_.expect(")");
    placement.sections = {{"*"}};
    if (in_.accept("(")) read_section_patterns(placement);
    if (placement.is_kept) in_.expect(")");
    placement.start = {std::string(in_.file()), text.size()};
    placement.end = {std::string(in_.file()), in_.rest().size()};
    placement.text = join(split_lines(text.substr(0, text.size() - in_.rest().size())), " ");
    if (placement.file != "CONSTRUCTORS") script_.placements.push_back(std::move(placement));
  }

  /// Reads up to the bracket that closes the list. Sorts may nest, so their brackets are counted.
  void read_section_patterns(Placement& placement) {
    std::vector<SectionPattern> patterns;
    Globs excluded;
    for (size_t depth = 1; depth > 0;) {
      if (in_.accept(",")) continue;
      const bool sorts_by_name = accept_keyword({"SORT", "SORT_BY_NAME", "SORT_BY_INIT_PRIORITY"});
      placement.is_sorted |= sorts_by_name;
      if (!sorts_by_name && in_.accept(")")) {
        --depth;
      } else if (sorts_by_name || accept_keyword(sorts)) {
        in_.expect("(");
        ++depth;
      } else if (accept_keyword({"EXCLUDE_FILE"})) {
        excluded = arguments();
      } else {
        patterns.push_back({std::string(in_.word()), std::exchange(excluded, {})});
      }
    }
    placement.sections = std::move(patterns);
  }

  Script& script_;
  Scanner in_;
  const TextSource& read_;
  std::vector<Input> inputs_;
  std::string output_;
  bool is_conditional_ = false;
  bool is_unloaded_ = false;
  /// The next constant is ALIGN's, and no offset.
  bool is_aligning_ = false;
  unsigned depth_ = 0;
  unsigned included_ = 0;
};

}  // namespace

std::vector<Input> Script::read(std::string_view text, std::string_view file, const TextSource& read) {
  return ScriptParser(*this, text, file, read).parse();
}

}  // namespace inspect::link
