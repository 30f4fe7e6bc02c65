#include "methods/factors/tail.hpp"

#include <numeric>

namespace ratesynth::methods::factors {

sampling::AliasRows items_by_embedding(const Embeddings& embeddings, int64_t first,
                                       const NodeTables& node) {
  using Weighted = sampling::AliasRows::Weighted;
  const int64_t rows = embeddings.size() - first;
  const NodeTables makers = node.for_table_of(std::ssize(embeddings.of_item) * 8);
  auto offsets = makers.zeros<int64_t>(rows + 1);
  auto members = makers.zeros<Weighted>(std::ssize(embeddings.of_item));
  makers.split(1, [&](int64_t) {
    for (const int32_t embedding : embeddings.of_item) {
      if (embedding >= first) ++offsets[embedding - first + 1];
    }
    std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
    std::vector<int64_t> next(offsets.begin(), offsets.end());
    for (int32_t item = 0; const int32_t embedding : embeddings.of_item) {
      if (embedding >= first)
        members[next[embedding - first]++] = {item, embeddings.item_counts[item]};
      ++item;
    }
  });
  return {node, std::move(offsets), members};
}

Tail::Tail(const Embeddings& embeddings, const NodeTables& node)
    : members_(items_by_embedding(embeddings, embeddings.head, node)),
      limits_(padded(embeddings.size() - embeddings.head)),
      chosen_(divide_up(std::ssize(embeddings.of_item), 64)) {
  std::fill_n(limits_.begin(), embeddings.size() - embeddings.head, int32_limit);
}

void Tail::weigh(const Key* scores, Weights& weights) const {
  weights.scores = {scores, limits_.size()};
  weights.totals.resize(limits_.size());
  weights.unit = weigh_groups(weights.scores, limits_.data(), weights.totals.data());
  std::partial_sum(weights.totals.end() - lane_block, weights.totals.end(),
                   weights.lane_starts.begin() + 1);
}

inline bool Tail::choose(int32_t item) {
  uint64_t& word = chosen_[item >> 6];
  const uint64_t before = word;
  word |= uint64_t{1} << (item & 63);
  return word != before;
}

void Tail::draw(Weights& weights, RandomStream& random, std::span<int32_t> items) {
  // Repeats are drawn again, until so many have been that the user's groups must be running out.
  size_t kept = 0;
  for (int64_t draws_left = 8 * std::ssize(items) + 64; kept < items.size() && draws_left > 0;) {
    // A few to spare save most users a second round.
    const size_t missing = items.size() - kept;
    const std::span drawn(items.data() + kept,
                          missing + std::min<size_t>(1 + missing / 8, lane_block));
    draws_left -= std::ssize(drawn);
    draw_groups(weights.totals, weights.lane_starts.data(), noise_key_from(random), drawn);
    // In a loop of their own the draws overlap, since none waits to learn where it is stored.
    RandomStream in_registers = random;
    for (int32_t& group_then_item : drawn) {
      group_then_item = members_.draw(group_then_item, in_registers.bits());
    }
    random = in_registers;
    for (size_t place = 0; place < drawn.size() && kept < items.size(); ++place) {
      items[kept] = drawn[place];
      kept += choose(items[kept]) ? 1 : 0;
    }
  }
  if (kept < items.size()) fill_up(weights, random, items.subspan(kept));
  // Wiping a few cache lines costs less than mispredicting the end of a loop over the items.
  constexpr size_t few_words = 128;
  if (chosen_.size() <= few_words) {
    std::ranges::fill(chosen_, 0);
  } else {
    for (const int32_t item : items) chosen_[item >> 6] = 0;
  }
}

// Takes the most popular item that a drawn group has left, so every step makes headway.
void Tail::fill_up(Weights& weights, RandomStream& random, std::span<int32_t> items) {
  const LookupTable<int32_t> usual_limits = limits_;
  std::vector<size_t> next(limits_.size());
  while (!items.empty()) {
    draw_groups(weights.totals, weights.lane_starts.data(), noise_key_from(random), items.first(1));
    const int32_t group = items.front();
    const sampling::AliasRows::Row members = members_[group];
    size_t& place = next[group];
    while (place < members.size() && !choose(members[place].outcomes[0])) ++place;
    if (place < members.size()) {
      items.front() = members[place].outcomes[0];
      items = items.subspan(1);
    } else {
      limits_[group] = 0;
      weigh(weights.scores.data(), weights);
    }
  }
  limits_ = usual_limits;
}

}  // namespace ratesynth::methods::factors
