#include "ratesynth/parquet/plugin.hpp"
#include "store/formats/parquet/format.hpp"

namespace ratesynth::store {
namespace {

/// Where ids are few enough, rows name their positions in the whole catalogue.
parquet::ShardRows layout_to_write(const ShardFile& file) {
  parquet::ShardRows rows = parquet_layout(file);
  const DatasetPlan& plan = file.plan;
  if (file.has_attributes() || !plan.item_ids ||
      plan.items > std::min({parquet::most_dictionary_entries, plan.row_group_rows,
                             16 * file.rows().size()})) {
    return rows;
  }
  rows.columns[1].values = Buffer<int32_t>();
  Vocabulary& ids = rows.columns[1].ids.emplace();
  Buffer<char> name(file.item_names.longest());
  for (int32_t item = 0; item < plan.items; ++item)
    ids.push_back({name.data(), file.item_names.put(item, name.data())});
  return rows;
}

/// Cuts batches and row groups between users, so that the bytes do not depend on the blocks.
class ParquetEncoder final : public ShardEncoder {
 public:
  explicit ParquetEncoder(const ShardFile& file)
      : file_(file),
        writer_(parquet::plugin().create_shard_file(file.path, batch_, file.plan.compress)) {}

  void append(const UserBlock& block) override {
    const Entries entries = block.entries(file_.part(), file_.columns());
    int64_t copied = 0;
    const auto write_up_to = [&](int64_t end) {
      copy(entries, {std::exchange(copied, end), end});
      write_batch();
    };
    for (int64_t user = 0; user < entries.users(); ++user) {
      const Range own = entries.of(user);
      if (!own.empty() && rows_in_group_ + own.size() > file_.plan.row_group_rows) {
        write_up_to(own.begin);
        writer_->end_row_group();
        rows_in_group_ = 0;
      }
      rows_in_group_ += own.size();
      users_.resize(users_.size() + own.size());
      std::fill(users_.end() - own.size(), users_.end(),
                entries.owners.empty() ? block.first_user + user : entries.owners[user]);
      if (std::ssize(users_) >= parquet::rows_in_a_batch) write_up_to(own.end);
    }
    copy(entries, {copied, entries.offsets.back()});
  }

  int64_t finish() override {
    write_batch();
    return writer_->close();
  }

 private:
  /// All but the users.
  void copy(const Entries& entries, Range part) {
    const auto copy_to = [&]<class T>(parquet::ShardColumn& column, std::span<const T> values) {
      ratesynth::append(std::get<Buffer<T>>(column.values),
                        values.subspan(part.begin, part.size()));
    };
    size_t place = file_.has_attributes() ? 1 : 2;
    if (auto* ids = std::get_if<Vocabulary>(&batch_.columns[place - 1].values)) {
      for (const int32_t item : entries.items.subspan(part.begin, part.size())) {
        ids->push_back({name_.data(), file_.item_names.put(item, name_.data())});
      }
    } else if (file_.table != Table::users) {
      copy_to(batch_.columns[place - 1], entries.items);
    }
    for (const ColumnView& column : entries.columns) {
      std::visit([&](auto values) { copy_to(batch_.columns[place++], values); }, column);
    }
  }

  void write_batch() {
    if (users_.empty()) return;
    if (batch_.has_users()) users_.swap(std::get<Buffer<int64_t>>(batch_.columns[0].values));
    users_.clear();
    for (parquet::ShardColumn& column : batch_.columns) {
      if (!column.is_time) continue;
      for (int64_t& time : std::get<Buffer<int64_t>>(column.values)) {
        require(!__builtin_mul_overflow(time, milliseconds_in_a_second, &time),
                "a time is too far from 1970 for Parquet");
      }
    }
    writer_->write(batch_);
    batch_.clear();
  }

  ShardFile file_;
  parquet::ShardRows batch_ = layout_to_write(file_);
  /// Of the batch's rows.
  Buffer<int64_t> users_;
  std::unique_ptr<parquet::ShardFileWriter> writer_;
  Buffer<char> name_ = Buffer<char>(file_.item_names.longest());
  int64_t rows_in_group_ = 0;
};

}  // namespace

std::unique_ptr<ShardEncoder> make_parquet_encoder(const ShardFile& file) {
  return std::make_unique<ParquetEncoder>(file);
}

}  // namespace ratesynth::store
