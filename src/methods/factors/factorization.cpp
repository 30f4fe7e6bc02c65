#include <cmath>

#include "methods/factors/fit_kernels.hpp"
#include "methods/factors/fit_steps.hpp"
#include "methods/factors/spectrum.hpp"
#include "methods/factors/tuning.hpp"
#include "ratesynth/core/portable_math.hpp"

namespace ratesynth::methods::factors {
namespace {

/// No coordinate goes past this, which bounds the exact sums here and in the sampler.
constexpr float coordinate_limit = 6;
/// So many batches' sums fit 32 bits.
constexpr int64_t most_summed_batches = 256;

/// Corrects Adam's rate for its moments, which start at zero.
class AdamSchedule {
 public:
  void advance(double rate) {
    mean_start_ *= adam_mean_decay;
    square_start_ *= adam_square_decay;
    rate_ = static_cast<float>(rate * std::sqrt(1 - square_start_) / (1 - mean_start_));
  }
  AdamStep step(float limit = coordinate_limit) const { return {rate_, limit}; }

 private:
  double mean_start_ = 1;
  double square_start_ = 1;
  float rate_ = 0;
};

class Factorizer {
 public:
  Factorizer(Collective& ranks, const Reference& reference, Factorization& factorization)
      : ranks_(ranks),
        rows_(reference.rows),
        first_user_(reference.first_user),
        turns_(turns_of(reference.total_users)),
        embeddings_(factorization.embeddings),
        factor_count_(embeddings_.factor_count()),
        user_vectors_(factorization.user_vectors),
        user_moments_(2 * user_vectors_.size()),
        embedding_moments_(embeddings_.size()) {
    // The two sides share the penalty so that the users' and the items' vectors come out equally
    // long.
    const auto interactions = static_cast<double>(reference.total_interactions);
    const double user_noise = std::sqrt(interactions / static_cast<double>(reference.total_users));
    const double embedding_noise = std::sqrt(interactions / embeddings_.size());
    const double penalty = penalty_over_noise * (user_noise + embedding_noise);
    vector_penalty_ = static_cast<float>(penalty * embedding_noise / user_noise);
    residual_limit_ =
        count_unit *
        static_cast<float>(std::bit_floor(static_cast<uint32_t>(std::clamp(
            user_noise * user_noise * most_residual_share, least_residual_limit, 256.0))));
    for (int64_t user = 0; user < rows_.users(); ++user) {
      activities_.push_back(static_cast<float>(portable_log(rows_.degree(user))));
      // It grows with the user's own noise, or one sharpness could not suit light and heavy users.
      user_penalties_.push_back(
          static_cast<float>(penalty * std::sqrt(rows_.degree(user)) / embedding_noise));
    }
  }

  /// Collective. Moves the vectors of the users whose turn it is, and sums their gradients.
  void step(int32_t number, double rate) {
    adam_.advance(rate);
    if (number % turns_ == 0) user_adam_.advance(rate);
    lay_out_embeddings();
    batches_.clear();
    const int64_t round = turns_ * batch_users;
    for (int64_t first = number % turns_ * batch_users - first_user_ % round; first < rows_.users();
         first += round) {
      if (first + batch_users <= 0) continue;
      batches_.push_back(
          {std::max<int64_t>(first, 0), std::min(first + batch_users, rows_.users())});
      visit(batches_.back());
      if (batches_.size() % most_summed_batches == 0) flush();
    }
    flush();
    ranks_.allreduce(gradients_, Reduction::sum);
    for (int64_t& gradient : gradients_) gradient *= turns_;
  }

  void move_embeddings() {
    for (int32_t embedding = 0; embedding < embeddings_.size(); ++embedding) {
      EmbeddingMoments& moments = embedding_moments_[embedding];
      const auto vector =
          std::span(embeddings_.vectors).subspan(embedding * factor_count_, factor_count_);
      std::array<float, most_factors> gradients;
      for (int32_t factor = 0; factor < factor_count_; ++factor)
        gradients[factor] = gradient_of(embedding, factor) + vector_penalty_ * vector[factor];
      take_step(adam_.step(), gradients.data(), moments.vector.data(), vector);
      std::array<float, lane_block> bias{embeddings_.biases[embedding]};
      gradients[0] = gradient_of(embedding, factor_count_);
      take_step(adam_.step(bias_limit), gradients.data(), moments.bias.data(), bias);
      embeddings_.biases[embedding] = bias[0];
    }
  }

  /// Collective. Takes the place of `move_embeddings`.
  void move_items(const ItemUsers& item_users, RandomStream& random) {
    std::vector<int64_t> counts(embeddings_.size());
    for (const Range users : batches_) {
      for (int64_t entry = rows_.offsets[users.begin]; entry < rows_.offsets[users.end]; ++entry) {
        counts[embeddings_.of_item[rows_.items[entry]]] += turns_;
      }
    }
    ranks_.allreduce(counts, Reduction::sum);
    std::vector<double> expected(counts.size());
    for (int32_t embedding = 0; embedding < embeddings_.size(); ++embedding) {
      expected[embedding] = static_cast<double>(counts[embedding]) + surplus(embedding);
    }
    const std::vector<int32_t> kept =
        regroup(ranks_, item_users, user_vectors_, expected, random, embeddings_);
    for (size_t embedding = 0; embedding < kept.size(); ++embedding)
      embedding_moments_[embedding] = embedding_moments_[kept[embedding]];
  }

 private:
  /// Expected less observed interactions.
  double surplus(int32_t embedding) const { return gradient_of(embedding, factor_count_); }
  float gradient_of(int32_t embedding, int32_t factor) const {
    return static_cast<float>(gradients_[factor * columns_ + embedding]) * residual_limit_ /
           (count_unit * gradient_unit);
  }

  void lay_out_embeddings() {
    columns_ = staggered(embeddings_.size());
    biases_.assign(columns_, -1e4F);
    std::ranges::copy(embeddings_.biases, biases_.begin());

    by_embedding_.assign(columns_ * factor_count_, 0);
    std::ranges::transform(embeddings_.vectors, by_embedding_.begin(), coarse);
    by_factor_.assign(factor_count_ * columns_, 0);
    for (int32_t factor = 0; factor < factor_count_; ++factor) {
      for (int32_t column = 0; column < columns_; ++column)
        by_factor_[factor * columns_ + column] = by_embedding_[column * factor_count_ + factor];
    }
    residuals_.resize(batch_users * columns_);
    products_.resize(by_factor_.size());

    partial_gradients_.assign((factor_count_ + 1) * columns_, 0);
    gradients_.assign(partial_gradients_.size(), 0);
  }

  void visit(Range users) {
    std::array<float, batch_users * most_factors> user_vectors{};
    float* const own_vectors = &user_vectors_[users.begin * factor_count_];
    std::transform(own_vectors, own_vectors + users.size() * factor_count_, user_vectors.begin(),
                   coarse);
    multiply({biases_.data(), user_vectors.data(), by_factor_.data(), residuals_.data(),
              batch_users, factor_count_, columns_});
    for (int64_t line = 0; line < users.size(); ++line) {
      find_residuals(users.begin + line, std::span(residuals_).subspan(line * columns_, columns_));
    }

    constexpr std::array<float, most_factors> zeros{};
    std::array<float, batch_users * most_factors> losses;
    multiply({zeros.data(), residuals_.data(), by_embedding_.data(), losses.data(), batch_users,
              columns_, factor_count_});
    add_gradients({std::span(user_vectors).first(users.size() * factor_count_), factor_count_,
                   residuals_.data(), columns_, residual_limit_, products_.data()},
                  partial_gradients_.data());
    for (int64_t line = 0; line < users.size(); ++line) {
      const int64_t first = line * factor_count_;
      const float penalty = user_penalties_[users.begin + line];
      for (int64_t place = first; place < first + factor_count_; ++place)
        losses[place] = losses[place] / count_unit + penalty * user_vectors[place];
      take_step(user_adam_.step(), &losses[first],
                &user_moments_[2 * (users.begin * factor_count_ + first)],
                {own_vectors + first, static_cast<size_t>(factor_count_)});
    }
  }

  /// Turns a user's scores into expected less observed counts, and moves their activity towards
  /// where those add up to nothing.
  void find_residuals(int64_t user, std::span<float> scores) {
    const double expected =
        static_cast<double>(
            expect_counts(scores, activities_[user], static_cast<int32_t>(embeddings_.head))) /
        count_unit;
    for (const int32_t item : rows_.row(user)) {
      float& residual = scores[embeddings_.of_item[item]];
      residual = std::bit_cast<float>(std::bit_cast<uint32_t>(residual - count_unit) & coarse_bits);
    }
    const auto odds = [&](double count) {
      return std::max(count, 0.01) / (std::max(rows_.item_count - count, 0.0) + 0.5);
    };
    const double change = portable_log(odds(rows_.degree(user)) / odds(expected));
    activities_[user] += static_cast<float>(std::clamp(change, -1.0, 1.0));
  }

  void flush() {
    for (size_t place = 0; place < gradients_.size(); ++place) {
      gradients_[place] += std::exchange(partial_gradients_[place], 0);
    }
  }

  Collective& ranks_;
  const Interactions& rows_;
  int64_t first_user_;
  /// Batches of users take turns, one in so many at each step.
  int64_t turns_;
  /// Those of the last step.
  std::vector<Range> batches_;
  Embeddings& embeddings_;
  int32_t factor_count_;
  std::vector<float>& user_vectors_;
  /// Each user's own bias. The sampler needs none, since it is given the degree.
  std::vector<float> activities_;
  std::vector<float> user_penalties_;
  float vector_penalty_ = 0;

  float residual_limit_ = 0;

  AdamSchedule adam_;
  AdamSchedule user_adam_;
  std::vector<float> user_moments_;
  /// Of its vector, and of a lane block that starts with its bias.
  struct EmbeddingMoments {
    std::array<float, 2 * most_factors> vector;
    std::array<float, 2 * lane_block> bias;
  };
  std::vector<EmbeddingMoments> embedding_moments_;

  int32_t columns_ = 0;
  LookupTable<float> biases_;

  LookupTable<float> by_embedding_;
  LookupTable<float> by_factor_;
  LookupTable<float> residuals_;
  LookupTable<float> products_;

  /// A row of embeddings for each factor, and one for the biases.
  LookupTable<int32_t> partial_gradients_;
  std::vector<int64_t> gradients_;
};

}  // namespace

Factorization factorize(Collective& ranks, const Reference& reference,
                        std::span<const int64_t> item_counts, int32_t factor_count,
                        const model::FitOptions& options, Log& log) {
  const ItemUsers item_users(ranks, reference.rows, item_counts);
  Factorization factorization;
  factorization.user_vectors =
      embed_users(ranks, reference, item_users, factor_count, options.seed);
  RandomStream random(options.seed, Purpose("latent groups"), 0);
  factorization.embeddings = make_embeddings(ranks, item_users, factorization.user_vectors,
                                             factor_count, item_counts, options.floor, random);

  Factorizer factorizer(ranks, reference, factorization);
  for (int32_t step = 1; step <= adam_steps; ++step) {
    factorizer.step(step - 1, first_rate * (1 - rate_decay * step / adam_steps));
    if (step % steps_between_regroupings == 0 && step < adam_steps) {
      factorizer.move_items(item_users, random);
    } else {
      factorizer.move_embeddings();
    }
    log.progress(step, adam_steps, "passes");
  }
  return factorization;
}

}  // namespace ratesynth::methods::factors
