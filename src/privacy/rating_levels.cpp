#include <algorithm>
#include <cmath>
#include <limits>

#include "privacy/steps.hpp"
#include "ratesynth/model/rating_scale.hpp"

namespace ratesynth::privacy {
namespace {

/// Collective. The ratings that `min_users` users gave, rising; or else the middle one.
std::vector<float> common_levels(Collective& ranks, int64_t min_users, const Reference& reference,
                                 bool must_have_one) {
  const model::RatingScale scale = model::learn_rating_scale(ranks, reference);
  std::vector<int64_t> users(scale.levels.size());
  std::vector<int64_t> last_user(users.size(), -1);
  for (int64_t user = 0; user < reference.rows.users(); ++user) {
    for (const float rating : reference.rows.row_values(user)) {
      const int32_t level = scale.level_of(rating);
      if (scale.levels[level] == rating && std::exchange(last_user[level], user) != user)
        ++users[level];
    }
  }
  ranks.allreduce(users, Reduction::sum);
  std::vector<float> common;
  for (size_t level = 0; level < users.size(); ++level) {
    if (users[level] >= min_users) common.push_back(scale.levels[level]);
  }
  if (common.empty() && must_have_one) common.push_back(scale.levels[users.size() / 2]);
  return common;
}

/// To as many significant digits as there are zeros in `limit`.
float rounded_below(double limit, float rating) {
  if (rating == 0) return 0;
  double unit = 1;
  while (std::abs(rating) >= limit * unit) unit *= 10;
  while (10 * std::abs(rating) < limit * unit) unit /= 10;
  constexpr double most = std::numeric_limits<float>::max();
  return static_cast<float>(std::clamp(std::round(rating / unit) * unit, -most, most));
}

float nearest_of(std::span<const float> levels, float rating) {
  const auto above = std::lower_bound(levels.begin(), levels.end() - 1, rating);
  return above != levels.begin() && rating - above[-1] < *above - rating ? above[-1] : *above;
}

}  // namespace

// Rounding comes first, since the high values of a play count are rare one by one and not together.
void pool_rating_levels(Collective& ranks, int64_t min_users, Reference& reference) {
  const auto replace_each = [&](const auto& replacement) {
    for (float& rating : reference.rows.values) rating = replacement(rating);
    for (float& rating : reference.events.ratings()) rating = replacement(rating);
  };
  for (const double limit : {100, 10}) {
    const std::vector<float> common = common_levels(ranks, min_users, reference, false);
    replace_each([&](float rating) {
      return std::ranges::binary_search(common, rating) ? rating : rounded_below(limit, rating);
    });
  }
  const std::vector<float> common = common_levels(ranks, min_users, reference, true);
  replace_each([&](float rating) { return nearest_of(common, rating); });
}

}  // namespace ratesynth::privacy
