#include "columns/attributes/scores.hpp"

#include <cmath>

namespace ratesynth::columns {
namespace {

constexpr int64_t folds = 10;
/// Owners who pull a partner's score towards 0.
constexpr float prior_owners = 10;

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

void add_scores(ScoreRow& sum, const ScoreRow& part, float weight) {
  for (int32_t at = 0; at < score_count; ++at) sum[at] += weight * part[at];
}

}  // namespace

Scores score_rows(const Interactions& rows, std::span<const Coding> codings, int64_t least_owners) {
  const std::vector<ScoreRow> answers = centred_answers(codings, rows.users());
  Scores scores{{}, std::vector<ScoreRow>(rows.users())};
  // The last round leaves nobody out.
  for (int64_t fold = 0; fold <= folds; ++fold) {
    std::vector<ScoreRow> sums(rows.item_count);
    std::vector<int64_t> counts(rows.item_count);
    for (int64_t owner = 0; owner < rows.users(); ++owner) {
      if (owner % folds == fold) continue;
      for (const int32_t partner : rows.row(owner)) {
        add_scores(sums[partner], answers[owner], 1);
        ++counts[partner];
      }
    }
    scores.of_partners.assign(rows.item_count, {});
    for (int32_t partner = 0; partner < rows.item_count; ++partner) {
      if (counts[partner] >= least_owners)
        add_scores(scores.of_partners[partner], sums[partner],
                   1 / (static_cast<float>(counts[partner]) + prior_owners));
    }
    for (int64_t owner = fold; fold < folds && owner < rows.users(); owner += folds) {
      for (const int32_t partner : rows.row(owner))
        add_scores(scores.of_owners[owner], scores.of_partners[partner],
                   1 / static_cast<float>(rows.degree(owner)));
    }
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
