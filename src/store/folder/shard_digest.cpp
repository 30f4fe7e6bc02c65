#include "store/folder/shard_digest.hpp"

#include "ratesynth/store/files.hpp"
#include "store/formats/codec.hpp"

namespace ratesynth::store {

void ShardDigest::add(const UserBlock& block) {
  for (PartSums& table : tables_) {
    const Entries entries = block.entries(table.part, plan_.schema.columns);
    lengths_.resize(entries.users());
    for (int64_t user = 0; user < std::ssize(lengths_); ++user) {
      lengths_[user] = static_cast<int32_t>(entries.of(user).size());
    }
    plan_.by_time ? table.lengths.add(entries.owners) : table.lengths.add(lengths_);
    table.items.add(entries.items);
    for (size_t place = 0; const ColumnSpec& column : plan_.schema.columns) {
      std::visit([&](auto values) { table.columns[column.name].add(values); },
                 entries.columns[place++]);
    }
  }
  counts_.add(block);
  clusters_.add(block.clusters);
  for (const ColumnSpec& column : plan_.schema.user_columns) {
    std::visit([&](auto values) { attributes_[column.name].add(values); },
               block.attributes.view(column));
  }
}

ShardRecord ShardDigest::record(int64_t shard) {
  Checksum whole;
  for (PartSums& table : tables_) {
    if (table.part.is_events && !plan_.schema.order) continue;
    whole.add_number(table.lengths.value());
    whole.add_number(table.items.value());
    for (const ColumnSpec& column : ratings_and_times_first(plan_.schema)) {
      if (table.part.is_events || column == rating_column) {
        whole.add_number(table.columns[column.name].value());
      }
    }
  }
  for (const ColumnSpec& column : plan_.schema.user_columns)
    whole.add_number(attributes_[column.name].value());
  return {.shard = shard,
          .interactions = counts_.training + counts_.held_out,
          .test_interactions = counts_.held_out,
          .checksum = whole.value(),
          .cluster_checksum = plan_.format->is_container() ? clusters_.value() : 0,
          .events = counts_.training_events + counts_.held_out_events,
          .test_events = counts_.held_out_events};
}

int64_t head_bytes(const Schema& schema) {
  int64_t bytes = 1 << 14;
  // Events have their columns twice, and a heap may be half empty.
  for (const Table table : {Table::training, Table::held_out, Table::users}) {
    for (const ColumnSpec& column : columns_in(schema, table)) {
      if (is_kept(column.kind)) bytes += 4096;
      for (const std::string& label : column.labels) bytes += 64 + 2 * std::ssize(label);
    }
  }
  return bytes;
}

uint64_t file_checksum(const DatasetPlan& plan, const std::vector<std::filesystem::path>& paths) {
  const Format& format = *plan.format;
  if (format.is_text()) return 0;
  Checksum checksum;
  for (const std::filesystem::path& path : paths) {
    read_pieces(path, format.is_container() ? head_bytes(plan.schema) : std::string::npos,
                [&](std::string_view piece) { checksum.add(piece); });
  }
  return checksum.value();
}

}  // namespace ratesynth::store
