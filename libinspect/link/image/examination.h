// What the checks of an image share. Each finds its fault in the model, and holds that to the real image if there is
// one.
#pragma once

#include "link/image/checks.h"

namespace inspect::link {

/// Whether an image shows the effect of a fix.
using ImageTest = std::function<bool(const Binary&)>;

/// Text to put into a script.
struct ScriptInsertion {
  ScriptSpot spot;
  std::string text;
};

class ImageExamination {
 public:
  explicit ImageExamination(const ImageEvidence& evidence)
      : collection(evidence.collection),
        link(collection.link),
        graph(link.graph),
        names(evidence.narrator.names()),
        image(evidence.image),
        evidence_(evidence) {}

  /// Whether the atom is in the image.
  bool stays(u32 atom) const;
  /// Whether it was in the link, and collection took it.
  bool is_collected(u32 atom) const;
  bool is_toolchains(u32 atom) const;
  bool has_bitcode() const { return link.has_llvm_bitcode || link.has_gcc_bitcode; }

  /// Whether the real image has a symbol that the model takes to be gone. The linker wins.
  bool is_refuted_by_symbol(std::string_view name) const;

  /// The loaded bitcode file that defined a symbol which link-time optimisation then removed. Null if there is none.
  const LinkedFile* bitcode_that_defined(std::string_view name) const;

  /// Calls `visit(atom, arrow)` for each relocation in a loaded section that stays.
  template <typename Visit>
  void for_each_live_reference(const Visit& visit) const {
    for (u32 atom = 0; atom < graph.atoms.size(); ++atom) {
      if (!stays(atom) || !graph.atoms[atom].has(trait::allocated) || !graph.is_section(atom)) continue;
      for (const Arrow arrow : graph.arrows_from(atom)) {
        if (arrow.kind == EdgeKind::relocation) visit(atom, arrow);
      }
    }
  }

  // These two link with the fix if they can. It is then verified if its image passes `works`, and left out if not.
  void offer_flags(ImageFinding& finding, const Words& linker_flags, const ImageTest& works) const;
  /// `insertions` are in one script, in the order of their places.
  void offer_script_edit(ImageFinding& finding, Edit edit, const std::vector<ScriptInsertion>& insertions,
                         const ImageTest& works) const;

  /// Offers the flags that make the symbol a root.
  void offer_root(ImageFinding& finding, std::string_view symbol) const;

  const Collection& collection;
  const Link& link;
  const Graph& graph;
  AtomNames& names;
  const Binary* const image;
  std::vector<ImageFinding> findings;

 private:
  void offer(ImageFinding& finding, Fix fix, const Trial& trial, const ImageTest& works) const;

  const ImageEvidence& evidence_;
};

/// Null if the image does not define it.
const Symbol* find_defined_symbol(const Binary& image, std::string_view name);

// Each adds to ImageExamination::findings.
void check_entry(ImageExamination& exam);
void check_vectors(ImageExamination& exam);
void check_handlers(ImageExamination& exam);
void check_constructors(ImageExamination& exam);
void check_collected_targets(ImageExamination& exam);
void check_emptied_sections(ImageExamination& exam);
void check_looked_up_names(ImageExamination& exam);

/// The atoms of the vector tables that stay.
std::vector<u32> live_vector_atoms(const ImageExamination& exam);

}  // namespace inspect::link
