// The resolver on objects that are made here, against what each linker's manual says and against a plain fixed point.
#include <doctest/doctest.h>

#include <algorithm>
#include <random>

#include "link/inputs/resolver.h"

using namespace inspect;
using namespace inspect::link;

namespace {

/// Each definition has an atom of its own.
class FakeObject : public ObjectFile {
 public:
  FakeObject& defines(const std::string& name, Definition definition = Definition::strong, u64 size = 1) {
    symbols.push_back({.name = keep(name), .atom = static_cast<u32>(atoms.size()), .definition = definition});
    atoms.push_back({.section = ".data", .size = size, .traits = trait::allocated});
    return *this;
  }

  FakeObject& needs(const std::string& name, bool is_weak = false) {
    symbols.push_back({.name = keep(name), .is_weak_reference = is_weak});
    return *this;
  }
};

/// A link's inputs in order, as the loader hands them to the resolver.
class FakeLink {
 public:
  explicit FakeLink(const char* linker) : rules_(linker_named(linker).rules()), resolver_(graph, rules_) {}

  FakeObject& object() { return add(false); }
  /// Members that follow each other are in one archive.
  FakeObject& member() { return add(true); }

  /// The indices of the files that are taken.
  std::vector<u32> resolve() {
    for (size_t index = 0; index < inputs_.size(); ++index) {
      const auto& [object, is_member] = inputs_[index];
      const u32 file = resolver_.add({.member = is_member ? "member.o" : "", .object = object});
      is_member ? resolver_.offer(file) : resolver_.load(file);
      if (is_member && (index + 1 == inputs_.size() || !inputs_[index + 1].second)) resolver_.close_archives();
    }
    resolver_.finish();
    std::vector<u32> taken;
    for (u32 file = 0; file < graph.files.size(); ++file) {
      if (graph.files[file].is_loaded()) taken.push_back(file);
    }
    return taken;
  }

  const Global& global(std::string_view name) const { return graph.globals.at(graph.find(name)); }

  Graph graph;

 private:
  FakeObject& add(bool is_member) { return *inputs_.emplace_back(std::make_shared<FakeObject>(), is_member).first; }

  Rules rules_;
  Resolver resolver_;
  std::vector<std::pair<std::shared_ptr<FakeObject>, bool>> inputs_;
};

using Taken = std::vector<u32>;

}  // namespace

TEST_CASE("only GNU ld and gold forget an archive that they have passed") {
  for (const auto& [linker, expected] :
       {std::pair{"bfd", Taken{1}}, {"gold", {1}}, {"lld", {0, 1}}, {"mold", {0, 1}}, {"ld64", {0, 1}}}) {
    FakeLink link(linker);
    link.member().defines("bake");
    link.object().needs("bake");
    CHECK_MESSAGE(link.resolve() == expected, std::string(linker));
  }
}

TEST_CASE("a weak reference takes no member, and a weak definition stops the search") {
  FakeLink link("lld");
  link.object().needs("optional", true).needs("hook").defines("hook", Definition::weak);
  link.member().defines("optional");
  link.member().defines("hook");
  CHECK(link.resolve() == Taken{0});
  CHECK(link.global("optional").definition == Definition::undefined);
}

TEST_CASE("a strong definition beats a weak one, the largest common wins, and two strong ones clash") {
  FakeLink link("bfd");
  link.object().defines("hook", Definition::weak).defines("pool", Definition::common, 4).defines("twice");
  link.object().defines("hook").defines("pool", Definition::common, 16);
  link.object().defines("pool", Definition::common, 8).defines("twice");
  link.resolve();
  CHECK(link.global("hook").file == 1);
  CHECK(link.global("pool").file == 1);
  CHECK(link.graph.duplicates == std::vector{link.graph.find("twice")});
}

TEST_CASE("GNU ld, mold and ld64 take a member to give a common symbol its value") {
  for (const auto& [linker, expected] : {std::pair{"bfd", Taken{0, 2}},
                                         {"mold", {0, 2}},
                                         {"ld64", {0, 2}},
                                         {"lld-14", {0, 2}},
                                         {"lld", {0}},
                                         {"gold", {0}}}) {
    FakeLink link(linker);
    link.object().defines("table", Definition::common);
    link.member().defines("table", Definition::common);
    link.member().defines("table");
    CHECK_MESSAGE(link.resolve() == expected, std::string(linker));
  }
}

TEST_CASE("one hidden copy hides a symbol in ELF, and one visible copy exports it in Mach-O") {
  for (const bool is_hidden_first : {false, true}) {
    for (const auto& [linker, is_hidden] : {std::pair{"lld", true}, {"ld64.lld", false}, {"ld64", false}}) {
      FakeLink link(linker);
      link.object().defines("price", Definition::weak).symbols[0].is_hidden = is_hidden_first;
      link.object().defines("price", Definition::weak).symbols[0].is_hidden = !is_hidden_first;
      link.resolve();
      CHECK_MESSAGE(link.global("price").is_hidden == is_hidden, std::string(linker));
    }
  }
}

TEST_CASE("with one archive after the object, every linker takes just the members that are reached") {
  std::mt19937 random(22);
  for (int round = 0; round < 60; ++round) {
    const u32 count = 2 + random() % 12;
    std::vector<std::vector<std::pair<u32, bool>>> references(count);
    for (auto& own : references) {
      for (u32 left = random() % 4; left > 0; --left) own.emplace_back(random() % count, random() % 4 == 0);
    }
    Taken reached{0};
    for (size_t next = 0; next < reached.size(); ++next) {
      for (const auto& [target, is_weak] : references[reached[next]]) {
        if (!is_weak && std::ranges::count(reached, target) == 0) reached.push_back(target);
      }
    }
    std::ranges::sort(reached);
    for (const char* linker : {"lld", "bfd", "gold", "mold", "ld64", "ld64.lld", "lld-link"}) {
      FakeLink link(linker);
      for (u32 file = 0; file < count; ++file) {
        FakeObject& object = (file == 0 ? link.object() : link.member()).defines("f" + std::to_string(file));
        for (const auto& [target, is_weak] : references[file]) object.needs("f" + std::to_string(target), is_weak);
      }
      CHECK_MESSAGE(link.resolve() == reached, std::string(linker), " in round ", round);
      CHECK(link.graph.duplicates.empty());
    }
  }
}

TEST_CASE("of any number of copies of a group, the first object's alone stays") {
  std::mt19937 random(23);
  for (int round = 0; round < 40; ++round) {
    const std::vector<std::string> signatures{"a", "b", "c", "d"};
    FakeLink link(round % 2 == 0 ? "lld" : "mold");
    std::set<std::string> seen;
    std::vector<bool> expected;
    for (int file = 0; file < 5; ++file) {
      FakeObject& object = link.object();
      for (const std::string& signature : signatures) {
        if (random() % 2 == 0) continue;
        object.defines(signature).comdats.push_back({signature, {static_cast<u32>(object.atoms.size() - 1)}});
        expected.push_back(!seen.insert(signature).second);
      }
    }
    link.resolve();
    std::vector<bool> is_dropped;
    is_dropped.reserve(link.graph.atoms.size());
    for (const Atom& atom : link.graph.atoms) is_dropped.push_back(atom.has(trait::duplicate));
    CHECK(is_dropped == expected);
    CHECK(link.graph.duplicates.empty());
  }
}
