#include <cmath>
#include "generate/lineage.hpp"
#include "generate/stages.hpp"
#include "ratesynth/sampling/sort_row.hpp"

namespace ratesynth::generate {

NewItems::NewItems(const model::Model& model, const GeneratorOptions& options)
    : seed_(options.seed),
      real_items_(model.items()),
      items_(options.items),
      yields_(real_items_),
      first_children_(real_items_) {
  const Lineage lineage = lineage_of(model, items_);
  for (const auto [item, yield] : lineage.parents) {
    yields_[item] = static_cast<uint16_t>(std::lround(yield * 0x1p16));
    first_children_[item] = real_items_ + parent_count_++;
  }
  std::vector<sampling::AliasRows::Weighted> weights;
  for (const auto [generations, share] : lineage.bands) {
    weights.push_back({static_cast<int32_t>(bands_.size()), static_cast<uint32_t>(share * 0x1p31)});
    bands_.push_back(generations);
  }
  band_chances_.add_row(weights);
}

int32_t NewItems::child_of(int32_t parent, uint64_t bits) const {
  const Range band = bands_[band_chances_.draw(0, bits)];
  // The draw has used the leading bits of each half.
  const uint32_t rest = static_cast<uint32_t>(bits * 0x9E3779B97F4A7C15 >> 32);
  const int64_t generation =
      band.begin + sampling::scaled_below(rest, static_cast<uint32_t>(band.size()));
  const int64_t child = first_children_[parent] + generation * parent_count_;
  // The last generation is not full.
  return static_cast<int32_t>(child < items_ ? child : child - parent_count_);
}

template <class T>
void NewItems::set_aside(const int32_t* items, std::span<T> row, Buffer<T>& aside) const {
  aside.resize(row.size());
  const uint32_t* bits = bits_.data();
  const uint16_t* yields = yields_.data();
  T* const moved = aside.data();
  size_t count = 0;
  // Without branches: an entry is written to both sides, and one side keeps it.
  for (size_t place = 0; place < row.size(); ++place) {
    const bool is_moved = bits[place] >> 16 < yields[items[place]];
    moved[count] = row[place - count] = row[place];
    count += is_moved;
  }
  aside.resize(count);
}

void NewItems::bring_in(UserBlock& block) {
  Interactions& rows = block.rows;
  keys_.derive(seed_, Purpose("new items"), {block.first_user, block.first_user + rows.users()});
  for (int64_t user = 0; user < rows.users(); ++user) {
    const auto row = std::span(rows.items).subspan(rows.offsets[user], rows.degree(user));
    const auto values = rows.values.empty()
                            ? std::span<float>()
                            : std::span(rows.values).subspan(rows.offsets[user], row.size());
    const RandomKey key = keys_[user];
    sampling::fill_user_bits(key, std::ssize(row), bits_);
    set_aside(row.data(), values, parents_values_);
    set_aside(row.data(), row, parents_);
    const size_t count = parents_.size();
    if (count == 0) continue;

    children_.resize(count);
    sorted_.resize(count + sampling::sort_slack);
    RandomStream random(key);
    for (size_t turn = 0; turn < count; ++turn) {
      sorted_[turn] = children_[turn] = child_of(parents_[turn], random.bits());
    }
    const auto sorted = std::span(sorted_).first(count);
    sampling::sort_row(sorted);
    std::ranges::copy(sorted, row.last(count).begin());
    for (size_t turn = 0; turn < parents_values_.size(); ++turn) {
      values.last(count)[std::ranges::lower_bound(sorted, children_[turn]) - sorted.begin()] =
          parents_values_[turn];
    }
    if (block.events.users() > 0) rename_events(user, block.events);
  }
}

void NewItems::rename_events(int64_t user, Events& events) const {
  for (int32_t& item : std::span(events.items).subspan(events.offsets[user], events.length(user))) {
    if (yields_[item] == 0) continue;
    const auto found = std::ranges::lower_bound(parents_, item);
    if (found != parents_.end() && *found == item) item = children_[found - parents_.begin()];
  }
}

}  // namespace ratesynth::generate
