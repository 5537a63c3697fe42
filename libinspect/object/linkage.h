// What a binary tells its system's loader, in one form for ELF, Mach-O and PE. Each function throws Error on damage,
// and gives nothing for an object or a debug file.
#pragma once

#include <optional>

#include "object/binary.h"

namespace inspect {

struct Dependency {
  enum class Kind : u8 { needed, weak, reexported, upward, delayed };

  std::string_view name;
  Kind kind = Kind::needed;
  /// ELF's symbol versions that it must define, or Mach-O's compatibility version.
  std::vector<std::string> versions;
};

std::string_view name_of(Dependency::Kind kind);

struct MinimumOs {
  /// "macOS", "iOS Simulator", "Linux", "Android", "Windows".
  std::string platform;
  std::string version;
  /// Mach-O only.
  std::string sdk;
};

struct Linkage {
  std::optional<u64> entry;
  /// The soname, the install name, or what a DLL's export table calls it.
  std::string_view library_name;
  std::string_view interpreter;
  /// An object has this too.
  std::optional<MinimumOs> minimum_os;
  std::vector<Dependency> dependencies;
  std::vector<std::string_view> search_paths;
  /// They are from DT_RUNPATH, which comes after LD_LIBRARY_PATH and serves only this file's own dependencies.
  bool has_runpath = false;
};

Linkage read_linkage(const Binary& binary);

struct Import {
  /// Empty if it is imported by ordinal.
  std::string_view name;
  /// Empty if any library may provide it: an ELF symbol with no version, or a Mach-O one in the flat namespace.
  std::string_view library;
  std::string_view version;
  std::optional<u32> ordinal;
  bool is_weak = false;
};

std::vector<Import> read_imports(const Binary& binary);

struct Export {
  /// Empty if it has only an ordinal.
  std::string name;
  /// Nothing if it is forwarded.
  std::optional<u64> address;
  std::string_view version;
  /// A new link gets this version of the name.
  bool is_default_version = false;
  std::optional<u32> ordinal;
  bool is_weak = false;
  /// The library, and the name there, that a re-export stands for.
  std::string forwarded_to;
};

std::vector<Export> read_exports(const Binary& binary);

}  // namespace inspect
