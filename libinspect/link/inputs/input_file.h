// From a path on a link command to the objects in it.
#pragma once

#include "link/command/options.h"
#include "link/inputs/graph.h"

namespace inspect::link {

struct InputFile {
  enum class Kind { object, archive, script };

  Kind kind = Kind::object;
  std::shared_ptr<const MappedFile> storage;
  /// One for an object or shared library. An archive's members that are no objects are left out.
  std::vector<LinkedFile> objects;
};

/// Throws an Error that names the file or member. `with_edges` is as for read_elf_object(), and does not reach members.
InputFile open_input(const std::string& path, const Options& options, bool prefers_bitcode, bool with_edges = false);

/// The files that a link has opened, so that the trial of a fix reads none of them again.
class InputCache {
 public:
  InputCache(const Options& options, bool prefers_bitcode)
      : options_{.format = options.format, .target = options.target}, prefers_bitcode_(prefers_bitcode) {}

  /// Opens the files on every processor. One that cannot be read is left for open() to report.
  void open_ahead(const FilePaths& paths);

  /// Null if the file has not been opened.
  const InputFile* find(const std::string& path) const;

  /// As open_input().
  const InputFile& open(const std::string& path);

 private:
  Options options_;
  bool prefers_bitcode_;
  std::unordered_map<std::string, InputFile> files_;
};

/// Null if the bytes are neither bitcode nor an object of that format. Throws an Error that names no file.
ObjectPtr read_object(Bytes bytes, Format format, bool prefers_bitcode, bool with_edges = false);

/// ObjectFile::target of an ELF file, or of an archive's first member. 0 if it has none.
u32 peek_target(const std::string& path);

}  // namespace inspect::link
