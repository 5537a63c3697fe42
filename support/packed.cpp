#include "support/packed.h"

#include <archive.h>
#include <archive_entry.h>
#include <libdeflate.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <exception>
#include <utility>

#include "support/archive_names.h"
#include "support/error.h"
#include "support/input_limits.h"
#include "support/stream_decoders.h"

namespace inspect {

SharedLibrary libarchive() {
  return SharedLibrary::first_of({"libarchive.so.13", "libarchive.2.dylib", "archive.dll"},
                                 "it is packed, and libarchive is not installed; install it, or unpack the file first");
}

namespace {

#define LIBARCHIVE(name) INSPECT_FUNCTION_IN(libarchive(), name)

/// A reader that knows one kind of packing and no other.
class ArchiveReader {
 public:
  explicit ArchiveReader(Packing packing)
      : packing_(packing), handle_(LIBARCHIVE(archive_read_new)(), LIBARCHIVE(archive_read_free)) {
    if (handle_ == nullptr) throw std::bad_alloc();
    if (is_compressed(packing)) {
      enable(fmt::format("filter_{}", name_of(packing)));
      enable("format_raw");
      enable("format_empty");
    } else {
      enable(fmt::format("format_{}", packing == Packing::cabinet ? "cab"
                                      : packing == Packing::deb   ? "ar"
                                                                  : name_of(packing)));
    }
  }

  ::archive* handle() const { return handle_.get(); }

  void open(Bytes bytes) { check(LIBARCHIVE(archive_read_open_memory)(handle_.get(), bytes.data(), bytes.size())); }

  void open(ByteSource source) {
    source_ = std::move(source);
    block_.resize(block_size);
    check(LIBARCHIVE(archive_read_open)(handle_.get(), this, nullptr, pull, nullptr));
    check_filter();
  }

  /// Null at the end.
  archive_entry* next() {
    archive_entry* entry = nullptr;
    const int status = LIBARCHIVE(archive_read_next_header)(handle_.get(), &entry);
    if (status == ARCHIVE_EOF) return nullptr;
    if (status != ARCHIVE_WARN) check(status);
    return entry;
  }

  size_t read(void* buffer, size_t size) {
    const la_ssize_t count = read_data_(handle_.get(), buffer, size);
    if (count < 0) check(static_cast<int>(count));
    return static_cast<size_t>(count);
  }

 private:
  static constexpr size_t block_size = 64 << 10;

  /// A warning here means that libarchive would run a program to do the work.
  void enable(const std::string& part) {
    const std::string name = "archive_read_support_" + part;
    if (libarchive().function<decltype(archive_read_support_format_tar)>(name.c_str())(handle_.get()) != ARCHIVE_OK) {
      fail(ReasonCode::unsupported, "this libarchive was built without {}; unpack the file first", name_of(packing_));
    }
  }

  /// libarchive passes data through unchanged if its decompressor does not accept the header.
  void check_filter() {
    if (is_compressed(packing_) && LIBARCHIVE(archive_filter_count)(handle_.get()) < 2) {
      fail("the header of the compressed data ({}) is cut off or damaged", name_of(packing_));
    }
  }

  void check(int status) {
    if (failure_) std::rethrow_exception(failure_);
    if (status == ARCHIVE_OK) return;
    const char* cause = LIBARCHIVE(archive_error_string)(handle_.get());
    std::string_view text = cause != nullptr ? cause : "no cause is given";
    if (text.ends_with('\n')) text.remove_suffix(1);
    fail("the {} data is cut off or damaged: {}", name_of(packing_), text);
  }

  /// An exception must not pass through libarchive's frames, so it is kept until they have returned.
  static la_ssize_t pull(::archive* /*handle*/, void* client, const void** block) {
    auto& reader = *static_cast<ArchiveReader*>(client);
    try {
      *block = reader.block_.data();
      return static_cast<la_ssize_t>(reader.source_(reader.block_));
    } catch (...) {
      reader.failure_ = std::current_exception();
      return -1;
    }
  }

  Packing packing_;
  ByteSource source_;
  std::vector<char> block_;
  std::exception_ptr failure_;
  decltype(archive_read_data)* read_data_ = LIBARCHIVE(archive_read_data);
  std::unique_ptr<::archive, decltype(archive_read_free)*> handle_;
};

/// Appends all that is left, and takes its size from `budget`.
void read_rest(const ByteSource& source, std::vector<u8>& contents, u64& budget) {
  std::vector<char> block(64 << 10);
  while (const size_t count = source(block)) {
    if (count > budget) fail(ReasonCode::over_limit, "it unpacks to more than the ceiling for a file of its size");
    budget -= count;
    const Bytes piece = as_bytes({block.data(), count});
    contents.insert(contents.end(), piece.begin(), piece.end());
  }
}

/// libarchive does not compare gzip's checksum. The trailer speaks for all the contents only if its size does too.
void check_gzip_trailer(Bytes packed, Bytes contents) {
  constexpr size_t trailer_size = 8;
  if (packed.size() < trailer_size) return;
  const u8* trailer = packed.last(trailer_size).data();
  if (load<u32>(trailer + 4, ByteOrder::little) != static_cast<u32>(contents.size())) return;
  if (load<u32>(trailer, ByteOrder::little) != libdeflate_crc32(0, contents.data(), contents.size())) {
    fail("the gzip data is damaged: its checksum is wrong");
  }
}

}  // namespace

Packing packing_of(Bytes start) {
  using namespace std::string_view_literals;
  constexpr size_t tar_magic_offset = 257;
  const std::string_view text = as_text(start);
  if (text.starts_with("\x1f\x8b\x08")) return Packing::gzip;
  if (text.starts_with("\xfd\x37zXZ\0"sv)) return Packing::xz;
  if (text.starts_with("\x28\xb5\x2f\xfd")) return Packing::zstd;
  if (text.starts_with("\x04\x22\x4d\x18")) return Packing::lz4;
  if (text.starts_with("BZh") && text.size() > 4 && text.substr(4).starts_with("1AY&SY")) return Packing::bzip2;
  if (text.starts_with("PK\3\4") || text.starts_with("PK\5\6")) return Packing::zip;
  if (text.starts_with("!<arch>\ndebian-binary")) return Packing::deb;
  if (text.starts_with("MSCF\0\0\0\0"sv)) return Packing::cabinet;
  const std::string_view magic = text.substr(std::min(tar_magic_offset, text.size()));
  return magic.starts_with("ustar\0"sv) || magic.starts_with("ustar  \0"sv) ? Packing::tar : Packing::none;
}

std::string_view name_of(Packing packing) {
  constexpr std::array names{"", "gzip", "xz", "zstd", "lz4", "bzip2", "zip", "cabinet", "tar", "deb"};
  return names[static_cast<size_t>(packing)];
}

u64 unpacking_ceiling(u64 packed_size) {
  // Deflate cannot do better than 1,032 to 1, so no sound gzip or zip file is refused for its ratio.
  constexpr u64 highest_ratio = 1100;
  constexpr u64 always_allowed = u64{256} << 20;
  return std::clamp(packed_size * highest_ratio, always_allowed, limits::unpacked_size);
}

std::shared_ptr<const MappedFile> decompressed(std::shared_ptr<const MappedFile> file, std::optional<u64> ceiling) {
  const Packing packing = packing_of(file->bytes());
  if (!is_compressed(packing)) return file;
  std::vector<u8> contents;
  u64 budget = ceiling.value_or(unpacking_ceiling(file->bytes().size()));
  read_rest(decompressing(packing, source_of(file->bytes())), contents, budget);
  if (packing == Packing::gzip) check_gzip_trailer(file->bytes(), contents);
  return MappedFile::from_memory(file->path(), std::move(contents), file->stamp());
}

ByteSource source_of(Bytes bytes) {
  return [rest = as_text(bytes)](std::span<char> buffer) mutable {
    const size_t count = rest.copy(buffer.data(), buffer.size());
    rest.remove_prefix(count);
    return count;
  };
}

std::string start_of_contents(Bytes compressed) {
  std::string start(4096, '\0');
  start.resize(decompressing(packing_of(compressed), source_of(compressed))(start));
  return start;
}

ByteSource decompressing(Packing packing, ByteSource source) {
  if (has_own_decoder(packing)) return decoding(packing, std::move(source));
  const auto reader = std::make_shared<ArchiveReader>(packing);
  reader->open(std::move(source));
  const bool has_contents = reader->next() != nullptr;
  return [reader, has_contents](std::span<char> buffer) {
    return has_contents ? reader->read(buffer.data(), buffer.size()) : 0;
  };
}

struct PackageReader::State {
  ArchiveReader reader;
  ArchiveNames names{reader.handle()};
  u64 budget = 0;
  std::string name;
  std::string link_target;
  i64 modified = 0;
  /// What start() has read of the member.
  std::vector<u8> contents;

  explicit State(Bytes bytes) : reader(packing_of(bytes)), budget(unpacking_ceiling(bytes.size())) {}
};

PackageReader::PackageReader(Bytes bytes) {
  if (!is_package(packing_of(bytes))) fail(ReasonCode::unsupported, "not a zip, cabinet or tar file");
  state_ = std::make_unique<State>(bytes);
  const auto in_utf8 = state_->names.use();
  state_->reader.open(bytes);
}

PackageReader::~PackageReader() = default;

bool PackageReader::next() {
  const auto in_utf8 = state_->names.use();
  while (archive_entry* entry = state_->reader.next()) {
    if (LIBARCHIVE(archive_entry_filetype)(entry) == AE_IFDIR) continue;
    state_->name = ArchiveNames::name_of(entry);
    state_->link_target = ArchiveNames::link_target_of(entry);
    state_->modified = LIBARCHIVE(archive_entry_mtime)(entry);
    state_->contents.clear();
    return true;
  }
  return false;
}

const std::string& PackageReader::name() const { return state_->name; }
const std::string& PackageReader::link_target() const { return state_->link_target; }
i64 PackageReader::modified() const { return state_->modified; }

Bytes PackageReader::start() {
  std::array<u8, 4096> block{};
  if (state_->contents.empty()) {
    const size_t count = state_->reader.read(block.data(), block.size());
    state_->contents.assign(block.begin(), block.begin() + count);
  }
  return state_->contents;
}

std::vector<u8> PackageReader::read(u64 ceiling) {
  u64 budget = std::min(ceiling, state_->budget);
  const u64 before = budget;
  const auto member = [&](std::span<char> block) { return state_->reader.read(block.data(), block.size()); };
  read_rest(member, state_->contents, budget);
  state_->budget -= before - budget;
  return std::exchange(state_->contents, {});
}

}  // namespace inspect
