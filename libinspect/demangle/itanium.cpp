// LLVM's Itanium parser is a template in a header. Our instance of it limits the depth of its recursion, and the tree
// that it builds is weighed before it is printed.

// LLVM's releases are built without assertions, some of which a malformed name would fail.
#ifndef NDEBUG
#define NDEBUG
#endif
#include <llvm/Demangle/ItaniumDemangle.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>
#include <vector>

#include "demangle/schemes.h"
#include "support/input_limits.h"
#include "support/parallel.h"

namespace inspect {
namespace {

namespace itanium = llvm::itanium_demangle;

/// What printing a node takes. It lies just before the node, and its weight is 0 until it is known.
struct NodeCost {
  u32 weight = 0;
  u16 depth = 0;
  u16 longest_pack = 0;
};
static_assert(limits::name_depth < UINT16_MAX && limits::mangled_name_length < UINT16_MAX);

NodeCost& cost_of(const itanium::Node* node) {
  return *std::launder(reinterpret_cast<NodeCost*>(const_cast<itanium::Node*>(node)) - 1);
}

/// Nodes need no destructor, so they are freed all at once. Most names fit the first block.
class NodeArena {
 public:
  // NOLINTBEGIN(readability-identifier-naming): the parser calls these by name.
  template <typename Type, typename... Arguments>
  Type* makeNode(Arguments&&... arguments) {
    auto* cost = new (allocate(sizeof(NodeCost) + sizeof(Type))) NodeCost;
    return new (cost + 1) Type(std::forward<Arguments>(arguments)...);
  }
  void* allocateNodeArray(size_t count) { return allocate(count * sizeof(void*)); }
  // NOLINTEND(readability-identifier-naming)

 private:
  static constexpr size_t block_words = 1024;

  void* allocate(size_t size) {
    const size_t words = (size + sizeof(u64) - 1) / sizeof(u64);
    if (words > words_left_) {
      words_left_ = std::max(words, block_words);
      next_ = more_blocks_.emplace_back(words_left_).data();
    }
    words_left_ -= words;
    next_ += words;
    return next_ - words;
  }

  std::array<u64, block_words> first_block_;
  std::vector<std::vector<u64>> more_blocks_;
  u64* next_ = first_block_.data();
  size_t words_left_ = block_words;
};

/// Overrides the productions that the grammar's cycles pass through. Their parameters differ between LLVM's versions.
class ShallowParser : public itanium::AbstractManglingParser<ShallowParser, NodeArena> {
 public:
  using Base = itanium::AbstractManglingParser<ShallowParser, NodeArena>;
  using Base::Base;

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is the name of a function.
#define INSPECT_LIMIT_DEPTH(production)                                                              \
  template <typename... Arguments>                                                                   \
  itanium::Node* production(Arguments... arguments) {                                                \
    itanium::Node* node = ++depth_ <= limits::name_depth ? Base::production(arguments...) : nullptr; \
    --depth_;                                                                                        \
    return node;                                                                                     \
  }
  INSPECT_LIMIT_DEPTH(parseEncoding)
  INSPECT_LIMIT_DEPTH(parseName)
  INSPECT_LIMIT_DEPTH(parseType)
  INSPECT_LIMIT_DEPTH(parseQualifiedType)
  INSPECT_LIMIT_DEPTH(parseTemplateArg)
  INSPECT_LIMIT_DEPTH(parseExpr)
  INSPECT_LIMIT_DEPTH(parseBracedExpr)
#undef INSPECT_LIMIT_DEPTH
  // NOLINTEND(bugprone-macro-parentheses)

 private:
  unsigned depth_ = 0;
};

/// Works out what the printer would do, and stops at the limits. A back-reference is a second edge to a node, so a
/// small tree can be a long text. The weight is the bytes of the names, and a few for each node's own punctuation.
class TreeWeigher {
 public:
  bool is_printable(const itanium::Node* root) {
    add(root);
    return !is_too_heavy();
  }

 private:
  static constexpr u64 node_weight = 2;

  bool is_too_heavy() const { return weight_ > limits::demangled_name_length; }

  void add(const itanium::Node* node) {
    if (node == nullptr || is_too_heavy()) return;
    NodeCost& cost = cost_of(node);
    if (cost.weight == 0) cost = weigh(*node);
    weight_ += cost.weight;
    depth_below_ = std::max<unsigned>(depth_below_, cost.depth);
    longest_pack_ = std::max<u64>(longest_pack_, cost.longest_pack);
  }

  NodeCost weigh(const itanium::Node& node) const {
    constexpr NodeCost too_much{limits::demangled_name_length + 1};
    // A forward reference can lead back to itself.
    if (depth_above_ == limits::name_depth) return too_much;
    TreeWeigher inner;
    inner.depth_above_ = depth_above_ + 1;
    inner.weight_ = node_weight;
    node.visit([&](const auto* derived) { inner.add_contents(*derived); });
    if (inner.is_too_heavy() || inner.depth_below_ == limits::name_depth) return too_much;
    return {static_cast<u32>(inner.weight_), static_cast<u16>(inner.depth_below_ + 1),
            static_cast<u16>(inner.longest_pack_)};
  }

  template <typename Derived>
  void add_contents(const Derived& node) {
    constexpr bool expands_packs = std::is_same_v<Derived, itanium::ParameterPackExpansion> ||
                                   std::is_same_v<Derived, itanium::SizeofParamPackExpr> ||
                                   std::is_same_v<Derived, itanium::FoldExpr>;
    const auto add_fields = [&](auto... fields) { (add_field(fields), ...); };
    if constexpr (std::is_same_v<Derived, itanium::ForwardTemplateReference>) {
      add(node.Ref);
    } else if constexpr (std::is_same_v<Derived, itanium::ParameterPack>) {
      node.match([this](itanium::NodeArray elements) { add_pack(elements); });
    } else if constexpr (expands_packs) {
      // The pattern is printed once for each element of a pack inside it.
      const u64 weight_before = weight_;
      const u64 outer_pack = std::exchange(longest_pack_, 1);
      node.match(add_fields);
      if (!is_too_heavy()) weight_ += (weight_ - weight_before) * (longest_pack_ - 1);
      // A fold's initial value lies outside its expansion, so a pack in it belongs to the expansion around the fold.
      longest_pack_ = std::is_same_v<Derived, itanium::FoldExpr> ? std::max(longest_pack_, outer_pack) : outer_pack;
    } else {
      node.match(add_fields);
    }
  }

  void add_pack(itanium::NodeArray elements) {
    add_field(elements);
    longest_pack_ = std::max<u64>(longest_pack_, elements.size());
  }

  template <typename Field>
  void add_field(const Field& field) {
    if constexpr (std::is_convertible_v<Field, const itanium::Node*>) {
      add(field);
    } else if constexpr (std::is_same_v<Field, itanium::NodeArray>) {
      for (const itanium::Node* element : field) add(element);
    } else if constexpr (requires { field.size(); }) {
      weight_ += field.size();
    }
  }

  u64 weight_ = 0;
  unsigned depth_above_ = 0;
  unsigned depth_below_ = 0;
  u64 longest_pack_ = 1;
};

/// A few productions, such as `Tp`, call themselves directly, so only the name's length limits their depth.
constexpr size_t longest_on_any_stack = 2048;

const itanium::Node* printable_tree(ShallowParser& parser) {
  const itanium::Node* root = parser.parse();
  return root != nullptr && TreeWeigher().is_printable(root) ? root : nullptr;
}

std::string parse_and_print(const std::string& name) {
  ShallowParser parser(name.data(), name.data() + name.size());
  const itanium::Node* root = printable_tree(parser);
  if (root == nullptr) return {};
  itanium::OutputBuffer output;
  root->print(output);
  const std::unique_ptr<char, decltype(&std::free)> text(output.getBuffer(), std::free);
  if (text == nullptr || output.getCurrentPosition() > limits::demangled_name_length) return {};
  return {text.get(), output.getCurrentPosition()};
}

}  // namespace

bool is_short_itanium_name(std::string_view name) {
  ShallowParser parser(name.data(), name.data() + name.size());
  return name.starts_with("_Z") && name.size() <= longest_on_any_stack && printable_tree(parser) != nullptr;
}

std::string demangle_itanium(const std::string& name) {
  if (name.size() <= longest_on_any_stack) return parse_and_print(name);
  std::string text;
  run_on_large_stack([&] { text = parse_and_print(name); });
  return text;
}

}  // namespace inspect
