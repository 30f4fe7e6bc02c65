#include "columns/order/sequencer.hpp"

#include <algorithm>

#include "ratesynth/sampling/sort_row.hpp"

namespace ratesynth::columns {
namespace {

/// A batch has up to 2 to this users, so that it stays in the cache.
constexpr int batch_bits = 9;

/// Sets the `offsets` of the events of the block's users, which depend on their degrees alone.
void draw_lengths(const model::Model& model, const Returns& returns, uint64_t seed,
                  const UserBlock& block, std::vector<int64_t>& offsets) {
  offsets = block.rows.offsets;
  if (!model.has_repeats()) return;
  for (int64_t user = 0; user < block.rows.users(); ++user) {
    const RandomKey bits = random_key(seed, Purpose("length"), block.first_user + user);
    const int32_t degree = block.rows.degree(user);
    const uint8_t code = returns.rates[degree_class(degree) * codes_in_a_row + bits[0] % 256];
    const double mean = degree * static_cast<double>(number_of(code, bits[1])) / return_rate_unit;
    const auto most_returns = static_cast<double>(
        returns.most_events > 0 ? returns.most_events - degree : model.events - model.interactions);
    offsets[user + 1] = offsets[user] + degree +
                        static_cast<int64_t>(std::min(mean + bits[2] * 0x1p-32, most_returns));
  }
}

}  // namespace

void Sequencer::arrange(UserBlock& block) {
  const Interactions& rows = block.rows;
  Events& events = block.events;
  const bool has_times = !model_.time_span.empty();
  const bool has_repeats = model_.has_repeats();
  draw_lengths(model_, order_.returns, seed_, block, events.offsets);
  events.items.resize(events.size());
  events.times().resize(has_times ? events.size() : 0);
  Buffer<float>& ratings = events.ratings();
  ratings.resize(rows.values.empty() ? 0 : events.size());
  for (int64_t first = 0; first < rows.users(); first += 1 << batch_bits) {
    make_batch(block, {first, std::min(first + (1 << batch_bits), rows.users())});
    if (has_times) {
      batch_.keys.derive(seed_, Purpose("times"), block.first_user, batch_.users);
      draw_times(order_.timing, model_.time_span.front(), batch_, block);
    }
    batch_.keys.derive(seed_, Purpose("order"), block.first_user, batch_.users);
    forest_.order_items(rows, batch_);
    for (int64_t place = 0; place < std::ssize(batch_.users); ++place) {
      const int64_t user = batch_.users[place];
      const int32_t* path = &batch_.paths[rows.offsets[user] - batch_.first_entry];
      if (has_repeats)
        path = add_returns(rows.row(user), path, events.length(user), batch_.keys[place]);
      const auto spell = [&](const auto* row, auto* out) {
        for (const int32_t index : std::span(path, events.length(user))) *out++ = row[index];
      };
      spell(rows.row(user).data(), &events.items[events.offsets[user]]);
      if (!rows.values.empty()) spell(rows.row_values(user).data(), &ratings[events.offsets[user]]);
    }
  }
}

void Sequencer::make_batch(const UserBlock& block, Range users) {
  batch_.users.resize(users.size() + sampling::sort_slack);
  for (int64_t step = 0; step < users.size(); ++step) {
    const int64_t length = std::min<int64_t>(block.events.length(users.begin + step), 1 << 20);
    batch_.users[step] = length << batch_bits | step;
  }
  sampling::sort_row(std::span(reinterpret_cast<int32_t*>(batch_.users.data()), users.size()));
  batch_.users.resize(users.size());
  for (uint32_t& user : batch_.users) user = users.begin + user % (1 << batch_bits);
  batch_.periods.assign(users.size() + sampling::sort_slack, 0);
  batch_.first_entry = block.rows.offsets[users.begin];
  batch_.paths.resize(block.rows.offsets[users.end] - batch_.first_entry);
}

const int32_t* Sequencer::add_returns(std::span<const int32_t> items, const int32_t* path,
                                      int64_t length, RandomKey key) {
  // The forest starts a stream from the key as it is.
  std::ranges::reverse(key);
  RandomStream random(key);
  const uint8_t* stickiness = order_.returns.stickiness.data();
  const uint64_t again_chance = order_.returns.again_chance;
  const uint64_t any_chance = order_.returns.any_chance;
  visits_.resize(length);
  int32_t* visits = visits_.data();
  visits[0] = path[0];
  for (uint32_t place = 1, seen = 1; place < length; ++place) {
    const uint64_t kind = random.bits();
    if (sampling::scaled_below(kind >> 32, length - place) < items.size() - seen) {
      visits[place] = path[seen++];
      continue;
    }
    const bool is_any = kind % 256 < any_chance;
    const int32_t* choices = is_any ? path : visits;
    const uint32_t choice_count = is_any ? seen : place;
    // All the tries are made, since that costs less than a branch on each.
    int32_t index = choices[sampling::scaled_below(random.bits(), choice_count)];
    for (int32_t tries = 1; tries < most_return_tries; ++tries) {
      const uint64_t bits = random.bits();
      const int32_t tried = choices[sampling::scaled_below(bits, choice_count)];
      index ^= (index ^ tried) & -int32_t{bits >> 56 < stickiness[items[tried]]};
    }
    visits[place] = kind / 256 % 256 < again_chance ? visits[place - 1] : index;
  }
  return visits;
}

model::ColumnSampler Order::make_sampler(const model::Model& model, uint64_t seed) const {
  if (model.events == 0) return {};
  return std::bind_front(&Sequencer::arrange, std::make_shared<Sequencer>(model, *this, seed));
}

int64_t Order::count_events(const model::Model& model, uint64_t seed,
                            const UserBlock& block) const {
  std::vector<int64_t> offsets{0};
  if (model.events > 0) draw_lengths(model, returns, seed, block, offsets);
  return offsets.back();
}

}  // namespace ratesynth::columns
