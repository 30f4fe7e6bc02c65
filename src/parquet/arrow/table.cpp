#include "parquet/arrow/calls.hpp"

namespace ratesynth::parquet {

/// The one symbol that the module exports.
extern "C" [[gnu::visibility("default")]] const Plugin ratesynth_parquet{
    .create_shard_file = create_shard_file,
    .open_shard_file = open_shard_file,
    .open_column_table = open_column_table};

}  // namespace ratesynth::parquet
