#include "store/folder/shard_digest.hpp"

#include "ratesynth/store/files.hpp"

namespace ratesynth::store {

template <class Rows>
void ShardDigest::add(const Rows& rows, Part& part) {
  lengths_.resize(rows.users());
  for (int64_t user = 0; user < std::ssize(lengths_); ++user) {
    lengths_[user] = static_cast<int32_t>(rows.offsets[user + 1] - rows.offsets[user]);
  }
  part.lengths.add(lengths_);
  part.items.add(rows.items);
  if (plan_.has_ratings) part.values.add(rows.ratings());
  if constexpr (std::is_same_v<Rows, Events>) {
    if (plan_.timeline.times) part.times.add(rows.times());
  }
  part.entries += rows.size();
}

void ShardDigest::add(const UserBlock& block) {
  add(block.rows, training_);
  add(block.held_out, held_out_);
  add(block.events, training_events_);
  add(block.held_out_events, held_out_events_);
  clusters_.add(block.clusters);
}

ShardRecord ShardDigest::record(int64_t shard) const {
  Checksum whole;
  for (const Part* part : {&training_, &held_out_}) {
    for (const Checksum* array : {&part->lengths, &part->items, &part->values}) {
      whole.add_number(array->value());
    }
  }
  for (const Part* part : {&training_events_, &held_out_events_}) {
    for (const Checksum* array : {&part->lengths, &part->items, &part->values, &part->times}) {
      if (plan_.timeline.order) whole.add_number(array->value());
    }
  }
  return {.shard = shard,
          .interactions = training_.entries + held_out_.entries,
          .test_interactions = held_out_.entries,
          .checksum = whole.value(),
          .cluster_checksum = plan_.format->is_container ? clusters_.value() : 0,
          .events = training_events_.entries + held_out_events_.entries,
          .test_events = held_out_events_.entries};
}

uint64_t file_checksum(const Format& format, const std::vector<std::filesystem::path>& paths) {
  if (format.is_text) return 0;
  Checksum checksum;
  for (const std::filesystem::path& path : paths) {
    read_pieces(path, format.is_container ? head_bytes : std::string::npos,
                [&](std::string_view piece) { checksum.add(piece); });
  }
  return checksum.value();
}

}  // namespace ratesynth::store
