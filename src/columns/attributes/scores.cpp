#include "columns/attributes/scores.hpp"

#include <cmath>

namespace ratesynth::columns {
namespace {

constexpr int64_t folds = 5;
/// As if partners explained a fifth of the answers' variance.
constexpr float ridge_penalty = 4;
constexpr int gradient_steps = 12;
using Rows = std::vector<ScoreRow>;

/// Each owner's answers less their mean, to the attributes' most even contrasts in turn.
std::vector<ScoreRow> centred_answers(std::span<const Coding> codings, int64_t owners) {
  struct Question {
    int64_t turn;
    const Coding* coding;
    std::vector<float> answer_of_level;
  };
  std::vector<Question> questions;
  for (const Coding& coding : codings) {
    std::vector<int64_t> counts(coding.levels.size());
    for (const int32_t level : coding.level_of_cell) ++counts[level];
    std::multimap<int64_t, Question> by_evenness;
    for (const Contrast& contrast : contrasts_of(coding.levels)) {
      int64_t yes = 0;
      for (const int32_t level : contrast) yes += counts[level];
      if (yes == 0 || yes == owners) continue;
      std::vector<float> answers(counts.size(),
                                 -static_cast<float>(yes) / static_cast<float>(owners));
      for (const int32_t level : contrast) ++answers[level];
      by_evenness.emplace(std::abs(2 * yes - owners), Question{0, &coding, answers});
    }
    // A number's cuts near the middle are much alike, and one of two labels tells the other.
    const bool needs_one = !coding.levels.unlabelled_spec().has_labels() ||
                           (by_evenness.size() == 2 && coding.levels.size() == 3);
    for (int64_t turn = 0; auto& [evenness, question] : by_evenness) {
      question.turn = turn++;
      if (question.turn == 0 || !needs_one) questions.push_back(question);
    }
  }
  std::ranges::stable_sort(questions, {}, &Question::turn);
  std::vector<ScoreRow> answers(owners);
  for (size_t at = 0; at < std::min<size_t>(questions.size(), score_count); ++at) {
    for (int64_t owner = 0; owner < owners; ++owner)
      answers[owner][at] =
          questions[at].answer_of_level[questions[at].coding->level_of_cell[owner]];
  }
  return answers;
}

ScoreRow all_of(float value) {
  ScoreRow row;
  row.fill(value);
  return row;
}

void add_scores(ScoreRow& sum, ScoreRow part, const ScoreRow& weights) {
  for (int32_t at = 0; at < score_count; ++at) sum[at] += weights[at] * part[at];
}

ScoreRow dots(const Rows& a, const Rows& b) {
  ScoreRow sums{};
  for (size_t owner = 0; owner < a.size(); ++owner) add_scores(sums, a[owner], b[owner]);
  return sums;
}

ScoreRow ratios(ScoreRow above, const ScoreRow& below, float factor = 1) {
  for (int32_t at = 0; at < score_count; ++at)
    above[at] = below[at] > 1e-12F ? factor * above[at] / below[at] : 0;
  return above;
}

/// All contrasts at once, on the owners outside one fold.
struct Regression {
  const Interactions& rows;
  /// Of each partner's score, before the answers are seen.
  std::span<const float> variances;
  int64_t fold;

  bool uses(int64_t owner) const { return owner % folds != fold; }
  ScoreRow weight_of(int64_t owner) const {
    return all_of(1 / std::sqrt(static_cast<float>(std::max(rows.degree(owner), 1))));
  }

  Rows of_partners(const Rows& of_owners) const {
    Rows sums(rows.item_count);
    for (int64_t owner = 0; owner < rows.users(); ++owner) {
      const ScoreRow weight = weight_of(owner);
      for (const int32_t partner : rows.row(owner))
        add_scores(sums[partner], of_owners[owner], weight);
    }
    for (size_t partner = 0; partner < sums.size(); ++partner)
      add_scores(sums[partner], std::exchange(sums[partner], {}), all_of(variances[partner]));
    return sums;
  }

  /// Less the mean of those that it uses, which takes the place of an intercept.
  Rows centred(Rows values, bool keeps_fold) const {
    ScoreRow sum{};
    float count = 0;
    for (int64_t owner = 0; owner < rows.users(); ++owner) {
      add_scores(sum, values[owner], all_of(uses(owner) ? 1 : 0));
      count += uses(owner) ? 1 : 0;
    }
    for (int64_t owner = 0; owner < rows.users(); ++owner) {
      add_scores(values[owner], sum, all_of(-1 / std::max(count, 1.0F)));
      if (!uses(owner) && !keeps_fold) values[owner] = {};
    }
    return values;
  }

  Rows of_owners(const Rows& of_partners, bool keeps_fold) const {
    Rows sums(rows.users());
    for (int64_t owner = 0; owner < rows.users(); ++owner) {
      const ScoreRow weight = weight_of(owner);
      for (const int32_t partner : rows.row(owner))
        add_scores(sums[owner], of_partners[partner], weight);
    }
    return centred(std::move(sums), keeps_fold);
  }

  /// The partners' scores, by conjugate gradients on the dual problem.
  Rows solve(const Rows& answers) const {
    Rows solution(answers.size());
    Rows residual = centred(answers, false);
    Rows direction = residual;
    for (int step = 0; step < gradient_steps; ++step) {
      Rows image = of_owners(of_partners(direction), false);
      for (size_t at = 0; at < image.size(); ++at)
        add_scores(image[at], direction[at], all_of(ridge_penalty));
      const ScoreRow before = dots(residual, residual);
      const ScoreRow length = ratios(before, dots(direction, image));
      const ScoreRow back = ratios(length, all_of(1), -1);
      for (size_t at = 0; at < image.size(); ++at) {
        add_scores(solution[at], direction[at], length);
        add_scores(residual[at], image[at], back);
      }
      const ScoreRow carried = ratios(dots(residual, residual), before);
      for (size_t at = 0; at < image.size(); ++at)
        add_scores(direction[at], std::exchange(direction[at], residual[at]), carried);
    }
    return of_partners(solution);
  }
};

}  // namespace

Scores score_rows(const Interactions& rows, std::span<const Coding> codings, int64_t first_unused,
                  int64_t least_owners) {
  std::vector<int64_t> counts(rows.item_count);
  for (const int32_t partner : rows.items) ++counts[partner];
  Interactions used{rows.item_count, {0}, {}, {}};
  for (int64_t owner = 0; owner < rows.users(); ++owner) {
    std::ranges::copy_if(rows.row(owner), std::back_inserter(used.items), [&](int32_t partner) {
      return partner < first_unused && counts[partner] >= least_owners;
    });
    used.offsets.push_back(std::ssize(used.items));
  }
  // A popular partner tells less. Over all entries, the variances average 1.
  std::vector<float> variances;
  variances.reserve(counts.size());
  for (const int64_t count : counts)
    variances.push_back(1 / std::sqrt(static_cast<float>(count + 1)));
  double sum = 1e-9;
  for (const int32_t partner : used.items) sum += variances[partner];
  for (float& variance : variances)
    variance *= static_cast<float>(static_cast<double>(used.size()) / sum);
  const Rows answers = centred_answers(codings, rows.users());
  Rows held_out(answers.size());
  for (int64_t fold = 0; fold < folds; ++fold) {
    const Regression part{used, variances, fold};
    const Rows predicted = part.of_owners(part.solve(answers), true);
    for (int64_t owner = fold; owner < rows.users(); owner += folds)
      held_out[owner] = predicted[owner];
  }
  const Regression whole{used, variances, folds};
  Scores scores{whole.solve(answers), held_out, held_out};
  // Held-out scores tell too little and fitted ones too much. This mix has about the harmonic mean
  // of their strengths, and so none where held-out scores have none.
  const Rows fitted = whole.of_owners(scores.of_partners, true);
  ScoreRow weak = dots(held_out, answers);
  for (float& strength : weak) strength = std::max(strength, 0.0F);
  ScoreRow both = dots(fitted, answers);
  add_scores(both, weak, all_of(1));
  for (size_t owner = 0; owner < answers.size(); ++owner) {
    add_scores(scores.of_owners[owner], fitted[owner], ratios(weak, both));
    add_scores(scores.of_owners[owner], held_out[owner], ratios(weak, both, -1));
  }
  return scores;
}

std::vector<int32_t> keep_seen_items(Interactions& rows) {
  std::vector<int32_t> seen(rows.items.begin(), rows.items.end());
  std::ranges::sort(seen);
  seen.erase(std::unique(seen.begin(), seen.end()), seen.end());
  for (int32_t& item : rows.items)
    item = static_cast<int32_t>(std::ranges::lower_bound(seen, item) - seen.begin());
  rows.item_count = static_cast<int32_t>(seen.size());
  return seen;
}

std::vector<float> cuts_of(std::vector<float> values) {
  constexpr size_t bins = 32;
  std::ranges::sort(values);
  std::vector<float> cuts;
  for (size_t bin = 1; bin < bins; ++bin) cuts.push_back(values[values.size() * bin / bins]);
  return cuts;
}

Feature binned(std::span<const float> values, std::span<const float> cuts) {
  Feature feature;
  for (const float value : values)
    feature.bins.push_back(
        static_cast<int32_t>(std::ranges::lower_bound(cuts, value) - cuts.begin()));
  return feature;
}

}  // namespace ratesynth::columns
