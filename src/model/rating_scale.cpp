#include "ratesynth/model/rating_scale.hpp"

#include <bit>
#include <map>

namespace ratesynth::model {
namespace {

/// An integer that orders as the rating does. Adding zero makes -0 into 0.
uint32_t order_key(float rating) {
  const auto bits = std::bit_cast<uint32_t>(rating + 0.0F);
  return bits >> 31 != 0 ? ~bits : bits | 1U << 31;
}

/// Ratings that agree in all but their last bits.
struct RatingBin {
  float lowest;
  float highest;
  int64_t count;
};

/// Bins that drop the fewest bits which keep their number within the limit. That choice depends
/// only on the set of ratings, not on their order or on which rank holds them.
class RatingBins {
 public:
  int dropped_bits() const { return dropped_bits_; }

  void add(const RatingBin& bin) {
    const auto [place, is_new] = bins_.try_emplace(order_key(bin.lowest) >> dropped_bits_, bin);
    RatingBin& merged = place->second;
    if (!is_new) {
      merged = {std::min(merged.lowest, bin.lowest), std::max(merged.highest, bin.highest),
                merged.count + bin.count};
    }
    while (std::ssize(bins_) > max_rating_levels) drop_bits(dropped_bits_ + 1);
  }

  void drop_bits(int bits) {
    const std::vector<RatingBin> finer = list();
    bins_.clear();
    dropped_bits_ = bits;
    for (const RatingBin& bin : finer) add(bin);
  }

  std::vector<RatingBin> list() const {
    std::vector<RatingBin> bins;
    bins.reserve(bins_.size());
    for (const auto& [key, bin] : bins_) bins.push_back(bin);
    return bins;
  }

 private:
  int dropped_bits_ = 0;
  std::map<uint32_t, RatingBin> bins_;
};

}  // namespace

int32_t RatingScale::level_of(float rating) const {
  // The last level is the highest rating; every other is the lowest of those it stands for.
  const auto above = std::upper_bound(levels.begin() + 1, levels.end(), rating);
  return static_cast<int32_t>(above - levels.begin()) - 1;
}

RatingScale learn_rating_scale(Collective& ranks, const Reference& reference) {
  RatingBins mine;
  for (const float rating : reference.rows.values) mine.add({rating + 0.0F, rating + 0.0F, 1});
  RatingBins all;
  all.drop_bits(static_cast<int>(reduce(ranks, mine.dropped_bits(), Reduction::max)));
  for (const RatingBin& bin : gather_all(ranks, mine.list()).values) all.add(bin);

  RatingScale scale;
  const std::vector<RatingBin> bins = all.list();
  for (const RatingBin& bin : bins) scale.levels.push_back(bin.lowest);
  scale.levels.back() = bins.back().highest;
  scale.counts.resize(bins.size());
  for (const float rating : reference.rows.values) ++scale.counts[scale.level_of(rating)];
  ranks.allreduce(scale.counts, Reduction::sum);
  return scale;
}

}  // namespace ratesynth::model
