#include <cmath>

#include "ratesynth/generate/generator.hpp"
#include "ratesynth/model/method.hpp"

namespace ratesynth::generate {

double entries_for_each_user(const model::Model& model) {
  return static_cast<double>(std::max(model.interactions, model.events)) /
         static_cast<double>(model.users);
}

int64_t default_shard_users(const model::Model& model, int64_t users) {
  const double degree = entries_for_each_user(model);
  const double interactions =
      std::clamp(64 * std::sqrt(static_cast<double>(users) * degree), 4e6, 5e8);
  // The first of 1, 2, 5, 10, 20, 50 and so on that is enough.
  for (int64_t power = 1;; power *= 10) {
    for (const int64_t digit : {1, 2, 5}) {
      if (static_cast<double>(digit * power) * degree >= interactions) {
        return std::min(users, digit * power);
      }
    }
  }
}

int64_t block_users(const model::Model& model) {
  const double words = model.item_model->block_interactions(model);
  // A user's keys, offsets and cluster take about as much room as this many items.
  constexpr double words_for_each_user = 16;
  return static_cast<int64_t>(
      std::ceil(words / (entries_for_each_user(model) + words_for_each_user)));
}

}  // namespace ratesynth::generate
