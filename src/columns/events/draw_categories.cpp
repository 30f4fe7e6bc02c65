#include "columns/events/categories.hpp"

namespace ratesynth::columns {

Chances::Chances(std::span<const float> weights, int32_t levels)
    : weights_(weights),
      levels_(levels),
      parts_(divide_up(levels, lanes)),
      firm_(weights.size() / levels * parts_) {
  for (size_t row = 0; row < weights.size() / levels; ++row) {
    for (int32_t level = 0; level < levels; ++level)
      firm_[row * parts_ + level / lanes][level % lanes] =
          std::max(weights[row * levels + level], 0.0F);
  }
}

float Chances::weigh_vetoes(std::span<const int32_t> rows) {
  std::vector<double> products(levels_, 1);
  for (const int32_t row : rows) {
    for (int32_t level = 0; level < levels_; ++level)
      products[level] *= std::abs(weights_[row * levels_ + level]);
  }
  const double sum = std::accumulate(products.begin(), products.end(), 1e-300);
  for (int32_t level = 0; level < levels_; ++level)
    values_[level] = static_cast<float>(products[level] / sum);
  return std::accumulate(values_.begin(), values_.begin() + levels_, 0.0F);
}

void draw_categories(const CategoryModel& model, Factors& factors, Chances& chances,
                     const UserBlock& block, uint64_t seed, Buffer<int32_t>& codes) {
  codes.resize(block.events.size());
  const int32_t levels = factors.levels();
  for (int64_t user = 0; user < block.events.users(); ++user) {
    RandomStream random(seed, Purpose("categories"), block.first_user + user);
    const auto uniform = [&] {
      return static_cast<float>(static_cast<int32_t>(random.bits() >> 40)) * 0x1p-24F;
    };
    const float* running =
        &model.class_chances[static_cast<size_t>(activity_of(block, user)) * factors.classes()];
    const auto own_class = std::count_if(running, running + factors.classes() - 1,
                                         [lot = uniform()](float sum) { return sum <= lot; });
    factors.walk(block.events, user, static_cast<int32_t>(own_class), model.item_classes.data(),
                 [&](int64_t event, auto rows) {
                   const float lot = uniform() * chances.weigh(rows);
                   // Rounding may leave the lot beyond all sums, and then it goes to the last level
                   // that can be.
                   int32_t level = 0;
                   for (float sum = chances[0]; sum <= lot && level + 1 < levels;)
                     sum += chances[++level];
                   while (chances[level] == 0 && level > 0) --level;
                   codes[event] = level - 1;
                   return level;
                 });
  }
}

}  // namespace ratesynth::columns
