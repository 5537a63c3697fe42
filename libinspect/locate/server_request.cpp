#include "locate/server_request.h"

#include "locate/candidates.h"
#include "locate/file_keys.h"
#include "locate/server_paths.h"
#include "locate/servers.h"
#include "object/breakpad_binary.h"
#include "object/open.h"
#include "support/path.h"

namespace inspect {
namespace {

bool is_of_part(const Binary& file, const ServerRequest& request) {
  using store::Part;
  if (file.format() == Format::index || request.part == Part::index)
    return file.format() == Format::index && request.part == Part::index;
  if (file.format() == Format::breakpad || request.part == Part::breakpad)
    return file.format() == Format::breakpad && request.part == Part::breakpad;
  return request.part == Part::debuginfo || file.format() != Format::pdb;
}

/// Empty if the file is of the build that was asked for.
std::string difference_from_request(const Binary& file, const ServerRequest& request) {
  if (request.identity) {
    const bool is_hashed = !file.identity() && text_hash_of(file) == request.identity;
    return is_hashed ? "" : identity_difference(file.identity(), request.identity);
  }
  const std::string found = store::image_key(image_names_of(file));
  const std::string wanted = store::image_key(request.names);
  if (!found.empty() && found == wanted) return {};
  return fmt::format("its timestamp and size are {}, not {}", found.empty() ? "unknown" : found, wanted);
}

}  // namespace

std::string describe_request(const ServerRequest& request) {
  const std::string path = stored_path_for(request);
  if (store::is_named_path(path)) return std::string(base_name(path));
  constexpr std::array nouns{"index", "debug file", "binary", "Breakpad file"};
  return fmt::format("the {} for {}", nouns[static_cast<size_t>(request.part)], request.identity.describe());
}

BinaryPtr open_requested(const std::string& path, const ServerRequest& request) {
  Contents contents;
  try {
    contents = open_all(MappedFile::open(path, PathOrigin::recorded));
  } catch (const Error& error) {
    fail("that cannot be read: {}", without_context(path, error.what()));
  }
  for (const BinaryPtr& file : contents.binaries) {
    if (!difference_from_request(*file, request).empty()) continue;
    if (!is_of_part(*file, request)) fail("of another kind ({})", file->describe());
    // A file that was cut short must not stay among the downloads.
    if (!file->problems().empty()) fail("that is damaged: {}", file->problems().front());
    return file;
  }
  if (contents.binaries.empty()) fail("that holds no readable binary");
  fail(ReasonCode::other_build, "from another build: {}", difference_from_request(*contents.binaries[0], request));
}

Home unusable_file_verdict(HomeKind kind, const std::string& server, const ServerRequest& request, const Error& error) {
  return {.kind = kind,
          .path = http::without_credentials(server),
          .status = error.code() == ReasonCode::other_build ? HomeStatus::mismatch : HomeStatus::unreadable,
          .detail = fmt::format("has, for {}, a file {}", describe_request(request), error.what())};
}

Home failure_verdict(HomeKind kind, const std::string& server, std::string_view cause) {
  return {.kind = kind,
          .path = http::without_credentials(server),
          .status = HomeStatus::unreadable,
          .detail = fmt::format("could not be asked: {}", cause)};
}

void writing_to_cache(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    fail(ReasonCode::unreadable_file, "the cache of downloads cannot be written: {}", error.what());
  }
}

Receiver::Receiver(const SearchContext& context, std::string folder, std::string what, u64 size_limit)
    : context_(context), folder_(std::move(folder)), what_(std::move(what)), size_limit_(size_limit) {}

void Receiver::append(Bytes piece) {
  writing_to_cache([&] {
    if (folder_.empty()) fail("there is no folder for it, since HOME is not set");
    if (!file_) file_.emplace(folder_);
    file_->append(piece);
  });
}

http::Reply Receiver::get(const std::string& server, std::string_view path, http::Request request) {
  const auto& watcher = context_.options().on_download;
  u64 size = 0;
  const auto require_room = [&](u64 wanted) {
    if (wanted > size_limit_) fail(ReasonCode::over_limit, "its file has over {} bytes", size_limit_);
  };
  file_.reset();
  request.on_data = [&](Bytes piece) {
    require_room(size += piece.size());
    append(piece);
  };
  request.on_progress = [&](u64 received, u64 total) {
    require_room(total);
    if (watcher && (received != 0 || total != 0)) watcher({what_, received, total, false});
  };
  http::Reply reply;
  std::optional<Reason> failure;
  try {
    reply = context_.servers().get(server, path, std::move(request));
  } catch (const Error& error) {
    failure = error.reason();
  }
  if (watcher && size != 0) watcher({what_, size, size, true});
  if (failure) throw Error(*failure);
  if (reply.status == 200) append({});
  return reply;
}

BinaryPtr Receiver::unwrap(const ServerRequest& request) {
  BinaryPtr binary = open_requested(file_->readable_path(), request);
  if (binary->format() == Format::index) with_context("that is damaged", [&] { index_file_of(*binary).check_all(); });
  const Bytes bytes = binary->origin().bytes;
  if (binary->origin().member.empty() && bytes.size() == FileStamp::of(file_->readable_path()).size) return binary;
  file_.reset();
  append(bytes);
  return binary;
}

}  // namespace inspect
