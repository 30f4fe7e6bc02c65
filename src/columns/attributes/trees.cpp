#include "columns/attributes/trees.hpp"

#include <cmath>
#include <numeric>
#include <sstream>

#include "ratesynth/core/portable_math.hpp"

namespace ratesynth::columns {
namespace {

/// Even without a floor, so that no leaf gives a real row back.
constexpr int64_t least_leaf_owners = 10;
/// What a split's G statistic must have beyond the best that chance would find.
constexpr double split_margin = 3;

/// Fewer levels first: a country narrows down its cities, which may be too small to tell it.
std::vector<size_t> drawing_order(const auto& attributes) {
  std::vector<size_t> order(attributes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t at) { return attributes[at].levels.size(); });
  return order;
}

class Grower {
 public:
  Grower(std::span<const Feature> features, const Coding& target, int64_t least_leaf)
      : features_(features),
        level_of_(target.level_of_cell),
        levels_(target.levels.size()),
        contrasts_(contrasts_of(target.levels)),
        least_leaf_(least_leaf) {
    for (double count = 1; entropies_.size() <= level_of_.size(); ++count)
      entropies_.push_back(count * portable_log(count));
  }

  void grow(std::span<int64_t> owners) {
    const size_t node = tree.features.size();
    const Split split = best_split(owners);
    tree.features.push_back(split.feature);
    tree.lows.push_back(static_cast<float>(split.low));
    tree.highs.push_back(static_cast<float>(split.high));
    tree.others.push_back(static_cast<int32_t>(tree.leaves.rows()));
    if (split.feature < 0) {
      model::Tally tally;
      for (const int64_t owner : owners) tally.add(level_of_[owner]);
      return tally.move_into(tree.leaves);
    }
    const std::vector<int32_t>& bins = features_[split.feature].bins;
    const auto rest = std::partition(owners.begin(), owners.end(), [&](int64_t owner) {
      return bins[owner] >= split.low && bins[owner] <= split.high;
    });
    grow({owners.begin(), rest});
    tree.others[node] = static_cast<int32_t>(tree.features.size());
    grow({rest, owners.end()});
  }

  Tree tree;

 private:
  struct Split {
    double gain = 0;
    int32_t feature = -1;
    int32_t low = 0;
    int32_t high = 0;
  };

  double log_likelihood(int64_t yes, int64_t all) const {
    return entropies_[yes] + entropies_[all - yes] - entropies_[all];
  }

  /// For each contrast, how many say yes.
  std::vector<int64_t> answers(const int64_t* level_counts) const {
    std::vector<int64_t> yes(contrasts_.size());
    for (size_t at = 0; at < yes.size(); ++at) {
      for (const int32_t level : contrasts_[at]) yes[at] += level_counts[level];
    }
    return yes;
  }

  Split best_split(std::span<const int64_t> owners) const {
    const int64_t all = std::ssize(owners);
    std::vector<int64_t> counts(levels_);
    for (const int64_t owner : owners) ++counts[level_of_[owner]];
    const std::vector<int64_t> yes = answers(counts.data());
    const auto open = static_cast<double>(
        std::ranges::count_if(yes, [&](int64_t count) { return count > 0 && count < all; }));
    Split best;
    for (int32_t feature = 0; feature < std::ssize(features_) && open > 0; ++feature) {
      const auto& [bins, is_ordered] = features_[feature];
      if (bins.empty()) continue;
      std::vector<int64_t> sizes;
      for (const int64_t owner : owners) {
        sizes.resize(std::max<size_t>(sizes.size(), bins[owner] + 1));
        ++sizes[bins[owner]];
      }
      counts.assign(sizes.size() * levels_, 0);
      for (const int64_t owner : owners)
        ++counts[static_cast<size_t>(bins[owner]) * levels_ + level_of_[owner]];
      Split own{.feature = feature};
      double tests = 0;
      for (int32_t bin = 0; bin < std::ssize(sizes); ++bin) {
        int64_t* inside = &counts[static_cast<size_t>(bin) * levels_];
        const bool is_empty = sizes[bin] == 0;
        if (is_ordered && bin > 0) {
          std::transform(inside, inside + levels_, inside - levels_, inside, std::plus());
          sizes[bin] += sizes[bin - 1];
        }
        const int64_t size = sizes[bin];
        if (is_empty || size < least_leaf_ || all - size < least_leaf_) continue;
        tests += open;
        for (const int64_t* total = yes.data(); const int64_t part : answers(inside)) {
          const double gain =
              2 * (log_likelihood(part, size) + log_likelihood(*total - part, all - size) -
                   log_likelihood(*total, all));
          if (gain > own.gain) own = {gain, feature, is_ordered ? -1 : bin, bin};
          ++total;
        }
      }
      own.gain -= 2 * portable_log(std::max(tests, 1.0)) + split_margin;
      if (own.gain > best.gain) best = own;
    }
    return best;
  }

  std::span<const Feature> features_;
  std::span<const int32_t> level_of_;
  int32_t levels_;
  std::vector<Contrast> contrasts_;
  int64_t least_leaf_;
  /// n log n
  std::vector<double> entropies_{0};
};

}  // namespace

std::vector<Contrast> contrasts_of(const Levels& levels) {
  constexpr int32_t most_cuts = 16;
  std::vector<Contrast> contrasts{{0}};
  std::map<std::string, size_t> of_member;
  const auto kind = static_cast<Kind>(levels.kind);
  Contrast below;
  for (int32_t level = 1; level < levels.size(); ++level) {
    below.push_back(level);
    if (kind == Kind::category) {
      contrasts.push_back({level});
    } else if (kind == Kind::set) {
      std::istringstream label{std::string(levels.labels[level - 1])};
      for (std::string member; std::getline(label, member, member_separator);) {
        const auto [place, is_new] = of_member.try_emplace(member, contrasts.size());
        if (is_new) contrasts.emplace_back();
        if (!std::ranges::count(contrasts[place->second], level))
          contrasts[place->second].push_back(level);
      }
    } else if (level % divide_up(levels.size(), most_cuts) == 0) {
      contrasts.push_back(below);
    }
  }
  return contrasts;
}

std::vector<Tree> grow_trees(std::vector<Feature> features, std::span<const Coding> codings,
                             const model::Floor& floor) {
  const size_t first = features.size();
  features.resize(first + codings.size());
  std::vector<Tree> trees(codings.size());
  for (const size_t at : drawing_order(codings)) {
    const Coding& coding = codings[at];
    std::vector<int64_t> owners(coding.level_of_cell.size());
    std::iota(owners.begin(), owners.end(), 0);
    Grower grower(features, coding, std::max(least_leaf_owners, floor.group_size()));
    grower.grow(owners);
    trees[at] = std::move(grower.tree);
    features[first + at] = {coding.level_of_cell, !coding.levels.unlabelled_spec().has_labels()};
  }
  return trees;
}

void validate_attributes(std::span<const Attribute> attributes, int64_t features) {
  for (const auto& [levels, tree, real_cells] : attributes) {
    levels.validate();
    model::validate(tree.leaves, "attribute", tree.leaves.rows(), {0, levels.size()});
    const int64_t nodes = std::ssize(tree.features);
    bool is_sound = nodes > 0 && std::ssize(tree.lows) == nodes &&
                    std::ssize(tree.highs) == nodes && std::ssize(tree.others) == nodes;
    for (int64_t node = 0; is_sound && node < nodes; ++node) {
      const Range next =
          tree.features[node] < 0 ? Range{0, tree.leaves.rows()} : Range{node + 1, nodes};
      is_sound = next.contains(tree.others[node]) &&
                 tree.features[node] < features + std::ssize(attributes);
    }
    require(is_sound && std::ranges::all_of(real_cells, std::bind_front(&Levels::can_put, &levels)),
            "an attribute is malformed");
  }
}

AttributeSampler::AttributeSampler(std::span<const Attribute> attributes, size_t feature_count)
    : attributes_(attributes),
      order_(drawing_order(attributes)),
      features_(feature_count + attributes.size()),
      cells_(attributes.size()) {
  for (const Attribute& attribute : attributes) {
    const model::Histograms& leaves = attribute.tree.leaves;
    sampling::AliasRows& rows = leaves_.emplace_back();
    for (int64_t leaf = 0; leaf < leaves.rows(); ++leaf) {
      std::vector<sampling::AliasRows::Weighted> outcomes;
      for (int64_t at = leaves.offsets[leaf]; at < leaves.offsets[leaf + 1]; ++at)
        outcomes.push_back({leaves.keys[at], leaves.counts[at]});
      rows.add_row(outcomes);
    }
  }
}

void AttributeSampler::draw(RandomStream random) {
  for (const size_t at : order_) {
    const Tree& tree = attributes_[at].tree;
    int32_t node = 0;
    while (tree.features[node] >= 0) {
      const float value = features_[tree.features[node]];
      node = value >= tree.lows[node] && value <= tree.highs[node] ? node + 1 : tree.others[node];
    }
    const int32_t level = leaves_[at].draw(tree.others[node], random.bits());
    features_[features_.size() - order_.size() + at] = static_cast<float>(level);
    cells_[at].push_back(attributes_[at].levels.cell_at(level, random.uniform()));
  }
}

void AttributeSampler::put(Columns& columns) {
  for (size_t at = 0; at < cells_.size(); ++at) {
    attributes_[at].levels.put(cells_[at], columns);
    cells_[at].clear();
  }
}

}  // namespace ratesynth::columns
