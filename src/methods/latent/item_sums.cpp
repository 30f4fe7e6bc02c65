#include "methods/latent/item_sums.hpp"

#include "methods/latent/constants.hpp"
#include "methods/latent/fit_kernels.hpp"
#include "ratesynth/core/fixed_point.hpp"

namespace ratesynth::methods::latent {

std::vector<int64_t> count_items(Collective& ranks, const Interactions& rows) {
  std::vector<int64_t> counts(rows.item_count);
  for (int64_t entry = 0; entry < rows.size(); ++entry) ++counts[rows.items[entry]];
  ranks.allreduce(counts, Reduction::sum);
  return counts;
}

void sum_by_item(Collective& ranks, const Interactions& rows, std::span<const float> vectors,
                 int32_t taste_factors, const std::function<void(ItemSums&)>& visit) {
  using Sum = FixedPoint<20>;
  constexpr int64_t chunk_items = 1 << 16;
  LookupTable<int64_t> fixed_vectors(vectors.size());
  std::ranges::transform(vectors, fixed_vectors.begin(), Sum::encode);

  ItemSums chunk;
  chunk.taste_factors = taste_factors;
  for (int64_t user = 0; user < rows.users(); ++user) {
    chunk.row_parts.push_back(rows.row(user).first(0));
  }
  LookupTable<int64_t> table;
  for (int64_t first = 0; first < rows.item_count; first += chunk_items) {
    chunk.items = {first, std::min<int64_t>(first + chunk_items, rows.item_count)};
    table.assign(chunk.items.size() * taste_factors, 0);
    for (int64_t user = 0; user < rows.users(); ++user) {
      auto& part = chunk.row_parts[user];
      const int32_t* begin = part.data() + part.size();
      const int32_t* end = rows.items.data() + rows.offsets[user + 1];
      if (chunk.items.end < rows.item_count) end = std::lower_bound(begin, end, chunk.items.end);
      part = {begin, end};
      add_to_items({&fixed_vectors[user * taste_factors], static_cast<size_t>(taste_factors)}, part,
                   static_cast<int32_t>(first), table.data());
    }
    ranks.allreduce(table, Reduction::sum);
    chunk.sums.resize(table.size());
    std::ranges::transform(table, chunk.sums.begin(), Sum::decode);
    visit(chunk);
  }
}

}  // namespace ratesynth::methods::latent
