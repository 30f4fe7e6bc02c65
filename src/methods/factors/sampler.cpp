#include <bit>
#include <numbers>

#include <cmath>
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
        max_whole_coordinate_(
            std::floor(max_whole_length / std::sqrt(static_cast<float>(factor_count_)))),
        dimensions_(factor_count_ + (levels.empty() ? 0 : rating_traits)),
        tail_(factor_model.embeddings, node),
        thresholds_(factor_model.traits.intercepts.size() / factor_model.traits.dimensions) {
    const Embeddings& embeddings = factor_model.embeddings;
    columns_.factor_pairs = factor_count_ / 2;
    columns_.head = padded(embeddings.head);
    columns_.groups = padded(embeddings.size() - embeddings.head);
    columns_.vectors.resize(columns_.size() * columns_.factor_pairs);
    for (int32_t embedding = 0; embedding < embeddings.size(); ++embedding) {
      const int32_t column = column_of(embeddings, embedding);
      for (int32_t pair = 0; pair < columns_.factor_pairs; ++pair) {
        columns_.vectors[(column / lane_block * columns_.factor_pairs + pair) * lane_block +
                         column % lane_block] =
            whole_pair(&embeddings.vectors[embedding * factor_count_ + 2 * pair], coordinate_unit);
      }
    }
    head_items_.resize(columns_.head);
    for (int32_t item = 0; item < std::ssize(embeddings.of_item); ++item) {
      if (embeddings.of_item[item] < embeddings.head) head_items_[embeddings.of_item[item]] = item;
    }
    lay_out_gaussians();
    keys_.resize(scored_users * columns_.size());
    if (!levels.empty()) {
      rater_.emplace(factor_model, levels, columns_.size(), node);
      affinities_.resize(keys_.size());
    }
    retune();
  }

  void retune() override {
    columns_.biases.assign(columns_.size(), padding_bias);
    for (int32_t embedding = 0; embedding < factor_model_.embeddings.size(); ++embedding) {
      columns_.biases[column_of(factor_model_.embeddings, embedding)] = static_cast<int32_t>(
          factor_model_.embeddings.biases[embedding] * std::numbers::log2e * octave);
    }
    user_scale_ =
        static_cast<float>(factor_model_.sharpness * std::numbers::log2e * coordinate_unit);
  }

  void fill(UserBlock& block) override { draw(block, true); }
  void rate(UserBlock& block) override { draw(block, false); }

 private:
  void draw(UserBlock& block, bool chooses_items) {
    Interactions& rows = block.rows;
    for (int64_t first = 0; first < rows.users(); first += scored_users) {
      const int64_t batch = std::min<int64_t>(scored_users, rows.users() - first);
      streams_.clear();
      for (int64_t line = 0; line < batch; ++line) {
        streams_.emplace_back(seed_, Purpose("latent user"), block.first_user + first + line);
        draw_user(line, block.clusters[first + line], rows.degree(first + line));
      }
      score_columns(columns_, whole_user_vectors_.data(), noise_keys_.data(), keys_.data(),
                    rater_ ? affinities_.data() : nullptr);
      for (int64_t line = 0; line < batch; ++line) {
        const int64_t offset = rows.offsets[first + line];
        const std::span row(rows.items.data() + offset, rows.degree(first + line));
        if (chooses_items) choose_items(line, block.clusters[first + line], row);
        if (!rater_) continue;

        rater_->rate(&traits_[line][factor_count_], &affinities_[line * columns_.size()],
                     noise_key_from(streams_[line]), row, rows.values.data() + offset);
      }
    }
  }

  int32_t whole_pair(const float* coordinates, float scale) const {
    // Adding this to a float under 2^22 rounds it to a whole number.
    constexpr float rounder = 3 << 22;
    const auto whole = [&](float coordinate) {
      const float bounded =
          std::min(std::max(coordinate * scale, -max_whole_coordinate_), max_whole_coordinate_);
      return static_cast<int16_t>(bounded + rounder - rounder);
    };
    return std::bit_cast<int32_t>(FactorPair{whole(coordinates[0]), whole(coordinates[1])});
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

  void draw_user(int64_t line, int64_t cluster, int32_t degree) {
    float* const traits = traits_[line].data();
    draw_traits(&gaussians_[cluster * (2 + dimensions_) * padded(dimensions_)], factor_count_,
                dimensions_, log_of(degree), noise_key_from(streams_[line]), traits);
    for (int32_t pair = 0; pair < columns_.factor_pairs; ++pair) {
      whole_user_vectors_[pair * scored_users + line] = whole_pair(traits + 2 * pair, user_scale_);
    }
    noise_keys_[line] = noise_key_from(streams_[line]);
  }

  void choose_items(int64_t line, int32_t cluster, std::span<int32_t> row) {
    const auto degree = static_cast<int32_t>(row.size());
    if (std::ssize(chosen_) < degree + sampling::sort_slack) {
      chosen_.resize(degree + sampling::sort_slack);
      tail_keys_.resize(chosen_.size());
    }
    const auto keys = std::span(keys_).subspan(line * columns_.size(), columns_.size());
    const int32_t places = std::min(padded(degree), tail_.item_count());
    if (places > 0) {
      tail_.weigh(keys.subspan(columns_.head));
      key_tail_places(tail_.unit(), tail_.weight(), places, noise_keys_[line], tail_keys_.data());
    }

    // The cluster's last user gives a good guess, allowing for their degree.
    const int32_t allowance =
        std::bit_cast<int32_t>(static_cast<float>(degree)) / ((1 << 23) / octave) - 127 * octave;
    int32_t threshold = thresholds_[cluster] - allowance;
    const int32_t from_head =
        take_highest(keys.first(columns_.head), std::span(tail_keys_).first(padded(places)), degree,
                     threshold, head_items_.data(), chosen_.data());
    thresholds_[cluster] = threshold + allowance;

    const auto items = std::span(chosen_).first(degree);
    tail_.draw(streams_[line], items.subspan(from_head));
    if (from_head < degree) sampling::sort_row(items);
    std::ranges::copy(items, row.begin());
  }

  const FactorModel& factor_model_;
  uint64_t seed_;

  int32_t factor_count_;
  float max_whole_coordinate_;
  int32_t dimensions_;
  LookupTable<float> gaussians_;
  EmbeddingColumns columns_;
  LookupTable<int32_t> head_items_;
  float user_scale_ = 0;
  Tail tail_;
  std::optional<Rater> rater_;

  // For each user of the batch.
  std::vector<RandomStream> streams_;
  std::array<NoiseKey, scored_users> noise_keys_{};
  std::array<int32_t, scored_users * most_factors / 2> whole_user_vectors_{};
  std::array<std::array<float, padded(most_factors + rating_traits)>, scored_users> traits_{};
  LookupTable<int32_t> keys_;
  LookupTable<float> affinities_;

  LookupTable<int32_t> tail_keys_;
  LookupTable<int32_t> chosen_;
  std::vector<int32_t> thresholds_;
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
