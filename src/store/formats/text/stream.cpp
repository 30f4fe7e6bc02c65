#include "ratesynth/store/stream.hpp"

#include "store/formats/codec.hpp"

namespace ratesynth::store {

void stream_text(const DatasetPlan& plan, const Vocabulary& item_ids, Range users,
                 const BlockSource& next_block) {
  const ItemNames names(plan, item_ids);
  naming_failures("write to", "standard output", [&] {
    const auto encoder = plan.format->make_encoder({{standard_output}, plan, names, users, {}});
    while (const UserBlock* block = next_block()) encoder->append(*block);
    encoder->finish();
  });
}

}  // namespace ratesynth::store
