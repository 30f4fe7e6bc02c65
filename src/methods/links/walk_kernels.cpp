#include "methods/links/walk.hpp"

#include <algorithm>
#include <limits>

#include "ratesynth/core/errors.hpp"
#include "ratesynth/sampling/sort_row.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/links/walk_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ratesynth/sampling/user_bits-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ratesynth::methods::links::HWY_NAMESPACE {

using namespace sampling::HWY_NAMESPACE;
using sampling::AliasRows;

/// Users who grow at one time, one in each lane. Each part of a step waits for loads from large
/// tables, so four teams take the parts in turn.
class Walkers {
 public:
  Walkers(const WalkTables& tables, WalkJob& job)
      : tables_(tables),
        job_(job),
        choices_(tables.choices[0].data()),
        no_entry_(tables.choices.entries()),
        has_user_vectors_(tables.embeddings_by_cluster.entries() == 0) {
    const int64_t most_items = std::ranges::max(job.users, {}, &WalkJob::User::degree).degree;
    // An odd number of cache lines, so that the walkers do not all meet in one set of the cache.
    const int64_t stride = round_up(most_items + sampling::sort_slack, 32) + 16;
    items_.resize(narrowed(stride * walkers, "items of growing users"));
    for (int walker = 0; walker < walkers; ++walker) {
      first_places_[walker] = walker * stride;
      items_[walker * stride] = 0;
      start(walker);
    }
  }

  void run() {
    for (int first = 0; first < walkers - team_size; first += lanes) choose_entries(first);
    for (int team = 0, last_team = walkers - team_size; busy_ != 0;
         last_team = std::exchange(team, (team + team_size) % walkers)) {
      const bool is_busy = (busy_ >> last_team & team_bits) != 0;
      for (int lane = 0; is_busy && lane < team_size; lane += lanes)
        choose_entries(last_team + lane);
      const WalkerSet whole = take_candidates(team);
      if (is_busy) prefetch_entries(last_team);
      for (WalkerSet left = whole; left != 0; left &= left - 1) {
        finish(std::countr_zero(left));
        start(std::countr_zero(left));
      }
    }
  }

 private:
  static constexpr int walkers = std::numeric_limits<WalkerSet>::digits;
  static constexpr int team_size = 16;
  static constexpr WalkerSet team_bits = (1 << team_size) - 1;
  using Lanes = std::array<uint32_t, walkers>;

  void start(int walker) {
    counts_[walker] = 0;
    busy_ &= ~(WalkerSet{1} << walker);
    if (next_user_ == std::ssize(job_.users)) return;
    busy_ |= WalkerSet{1} << walker;
    const WalkJob::User user = job_.users[next_user_];
    rows_[walker] = user.row;
    degrees_[walker] = user.degree;
    __builtin_prefetch(user.row, 1);
    __builtin_prefetch(user.row + user.degree - 1, 1);
    const RandomKey key = job_.keys[next_user_++];
    counters_[walker] = key[1];
    steps_[walker] = key[2] | 1;
    salts_[walker] = key[3];
    if (has_user_vectors_) return void(fallbacks_[walker] = user.degree);

    fallbacks_[walker] = sampling::scaled_below(key[0], tables_.nodes.size());
    const AliasRows::Row embeddings = tables_.embeddings_by_cluster[user.cluster];
    cluster_starts_[walker] = embeddings.data() - tables_.embeddings_by_cluster[0].data();
    cluster_sizes_[walker] = embeddings.size();
    if (std::exchange(last_cluster_, user.cluster) == user.cluster) return;
    for (size_t entry = 0; entry < embeddings.size(); entry += 5)
      __builtin_prefetch(&embeddings[entry]);
  }

  HWY_INLINE Words draw_embeddings(int first, Words bits) const {
    const auto* entries = &tables_.embeddings_by_cluster[0].data()->outcome;
    const WideProducts drawn = multiply_wide(bits, hn::LoadU(words, &cluster_sizes_[first]));
    const Words entry = hn::Add(drawn.high, hn::LoadU(words, &cluster_starts_[first]));
    const Words outcome = hn::Add(entry, hn::ShiftLeft<1>(entry));
    const auto keeps = hn::Lt(drawn.low, gather(entries + 2, outcome));
    return gather(entries, hn::IfThenElse(keeps, outcome, hn::Add(outcome, hn::Set(words, 1))));
  }

  /// Where each next candidate comes from: a random earlier item's links, or its group, or else the
  /// background.
  HWY_INLINE void choose_entries(int first) {
    const auto load = [&](const Lanes& of) HWY_ATTR { return hn::LoadU(words, &of[first]); };
    UserBits random(load(counters_), load(steps_), load(salts_));
    const Words source_bits = random.next();
    const Words embedding_bits = random.next();
    const Words entry_bits = random.next();
    hn::StoreU(random.counter(), words, &counters_[first]);

    const Words count = load(counts_);
    const Words source = hn::ShiftLeft<1>(gather(
        items_.data(), hn::Add(load(first_places_), multiply_wide(source_bits, count).high)));
    const Words node = gather(&tables_.nodes.data()->packed, source);
    const auto goes_on = hn::Lt(load(repeats_), hn::Set(words, most_repeats));
    const auto has_source = hn::And(goes_on, hn::Gt(count, hn::Zero(words)));
    static_assert(chance_unit == 256);
    const auto follows = hn::And(has_source, hn::Lt(byte_of<0>(source_bits), byte_of<0>(node)));
    const auto stays =
        hn::And(has_source, hn::Lt(byte_of<1>(source_bits), hn::Set(words, job_.stay_chance)));

    Words group = hn::ShiftRight<16>(node);
    if (!has_user_vectors_)
      group = hn::IfThenElse(stays, group, draw_embeddings(first, embedding_bits));
    const Words group_start = gather(tables_.group_starts.data(), group);
    const Words group_size = hn::Sub(gather(tables_.group_starts.data() + 1, group), group_start);
    const WideProducts drawn =
        multiply_wide(entry_bits, hn::IfThenElse(follows, byte_of<1>(node), group_size));
    const Words entry = hn::Add(
        drawn.high,
        hn::IfThenElse(follows, gather(&tables_.nodes.data()->first_link, source), group_start));
    const auto has_entry = has_user_vectors_ ? hn::Or(follows, stays) : goes_on;
    hn::StoreU(hn::IfThenElse(has_entry, entry, hn::Set(words, no_entry_)), words,
               &entries_[first]);
    hn::StoreU(hn::IfThenElse(has_entry, drawn.low, entry_bits), words, &bits_[first]);
  }

  HWY_INLINE void prefetch_entries(int team) const {
    for (int walker = team; walker < team + team_size; ++walker) {
      // An entry may lie across two cache lines.
      const auto* bytes = reinterpret_cast<const char*>(choices_ + entries_[walker]);
      __builtin_prefetch(bytes);
      __builtin_prefetch(bytes + sizeof(AliasRows::Entry) - 1);
    }
  }

  /// One more of those that the user's own vector chose. They never run out, since the user has all
  /// that went. Without such a vector, the next item of the catalogue.
  int32_t fall_back(int walker) {
    uint32_t& place = fallbacks_[walker];
    if (!has_user_vectors_) return place = (place + 1) % tables_.nodes.size();
    int32_t* offers = rows_[walker];
    int32_t& offer = offers[sampling::scaled_below(bits_[walker], place)];
    return std::exchange(offer, offers[--place]);
  }

  /// Returns those who are now whole.
  HWY_INLINE WalkerSet take_candidates(int team) {
    WalkerSet* holders = job_.holders.data();
    const WalkTables::Node* nodes = tables_.nodes.data();
    int32_t* items = items_.data();
    WalkerSet done = 0;
    for (WalkerSet left = busy_ & team_bits << team; left != 0; left &= left - 1) {
      const int walker = std::countr_zero(left);
      const WalkerSet self = left & -left;
      const uint32_t entry = entries_[walker];
      const int32_t item =
          entry != no_entry_ ? choices_[entry].pick(bits_[walker]) : fall_back(walker);
      __builtin_prefetch(nodes + item);
      const WalkerSet before = std::exchange(holders[item], holders[item] | self);
      const uint32_t is_new = (before & self) == 0 ? 1 : 0;
      const uint32_t count = counts_[walker];
      items[first_places_[walker] + count] = item;
      counts_[walker] = count + is_new;
      repeats_[walker] = (repeats_[walker] + 1) & (is_new - 1);
      done |= self & -WalkerSet{count + is_new == degrees_[walker]};
    }
    return done;
  }

  void finish(int walker) {
    const std::span items(&items_[first_places_[walker]], counts_[walker]);
    sampling::sort_row(items);
    WalkerSet* holders = job_.holders.data();
    for (int32_t* row = rows_[walker]; const int32_t item : items) {
      holders[item] ^= WalkerSet{1} << walker;
      *row++ = item;
    }
  }

  const WalkTables& tables_;
  WalkJob& job_;
  const AliasRows::Entry* const choices_;
  const uint32_t no_entry_;
  const bool has_user_vectors_;
  int64_t next_user_ = 0;
  int32_t last_cluster_ = -1;
  WalkerSet busy_ = 0;

  std::array<int32_t*, walkers> rows_{};
  /// Each walker has `counts_` of these from its first place on, in the order in which they came.
  Buffer<int32_t> items_;
  alignas(64) Lanes first_places_{}, counts_{}, degrees_{}, repeats_{}, fallbacks_{};
  alignas(64) Lanes cluster_starts_{}, cluster_sizes_{};
  alignas(64) Lanes counters_{}, steps_{}, salts_{};
  // The step under way.
  alignas(64) Lanes entries_{}, bits_{};
};

void grow_users(const WalkTables& tables, WalkJob& job) { Walkers(tables, job).run(); }

}  // namespace ratesynth::methods::links::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ratesynth::methods::links {

HWY_EXPORT(grow_users);

void grow_users(const WalkTables& tables, WalkJob& job) {
  if (!job.users.empty()) HWY_DYNAMIC_DISPATCH(grow_users)(tables, job);
}

}  // namespace ratesynth::methods::links
#endif
