#include "generate/catalogue.hpp"

#include <fmt/format.h>

#include <cmath>

#include "generate/period.hpp"
#include "ratesynth/core/errors.hpp"
#include "ratesynth/core/text.hpp"
#include "ratesynth/sampling/sort_row.hpp"

namespace ratesynth::generate {

int32_t item_count(const model::Model& model, const GeneratorOptions& options) {
  if (options.period) {
    const Period period(model, options);
    if (period.copies() > 1)
      return std::max(options.items, static_cast<int32_t>(period.items_for(model.items())));
  }
  if (options.items > 0) {
    require(options.items >= model.items(),
            fmt::format("{} is too few: the model has {}, and they all keep their place",
                        option("items", std::to_string(options.items)),
                        counted(model.items(), "real item")));
    return options.items;
  }
  const int32_t catalog_scale = options.catalog_scale;
  const int64_t items = int64_t{model.items()} * catalog_scale;
  if (items <= int32_limit) return static_cast<int32_t>(items);
  throw Error(
      fmt::format("{} gives {} items, past the limit of {} (2^31 - 1); this model allows {}",
                  option("catalog_scale", std::to_string(catalog_scale)), with_commas(items),
                  with_commas(int32_limit), int32_limit / model.items()));
}

model::OriginOf origins(const model::Model& model, const GeneratorOptions& options) {
  if (options.period) {
    const Period period(model, options);
    return [period, origin_of = origins(model, period.first_catalogue())](int32_t item) {
      const int32_t original = period.original_of(item);
      const model::ItemOrigin origin = origin_of(original);
      return model::ItemOrigin{origin.parent, origin.is_parent && original == item};
    };
  }
  if (options.items <= model.items()) {
    return [scale = options.catalog_scale](int32_t item) {
      return model::ItemOrigin{item / scale, item % scale == 0};
    };
  }
  return [real = model.items(), parents = lineage_of(model, options.items).parents](int32_t item) {
    if (item < real) return model::ItemOrigin{item, true};
    return model::ItemOrigin{parents[(item - real) % parents.size()].item, false};
  };
}

Catalogue::Catalogue(const model::Model& model, const GeneratorOptions& options)
    : options_(options) {
  if (options.items <= model.items()) return;
  lineage_ = lineage_of(model, options.items);
  yields_.resize(model.items());
  first_children_.resize(model.items());
  for (int32_t child = model.items(); const auto [item, yield] : lineage_.parents) {
    yields_[item] = static_cast<uint16_t>(std::lround(yield * 0x1p16));
    first_children_[item] = child++;
  }
  std::vector<sampling::AliasRows::Weighted> weights(lineage_.bands.size());
  for (int32_t band = 0; band < std::ssize(weights); ++band) {
    weights[band] = {band, static_cast<uint32_t>(lineage_.bands[band].share * 0x1p31)};
  }
  band_chances_.add_row(weights);
}

void Catalogue::spread(UserBlock& block) {
  const Range users{block.first_user, block.first_user + block.rows.users()};
  if (!yields_.empty()) {
    keys_.derive(options_.seed, Purpose("new items"), users);
    for (int64_t user = 0; user < users.size(); ++user) bring_in_new_items(user, block);
  }
  const int32_t scale = options_.catalog_scale;
  if (scale == 1) return;
  keys_.derive(options_.seed, Purpose("variants"), users);
  choose_variants(keys_, scale, block.rows);
  Events& events = block.events;
  for (int64_t user = 0; user < events.users(); ++user) {
    for (int32_t& item :
         std::span(events.items).subspan(events.offsets[user], events.length(user))) {
      item = *std::ranges::lower_bound(block.rows.row(user), item * scale);
    }
  }
}

int32_t Catalogue::child_of(int32_t parent, uint64_t bits) const {
  const Range band = lineage_.bands[band_chances_.draw(0, bits)].generations;
  // The draw has used the leading bits of each half.
  const uint32_t rest = static_cast<uint32_t>(bits * 0x9E3779B97F4A7C15 >> 32);
  const int64_t generation =
      band.begin + sampling::scaled_below(rest, static_cast<uint32_t>(band.size()));
  const int64_t child = first_children_[parent] + generation * std::ssize(lineage_.parents);
  // The last generation is not full.
  return static_cast<int32_t>(child < options_.items ? child
                                                     : child - std::ssize(lineage_.parents));
}

template <class T>
void Catalogue::set_aside(const int32_t* items, std::span<T> row, Buffer<T>& aside) const {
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

void Catalogue::bring_in_new_items(int64_t user, UserBlock& block) {
  Interactions& rows = block.rows;
  const auto row = std::span(rows.items).subspan(rows.offsets[user], rows.degree(user));
  const auto values = rows.values.empty()
                          ? std::span<float>()
                          : std::span(rows.values).subspan(rows.offsets[user], row.size());
  const RandomKey key = keys_[user];
  sampling::fill_user_bits(key, std::ssize(row), bits_);
  set_aside(row.data(), values, parents_values_);
  set_aside(row.data(), row, parents_);
  const size_t count = parents_.size();
  if (count == 0) return;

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

  Events& events = block.events;
  if (events.users() == 0) return;
  for (int32_t& item : std::span(events.items).subspan(events.offsets[user], events.length(user))) {
    if (yields_[item] == 0) continue;
    const auto found = std::ranges::lower_bound(parents_, item);
    if (found != parents_.end() && *found == item) item = children_[found - parents_.begin()];
  }
}

std::map<double, double> Catalogue::items_by_rate(std::vector<double> rates) const {
  std::map<double, double> parents;
  for (const auto [item, yield] : lineage_.parents) {
    // Rounded, to leave few kinds of parent.
    ++parents[std::round(rates[item] * yield * 256) / 256];
    rates[item] *= 1 - yield;
  }
  std::map<double, double> items;
  for (const auto [band, share] : lineage_.bands) {
    const double generations = static_cast<double>(options_.items - std::ssize(rates)) /
                               static_cast<double>(lineage_.parents.size());
    const double children =
        std::min(generations, static_cast<double>(band.end)) - static_cast<double>(band.begin);
    for (const auto& [rate, count] : parents) items[rate * share / children] += count * children;
  }
  for (const double rate : rates) items[rate / options_.catalog_scale] += options_.catalog_scale;
  return items;
}

}  // namespace ratesynth::generate
