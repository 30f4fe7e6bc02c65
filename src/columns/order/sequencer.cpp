#include "columns/order/sequencer.hpp"

#include <algorithm>

#include "ratesynth/sampling/sort_row.hpp"

namespace ratesynth::columns {
namespace {

/// A batch has up to 2 to this users, so that it stays in the cache.
constexpr int batch_bits = 11;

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

Sequencer::Sequencer(const model::Model& model, const Order& order, uint64_t seed)
    : model_(model), order_(order), seed_(seed) {
  if (!model.time_span.empty()) clock_.emplace(order.timing, order.rhythm);
  batch_.roots.resize(model.items());
  for (int32_t item = 0; item < model.items(); ++item) {
    const bool has_successors = order.succession.of(item).front() != item;
    int32_t habits = order.succession.lateness[item] | (has_successors ? 1 << 24 : 0);
    if (clock_) habits |= order.timing.seasons[item] << 8 | order.timing.debuts[item] << 16;
    batch_.habits.push_back(habits);
  }
}

void Sequencer::arrange(UserBlock& block) {
  Events& events = block.events;
  draw_lengths(model_, order_.returns, seed_, block, events.offsets);
  events.items.resize(events.size());
  events.times().resize(clock_ ? events.size() : 0);
  events.ratings().resize(block.rows.values.empty() ? 0 : events.size());
  for (int64_t first = 0; first < events.users(); first += 1 << batch_bits) {
    make_batch(block, {first, std::min(first + (1 << batch_bits), events.users())});
    fill_batch(block);
  }
}

void Sequencer::make_batch(const UserBlock& block, Range users) {
  batch_.users.resize(users.size() + sampling::sort_slack);
  for (int64_t step = 0; step < users.size(); ++step) {
    const int64_t length = std::min<int64_t>(block.events.length(users.begin + step), 1 << 19);
    batch_.users[step] = length << batch_bits | step;
  }
  sampling::sort_row(std::span(reinterpret_cast<int32_t*>(batch_.users.data()), users.size()));
  batch_.users.resize(users.size());
  for (uint32_t& user : batch_.users) user = users.begin + user % (1 << batch_bits);
  batch_.keys.derive(seed_, Purpose("order"), block.first_user, batch_.users);
  batch_.first_entry = block.rows.offsets[users.begin];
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
