#include "formats/coff/imports.h"

namespace inspect::coff {
namespace {

class ImportReader {
 public:
  explicit ImportReader(const File& file) : file_(file), entries_left_(file.bytes().size() / 4) {}

  std::vector<ImportedLibrary> read() {
    constexpr unsigned import_directory = 1, delay_directory = 13;
    if (const u32 rva = file_.directory(import_directory).rva) read_table(file_.reader_at(rva, "import table"));
    if (const u32 rva = file_.directory(delay_directory).rva) read_delayed(file_.reader_at(rva, "delay-load table"));
    return std::move(libraries_);
  }

 private:
  void read_table(Reader in) {
    while (!in.at_end()) {
      Reader entry = in.take(20);
      const u32 lookup_table = entry.read_u32();
      entry.skip(8);  // a timestamp, and the chain of forwarders
      const u32 name = entry.read_u32();
      const u32 address_table = entry.read_u32();
      if (name == 0) break;
      // Borland's linker writes no lookup table. Until the image is loaded, the address table is the same.
      add(name, lookup_table != 0 ? lookup_table : address_table, 0, false);
    }
  }

  void read_delayed(Reader in) {
    while (!in.at_end()) {
      Reader entry = in.take(32);
      // Visual C++ 6 wrote addresses, and later linkers write RVAs and say so in the first field.
      const u32 base = (entry.read_u32() & 1) != 0 ? 0 : static_cast<u32>(file_.header().image_base);
      const u32 name = entry.read_u32();
      entry.skip(8);  // the module's handle, and the address table
      if (name == 0) break;
      add(name, entry.read_u32(), base, true);
    }
  }

  void add(u32 name, u32 table, u32 base, bool is_delayed) {
    libraries_.push_back({file_.reader_at(name - base, "imported DLL's name").read_string(), is_delayed, {}});
    const bool is_64 = file_.header().is_64;
    Reader in = file_.reader_at(table - base, "import lookup table");
    while (const u64 entry = in.read_word(is_64)) {
      if (entries_left_-- == 0) in.fail_here("the libraries' tables overlap");
      Import& import = libraries_.back().imports.emplace_back();
      if (entry >> (is_64 ? 63 : 31) != 0) {
        import.ordinal = static_cast<u16>(entry);
      } else {
        import.name = file_.reader_at(static_cast<u32>(entry) - base, "import name").at(2).read_string();
      }
    }
  }

  const File& file_;
  /// Each entry has bytes of its own in a sound file.
  u64 entries_left_;
  std::vector<ImportedLibrary> libraries_;
};

}  // namespace

std::vector<ImportedLibrary> read_imports(const File& file) { return ImportReader(file).read(); }

}  // namespace inspect::coff
