#include "support/mapped_file.h"

#include <array>
#include <utility>

#include "support/error.h"
#include "support/input_limits.h"
#include "support/mapping_guard.h"
#include "support/read_to_end.h"

namespace inspect {

std::vector<u8> read_to_end(const std::function<size_t(std::span<u8>)>& read, MappedFile::PipeCheck check) {
  // Enough for a tar header, which has the farthest magic number.
  constexpr size_t checked_size = 512;
  std::vector<u8> contents;
  std::array<u8, 65536> block{};
  while (const size_t count = read(block)) {
    if (contents.size() > limits::unpacked_size)
      fail(ReasonCode::over_limit, "it holds over {} bytes", limits::unpacked_size);
    contents.insert(contents.end(), block.begin(), block.begin() + count);
    if (check != nullptr && contents.size() >= checked_size) std::exchange(check, nullptr)(contents);
  }
  return contents;
}

std::shared_ptr<const MappedFile> MappedFile::from_memory(std::string path, std::vector<u8> contents, FileStamp stamp) {
  auto file = std::make_shared<MappedFile>();
  file->path_ = std::move(path);
  file->owned_ = std::move(contents);
  file->stamp_ = stamp;
  file->bytes_ = file->owned_;
  return file;
}

MappedFile::MappedFile() = default;

}  // namespace inspect
