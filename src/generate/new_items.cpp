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
    yields_[item] = static_cast<uint16_t>(yield * 0x1p16 + 0.5);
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

void NewItems::bring_in(UserBlock& block) {
  Interactions& rows = block.rows;
  keys_.derive(seed_, Purpose("new items"), {block.first_user, block.first_user + rows.users()});
  for (int64_t user = 0; user < rows.users(); ++user) {
    const auto row = std::span(rows.items).subspan(rows.offsets[user], rows.degree(user));
    const RandomKey key = keys_[user];
    sampling::fill_user_bits(key, std::ssize(row), bits_);
    places_.resize(row.size());
    size_t count = 0;
    for (size_t place = 0; place < row.size(); ++place) {
      places_[count] = static_cast<int32_t>(place);
      count += bits_[place] >> 16 < yields_[row[place]];
    }
    if (count == 0) continue;

    places_.resize(count);
    children_.resize(count);
    RandomStream random(key);
    for (size_t turn = 0; turn < count; ++turn) {
      children_[turn] = child_of(row[places_[turn]], random.bits());
    }
    if (block.events.users() > 0) rename_events(row, user, block.events);
    sorted_.resize(count + sampling::sort_slack);
    std::ranges::copy(children_, sorted_.begin());
    const auto sorted = std::span(sorted_).first(count);
    sampling::sort_row(sorted);
    std::ranges::copy(sorted, close_gaps(row));
    if (rows.values.empty()) continue;

    const auto values = std::span(rows.values).subspan(rows.offsets[user], row.size());
    moved_values_.resize(count);
    for (size_t turn = 0; turn < count; ++turn) {
      moved_values_[std::ranges::lower_bound(sorted, children_[turn]) - sorted.begin()] =
          values[places_[turn]];
    }
    std::ranges::copy(moved_values_, close_gaps(values));
  }
}

void NewItems::rename_events(std::span<const int32_t> row, int64_t user, Events& events) const {
  for (int32_t& item : std::span(events.items).subspan(events.offsets[user], events.length(user))) {
    if (yields_[item] == 0) continue;
    const auto found =
        std::ranges::lower_bound(places_, item, {}, [&](int32_t place) { return row[place]; });
    if (found != places_.end() && row[*found] == item) item = children_[found - places_.begin()];
  }
}

template <class T>
T* NewItems::close_gaps(std::span<T> row) const {
  T* end = &row[places_.front()];
  const int32_t* gap = places_.data();
  const int32_t last_gap = places_.back();
  for (int32_t place = *gap; place < last_gap; ++place) {
    *end = row[place];
    const bool is_gap = place == *gap;
    gap += is_gap;
    end += !is_gap;
  }
  return std::copy(row.begin() + last_gap + 1, row.end(), end);
}

}  // namespace ratesynth::generate
