#include <fmt/format.h>

#include "evaluate/tables.hpp"
#include "ratesynth/core/text.hpp"

namespace ratesynth::evaluate {
namespace {

/// Adds the measure's figure to the judgement, and lowers its grade to that of the figure.
void weigh(const Table& table, const Measure& row, double value, const Findings& real,
           Judgement& judgement) {
  const Bounds& bounds = *row.bounds;
  const double sign = bounds.fair < bounds.good ? -1 : 1;
  const double excess = sign * (value - bounds.good);
  const double slack =
      bounds.by_chance ? std::max(0.0, sign * (bounds.by_chance(real) - bounds.good)) : 0;
  if (table.is_one_of_many && excess <= slack) return;
  judgement.detail += fmt::format(" {}{}: {}", table.is_one_of_many ? table.heading + ": " : "",
                                  row.title, figure_text(value, row.unit));
  if (excess > 0) {
    judgement.detail += fmt::format(", where good is at {} {}{}", sign < 0 ? "least" : "most",
                                    figure_text(bounds.good, row.unit),
                                    excess > slack ? "" : " but chance may give as much");
  }
  judgement.detail += '.';
  const bool is_poor = sign * (value - bounds.fair) > (bounds.move_together ? slack : 0);
  if (excess > slack)
    judgement.grade = std::max(judgement.grade, is_poor ? Grade::poor : Grade::fair);
}

Judgement judge_topic(const Topic& topic, const Findings& dataset, const Findings& real) {
  if (!topic.can_grade(real)) {
    return {topic.key, Grade::unknown, "Too little to compare",
            "The real users are too few, or give too few hits or too like scores."};
  }
  Judgement judgement{topic.key, Grade::good, "", ""};
  std::string missing;
  std::string advice;
  for (const Table& table : topic.tables) {
    for (const Measure& row : table.measures) {
      if (!row.bounds) continue;
      const Grade before = judgement.grade;
      if (const Figure value = dataset.mean(row.key)) {
        weigh(table, row, *value, real, judgement);
      } else if (missing.empty() && !row.bounds->if_missing.empty()) {
        missing = " " + row.bounds->if_missing;
      }
      if (judgement.grade != before) advice = row.bounds->advice;
    }
  }
  judgement.detail += missing + (topic.remark ? topic.remark(dataset, real) : "");
  if (!advice.empty()) judgement.detail += " " + advice;
  judgement.detail.erase(0, 1);
  judgement.summary = topic.summaries[static_cast<size_t>(judgement.grade)];
  if (judgement.grade == Grade::good && !missing.empty())
    return {topic.key, Grade::unknown, "Not fully measured", judgement.detail};

  if (!topic.scores_variants || dataset.variant_users == 0) return judgement;
  judgement.detail += fmt::format(" That is on the items' variants, among {}.",
                                  counted(dataset.variant_users, "user"));
  // Scores from too few of a scaled catalogue's users cannot condemn it.
  if (!dataset.too_large_to_score) return judgement;
  return {topic.key, Grade::unknown, "Too large to score",
          judgement.detail + " The whole dataset is denser, and would score otherwise."};
}

std::string headline_of(const Verdict& verdict, const Findings& dataset) {
  constexpr std::array on_recommenders{
      "It can stand in for the real data when comparing recommenders.",
      "It can stand in for ranking recommenders, but not for their scores.",
      "It cannot stand in for the real data: recommenders rank differently on it.",
      "There is too little real data to say whether this can stand in for it."};
  const Grade recommenders = verdict.grade("recommenders");
  std::string headline = on_recommenders[static_cast<size_t>(recommenders)];
  if (recommenders < Grade::poor && verdict.grade("tastes") == Grade::poor)
    headline = "Recommenders rank as on the real data, but these are not the real preferences.";
  if (dataset.too_large_to_score)
    headline = "Its catalogue is too large to say whether it can stand in for the real data.";
  if (verdict.grade("order") == Grade::poor) headline += " Its order is not the real one.";
  if (verdict.grade("times") == Grade::poor) headline += " Its traffic is not the real one.";
  constexpr std::array on_privacy{" No attack exposed a real user.",
                                  " It gives a little away about real users.",
                                  " It exposes real people.", ""};
  return headline + on_privacy[static_cast<size_t>(verdict.grade("privacy"))];
}

}  // namespace

Grade Verdict::grade(std::string_view topic) const {
  const auto found = std::ranges::find(judgements, topic, &Judgement::topic);
  return found == judgements.end() ? Grade::unknown : found->grade;
}

Verdict verdict_on(const Findings& dataset, const Report& report) {
  Verdict verdict;
  for (const Topic& topic : report.study.topics) {
    if (topic.key.empty()) continue;
    verdict.judgements.push_back(judge_topic(topic, dataset, report.study.reference));
    verdict.judgements.back().detail =
        spell_options(verdict.judgements.back().detail, report.spell);
  }
  verdict.headline = headline_of(verdict, dataset);
  return verdict;
}

}  // namespace ratesynth::evaluate
