#include "ratesynth/model/overlap.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "ratesynth/core/fixed_point.hpp"
#include "ratesynth/model/trial_users.hpp"

namespace ratesynth::model {
namespace {

/// Every node holds the sample. It is never so small a share that it could be empty.
constexpr double most_compared_interactions = 2'000'000;
constexpr double least_compared_users = 50;
/// Counting this many overlaps of two users takes a tenth of a second.
constexpr int64_t most_compared_overlaps = 50'000'000;
/// Trial users for a small sample are drawn up to this often, to lower the noise.
constexpr int64_t most_compared_copies = 4;
/// Support counts as strong above that of this share of real interactions. Only the strongest
/// tells a neighbourhood from chance.
constexpr double weak_share = 0.88;

using OverlapSum = FixedPoint<30>;

/// Sums over the measured users.
class Overlaps {
 public:
  /// Adds this rank's share of one user in `stride`.
  void measure(const SharedSample& sample, int64_t stride);
  /// Collective.
  void sum_over(Collective& ranks) {
    ranks.allreduce(supports_, Reduction::sum);
    nearest_ = reduce(ranks, nearest_);
  }

  double strong_support() const {
    double below = 0;
    size_t bin = 0;
    while ((below += static_cast<double>(supports_[bin])) < weak_share * users()) ++bin;
    return support_of(bin);
  }

  /// The means, of which the first is the share of the supports that are strong, with a soft edge.
  OverlapRatios means(double strong_support) const {
    double strong = 0;
    for (size_t bin = 1; bin < supports_.size(); ++bin) {
      const double ratio = strong_support / support_of(bin);
      strong += static_cast<double>(supports_[bin]) / (1 + ratio * ratio);
    }
    // So that users with nothing in common still give a ratio.
    constexpr double floor = 0.001;
    return {floor + strong / users(), floor + static_cast<double>(nearest_) / users()};
  }

 private:
  /// A float's leading bits make eight bins for each doubling.
  static constexpr int dropped_bits = 20;
  static size_t bin_of(float support) { return std::bit_cast<uint32_t>(support) >> dropped_bits; }
  static double support_of(size_t bin) {
    return std::bit_cast<float>(static_cast<uint32_t>(bin << dropped_bits));
  }
  double users() const { return std::accumulate(supports_.begin(), supports_.end(), 1.0); }

  /// A histogram in which each user weighs 1.
  std::vector<int64_t> supports_ = std::vector<int64_t>(bin_of(1) + 1);
  int64_t nearest_ = 0;
};

// An item's support is the chance of reaching it in three steps: to another of the user's items,
// rare ones preferred; to another user who has that; and to one of their items.
void Overlaps::measure(const SharedSample& sample, int64_t stride) {
  const NodeRows& rows = sample.rows;
  const NodeRows& users_of = sample.users_of;
  const auto rarity = [&](int32_t item) {
    return 1 / std::sqrt(static_cast<float>(users_of.length(item)));
  };
  struct Other {
    float inverse_degree;
    int32_t shared_items = 0;
    float shared_rarity = 0;
  };
  std::vector<Other> others;
  for (int64_t user = 0; user < rows.size(); ++user) {
    others.push_back({1 / static_cast<float>(rows.length(user))});
  }
  std::vector<int32_t> met(rows.size() + 1);
  sample.for_own_users(stride, [&](int64_t user) {
    size_t met_count = 0;
    float paths = 0;
    for (const int32_t item : rows[user]) {
      const float weight = rarity(item);
      paths += weight * static_cast<float>(users_of.length(item) - 1);
      for (const int32_t other : users_of[item]) {
        met[met_count] = other;
        met_count += others[other].shared_items++ == 0;
        others[other].shared_rarity += weight;
      }
    }
    const float inverse_degree = std::exchange(others[user].inverse_degree, 0);
    for (const int32_t item : rows[user]) {
      const float weight = rarity(item);
      float support = 0;
      for (const int32_t other : users_of[item]) {
        support += (others[other].shared_rarity - weight) * others[other].inverse_degree;
      }
      supports_[support > 0 ? bin_of(std::min(support / paths, 1.0F)) : 0] +=
          OverlapSum::encode(inverse_degree);
    }
    float nearest = 0;
    for (const int32_t other : std::span(met).first(met_count)) {
      const auto shared = static_cast<float>(std::exchange(others[other].shared_items, 0));
      nearest = std::max(nearest, shared * shared * others[other].inverse_degree);
      others[other].shared_rarity = 0;
    }
    nearest_ += OverlapSum::encode(std::sqrt(nearest * inverse_degree));
    others[user].inverse_degree = inverse_degree;
  });
}

}  // namespace

SharedSample::SharedSample(Collective& all, const Interactions& mine)
    : ranks(all),
      rows(all, mine),
      users_of(all, ItemUsers(all, mine, count_items(all, mine)).users) {}

int64_t SharedSample::overlaps() const {
  int64_t sum = 0;
  for (int64_t item = 0; item < users_of.size(); ++item)
    sum += users_of.length(item) * users_of.length(item);
  return sum;
}

void SharedSample::for_own_users(int64_t stride, const std::function<void(int64_t)>& visit) const {
  for (int64_t user = ranks.rank() * stride; user < rows.size(); user += ranks.size() * stride)
    visit(user);
}

OverlapBaseline::OverlapBaseline(Collective& ranks, const Reference& reference, uint64_t seed)
    : ranks_(ranks) {
  const double share =
      std::max(most_compared_interactions / static_cast<double>(reference.total_interactions),
               least_compared_users / static_cast<double>(reference.total_users));
  const SharedSample sample(ranks, sample_users(reference, share, seed).rows);
  const int64_t overlaps = sample.overlaps();
  users_ = sample.rows.size();
  stride_ = divide_up(overlaps, most_compared_overlaps);
  copies_ = std::clamp<int64_t>(most_compared_overlaps / 4 / overlaps, 1, most_compared_copies);

  Overlaps real;
  real.measure(sample, stride_);
  real.sum_over(ranks);
  strong_support_ = real.strong_support();
  real_ = real.means(strong_support_);
}

OverlapRatios OverlapBaseline::compare(const Model& model, ItemSampler& sampler) const {
  Overlaps synthetic;
  for (int32_t copy = 0; copy < copies_; ++copy) {
    Interactions rows;
    rows.item_count = model.items();
    TrialUsers::exactly(model, users_).draw(ranks_, sampler, copy, [&](const Interactions& block) {
      for (int64_t user = 0; user < block.users(); ++user) rows.add_row(block.row(user));
    });
    synthetic.measure({ranks_, rows}, stride_);
  }
  synthetic.sum_over(ranks_);
  const OverlapRatios means = synthetic.means(strong_support_);
  return {means.pair_support / real_.pair_support, means.nearest_user / real_.nearest_user};
}

}  // namespace ratesynth::model
