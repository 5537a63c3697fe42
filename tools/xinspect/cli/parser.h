// A subcommand's options. CLI11 takes long to compile, so only parser.cpp sees it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "cli/subcommand.h"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace xinspect {

/// `names` is "--long" or "-s,--long". Each target must outlive parse().
class Parser {
 public:
  /// `subcommand` may have an action after it, as in "store add". `example` is the command that ends `--help`.
  Parser(std::string_view subcommand, std::string_view example);
  ~Parser();

  void flag(const std::string& names, bool& target, const std::string& help);
  void text(const std::string& names, const std::string& value_name, std::string& target, const std::string& help);
  void repeated(const std::string& names, const std::string& value_name, std::vector<std::string>& target,
                const std::string& help);
  void choice(const std::string& names, const std::vector<std::string>& choices, std::string& target,
              const std::string& help);
  void number(const std::string& names, unsigned& target, unsigned lowest, unsigned highest, const std::string& help);
  /// With or without `0x`.
  void hex(const std::string& names, const std::string& value_name, std::optional<std::uint64_t>& target,
           const std::string& help);

  /// All the words that are not options, those after `--` included.
  void operands(const std::string& name, std::vector<std::string>& target, bool is_required, const std::string& help);

  /// For `--help`: each form of what follows the subcommand, where that is not options and then a list of operands.
  void usage(std::vector<std::string> forms);
  /// For `--help`: what an action does, in place of its subcommand's summary.
  void summary(std::string_view text);

  /// At most one of these options, given by long name, may be used.
  void exclusive(const std::vector<std::string>& names);

  /// Returns false if it printed the help instead. Throws Error on bad usage.
  bool parse(const Arguments& arguments);

 private:
  void print_help() const;

  std::unique_ptr<CLI::App> app_;
  std::vector<std::string> forms_;
  std::string example_;
};

}  // namespace xinspect
