// Sessions, images and lookups for C.
#include <deque>
#include <span>

#include "api/c_values.h"
#include "images/access.h"

// NOLINTBEGIN(readability-identifier-naming): these are C's names.
struct inspect_image {
  inspect::Image image;
  std::string identity = image.binary().identity();
};

struct inspect_result {
  /// A deque never moves the strings that the frames point into.
  std::deque<std::string> texts;
  std::vector<inspect_frame> frames;
  inspect_error reason;
  std::string match;
  std::vector<std::string> warnings;
};
// NOLINTEND(readability-identifier-naming)

namespace {

using inspect::c::or_error;

/// What the flags of a lookup ask for.
struct LookupFlags {
  explicit LookupFlags(unsigned flags) : is_offset((flags & INSPECT_IMAGE_OFFSET) != 0) {
    using namespace inspect;
    constexpr unsigned known = INSPECT_IMAGE_OFFSET | INSPECT_RETURN_ADDRESS | INSPECT_VARIABLE | INSPECT_NO_DEMANGLE;
    const auto has = [flags](unsigned flag) { return (flags & flag) != 0; };
    if (has(~known))
      throw Error(Reason{ReasonCode::unsupported, "this release does not know one of the lookup's flags"});
    if (has(INSPECT_VARIABLE) && has(INSPECT_RETURN_ADDRESS)) throw Error("a variable's address is no return address");
    role = has(INSPECT_VARIABLE) ? Role::variable : has(INSPECT_RETURN_ADDRESS) ? Role::return_address : Role::code;
    options.names = has(INSPECT_NO_DEMANGLE) ? NameStyle::linkage : NameStyle::full;
  }

  inspect::Address address(uint64_t number) const {
    return is_offset ? inspect::Address(inspect::ImageOffset{number}) : inspect::FileAddress{number};
  }

  bool is_offset;
  inspect::Role role = inspect::Role::code;
  inspect::LookupOptions options;
};

inspect::SessionOptions session_options(const inspect_session_options& given) {
  using namespace inspect;
  SessionOptions options;
  SearchOptions& search = options.search;
  search.debug_dirs = c::read_list(given.debug_dirs);
  search.debug_file = c::read_text(given.debug_file);
  const std::vector<std::string> prefixes = c::read_list(given.prefix_map);
  if (prefixes.size() % 2 != 0) throw Error("the prefix map has an old prefix with no new one");
  for (size_t index = 0; index < prefixes.size(); index += 2)
    search.prefix_map.push_back({prefixes[index], prefixes[index + 1]});
  search.symbol_servers = c::read_list(given.symbol_servers);
  search.nt_symbol_path = c::read_text(given.nt_symbol_path);
  search.download_store = c::read_text(given.download_store);
  search.allow_mismatch = given.allow_mismatch;
  search.use_indexes = !given.no_indexes;
  if (given.server_timeout_seconds != 0)
    search.server_timeout_seconds = static_cast<unsigned>(given.server_timeout_seconds);
  if (given.most_images != 0) options.most_images = given.most_images;
  if (given.most_file_bytes != 0) options.most_file_bytes = given.most_file_bytes;
  if (given.on_download != nullptr) {
    search.on_download = [tell = given.on_download, context = given.context](const DownloadProgress& progress) {
      tell(context, std::string(progress.what).c_str(), progress.received, progress.total, progress.has_ended);
    };
  }
  return options;
}

}  // namespace

const char* inspect_error_code(const inspect_error* error) { return error->code.c_str(); }
const char* inspect_error_text(const inspect_error* error) { return error->text.c_str(); }
void inspect_error_free(inspect_error* error) { delete error; }

inspect_session* inspect_session_open(const inspect_session_options* options, inspect_error** error) {
  return or_error(
      error, [&] { return new inspect_session{inspect::Session(session_options(inspect::c::read_options(options)))}; });
}

inspect_session* inspect_session_new(const char* const* debug_dirs, size_t count, inspect_error** error) {
  return or_error(error, [&] {
    inspect::SessionOptions options;
    options.search.debug_dirs.assign(debug_dirs, debug_dirs + count);
    return new inspect_session{inspect::Session(std::move(options))};
  });
}

void inspect_session_free(inspect_session* session) { delete session; }

inspect_image* inspect_image_open(const inspect_session* session, const char* path, const char* arch,
                                  inspect_error** error) {
  return or_error(error, [&] { return new inspect_image{session->session.open(path, arch != nullptr ? arch : "")}; });
}

inspect_image* inspect_image_find(const inspect_session* session, const char* identity, inspect_error** error) {
  return or_error(error, [&] { return new inspect_image{session->session.find(identity)}; });
}

const char* inspect_image_identity(const inspect_image* image) { return image->identity.c_str(); }

int inspect_image_address_of(const inspect_image* image, const char* name, uint64_t* address, inspect_error** error) {
  return or_error(error, [&] {
    *address = image->image.address_of(name).value;
    return 1;
  });
}

void inspect_image_free(inspect_image* image) { delete image; }

inspect_result* inspect_lookup(const inspect_image* image, uint64_t address, unsigned flags, inspect_error** error) {
  return or_error(error, [&] {
    const LookupFlags asked(flags);
    const auto& state = inspect::ApiAccess::unwrap(image->image);
    inspect::Result found = state.lookup(asked.address(address), asked.role, asked.options);
    auto result = std::make_unique<inspect_result>();
    const auto keep = [&](std::string_view text) { return result->texts.emplace_back(text).c_str(); };
    for (const inspect::ResultFrame& frame : found.frames) {
      result->frames.push_back({keep(frame.function), keep(frame.file), frame.line, frame.column});
    }
    if (const inspect::Reason reason = state.why_unreadable()) {
      found = {.reason = reason};
      result->frames.clear();
    }
    result->reason = {std::string(name_of(found.reason.code)), found.reason.text};
    if (!found.frames.empty()) result->match = name_of(found.match);
    result->warnings = image->image.take_warnings();
    return result.release();
  });
}

const inspect_frame* inspect_result_frame(const inspect_result* result, size_t index) {
  return index < result->frames.size() ? &result->frames[index] : nullptr;
}

const inspect_error* inspect_result_reason(const inspect_result* result) {
  return result->reason.code.empty() ? nullptr : &result->reason;
}

const char* inspect_result_warning(const inspect_result* result, size_t index) {
  return index < result->warnings.size() ? result->warnings[index].c_str() : nullptr;
}

const char* inspect_result_match(const inspect_result* result) { return result->match.c_str(); }

void inspect_result_free(inspect_result* result) { delete result; }

const inspect_batch* inspect_lookup_batch(const inspect_image* image, const uint64_t* addresses, size_t count,
                                          unsigned flags, inspect_error** error) {
  return or_error(error, [&] {
    const LookupFlags asked(flags);
    const std::span numbers(addresses, count);
    inspect::LookupBatch batch(image->image, asked.options);
    batch.reserve(count);
    for (const uint64_t number : numbers) batch.add(asked.address(number), asked.role);
    batch.run();
    inspect::c::Report report;
    inspect::Result result;
    const auto* answers = report.list(numbers, [&](const uint64_t& number) {
      batch.get(static_cast<size_t>(&number - addresses), result);
      return report.answer(result);
    });
    return report.finish(inspect_batch{answers, report.texts(image->image.take_warnings())});
  });
}
