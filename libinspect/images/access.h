// What the public handles hold. No internal type appears in a public header, so the library gets at them through here.
#pragma once

#include <map>
#include <mutex>

#include "demangle/name_cache.h"
#include "images/source_text.h"
#include "images/symbol_files.h"
#include "inspect/session.h"
#include "symbolize/module.h"

namespace inspect {

struct ApiAccess {
  using ImageState = Image::State;

  static BinaryFile wrap(BinaryPtr binary) { return BinaryFile(std::move(binary)); }
  static const Binary& unwrap(const BinaryFile& file) { return *static_cast<const Binary*>(file.binary_.get()); }

  static Image wrap(std::shared_ptr<const ImageState> state) { return Image(std::move(state)); }
  static const ImageState& unwrap(const Image& image) { return *image.state_; }

  static const std::shared_ptr<SessionState>& unwrap(const Session& session) { return session.state_; }
};

struct Image::State {
  State(const BinaryPtr& binary, const SearchContext& context)
      : file(ApiAccess::wrap(binary)), module(binary, context) {}

  /// Null for names that stay as the linker has them.
  NameCache* names(NameStyle style) const;

  /// The warnings of the search, and why names stayed mangled.
  std::vector<std::string> take_warnings() const;

  /// Set once a file was overwritten, after which none of them may be read.
  Reason why_unreadable() const;

  /// A file may be written meanwhile, so the caller copies what it wants of the result and then asks why_unreadable().
  Result lookup(const Address& address, Role role, const LookupOptions& options) const;

  BinaryFile file;
  Module module;
  SymbolFiles symbol_files{module};
  mutable SourceText source_text{module};

 private:
  mutable std::mutex names_mutex_;
  mutable std::map<NameStyle, NameCache> names_;
};

inline Image make_image(const BinaryPtr& binary, const SearchContext& context) {
  return ApiAccess::wrap(std::make_shared<const ApiAccess::ImageState>(binary, context));
}

}  // namespace inspect
