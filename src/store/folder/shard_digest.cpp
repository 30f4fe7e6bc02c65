#include "store/folder/shard_digest.hpp"

namespace ratesynth::store {

void ShardDigest::add(const Interactions& rows, Part& part) {
  degrees_.resize(rows.users());
  for (int64_t user = 0; user < std::ssize(degrees_); ++user) degrees_[user] = rows.degree(user);
  part.degrees.add(degrees_);
  part.items.add(rows.items);
  if (plan_.has_ratings) part.values.add(rows.values);
  part.interactions += rows.size();
}

void ShardDigest::add(const UserBlock& block) {
  add(block.rows, training_);
  add(block.held_out, held_out_);
  clusters_.add(block.clusters);
}

ShardRecord ShardDigest::record(int64_t shard) const {
  Checksum whole;
  for (const Part* part : {&training_, &held_out_}) {
    for (const Checksum* array : {&part->degrees, &part->items, &part->values}) {
      whole.add_number(array->value());
    }
  }
  return {.shard = shard,
          .interactions = training_.interactions + held_out_.interactions,
          .test_interactions = held_out_.interactions,
          .checksum = whole.value(),
          .cluster_checksum = plan_.format->is_container ? clusters_.value() : 0};
}

}  // namespace ratesynth::store
