#include "methods/links/walk.hpp"

#include <algorithm>
#include <limits>

#include "ratesynth/model/link_counts.hpp"
#include "ratesynth/sampling/sort_row.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "methods/links/walk_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "ratesynth/sampling/store_kept-inl.hpp"
#include "ratesynth/sampling/user_bits-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ratesynth::methods::links::HWY_NAMESPACE {

using namespace sampling::HWY_NAMESPACE;
using model::most_links;
using sampling::AliasRows;

/// A bit for each of `most_links` links whose noise reaches its cost and the penalty.
HWY_INLINE uint64_t sampled_links(const uint8_t* costs, const uint8_t* noise, uint8_t penalty) {
  constexpr hn::CappedTag<uint8_t, most_links> bytes;
  uint64_t missed = 0;
  for (size_t first = 0; first < most_links; first += hn::MaxLanes(bytes)) {
    const auto needed = hn::SaturatedAdd(hn::LoadU(bytes, costs + first), hn::Set(bytes, penalty));
    missed |= bits_of(bytes, hn::Lt(hn::LoadU(bytes, noise + first), needed)) << first;
  }
  return ~missed;
}

/// Users who grow at one time. A step waits for loads from large tables, so each part of it is done
/// for all of them before the next, and without a branch, since none could be predicted.
class Walkers {
 public:
  Walkers(const WalkTables& tables, WalkJob& job) : tables_(tables), job_(job) {
    for (int walker = 0; walker < walkers; ++walker) start(walker);
  }

  void run() {
    while (busy_ != 0) {
      choose_sources();
      const WalkerSet following = plan_runs();
      for (WalkerSet left = following; left != 0; left &= left - 1) {
        const uint32_t first = first_links_[std::countr_zero(left)];
        __builtin_prefetch(&tables_.costs[first]);
        __builtin_prefetch(&tables_.costs[first + most_links - 1]);
        for (int link = 0; link <= most_links; link += 16)
          __builtin_prefetch(tables_.targets.data() + first + link);
      }
      draw_entries(busy_ & ~following);
      follow_links(following);
      for (WalkerSet whole = take_offers(); whole != 0; whole &= whole - 1) {
        finish(std::countr_zero(whole));
        start(std::countr_zero(whole));
      }
    }
  }

 private:
  static constexpr int walkers = std::numeric_limits<WalkerSet>::digits;
  using ForEachWalker = std::array<uint32_t, walkers>;
  template <class T>
  using ForEachDraw = std::array<T, (walkers + 1) * most_background_run>;
  template <class T>
  using ForEachOffer = std::array<T, (walkers + 1) * most_links>;

  /// What they take when their step has no group.
  struct Fallback {
    int32_t* row;
    /// How many of the row's items their own vector still has to offer.
    uint32_t offers;
    uint32_t last_resort;
  };

  void start(int walker) {
    busy_ &= ~(WalkerSet{1} << walker);
    counts_[walker] = counts_before_[walker] = idle_steps_[walker] = 0;
    const bool has_user = next_user_ < std::ssize(job_.users);
    const uint32_t degree = degrees_[walker] = has_user ? job_.users[next_user_].degree : 0;
    const size_t room = degree + most_links + sampling::sort_slack;
    if (memory_[walker].size() < room) memory_[walker].resize(room + degree);
    items_[walker] = memory_[walker].data();
    items_[walker][0] = 0;
    if (!has_user) return;

    busy_ |= WalkerSet{1} << walker;
    const WalkJob::User user = job_.users[next_user_];
    const RandomKey key = job_.keys[next_user_++];
    counters_[walker] = key[1];
    steps_[walker] = key[2] | 1;
    salts_[walker] = key[3];
    log_runs_[walker] = job_.log_runs[std::min<size_t>(degree, job_.log_runs.size() - 1)];
    first_slots_[walker] = tables_.first_slot(user.cluster);
    fallbacks_[walker] = {user.row, tables_.cluster_slots == 0 ? degree : 0,
                          sampling::scaled_below(key[0], tables_.nodes.size())};
  }

  static HWY_INLINE Words load(const ForEachWalker& values, int first) {
    return hn::LoadU(words, &values[first]);
  }
  static HWY_INLINE Words store(Words value, ForEachWalker& values, int first) {
    hn::StoreU(value, words, &values[first]);
    return value;
  }
  static HWY_INLINE Words all(uint32_t value) { return hn::Set(words, value); }

  /// A random earlier item of each.
  HWY_INLINE void choose_sources() {
    ForEachWalker places;
    for (int first = 0; first < walkers; first += lanes) {
      UserBits bits(load(counters_, first), load(steps_, first), load(salts_, first));
      store(multiply_wide(bits.next(), load(counts_, first)).high, places, first);
      store(bits.next(), coins_, first);
      store(bits.next(), seeds_, first);
      store(bits.counter(), counters_, first);
    }
    const WalkTables::Node* const nodes = tables_.nodes.data();
#pragma GCC unroll 4
    for (int walker = 0; walker < walkers; ++walker) {
      const WalkTables::Node node = nodes[items_[walker][places[walker]]];
      first_links_[walker] = node.first_link;
      facts_[walker] = node.facts;
    }
  }

  /// The source gives a run of its links or of its group's items, or leaves the run to the
  /// background. Returns those who follow links.
  HWY_INLINE WalkerSet plan_runs() {
    // As a float's bits have it, which is good to 6%.
    const auto length_of = [](Words log) HWY_ATTR {
      return hn::BitCast(reals, hn::Mul(hn::Add(log, all(127 * steps_in_an_octave)),
                                        all((1 << 23) / steps_in_an_octave)));
    };
    WalkerSet following = 0;
    for (int first = 0; first < walkers; first += lanes) {
      const auto fact = [&](NodeFact which) HWY_ATTR {
        return hn::And(hn::ShiftRightSame(load(facts_, first), which.shift), all(which.most));
      };
      const Words count = load(counts_, first);
      const Words idle_before = load(idle_steps_, first);
      const auto is_idle = hn::Or(hn::Eq(count, load(counts_before_, first)),
                                  hn::Gt(idle_before, all(most_idle_steps)));
      const Words idle_steps =
          store(hn::IfThenElseZero(is_idle, hn::Add(idle_before, all(1))), idle_steps_, first);
      store(count, counts_before_, first);
      const auto is_growing = hn::Lt(idle_steps, all(most_idle_steps + 1));
      const auto has_items = hn::Ne(count, all(0));
      const auto has_source = hn::And(has_items, hn::Lt(idle_steps, all(most_idle_steps_on_links)));

      // Runs start so often that links give the share of the items that the follow chance says.
      const Words log_run = hn::Min(load(log_runs_, first), fact(log_reach_fact));
      store(hn::Sub(fact(log_reach_fact), log_run), penalties_, first);
      const auto run = hn::Floor(
          hn::Min(length_of(load(log_runs_, first)), hn::Set(reals, most_background_run)));
      const auto for_links = hn::Mul(to_reals(fact(follow_fact)), run);
      const auto against =
          hn::Mul(to_reals(hn::Sub(all(chance_unit), fact(follow_fact))), length_of(log_run));
      const auto coin =
          hn::Mul(to_reals(hn::ShiftRight<16>(load(coins_, first))), hn::Set(reals, 0x1p-16F));
      const auto follows = hn::Lt(hn::Mul(coin, hn::Add(for_links, against)), for_links);
      following |= bits_of(words, hn::And(has_source, hn::RebindMask(words, follows))) << first;

      const Words length = hn::Min(hn::BitCast(words, hn::ConvertTo(indices, run)),
                                   hn::Sub(load(degrees_, first), count));
      const auto stays =
          hn::And(has_source, hn::Lt(byte_of<0>(load(coins_, first)), all(job_.stay_chance)));
      // A small group's items may be one real user's, so few are taken together.
      const Words most = hn::IfThenElse(stays, all(2), hn::IfThenElse(has_items, length, all(1)));
      store(hn::Min(length, most), lengths_, first);
      const Words background = hn::IfThenElse(is_growing, load(first_slots_, first), all(no_group));
      store(hn::IfThenElse(stays, fact(embedding_fact), background), run_slots_, first);
    }
    return following;
  }

  /// A slot gives a group, and that an entry of its alias table.
  HWY_INLINE void draw_entries(WalkerSet drawing) {
    ForEachDraw<uint32_t> seeds, salts, slots;
    size_t count = 0;
    const Words ahead = hn::Mul(hn::Iota(words, 0), all(3));
    for (; drawing != 0; drawing &= drawing - 1) {
      const int walker = std::countr_zero(drawing);
      for (int place = 0; place < most_background_run; place += lanes) {
        hn::StoreU(hn::Add(all(seeds_[walker] + 3 * place), ahead), words, &seeds[count + place]);
        hn::StoreU(all(salts_[walker]), words, &salts[count + place]);
        hn::StoreU(all(run_slots_[walker]), words, &slots[count + place]);
      }
      std::fill_n(&takers_[count], most_background_run, walker);
      count += lengths_[walker];
    }
    ForEachDraw<uint32_t>& places = seeds;
    constexpr uint32_t odd = 0x9E3779B1;
    for (size_t first = 0; first < count; first += lanes) {
      UserBits bits(hn::Mul(hn::LoadU(words, &seeds[first]), all(odd)), all(odd),
                    hn::LoadU(words, &salts[first]));
      const Words slot = hn::LoadU(words, &slots[first]);
      const Words within = hn::IfThenElseZero(hn::Gt(slot, all(no_group)),
                                              hn::And(bits.next(), all(tables_.cluster_slots - 1)));
      hn::StoreU(hn::Add(slot, within), words, &slots[first]);
      hn::StoreU(bits.next(), words, &places[first]);
      hn::StoreU(bits.next(), words, &offers_[first]);
    }
    const uint16_t* const groups = tables_.slots.data();
    const AliasRows& members = tables_.items_by_embedding;
    for (size_t draw = 0; draw < count; ++draw) slots[draw] = groups[slots[draw]];
    for (size_t draw = 0; draw < count; ++draw) {
      const AliasRows::Entry* entry = nullptr;
      if (slots[draw] != no_group)
        entry = &AliasRows::entry_for(members[slots[draw]], uint64_t{places[draw]} << 32);
      __builtin_prefetch(entries_[draw] = entry);
    }
    offer_count_ = draw_count_ = count;
  }

  HWY_INLINE void follow_links(WalkerSet following) {
    const std::span targets = tables_.targets;
    size_t count = offer_count_;
    for (; following != 0; following &= following - 1) {
      const int walker = std::countr_zero(following);
      const uint32_t first = first_links_[walker];
      const uint32_t links = facts_[walker] >> links_fact.shift & links_fact.most;
      const uint64_t sampled =
          sampled_links(&tables_.costs[first], &tables_.noise[seeds_[walker] % noise_places],
                        penalties_[walker]) &
          ~uint64_t{0} >> (most_links - links);
      const auto* row = reinterpret_cast<const uint32_t*>(&targets[first]);
      if (first + most_links > targets.size())
        row = std::copy_n(row, links, last_row_.data()) - links;
      std::fill_n(&takers_[count], most_links, walker);
#pragma GCC unroll 8
      for (int link = 0; link < most_links; link += lanes)
        count += store_kept(words, hn::LoadU(words, row + link), sampled >> link, &offers_[count]);
    }
    offer_count_ = count;
  }

  /// One more of those that the user's own vector chose, or else the next item of the catalogue.
  uint32_t fall_back(Fallback& user, uint32_t bits) const {
    if (user.offers == 0) return user.last_resort = (user.last_resort + 1) % tables_.nodes.size();
    int32_t& offer = user.row[sampling::scaled_below(bits, user.offers)];
    return std::exchange(offer, user.row[--user.offers]);
  }

  /// Returns those who are now whole.
  HWY_INLINE WalkerSet take_offers() {
    WalkerSet* const holders = job_.holders.data();
    const size_t mask = job_.holders.size() - 1;
    for (size_t draw = 0, count = draw_count_; draw < count; ++draw) {
      offers_[draw] = entries_[draw] != nullptr
                          ? entries_[draw]->pick(offers_[draw])
                          : fall_back(fallbacks_[takers_[draw]], offers_[draw]);
    }
#pragma GCC unroll 2
    for (size_t offer = 0, count = offer_count_; offer < count; ++offer) {
      __builtin_prefetch(holders + (offers_[offer + 32] & mask));
      const size_t walker = takers_[offer];
      const uint32_t item = offers_[offer];
      const uint32_t place = counts_[walker];
      const WalkerSet before = holders[item & mask];
      const WalkerSet after = holders[item & mask] = before | WalkerSet{1} << walker;
      items_[walker][place] = static_cast<int32_t>(item);
      counts_[walker] = place + (before < after ? 1 : 0);
    }
    WalkerSet growing = 0;
    for (int first = 0; first < walkers; first += lanes)
      growing |= bits_of(words, hn::Lt(load(counts_, first), load(degrees_, first))) << first;
    return busy_ & ~growing;
  }

  /// What the last run gave too many is dropped.
  void finish(int walker) {
    __builtin_prefetch(fallbacks_[walker].row, 1);
    __builtin_prefetch(fallbacks_[walker].row + degrees_[walker] - 1, 1);
    WalkerSet* const holders = job_.holders.data();
    const size_t mask = job_.holders.size() - 1;
    for (const int32_t item : std::span(items_[walker], counts_[walker]))
      holders[item & mask] ^= WalkerSet{1} << walker;
    const std::span items(items_[walker], degrees_[walker]);
    sampling::sort_row(items);
    std::ranges::copy(items, fallbacks_[walker].row);
  }

  const WalkTables& tables_;
  WalkJob& job_;
  int64_t next_user_ = 0;
  WalkerSet busy_ = 0;

  // Of each one's user. Their items are in the order in which they came.
  alignas(64) ForEachWalker counters_{}, steps_{}, salts_{}, degrees_{}, log_runs_{},
      first_slots_{};
  ForEachWalker counts_{}, counts_before_{}, idle_steps_{};
  std::array<int32_t*, walkers> items_{};
  std::array<Buffer<int32_t>, walkers> memory_;
  std::array<Fallback, walkers> fallbacks_{};

  // Of the step under way.
  alignas(64) ForEachWalker coins_{}, seeds_{}, first_links_{}, facts_{}, penalties_{}, lengths_{},
      run_slots_{};
  ForEachDraw<const AliasRows::Entry*> entries_{};
  /// The background's come first, as coins for their entries at first.
  ForEachOffer<uint32_t> offers_{};
  ForEachOffer<uint8_t> takers_{};
  std::array<uint32_t, most_links> last_row_{};
  size_t draw_count_ = 0;
  size_t offer_count_ = 0;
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
