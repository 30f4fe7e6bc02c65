#pragma once

#include "columns/levels/levels.hpp"
#include "ratesynth/sampling/alias_rows.hpp"

// Attributes are drawn one after another from classification trees, as in Reiter's CART synthesis
// (2005). A tree asks about its owner's place in the log, and about the attributes drawn before.
namespace ratesynth::columns {

/// Its nodes in preorder.
struct Tree {
  /// -1 in a leaf.
  std::vector<int32_t> features;
  /// The next node follows for a feature from `lows` up to `highs`.
  std::vector<float> lows;
  std::vector<float> highs;
  /// The node that follows otherwise, or a leaf's row of `leaves`.
  std::vector<int32_t> others;
  model::Histograms leaves;

  bool operator==(const Tree&) const = default;
  void list(model::Fields& add) {
    add("features", features);
    add("lows", lows);
    add("highs", highs);
    add("others", others);
    add("leaves", leaves);
  }
};

struct Attribute {
  Levels levels;
  Tree tree;
  /// Of the items that have their real ids, which come first.
  LookupTable<double> real_cells;

  bool operator==(const Attribute&) const = default;
  void list(model::Fields& add) {
    add("levels", levels);
    add("tree", tree);
    add("real_cells", real_cells);
  }
};

struct Feature {
  /// For each real owner.
  std::vector<int32_t> bins;
  bool is_ordered = true;
};

/// A question about an attribute: the levels for which the answer is yes.
using Contrast = std::vector<int32_t>;
/// A label, a member, or a side of one of a few cuts.
std::vector<Contrast> contrasts_of(const Levels& levels);

/// A tree for each of `codings`. In them, attribute a is the feature `features.size() + a`.
std::vector<Tree> grow_trees(std::vector<Feature> features, std::span<const Coding> codings,
                             const model::Floor& floor);

void validate_attributes(std::span<const Attribute> attributes, int64_t features);

class AttributeSampler {
 public:
  AttributeSampler(std::span<const Attribute> attributes, size_t feature_count);

  /// To be set before each draw.
  std::span<float> features() { return features_; }
  /// Adds an owner.
  void draw(RandomStream random);
  Cells& cells(size_t attribute) { return cells_[attribute]; }
  /// Hands over the owners so far.
  void put(Columns& columns);

 private:
  std::span<const Attribute> attributes_;
  std::vector<size_t> order_;
  std::vector<sampling::AliasRows> leaves_;
  std::vector<float> features_;
  std::vector<Cells> cells_;
};

}  // namespace ratesynth::columns
