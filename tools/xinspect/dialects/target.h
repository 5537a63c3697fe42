#pragma once

#include <functional>
#include <memory>

#include "symbolize/module.h"

namespace xinspect {

/// A file that requests are about. One that cannot be opened is a target too, since its requests need replies.
class Target {
 public:
  /// Stands for a file that is not worth opening.
  explicit Target(std::string name) : name_(std::move(name)) {}

  /// An Error that `open` throws becomes problem().
  Target(std::string name, const std::function<inspect::BinaryPtr()>& open, const inspect::SearchOptions& options);

  const std::string& name() const { return name_; }
  const std::string& problem() const { return problem_; }

  /// Null if the file is not open.
  const inspect::Module* module() const { return module_.get(); }

  /// An empty 64-bit one if the file is not open.
  const inspect::Binary& binary() const;

  /// For an answer about code that came back empty: outside the code, the originals name whatever symbol is there.
  /// Returns whether the answer is now about a variable.
  bool fall_back_on_data(inspect::ImageAddress address, inspect::Answer& answer) const;

  /// Gives a local ELF symbol that has no line the source file that the symbol table lists it under.
  void add_file_from_symbols(inspect::Answer& answer) const;

 private:
  using FilesByAddress = std::vector<std::pair<inspect::u64, std::string_view>>;

  std::string name_;
  std::string problem_;
  std::unique_ptr<inspect::Module> module_;
  inspect::Lazy<FilesByAddress> files_;
};

}  // namespace xinspect
