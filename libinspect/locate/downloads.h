// The cache of what symbol servers have sent. It is a store in which each file has a receipt: where the file came from,
// and what the server said of it. The date of the receipt is when the server last vouched for the file.
#pragma once

#include "locate/server_request.h"

namespace inspect {

struct Receipt {
  /// Without credentials.
  std::string server;
  /// Under the server's URL.
  std::string path;
  http::Validators validators;
};

struct EarlierDownload {
  BinaryPtr file;
  /// Empty if it has none.
  Receipt receipt;
  /// The server must be asked about it again: it is incomplete, or has not been checked for an hour.
  bool is_due = false;
};

/// False for an index that was made without some of its debug info, and for a debug file with no lines.
bool is_complete_download(const Binary& file, store::Part part);

/// Any number of threads and processes may share the folder.
class Downloads {
 public:
  explicit Downloads(const SearchContext& context);

  /// Empty if the user has no cache folder.
  const std::string& folder() const { return folder_; }

  /// Nothing if the file has not been downloaded, or has been damaged since.
  std::optional<EarlierDownload> find(const ServerRequest& request) const;

  /// Files `received`, which holds `binary`, and lets old downloads go. Returns the file in its place. Throws Error if
  /// the cache cannot be written.
  BinaryPtr keep(const ServerRequest& request, NewFile& received, const Binary& binary, const Receipt& receipt) const;

  /// As keep(), for a source file. `name` is that in the build's folder.
  void keep_source(const Identity& identity, const std::string& name, NewFile& received) const;

  // What became of an earlier download that was due. None of these throws Error.
  void note_unchanged(const ServerRequest& request, const Binary& file) const;
  void note_used_unchecked(const ServerRequest& request, const Binary& file) const;
  void note_withdrawn(const ServerRequest& request, const Binary& file) const;

  /// Has the next search check and fetch the file again, if it is a download.
  void distrust(const Binary& index) const;

 private:
  std::string receipt_path(const std::string& key, store::Part part) const;
  void file(const std::string& key, const Identity& identity, const std::string& name, const std::string& path,
            NewFile& received) const;
  void trim(const std::string& newest_key, u64 newest_size) const;

  const SearchContext& context_;
  std::string folder_;
};

}  // namespace inspect
