#include "pipeline/time_sample.hpp"

#include <numeric>
#include <unordered_map>

#include "ratesynth/pipeline/plan.hpp"

namespace ratesynth::pipeline {
namespace {

/// Passes on the times of so many `users`, who are spread over the dataset, or of all.
template <class Take>
void sample_times(generate::Generator& generator, const store::DatasetPlan& plan, int64_t users,
                  Take take) {
  constexpr int64_t spots = 16;
  for (int64_t spot = 0; spot < spots; ++spot) {
    const Range share = even_share(plan.users, spots, spot);
    const int64_t first = plan.first_user + share.begin;
    const int64_t count = std::min(share.size(), divide_up(users, spots));
    generator.for_each_block({first, first + count}, [&](const UserBlock& block) {
      for (const int64_t time : block.events.times()) take(time);
      for (const int64_t time : block.held_out_events.times()) take(time);
    });
  }
}

int64_t users_with(double events, const model::Model& model) {
  return 1 + static_cast<int64_t>(events / generate::entries_for_each_user(model));
}

}  // namespace

std::vector<int64_t> even_time_cuts(const model::Model& model, generate::Generator& generator,
                                    const store::DatasetPlan& plan) {
  if (plan.shards() == 1) return {};
  // By users, since one user's events may all fall on one day.
  const int64_t users = std::min(plan.users, std::max(200 * plan.shards(), users_with(2e5, model)));
  const int64_t stride = divide_up(users, users_with(4e6, model));
  std::vector<int64_t> times;
  int64_t seen = 0;
  sample_times(generator, plan, users, [&](int64_t time) {
    if (seen++ % stride == 0) times.push_back(time);
  });
  std::ranges::sort(times);
  // A shard takes its share of what is left, and all else that has its last time.
  std::vector<int64_t> cuts;
  auto rest = times.begin();
  for (int64_t shards = plan.shards(); shards > 1; --shards) {
    if (rest != times.end())
      rest = std::upper_bound(rest, times.end(), rest[(times.end() - rest - 1) / shards]);
    cuts.push_back(rest == times.begin() ? 0 : rest[-1] + 1);
  }
  return cuts;
}

EventRates event_rates(const model::Model& model, generate::Generator& generator,
                       const store::DatasetPlan& plan, double events) {
  constexpr int64_t hour = 3600;
  std::unordered_map<int64_t, int64_t> by_hour;
  int64_t sampled = 0;
  int64_t grain = 0;
  Range span{std::numeric_limits<int64_t>::max(), std::numeric_limits<int64_t>::min()};
  // The users of a short period take longer to draw.
  const double share = plan.period ? generate::active_share(model, generator_options(plan)) : 1;
  sample_times(generator, plan, users_with(1e7 * share, model), [&](int64_t time) {
    if (sampled++ > 0 && grain != 1) grain = std::gcd(grain, time - span.begin);
    span = {std::min(span.begin, time), std::max(span.end, time)};
    ++by_hour[time / hour - (time % hour < 0 ? 1 : 0)];
  });
  if (sampled == 0) return {};
  int64_t busiest = 0;
  for (const auto& [start, count] : by_hour) busiest = std::max(busiest, count);
  const int64_t seconds = span.size() + std::max<int64_t>(1, grain);
  const int64_t window = std::min(seconds, std::max(hour, grain));
  const double mean = events / static_cast<double>(seconds);
  const double peak = events * busiest / static_cast<double>(sampled * window);
  return {.mean = mean, .peak = std::max(mean, peak), .peak_seconds = window};
}

}  // namespace ratesynth::pipeline
