#include "methods/links/order/sequencer.hpp"

#include <algorithm>

#include "ratesynth/core/portable_math.hpp"
#include "ratesynth/sampling/sort_row.hpp"

namespace ratesynth::methods::links {
namespace {

class EventSampler final : public model::ItemSampler {
 public:
  EventSampler(std::unique_ptr<model::ItemSampler> sets, const model::Model& model,
               const Order& order, uint64_t seed)
      : sets_(std::move(sets)), sequencer_(model, order, seed) {}

  void fill(UserBlock& block) override {
    sets_->fill(block);
    sequencer_.arrange(block);
  }

 private:
  std::unique_ptr<model::ItemSampler> sets_;
  Sequencer sequencer_;
};

}  // namespace

Sequencer::Sequencer(const model::Model& model, const Order& order, uint64_t seed)
    : model_(model), order_(order), seed_(seed), roots_(model.items()) {
  const int64_t most_items = std::ranges::max(model.degrees.keys);
  nodes_.resize(most_items);
  trees_.resize(most_items);
  tree_ends_.resize(most_items + 1);
  turns_.resize(most_items + sampling::sort_slack);
  path_.resize(most_items);
  for (size_t place = 0; place < lucks_.size(); ++place) {
    const double share = (static_cast<double>(place) + 0.5) / static_cast<double>(lucks_.size());
    lucks_[place] = static_cast<float>(luck_scale * portable_log(share / (1 - share)));
  }
}

void Sequencer::arrange(UserBlock& block) {
  const Interactions& rows = block.rows;
  Events& events = block.events;
  const Timeline timeline = model_.timeline();
  keys_.derive(seed_, Purpose("order"), {block.first_user, block.first_user + rows.users()});
  events.offsets.resize(rows.users() + 1);
  const auto resize = [&](int64_t size) {
    events.items.resize(size);
    events.times.resize(timeline.times ? size : 0);
    events.values.resize(rows.values.empty() ? 0 : size);
  };
  resize(rows.size());
  for (int64_t user = 0; user < rows.users(); ++user) {
    random_ = RandomStream(keys_[user]);
    const std::span<const int32_t> items = rows.row(user);
    const int64_t length = timeline.repeats ? draw_length(std::ssize(items)) : std::ssize(items);
    const int64_t first = events.offsets[user];
    events.offsets[user + 1] = first + length;
    if (timeline.repeats) resize(first + length);
    const auto times =
        timeline.times ? std::span(events.times).subspan(first, length) : std::span<int64_t>();
    if (timeline.times) draw_times(order_.timing, items, random_, times);
    grow_trees(items);
    order_trees(items, times);
    if (timeline.repeats) add_returns(items, length);

    const int32_t* indices = timeline.repeats ? visits_.data() : path_.data();
    for (int64_t place = 0; place < length; ++place)
      events.items[first + place] = items[indices[place]];
    for (int64_t place = 0; place < length && !rows.values.empty(); ++place) {
      events.values[first + place] = rows.row_values(user)[indices[place]];
    }
  }
  if (!timeline.times) return;
  const int64_t origin = model_.time_span.front();
  const int64_t tick = order_.timing.tick;
  for (int64_t& time : events.times) time = origin + time * tick;
}

int64_t Sequencer::draw_length(int64_t degree) {
  const uint64_t bits = random_.bits();
  const uint8_t code =
      order_.returns.rates[degree_class(degree) * codes_in_a_row + static_cast<uint8_t>(bits)];
  const double returns = static_cast<double>(degree) *
                         static_cast<double>(number_of(code, bits >> 8)) / return_rate_unit;
  return degree +
         static_cast<int64_t>(std::min(returns + random_.uniform(),
                                       static_cast<double>(model_.events - model_.interactions)));
}

int32_t Sequencer::root_of(int32_t index) {
  while (nodes_[index].ancestor != index)
    index = nodes_[index].ancestor = nodes_[nodes_[index].ancestor].ancestor;
  return index;
}

// Each item may take the strongest of its successors that follow no other item yet.
void Sequencer::grow_trees(std::span<const int32_t> items) {
  const Succession& succession = order_.succession;
  const auto degree = static_cast<int32_t>(items.size());
  for (int32_t index = 0; index < degree; ++index) {
    nodes_[index] = {-1, -1, -1, index};
    roots_[items[index]] = index + 1;
  }
  const auto is_lucky = [&](int64_t chance) {
    return static_cast<int64_t>(random_.bits() >> 56) < chance;
  };
  auto index = static_cast<int32_t>(random_.below(degree));
  for (int32_t left = degree; left > 0; --left, index = index + 1 < degree ? index + 1 : 0) {
    if (!is_lucky(succession.follow_chance)) continue;
    int32_t* youngest = &nodes_[index].first_child;
    const int32_t item = items[index];
    for (const int32_t successor : std::span(succession.successors)
                                       .first(succession.offsets[item + 1])
                                       .subspan(succession.offsets[item])) {
      const int32_t child = roots_[successor] - 1;
      if (child < 0 || child == root_of(index)) continue;
      roots_[successor] = 0;
      nodes_[child].parent = nodes_[child].ancestor = index;
      *youngest = child;
      youngest = &nodes_[child].next_sibling;
      if (!is_lucky(succession.branch_chance)) break;
    }
  }
  for (const int32_t item : items) roots_[item] = 0;
}

// A tree's turn is its items' mean leaning, plus the most extreme of their random numbers. So a
// history ends in a large tree as often as it has one anywhere else.
void Sequencer::order_trees(std::span<const int32_t> items, std::span<const int64_t> times) {
  const Timing& timing = order_.timing;
  const auto degree = static_cast<int32_t>(items.size());
  // Seasons say nothing of the order of one day's events.
  const int32_t periods = times.empty() ? 0
                                        : period_of(times.back(), timing.period_ends) -
                                              period_of(times.front(), timing.period_ends);
  const float by_season = season_weight * static_cast<float>(periods) / 256;
  const int tree_bits = std::bit_width<uint32_t>(degree);
  const float units =
      static_cast<float>(int64_t{1} << (31 - tree_bits)) /
      (256 * (lateness_weight + season_weight * (1 + debut_key)) - 2 * lucks_.front());
  int32_t tree_count = 0;
  int32_t placed = 0;
  for (int32_t root = 0; root < degree; ++root) {
    if (nodes_[root].parent >= 0) continue;
    float leaning = 0;
    float luck = 0;
    for (int32_t index = root; index >= 0;) {
      trees_[placed++] = index;
      const int32_t item = items[index];
      leaning += lateness_weight * static_cast<float>(order_.succession.lateness[item]);
      if (periods > 0)
        leaning += by_season * (static_cast<float>(timing.seasons[item]) +
                                debut_key * static_cast<float>(timing.debuts[item]));
      const float own_luck = lucks_[random_.bits() >> 54];
      luck = std::abs(own_luck) > std::abs(luck) ? own_luck : luck;
      int32_t next = nodes_[index].first_child;
      for (; next < 0 && index != root; index = nodes_[index].parent)
        next = nodes_[index].next_sibling;
      index = next;
    }
    const float turn =
        leaning / static_cast<float>(placed - tree_ends_[tree_count]) + luck - lucks_.front();
    turns_[tree_count] = static_cast<int32_t>(turn * units) << tree_bits | tree_count;
    tree_ends_[++tree_count] = placed;
  }
  const auto turns = std::span(turns_).first(tree_count);
  sampling::sort_row(turns);
  int32_t* path = path_.data();
  for (const int32_t turn : turns) {
    const uint32_t tree = turn & ((uint32_t{1} << tree_bits) - 1);
    for (int32_t place = tree_ends_[tree]; place < tree_ends_[tree + 1]; ++place)
      *path++ = trees_[place];
  }
}

void Sequencer::add_returns(std::span<const int32_t> items, int64_t length) {
  const Returns& returns = order_.returns;
  visits_.resize(length);
  for (int64_t place = 0, seen = 0; place < length; ++place) {
    if (place == 0 || random_.below(length - place) < std::ssize(items) - seen) {
      visits_[place] = path_[seen++];
      continue;
    }
    const bool is_again = static_cast<int64_t>(random_.bits() >> 56) < returns.again_chance;
    const bool is_any = static_cast<int64_t>(random_.bits() >> 56) < returns.any_chance;
    int32_t index = visits_[place - 1];
    for (int32_t tries = 0; !is_again && tries < most_return_tries; ++tries) {
      index = is_any ? path_[random_.below(seen)] : visits_[random_.below(place)];
      if (random_.bits() >> 56 < returns.stickiness[items[index]]) break;
    }
    visits_[place] = index;
  }
}

std::unique_ptr<model::ItemSampler> with_events(std::unique_ptr<model::ItemSampler> sets,
                                                const model::Model& model, const Order& order,
                                                uint64_t seed) {
  return std::make_unique<EventSampler>(std::move(sets), model, order, seed);
}

}  // namespace ratesynth::methods::links
