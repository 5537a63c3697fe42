// Address lookups in any number of images, from wherever their debug info lives. docs/library.md has examples.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "inspect/binary.h"
#include "inspect/error.h"
#include "inspect/search.h"
#include "inspect/types.h"

namespace inspect {

/// A distance from a function or variable, as in `main+0x1c`. An offset past a function's end is refused.
struct SymbolOffset {
  /// As the linker spells it, with or without Mach-O's leading underscore.
  std::string_view name;
  std::uint64_t value = 0;
  /// The function's size, as Linux prints it after a slash, or 0. It chooses among functions of one name, and a size
  /// that fits none shows that the image is another build.
  std::uint64_t size = 0;
  /// Chooses among symbols of one name by their order of address. See Image::count_symbols().
  std::optional<std::uint32_t> namesake;
};

/// An address may keep its Thumb or microMIPS bit, and on arm64 its tag or signature.
using Address = std::variant<FileAddress, RuntimeAddress, ImageOffset, SectionOffset, SymbolOffset>;

/// What is at an address.
enum class Role : std::uint8_t {
  code,
  /// The instruction after a call, as in every frame of a backtrace but the first. The answer is about the call.
  return_address,
  variable,
  /// Code, or a variable if the address is in data.
  any,
};

enum class NameStyle : std::uint8_t {
  /// Demangled, or qualified by its scopes in the debug info where the linker's name cannot be read.
  full,
  /// As the linker has it, without Mach-O's leading underscore.
  linkage,
  /// As GNU addr2line, llvm-symbolizer and Apple's atos demangle it.
  gnu,
  llvm,
  apple,
  /// GNU's styles of these names, each of which reads one language: C++, Java, Rust, Ada or D.
  gnu_v3,
  java,
  rust,
  gnat,
  dlang,
};

struct LookupOptions {
  NameStyle names = NameStyle::full;
  /// Takes each name as the source text has it, with no scopes or parameters, where the debug info has that.
  bool short_names = false;
  /// Names the outermost function as the symbol table does, so that a clone keeps its `.cold` or `.isra.0`.
  bool symbol_names = false;
  /// Leaves the compilation directory off each file in DWARF.
  bool relative_files = false;
  /// For code that the compiler gave line 0, takes the last line before it, and marks the frame as approximate.
  bool skip_line_zero = false;

  // Each of these fills the field of the same name in Result or ResultFrame, and costs a little time.
  bool declaration = false;
  bool folded = false;
  bool symbol_file = false;
  /// Gives only the outermost function if this is off.
  bool inlines = true;
  /// Fills Result::sources with this many lines on each side of each frame's.
  std::optional<unsigned> source_lines;
};

/// The source text around a frame's line.
struct SourceExcerpt {
  /// The frame's line, and the number of the first of `lines`.
  std::uint32_t line = 0;
  std::uint32_t first_line = 0;
  std::vector<std::string> lines;
  /// Why there are none, or why they are doubtful.
  Reason problem;
  /// `proven` if the text is embedded in the debug info, or has the checksum that is recorded there.
  Match match = Match::unverified;
};

/// One function at an address, or a variable. What is unknown is empty or 0.
struct ResultFrame {
  std::string_view function;
  std::string_view file;
  std::uint32_t line = 0;
  std::uint32_t column = 0;
  std::uint32_t discriminator = 0;
  bool is_approximate = false;

  struct Declaration {
    std::string_view file;
    std::uint32_t line = 0;
    /// Where this function or inlined call starts, if it is in one piece.
    std::optional<FileAddress> entry;
  };
  Declaration declaration;
};

/// Text other than the reason is borrowed from the Image, and lasts as long as any copy of it. It comes from the
/// image's files, so escape it for a terminal.
struct Result {
  /// Innermost first: all but the last were inlined, and each outer frame holds the place of that call.
  std::vector<ResultFrame> frames;
  /// Why there is no frame, no name or no line.
  Reason reason;
  Match match = Match::proven;
  /// Why the match is doubtful.
  Reason doubt;
  SourceKind source = SourceKind::none;
  /// The address that was asked about, in the file's own terms. Nothing if it could not be put in them.
  std::optional<FileAddress> address;
  /// Where the outermost function, or the variable, starts.
  std::optional<FileAddress> start;
  bool is_variable = false;
  /// A variable's size.
  std::uint64_t size = 0;
  /// Other functions that the linker folded into the same code.
  std::vector<std::string_view> folded;
  /// For a local ELF symbol with no line, or a local variable, the source file that the symbol table lists it under.
  std::string_view symbol_file;
  /// One for each frame, if they were asked for.
  std::vector<SourceExcerpt> sources;
  /// The address is that of the stub which signal handlers return to. Only a log's frames are tested for this.
  bool is_signal_return = false;

  /// How far the address lies into its function or variable. Nothing if that is unknown, or it lies before the start.
  std::optional<std::uint64_t> offset() const {
    if (!start || !address || address->value < start->value) return std::nullopt;
    return address->value - start->value;
  }

  /// `frame` is one of `frames`. Null if it has no line, or no source was asked for.
  const SourceExcerpt* source_of(const ResultFrame& frame) const {
    return !sources.empty() && frame.line != 0 ? &sources.at(static_cast<std::size_t>(&frame - frames.data()))
                                               : nullptr;
  }
};

/// One place where debug info was looked for. `kind` and `status` are spelt as in `xinspect where-is-dwarf --json`.
struct SearchStep {
  std::string kind;
  std::string path;
  std::string status;
  /// The verdict in words, to follow the path.
  std::string detail;
};

/// One build of one binary. Copies are cheap and share its tables, which are read as lookups need them. Safe to share
/// among threads, and it may outlive its Session.
class INSPECT_API Image {
 public:
  const BinaryFile& binary() const;

  /// Never throws Error: damage, like every other failure, becomes the result's reason.
  Result lookup(const Address& address, Role role = Role::code, const LookupOptions& options = {}) const;

  /// Where a function or variable starts. Throws Error if the name is unknown, or is that of several.
  FileAddress address_of(std::string_view name) const;

  /// At how many addresses the symbol table has this name.
  std::uint32_t count_symbols(std::string_view name) const;

  /// What has become of the binary and its debug files since they were opened.
  enum class Freshness {
    current,
    /// One was deleted or renamed over. Answers are still right for the build that was opened.
    replaced,
    /// One was written in place. Every answer is now the reason `file_changed`, and earlier text must not be read.
    overwritten,
  };
  Freshness freshness() const;

  /// What the user should hear once, such as damage that was passed over. Each warning is handed out only once.
  std::vector<std::string> take_warnings() const;

  /// Tries every place where debug info may be, and gives the verdict on each.
  std::vector<SearchStep> search_record() const;

 private:
  friend struct ApiAccess;
  struct State;
  explicit Image(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

/// Many lookups in one image. They are answered in the order of the debug info and on several threads, which is many
/// times faster than one by one. Add the addresses, run it once, and then read the results.
class INSPECT_API LookupBatch {
 public:
  explicit LookupBatch(Image image, const LookupOptions& options = {});
  LookupBatch(LookupBatch&&) noexcept;
  LookupBatch& operator=(LookupBatch&&) noexcept;
  ~LookupBatch();

  /// Makes room for this many addresses in all, which saves a large batch some copying.
  void reserve(std::size_t count);

  /// If the address cannot be put in the file's terms, returns the reason, which is then also its result's.
  Reason add(const Address& address, Role role = Role::code);

  /// How many addresses were added, which is the index of the next.
  std::size_t size() const;

  /// With 0, takes a thread for each processor.
  void run(unsigned threads = 0);

  /// Fills `result`, whose memory it uses again. Safe to call from several threads, and fastest in order.
  /// Throws std::out_of_range before run(), or if there is no such index.
  void get(std::size_t index, Result& result) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

struct SessionOptions {
  SearchOptions search;
  /// The session lets go of the images that were asked for longest ago, to keep within both of these. Their tables
  /// grow no further than the size of their files allows, so that size is what `most_file_bytes` counts.
  std::size_t most_images = 256;
  std::uint64_t most_file_bytes = std::uint64_t{8} << 30;
  /// Whether a path may name a pipe, which is read to its end. Leave it off for paths that come from an input.
  bool reads_pipes = false;
  /// Whether files may come, go or change while the session lasts. Turning it off saves a batch from checking.
  bool watches_files = true;
  /// Whether the host may change its working folder. If so, each relative path is made absolute when it is given.
  bool may_change_folder = true;
};

class SessionState;
struct Stack;
struct StackOptions;

/// Owns all that outlasts one report: the open images, what is known of the search's folders, and the connections to
/// its servers. log.h, stack.h and process.h read crashes with one. Safe to share among threads.
class INSPECT_API Session {
 public:
  explicit Session(SessionOptions options = {});
  Session(Session&&) noexcept;
  Session& operator=(Session&&) noexcept;
  ~Session();

  /// The build that is at `path` now: a binary, a debug file or a bundle. `arch` chooses the slice of a universal
  /// file, and `lib.a(x.o)` the member of an archive. Throws Error if that is not one readable binary.
  Image open(const std::string& path, const std::string& arch = {}) const;

  /// The build with this build ID, UUID, or GUID and age, from the folders and servers of the search.
  /// Throws Error if there is none.
  Image find(std::string_view identity) const;

  /// The named frames of a core's or a minidump's threads; see stack.h. Throws Error if the dump cannot be read.
  Stack stack(const std::string& path) const;
  Stack stack(const std::string& path, const StackOptions& options) const;

 private:
  friend struct ApiAccess;
  std::shared_ptr<SessionState> state_;
};

}  // namespace inspect
