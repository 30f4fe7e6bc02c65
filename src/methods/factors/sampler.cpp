#include <bit>
#include <numbers>

#include "methods/factors/rater.hpp"
#include "methods/factors/sampler_kernels.hpp"
#include "methods/factors/tail.hpp"
#include "ratesynth/core/portable_math.hpp"
#include "ratesynth/core/random.hpp"
#include "ratesynth/methods/factor_model.hpp"
#include "ratesynth/sampling/sort_row.hpp"

namespace ratesynth::methods::factors {

namespace {

// Pareto sampling (Rosen 1997): a user has the items with the highest score plus logistic noise.
// The head's items compete one by one. The tail enters as a few places that share its whole rate,
// and each place that wins is then given an item.
class ParetoSampler final : public Sampler {
 public:
  ParetoSampler(const FactorModel& factor_model, std::span<const float> levels, uint64_t seed,
                const NodeTables& node)
      : factor_model_(factor_model),
        seed_(seed),
        factor_count_(factor_model.embeddings.factor_count()),
        dimensions_(factor_count_ + (levels.empty() ? 0 : rating_traits)),
        tail_(factor_model.embeddings, node),
        thresholds_(factor_model.traits.intercepts.size() / factor_model.traits.dimensions) {
    const Embeddings& embeddings = factor_model.embeddings;
    lay_out_columns();
    head_items_ = node.build([&] {
      LookupTable<int32_t> items(columns_.head);
      for (int32_t item = 0; item < std::ssize(embeddings.of_item); ++item) {
        if (embeddings.of_item[item] < embeddings.head) items[embeddings.of_item[item]] = item;
      }
      return items;
    });
    lay_out_gaussians();
    group_scores_.resize(scored_users * columns_.groups);
    batch_.group_scores = group_scores_.data();
    if (!levels.empty()) {
      rater_.emplace(factor_model, levels, columns_.size(), node);
      affinities_.resize(scored_users * columns_.size());
      batch_.affinities = affinities_.data();
    }
    retune();
  }

  void retune() override {
    const Embeddings& embeddings = factor_model_.embeddings;
    // Keys have a short range, and only their differences matter.
    std::vector<float> sorted = embeddings.biases;
    std::ranges::sort(sorted);
    columns_.biases.assign(columns_.size(), padding_key);
    for (int32_t embedding = 0; embedding < embeddings.size(); ++embedding) {
      const float bias = embeddings.biases[embedding] - sorted[sorted.size() / 2];
      columns_.biases[column_of(embeddings, embedding)] = static_cast<int16_t>(
          whole_within(bias * std::numbers::log2e_v<float> * product_octave, 0x7FFF));
    }
    user_scale_ = static_cast<float>(factor_model_.sharpness * std::numbers::log2e *
                                     product_octave / embedding_unit);
  }

  void fill(UserBlock& block) override { draw(block, true); }
  void rate(UserBlock& block) override { draw(block, false); }

 private:
  struct User {
    RandomStream random{RandomKey{}};
    int32_t cluster = 0;
    std::span<int32_t> row;
    std::array<float, padded(most_factors + rating_traits)> traits{};
    /// Of the head's items, and then of the tail's places.
    LookupTable<Key> keys;
    Tail::Weights weights;
  };

  void draw(UserBlock& block, bool chooses_items) {
    Interactions& rows = block.rows;
    for (int64_t first = 0; first < rows.users(); first += scored_users) {
      if (first % noisy_users == 0) draw_randomness(block.first_user + first, rows.users() - first);
      const int64_t count = std::min<int64_t>(scored_users, rows.users() - first);
      for (int64_t line = 0; line < scored_users; ++line) {
        // Spare lines repeat the last user.
        const int64_t number = first + std::min(line, count - 1);
        User& user = users_[line];
        user.random = RandomStream(user_keys_[number % noisy_users]);
        user.cluster = block.clusters[number];
        user.row = std::span(rows.items.data() + rows.offsets[number], rows.degree(number));
        draw_user(line);
      }
      batch_.noise = &noise_[first % noisy_users * key_block];
      score_columns(columns_, batch_);
      if (chooses_items) choose_items(count);
      for (int64_t line = 0; line < count && rater_; ++line) {
        User& user = users_[line];
        rater_->rate(&user.traits[factor_count_], &affinities_[line * columns_.size()],
                     noise_key_from(user.random), user.row,
                     rows.values.data() + rows.offsets[first + line]);
      }
    }
  }

  /// Noise for every item of the head would cost more than the scores. So each user's number gives
  /// one block of it, and a user takes their own and the next ones. No item gets the same twice.
  void draw_randomness(int64_t first_user, int64_t users_left) {
    const int64_t users = round_up(std::min(users_left, noisy_users), scored_users);
    const int64_t blocks = users + columns_.head / key_block;
    user_keys_.derive(seed_, Purpose("latent noise"), {first_user, first_user + blocks});
    noise_.resize(blocks * key_block);
    draw_noise(user_keys_, blocks, noise_.data());
    user_keys_.derive(seed_, Purpose("latent user"), {first_user, first_user + users});
  }

  static int32_t whole_within(float value, float limit) {
    // Adding this to a float under 2^22 rounds it to a whole number.
    constexpr float rounder = 3 << 22;
    return static_cast<int32_t>(std::min(std::max(value, -limit), limit) + rounder - rounder);
  }

  void lay_out_columns() {
    const Embeddings& embeddings = factor_model_.embeddings;
    columns_.factor_pairs = factor_count_ / 2;
    columns_.head = padded_keys(embeddings.head);
    columns_.groups = padded_keys(embeddings.size() - embeddings.head);
    columns_.vectors.resize(columns_.size() * columns_.factor_pairs);
    columns_.starts.resize(columns_.size());
    for (int32_t embedding = 0; embedding < embeddings.size(); ++embedding) {
      const int32_t column = column_of(embeddings, embedding);
      for (int32_t factor = 0; factor < factor_count_; ++factor) {
        const int32_t whole = whole_within(
            embeddings.vectors[embedding * factor_count_ + factor] * embedding_unit, 127);
        int16_t& pair =
            columns_.vectors[(column / key_block * columns_.factor_pairs + factor / 2) * key_block +
                             column % key_block];
        pair = static_cast<int16_t>(pair | (whole & 0xFF) << factor % 2 * 8);
        columns_.starts[column] =
            static_cast<int16_t>(columns_.starts[column] - user_offset * whole);
      }
    }
  }

  void lay_out_gaussians() {
    const TraitGaussians& traits = factor_model_.traits;
    const auto append_row = [&](const std::vector<float>& rows, int64_t row) {
      const float* first = &rows[row * traits.dimensions];
      gaussians_.insert(gaussians_.end(), first, first + dimensions_);
      gaussians_.resize(round_up(std::ssize(gaussians_), lane_block));
    };
    for (int64_t cluster = 0; cluster < std::ssize(thresholds_); ++cluster) {
      append_row(traits.intercepts, cluster);
      append_row(traits.slopes, cluster);
      for (int32_t column = 0; column < dimensions_; ++column) {
        append_row(traits.roots, cluster * traits.dimensions + column);
      }
    }
  }

  float log_of(int32_t degree) {
    if (degree >= std::ssize(logs_)) return static_cast<float>(portable_log(degree));
    if (logs_[degree] == 0) logs_[degree] = static_cast<float>(portable_log(degree));
    return logs_[degree];
  }

  void draw_user(int64_t line) {
    User& user = users_[line];
    const auto degree = static_cast<int32_t>(user.row.size());
    draw_traits(&gaussians_[int64_t{user.cluster} * (2 + dimensions_) * padded(dimensions_)],
                factor_count_, dimensions_, log_of(degree), noise_key_from(user.random),
                user.traits.data());
    round_user_vector(std::span(user.traits).first(factor_count_), user_scale_,
                      batch_.vectors[line].data());
    // Room for the places of the tail, or for padding the head.
    const size_t room = columns_.head + padded_keys(degree);
    if (user.keys.size() < room) user.keys.resize(2 * room);
    batch_.head_keys[line] = user.keys.data();
  }

  void choose_items(int64_t count) {
    // The cluster's last user gives a good guess, allowing for their degree.
    const auto allowance_of = [](const User& user) {
      const auto bits = std::bit_cast<int32_t>(static_cast<float>(std::ssize(user.row)));
      const int32_t log_degree = bits / ((1 << 23) / octave) - 127 * octave;
      return static_cast<float>(log_degree);
    };
    // Floats count this many exactly.
    constexpr int32_t most_places = 1 << 23;
    const int64_t head = factor_model_.embeddings.head;
    Selections selections{};
    for (int64_t line = 0; line < count; ++line) {
      User& user = users_[line];
      Key* const keys = user.keys.data();
      std::fill_n(keys + head, key_block, padding_key);
      const int32_t places =
          std::min({padded(std::ssize(user.row)), tail_.item_count(), most_places});
      if (places > 0) {
        tail_.weigh(&group_scores_[line * columns_.groups], user.weights);
        key_tail_places(user.weights.unit, user.weights.sum(), places, noise_key_from(user.random),
                        keys + columns_.head);
      }
      selections.keys[line] = std::span(keys, columns_.head + padded_keys(places));
      selections.wanted[line] = static_cast<float>(std::min(std::ssize(user.row), head + places));
      selections.thresholds[line] = thresholds_[user.cluster] - allowance_of(user);
    }
    find_thresholds(selections);
    for (int64_t line = 0; line < count; ++line) {
      thresholds_[users_[line].cluster] = selections.thresholds[line] + allowance_of(users_[line]);
      fill_row(users_[line], static_cast<Key>(selections.thresholds[line]));
    }
  }

  void fill_row(User& user, Key threshold) {
    if (from_tail_.size() < user.row.size() + sampling::sort_slack) {
      from_head_.resize(columns_.head + sampling::sort_slack);
      from_tail_.resize(user.row.size() + sampling::sort_slack);
    }
    const auto head = std::span(from_head_)
                          .first(take_above(std::span(user.keys).first(columns_.head), threshold,
                                            head_items_.data(), from_head_.data()));
    const auto tail = std::span(from_tail_).first(user.row.size() - head.size());
    if (tail.empty()) return void(std::ranges::copy(head, user.row.begin()));
    tail_.draw(user.weights, user.random, tail);
    sampling::sort_and_merge(head, tail, user.row.data());
  }

  static constexpr int64_t noisy_users = 128;

  const FactorModel& factor_model_;
  uint64_t seed_;

  int32_t factor_count_;
  int32_t dimensions_;
  LookupTable<float> gaussians_;
  EmbeddingColumns columns_;
  LookupTable<int32_t> head_items_;
  float user_scale_ = 0;
  Tail tail_;
  std::optional<Rater> rater_;

  sampling::UserKeys user_keys_;
  LookupTable<Key> noise_;
  std::array<User, scored_users> users_;
  ScoredUsers batch_;
  LookupTable<Key> group_scores_;
  LookupTable<int16_t> affinities_;

  LookupTable<int32_t> from_head_;
  LookupTable<int32_t> from_tail_;
  std::vector<float> thresholds_;
  std::array<float, 1024> logs_{};
};

}  // namespace

std::unique_ptr<Sampler> sampler_of(const FactorModel& factor_model, std::span<const float> levels,
                                    uint64_t seed, const NodeTables& node) {
  return std::make_unique<ParetoSampler>(factor_model, levels, seed, node);
}

std::unique_ptr<model::ItemSampler> FactorModel::make_sampler(const Model& model, uint64_t seed,
                                                              const NodeTables& node) const {
  return sampler_of(*this, model.rating_scale.levels, seed, node);
}

}  // namespace ratesynth::methods::factors
