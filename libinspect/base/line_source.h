// DWARF, debug maps, PDBs, stabs and Go's pclntab all answer one question: which frames are at this address?
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/address.h"
#include "inspect/error.h"

namespace inspect {

/// Works out a name with the namespaces, classes and functions around it. Few frames need one, and it takes a search.
class NameQualifier {
 public:
  /// Empty if the debug info gives no such name, or is too damaged to. The text lasts as long as the source.
  virtual std::string_view qualified_name(u64 key) const = 0;

 protected:
  ~NameQualifier() = default;
};

/// Text is borrowed from the source, which keeps it as long as it lives. Unknown is empty or 0.
struct Frame {
  /// The linker's name where the source has it, without Mach-O's leading underscore; otherwise the plain name.
  std::string_view function;
  std::string_view file;
  u32 line = 0;
  u32 column = 0;
  u32 discriminator = 0;
  /// The code has no line, and the place is that of an earlier row. See Question::skip_line_zero.
  bool is_approximate = false;

  /// The name in the source text. Filled if `function` is a linker's name of some scheme other than C++'s, Rust's or
  /// MSVC's, and for a Question that asks for declarations.
  std::string_view plain_name;

  // Filled only for a Question that asks for declarations.
  std::string_view declared_file;
  u32 declared_line = 0;
  /// Where this function or inlined call starts, if it is in one piece.
  std::optional<ImageAddress> entry;

  /// Null if the source has no more to say of the name.
  const NameQualifier* qualifier = nullptr;
  u64 qualifier_key = 0;

  /// Such as `kitchen::Whisk::operator()`, or empty. It is for a `function` that cannot be demangled.
  std::string_view qualified_name() const {
    return qualifier != nullptr ? qualifier->qualified_name(qualifier_key) : std::string_view();
  }
};

struct Question {
  ImageAddress address;
  /// Asks for each frame's plain name and place of declaration, which cost a little more to find.
  bool declarations = false;
  /// Asks for the other functions that share the code, which takes the symbol table.
  bool folding = false;
  /// Where DWARF gives line 0, asks for the nearest earlier row of the same sequence that has a line.
  bool skip_line_zero = false;
  /// Asks for DWARF's file names without the compilation directory before them.
  bool relative_files = false;
};

struct Answer {
  SourceKind source = SourceKind::none;
  /// Innermost first. Each outer frame holds the place of the call that was inlined.
  std::vector<Frame> frames;
  /// Where the outermost function, or the variable, starts.
  std::optional<ImageAddress> start;
  /// A variable's size.
  u64 size = 0;
  /// The outermost name is only the short one of a language that mangles, so a symbol would say more.
  bool name_is_partial = false;
  /// A compiler's line that was found with no function. A symbol must fit it to be shown beside it.
  struct RowWithoutFunction {
    ImageAddress start;
    /// Nothing shows that the other symbols of this code are only aliases.
    bool may_be_folded = false;
  };
  std::optional<RowWithoutFunction> row_without_function;
  /// Other functions that the linker folded into the same code.
  std::vector<std::string_view> folded;
  /// Why there is no name, or no line.
  Reason reason;
  /// Why the frames may be those of another build, or null. The source keeps it as long as it lives.
  const Reason* doubt = nullptr;
  /// The frames come from a file that has the image's code, but that nothing shows to be the one it was linked from.
  bool is_unverified = false;

  /// Keeps the memory, so that one Answer can serve a whole batch.
  void clear() {
    source = SourceKind::none;
    frames.clear();
    start.reset();
    size = 0;
    name_is_partial = false;
    row_without_function.reset();
    folded.clear();
    doubt = nullptr;
    is_unverified = false;
    reason.code = ReasonCode::none;
    reason.text.clear();
  }
};

/// Line 0 with a file is an answer too: the compiler says that no line is right.
inline bool has_place(const Answer& answer) { return !answer.frames.empty() && !answer.frames.front().file.empty(); }

/// A batch of no more than this is not worth sorting.
inline constexpr size_t handful_of_addresses = 8;

/// Takes the answer for the address at `index` of a batch. It is called from several threads. Its frames' qualifiers
/// may end with the call.
using AnswerSink = std::function<void(size_t index, ImageAddress address, Answer& answer)>;

class LineSource;

/// Takes one part of a source, with the sorted ranges that it answers for. It is called from several threads. The
/// text of the part's answers may end with the call.
using PartSink = std::function<void(std::span<const AddressRange> ranges, const LineSource& part)>;

/// What a source can tell, for `where-is-dwarf`.
struct Abilities {
  bool names = false;
  bool lines = false;
  bool inlined_calls = false;
};

/// Every method may be called from several threads at once, and throws Error on damage.
class LineSource {
 public:
  virtual ~LineSource() = default;

  /// Adds frames to `answer`, which arrives clear. A source that does not cover the address adds none, and sets
  /// `answer.reason` if it knows something particular, such as a stale object.
  virtual void find_code(const Question& question, Answer& answer) const = 0;

  /// One frame for the variable at the address, with its place of declaration as file and line.
  virtual void find_data(ImageAddress /*address*/, Answer& /*answer*/) const {}

  /// Where the named function or variable starts, for sources that know names which the symbol table lacks.
  virtual std::optional<ImageAddress> find_name(std::string_view /*name*/) const { return std::nullopt; }

  /// Whether the source text defines a function of this name. An alias has a symbol and no definition.
  virtual bool defines_function(std::string_view /*name*/) const { return true; }

  /// Answers those of the addresses that it can answer faster together, each as find_code() would with `settings`.
  /// By default it asks find_code() in order of address, which keeps each thread on tables of its own.
  virtual void answer_together(std::span<const ImageAddress> addresses, const Question& settings, unsigned threads,
                               const AnswerSink& sink) const;

  /// An address above this one, below which find_code() gives the same answer to any question, unless a symbol starts
  /// or ends on the way. An index is made by asking at each such address. The default is always right, and slow.
  virtual u64 next_change(ImageAddress address) const { return address.value + 1; }

  /// A shortcut for an indexer, since most changes are only of the innermost place. It gives the runs that follow the
  /// one at `address`, in order and below `limit`, for as long as nothing else changes. It may stop at any time.
  using LineSink = std::function<void(AddressRange range, const Frame& place)>;
  virtual void for_each_later_line(ImageAddress /*address*/, u64 /*limit*/, const LineSink& /*sink*/) const {}

  /// Lets a pass over all of the code keep only one part's tables in memory on each thread. The parts' ranges do not
  /// overlap, and need not cover everything. Wherever a part gives frames, they are those that the source would give.
  virtual void for_each_part(unsigned /*threads*/, const PartSink& /*sink*/) const {}

  /// Opens every file that the source depends on, so that the search has a verdict on each.
  virtual Abilities survey(unsigned threads) const = 0;

  /// Throws if a section that some lookups need is gone, as after `objcopy -R` or a linker script that discards it.
  virtual void require_sections() const {}
};

}  // namespace inspect
