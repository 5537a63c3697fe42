#include "cli/parser.h"

#include <CLI/CLI.hpp>
#include <utility>

#include "cli/advice.h"
#include "cli/output.h"
#include "support/error.h"
#include "support/text.h"

namespace xinspect {

using namespace inspect;

namespace {

/// CLI11 reads an operand written `[a,b]` as two. It sees such words with a NUL after them, which no argument can hold.
std::string shielded(const std::string& word) { return word.starts_with('[') ? word + '\0' : word; }

std::string unshielded(const std::string& word) { return word.substr(0, word.find('\0')); }

std::vector<std::string> flags_that_could_be_added(const CLI::App& app) {
  const auto was_given = [](const CLI::Option* option) { return option->count() > 0; };
  std::vector<std::string> flags;
  for (const CLI::Option* option : app.get_options()) {
    if (was_given(option) || std::ranges::any_of(option->get_excludes(), was_given)) continue;
    for (const std::string& name : option->get_lnames()) flags.push_back("--" + name);
  }
  return flags;
}

}  // namespace

Parser::Parser(std::string_view subcommand, std::string_view example)
    : app_(std::make_unique<CLI::App>(std::string(find_subcommand(subcommand.substr(0, subcommand.find(' ')))->summary),
                                      fmt::format("xinspect {}", subcommand))),
      example_(example) {
  // On Windows CLI11 would take a path that starts with a slash for a flag.
  app_->allow_windows_style_options(false);
  app_->set_help_flag("-h,--help", "Print this help");
}

Parser::~Parser() = default;

void Parser::flag(const std::string& names, bool& target, const std::string& help) {
  app_->add_flag(names, target, help);
}

void Parser::text(const std::string& names, const std::string& value_name, std::string& target,
                  const std::string& help) {
  app_->add_option(names, target, help)->option_text(value_name);
}

void Parser::repeated(const std::string& names, const std::string& value_name, std::vector<std::string>& target,
                      const std::string& help) {
  // Each use takes one value. CLI11's own lists would swallow operands.
  app_->add_option_function<std::string>(
          names, [&target](const std::string& value) { target.push_back(value); }, help)
      ->option_text(value_name)
      ->trigger_on_parse();
}

void Parser::choice(const std::string& names, const std::vector<std::string>& choices, std::string& target,
                    const std::string& help) {
  const auto store = [&target, names, choices](const std::string& value) {
    target = to_lower(value);
    if (std::ranges::find(choices, target) != choices.end()) return;
    throw CLI::ValidationError(names, fmt::format("{} is not one of {}", value, join(choices, ", ")));
  };
  app_->add_option_function<std::string>(names, store, help)->option_text(join(choices, "|"));
}

void Parser::number(const std::string& names, unsigned& target, unsigned lowest, unsigned highest,
                    const std::string& help) {
  const auto store = [&target, names, lowest, highest](const std::string& value) {
    const auto parsed = parse_decimal(value);
    if (!parsed || *parsed < lowest || *parsed > highest) {
      throw CLI::ValidationError(names, fmt::format("{} is not a number from {} to {}", value, lowest, highest));
    }
    target = static_cast<unsigned>(*parsed);
  };
  app_->add_option_function<std::string>(names, store, help)->option_text("N");
}

void Parser::hex(const std::string& names, const std::string& value_name, std::optional<std::uint64_t>& target,
                 const std::string& help) {
  const auto store = [&target, names](const std::string& value) {
    target = parse_hex(value);
    if (!target) throw CLI::ValidationError(names, value + " is not a hex number");
  };
  app_->add_option_function<std::string>(names, store, help)->option_text(value_name);
}

void Parser::operands(const std::string& name, std::vector<std::string>& target, bool is_required,
                      const std::string& help) {
  app_->add_option(name, target, help)->required(is_required);
  if (forms_.empty()) usage({fmt::format(fmt::runtime(is_required ? "[OPTIONS] {}..." : "[OPTIONS] [{}...]"), name)});
}

void Parser::usage(std::vector<std::string> forms) { forms_ = std::move(forms); }

void Parser::summary(std::string_view text) { app_->description(std::string(text)); }

void Parser::exclusive(const std::vector<std::string>& names) {
  for (size_t later = 1; later < names.size(); ++later) {
    for (size_t earlier = 0; earlier < later; ++earlier) {
      app_->get_option(names[later])->excludes(app_->get_option(names[earlier]));
    }
  }
}

/// CLI11's own help differs from one release to the next, and shows its internal notes on each option.
void Parser::print_help() const {
  constexpr size_t column = 28;
  print("{}", app_->get_description());
  for (const std::string& form : forms_)
    print("{:<7}{} {}", &form == forms_.data() ? "Usage:" : "", app_->get_name(), form);
  print("");
  for (const CLI::Option* option : app_->get_options()) {
    if (option->get_positional()) print("Operands: {}", option->get_description());
  }
  print("");
  print("Options:");
  for (const CLI::Option* option : app_->get_options()) {
    if (option->get_positional()) continue;
    std::vector<std::string> names;
    for (const std::string& name : option->get_snames()) names.push_back("-" + name);
    for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
    std::string label = fmt::format("{} {}", join(names, ","), option->get_option_text());
    if (label.size() >= column) print("  {}", std::exchange(label, ""));
    print("  {:<{}}{}", label, column, option->get_description());
  }
  print("");
  print("Example: {}", example_);
}

bool Parser::parse(const Arguments& arguments) {
  Arguments words;
  std::ranges::transform(arguments.rbegin(), arguments.rend(), back_inserter(words), shielded);
  for (CLI::Option* option : app_->get_options()) option->transform(unshielded);
  try {
    app_->parse(words);
    set_advisable_flags(flags_that_could_be_added(*app_));
    return true;
  } catch (const CLI::CallForHelp&) {
    print_help();
    return false;
  } catch (const CLI::ParseError& error) {
    fail("{}; see `{} --help`", error.what(), app_->get_name());
  }
}

}  // namespace xinspect
