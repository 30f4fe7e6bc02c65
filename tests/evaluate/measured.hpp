#pragma once

#include "ratesynth/evaluate/report.hpp"

namespace ratesynth::test {

inline evaluate::Sample as_sample(const evaluate::Users& users) {
  evaluate::Sample sample{users, {}};
  for (int32_t item = 0; item < users.rows.item_count; ++item)
    sample.item_ids.push_back(std::to_string(item));
  return sample;
}

/// One repeat of the topic with this `title`.
inline evaluate::Findings measured(std::string_view title, const evaluate::Users& users,
                                   const evaluate::Users& real) {
  std::vector<evaluate::Topic> topics = topics_for(as_sample(real), 0);
  std::erase_if(topics, [&](const evaluate::Topic& topic) { return topic.title != title; });
  return measure(topics, {users, real, users, 1, true});
}

/// On the topic with this `title` alone.
inline evaluate::Report judged(std::string_view title, const evaluate::Users& users,
                               const evaluate::Users& real) {
  evaluate::Sample sample = as_sample(real);
  sample.min_users = 5;
  evaluate::Report report{.provenance = {{"log.csv"}, {}}, .study = {topics_for(sample, 0)}};
  evaluate::Study& study = report.study;
  std::erase_if(study.topics, [&](const evaluate::Topic& topic) { return topic.title != title; });
  study.reference =
      measure(study.topics,
              {.users = real, .real = real, .trained_on = real, .halvings = halvings_of(real, 1)});
  study.reference.figures["users"] = {static_cast<double>(real.count())};
  study.synthetic = {measure(study.topics, {users, real, users})};
  return report;
}

inline evaluate::Judgement judgement_of(std::string_view title, const evaluate::Users& users,
                                        const evaluate::Users& real) {
  const evaluate::Report report = judged(title, users, real);
  return verdict_on(report.generated(), report).judgements.at(0);
}

inline evaluate::Figure precision_of(const std::string& recommender, const evaluate::Users& users) {
  return measured("Recommenders", users, users)
      .mean(R"(top_n/{"recommender":")" + recommender + R"("}/precision)");
}

}  // namespace ratesynth::test
