#pragma once

#include <vector>

#include "base/arena.h"
#include "base/source_files.h"
#include "debuginfo/dwarf/forms.h"

namespace inspect::dwarf {

class Unit;

/// Whether a file's path starts with the directory in which its unit was compiled.
enum class PathForm : u8 { absolute, relative };

/// The head of a unit's line table: how to run its program, and its files.
class LineHeader {
 public:
  struct Parameters {
    u8 instruction_size = 1;
    std::int8_t line_base = 0;
    u8 line_range = 1;
    u8 opcode_base = 1;
    /// Of each standard opcode, from 1.
    Bytes operand_counts;
    u64 code_address_mask = ~u64{0};
  };

  explicit LineHeader(const Unit& unit);

  const Parameters& parameters() const { return parameters_; }
  Reader program() const { return program_; }

  /// Joined with its folders on first use. Empty if there is no such file.
  std::string_view path(u64 number, PathForm form) const {
    const u64 index = number - first_number_;
    if (index >= files_.size()) return {};
    const auto keep = [&] { return arena_.copy(std::string_view(join(files_[index], form))); };
    return files_[index].paths[static_cast<size_t>(form)].get(arena_, keep);
  }

  void list_files(bool needs_evidence, const SourceRecordSink& sink) const;

 private:
  struct File {
    Value name;
    u64 directory = 0;
    /// By PathForm.
    std::array<Memo<std::string_view>, 2> paths;
  };

  static std::vector<File> read_described_entries(Reader& in, Encoding encoding);
  void read_classic_entries(Reader& in);
  std::string join(const File& file, PathForm form) const;

  const Unit& unit_;
  Arena& arena_;
  Parameters parameters_;
  Reader program_;
  /// DWARF 5 numbers files and folders from 0. Before it, folder 0 is the unit's own and there is no file 0.
  u64 first_number_ = 0;
  std::vector<File> directories_;
  std::vector<File> files_;
  /// DWARF 5's list of files. Few runs want the checksums in it, so it is read again for them.
  Reader described_files_;
  Encoding encoding_;
};

}  // namespace inspect::dwarf
