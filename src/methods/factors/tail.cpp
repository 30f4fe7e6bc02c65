#include "methods/factors/tail.hpp"

#include <numeric>

#include "methods/factors/sampler_kernels.hpp"

namespace ratesynth::methods::factors {

EmbeddingItems items_by_embedding(const Embeddings& embeddings, int64_t first,
                                  const NodeTables& node) {
  return node.build([&] {
    std::vector<int64_t> next(embeddings.size() - first);
    for (const int32_t embedding : embeddings.of_item) {
      if (embedding >= first) ++next[embedding - first];
    }
    next = offsets_of(next);
    EmbeddingItems members{{next.begin(), next.end()}, LookupTable<int32_t>(next.back())};
    for (int32_t item = 0; item < std::ssize(embeddings.of_item); ++item) {
      if (embeddings.of_item[item] >= first)
        members.items[next[embeddings.of_item[item] - first]++] = item;
    }
    return members;
  });
}

void EmbeddingItems::weigh(const Embeddings& embeddings, int64_t row,
                           std::span<sampling::AliasRows::Weighted> outcomes) const {
  std::ranges::transform(std::span(items).subspan(offsets[row], outcomes.size()), outcomes.begin(),
                         [&](int32_t item) {
                           return sampling::AliasRows::Weighted{item, embeddings.item_counts[item]};
                         });
}

Tail::Tail(const Embeddings& embeddings, const NodeTables& node)
    : limits_(padded(embeddings.size() - embeddings.head)),
      chosen_(divide_up(std::ssize(embeddings.of_item), 64)),
      totals_(limits_.size()) {
  const EmbeddingItems members = items_by_embedding(embeddings, embeddings.head, node);
  members_ = {node, members.offsets,
              [&](int64_t group, auto outcomes) { members.weigh(embeddings, group, outcomes); }};
  std::fill_n(limits_.begin(), embeddings.size() - embeddings.head, int32_limit);
}

void Tail::weigh(std::span<const int32_t> scores) {
  scores_ = scores;
  unit_ = weigh_groups(scores, limits_.data(), totals_.data());
  std::partial_sum(totals_.end() - lane_block, totals_.end(), lane_starts_.begin() + 1);
}

inline bool Tail::choose(int32_t item) {
  uint64_t& word = chosen_[item >> 6];
  const uint64_t before = word;
  word |= uint64_t{1} << (item & 63);
  return word != before;
}

void Tail::draw(RandomStream& random, std::span<int32_t> items) {
  // Repeats are drawn again, until so many have been that the user's groups must be running out.
  size_t kept = 0;
  for (int64_t draws_left = 8 * std::ssize(items) + 64; kept < items.size() && draws_left > 0;) {
    // A few to spare save most users a second round.
    const size_t missing = items.size() - kept;
    const std::span drawn(items.data() + kept,
                          missing + std::min<size_t>(1 + missing / 8, lane_block));
    draws_left -= std::ssize(drawn);
    draw_groups(totals_, lane_starts_.data(), noise_key_from(random), drawn);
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
  if (kept < items.size()) fill_up(random, items.subspan(kept));
  // Wiping a few cache lines costs less than mispredicting the end of a loop over the items.
  constexpr size_t few_words = 128;
  if (chosen_.size() <= few_words) {
    std::ranges::fill(chosen_, 0);
  } else {
    for (const int32_t item : items) chosen_[item >> 6] = 0;
  }
}

// Takes the most popular item that a drawn group has left, so every step makes headway.
void Tail::fill_up(RandomStream& random, std::span<int32_t> items) {
  const LookupTable<int32_t> usual_limits = limits_;
  std::vector<size_t> next(limits_.size());
  while (!items.empty()) {
    draw_groups(totals_, lane_starts_.data(), noise_key_from(random), items.first(1));
    const int32_t group = items.front();
    const sampling::AliasRows::Row members = members_[group];
    size_t& place = next[group];
    while (place < members.size() && !choose(members[place].outcome)) ++place;
    if (place < members.size()) {
      items.front() = members[place].outcome;
      items = items.subspan(1);
    } else {
      limits_[group] = 0;
      weigh(scores_);
    }
  }
  limits_ = usual_limits;
}

}  // namespace ratesynth::methods::factors
