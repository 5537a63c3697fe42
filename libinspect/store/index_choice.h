// What becomes of a stored index when another form of its build is added.
#pragma once

#include "store/build_folder.h"
#include "store/comparison.h"

namespace inspect::store {

/// The build that is being added, held against what the store has of it.
class IndexChoice {
 public:
  /// `provenance` is that of an index made from `module`. Throws Error if the stored index is of a later version.
  IndexChoice(const std::string& root, const BuildFolder& folder, const Module& module,
              const index::Provenance& provenance, unsigned threads);

  /// Says how the stored lines differ. Empty if they do not.
  const std::string& conflict() const { return conflict_; }
  /// See LineComparison.
  int gain() const { return gain_; }

  /// Null if there is no sound index in the store.
  const Binary* stored() const { return stored_.get(); }
  const index::Provenance& stored_provenance() const { return stored_provenance_; }

  /// An index is replaced only by one that was made from more.
  bool needs_new_index() const { return needs_new_index_; }

 private:
  void open_stored(const BuildFolder& folder, const Module& module);
  void compare(const std::string& root, const BuildFolder& folder, const Module& module,
               const index::Provenance& provenance, unsigned threads);

  BinaryPtr stored_;
  index::Provenance stored_provenance_;
  std::string conflict_;
  int gain_ = 0;
  bool needs_new_index_ = true;
};

/// Adds to `provenance` the debug files of `other`, which give the same lines. A lookup that finds one of them at hand
/// then trusts the index. Returns whether that changed anything.
bool add_equivalent_sources(index::Provenance& provenance, const index::Provenance& other);

/// Gives `sink` the bytes of the index with another provenance.
void write_with_provenance(const Binary& index, const index::Provenance& provenance, unsigned threads,
                           const index::ByteSink& sink);

/// A module over a file of the store, which asks no server.
std::unique_ptr<Module> stored_module(const std::string& root, const BinaryPtr& file);

}  // namespace inspect::store
