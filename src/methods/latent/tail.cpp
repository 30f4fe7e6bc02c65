#include "methods/latent/tail.hpp"

#include <numeric>

#include "methods/latent/sampler_kernels.hpp"

namespace ratesynth::methods::latent {

Tail::Tail(const Embeddings& embeddings)
    : first_members_(embeddings.size() - embeddings.head + 1),
      limits_(padded(embeddings.size() - embeddings.head)),
      chosen_(divide_up(std::ssize(embeddings.of_item), 64)),
      totals_(limits_.size()) {
  for (const int32_t embedding : embeddings.of_item) {
    if (embedding >= embeddings.head) ++first_members_[embedding - embeddings.head + 1];
  }
  std::partial_sum(first_members_.begin(), first_members_.end(), first_members_.begin());
  members_.resize(first_members_.back());
  std::vector<int32_t> next = first_members_;
  for (int32_t item = 0; item < std::ssize(embeddings.of_item); ++item) {
    const int64_t group = embeddings.of_item[item] - embeddings.head;
    if (group >= 0) members_[next[group]++] = {item, item, 0};
  }
  for (size_t group = 0; group + 1 < first_members_.size(); ++group) {
    const std::span members(members_.begin() + first_members_[group],
                            members_.begin() + first_members_[group + 1]);
    std::ranges::stable_sort(members, std::greater(), [&](const Member& member) {
      return embeddings.item_counts[member.item];
    });
    build_alias_table(members, embeddings.item_counts);
    limits_[group] = std::numeric_limits<int32_t>::max();
  }
}

void Tail::build_alias_table(std::span<Member> members, std::span<const uint32_t> item_counts) {
  double total = 0;
  for (const Member& member : members) total += item_counts[member.item];
  const auto share_of = [&](int64_t place) {
    return item_counts[members[place].item] * static_cast<double>(members.size()) /
           std::max(total, 1.0);
  };
  const auto settle = [&](int64_t place, double share, int64_t donor) {
    members[place].keep_below = static_cast<uint32_t>(std::clamp(share, 0.0, 1.0) * 0xFFFFFFFF);
    members[place].alias = members[donor].item;
    return share - 1;
  };
  // The members are sorted, so donors come from the front and takers from the back.
  int64_t donor = 0;
  double spare = share_of(0);
  for (int64_t taker = std::ssize(members) - 1; donor < taker;) {
    if (spare < 1) {
      spare = share_of(donor + 1) + settle(donor, spare, donor + 1);
      ++donor;
    } else {
      spare += settle(taker, share_of(taker), donor);
      --taker;
    }
  }
}

void Tail::weigh(std::span<const int32_t> scores) {
  scores_ = scores;
  unit_ = weigh_groups(scores, limits_.data(), totals_.data());
  std::partial_sum(totals_.end() - lane_block, totals_.end(), lane_starts_.begin() + 1);
}

inline int32_t Tail::draw_member(int32_t group, uint64_t bits) const {
  const int32_t first = first_members_[group];
  const uint64_t size = first_members_[group + 1] - first;
  const Member& member = members_[first + ((bits >> 32) * size >> 32)];
  // A mask, because a branch here would often be mispredicted.
  const int32_t keep = -int32_t{static_cast<uint32_t>(bits) < member.keep_below};
  return (member.item & keep) | (member.alias & ~keep);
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
      group_then_item = draw_member(group_then_item, in_registers.bits());
    }
    random = in_registers;
    for (size_t place = 0; place < drawn.size() && kept < items.size(); ++place) {
      if (choose(drawn[place])) items[kept++] = drawn[place];
    }
  }
  if (kept < items.size()) fill_up(random, items.subspan(kept));
  for (const int32_t item : items) chosen_[item >> 6] = 0;
}

// Takes the most popular item that a drawn group has left, so every step makes headway.
void Tail::fill_up(RandomStream& random, std::span<int32_t> items) {
  const LookupTable<int32_t> usual_limits = limits_;
  std::vector<int32_t> next = first_members_;
  while (!items.empty()) {
    draw_groups(totals_, lane_starts_.data(), noise_key_from(random), items.first(1));
    const int32_t group = items.front();
    const int32_t end = first_members_[group + 1];
    int32_t& place = next[group];
    while (place < end && !choose(members_[place].item)) ++place;
    if (place < end) {
      items.front() = members_[place].item;
      items = items.subspan(1);
    } else {
      limits_[group] = 0;
      weigh(scores_);
    }
  }
  limits_ = usual_limits;
}

}  // namespace ratesynth::methods::latent
