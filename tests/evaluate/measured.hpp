#pragma once

#include "ratesynth/evaluate/measures.hpp"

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

inline evaluate::Figure precision_of(const std::string& recommender, const evaluate::Users& users) {
  return measured("Recommenders", users, users)
      .mean(R"(top_n/{"recommender":")" + recommender + R"("}/precision)");
}

}  // namespace ratesynth::test
