// The one owner of all that outlasts a report: the open images, and the search's folder indexes and servers.
#pragma once

#include <list>
#include <mutex>
#include <unordered_map>

#include "images/access.h"
#include "locate/image_search.h"

namespace inspect {

/// What the search made of an image's description.
struct Resolution {
  /// Nothing if no file can be used.
  std::optional<Image> image;
  Match match = Match::proven;
  /// Why there is no image; or with one, why it is not proven.
  Reason reason;
};

/// The files that the user named for a report.
struct NamedFiles {
  std::vector<BinaryPtr> binaries;
  Problems problems;
};

/// Safe to use from several threads. No lock is held while a disk or a server is waited for.
class SessionState {
 public:
  explicit SessionState(SessionOptions options);

  const SessionOptions& options() const { return options_; }
  const SearchContext& search() const { return search_; }

  /// A path that stays right if the host changes its working folder.
  std::string anchored(const std::string& path) const;

  /// Lets the next search see the files that have come since the last.
  void expect_changes() const;

  /// These throw Error if a path is not readable.
  Image open(const std::string& path, const std::string& arch);
  NamedFiles open_named(std::vector<std::string> paths, const std::string& arch);

  /// Throws no Error.
  Resolution resolve(const ImageDescription& image, const ReportPlaces& places);

 private:
  struct Kept {
    std::string key;
    Image image;
  };

  /// A Resolution that does not keep its image open.
  struct Remembered {
    /// Empty if there was no image.
    std::string image_key;
    Match match = Match::proven;
    Reason reason;
  };

  std::optional<Image> kept_image(const std::string& key);
  Image keep(const std::string& key, Image image);
  void let_oldest_go();
  std::optional<Resolution> recall(const std::string& question);
  bool may_have_gained_debug_info(const Image& image) const;

  const SessionOptions options_;
  const SearchContext search_;

  std::mutex mutex_;
  /// The one that was asked for last comes first.
  std::list<Kept> kept_;
  std::unordered_map<std::string, std::list<Kept>::iterator> by_key_;
  std::unordered_map<std::string, Remembered> remembered_;
  /// A service names the same files for report after report, and a package is slow to unpack.
  std::pair<std::string, NamedFiles> last_named_;
};

}  // namespace inspect
