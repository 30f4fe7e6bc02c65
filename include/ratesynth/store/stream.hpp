#pragma once

#include "ratesynth/store/shard_writer.hpp"

namespace ratesynth::store {

/// The path that stands for it.
constexpr const char* standard_output = "-";

/// Writes blocks to standard output as one shard, until there is none. The plan has a text format,
/// and holds nothing out.
void stream_text(const DatasetPlan& plan, const Vocabulary& item_ids, Range users,
                 const BlockSource& next_block);

}  // namespace ratesynth::store
