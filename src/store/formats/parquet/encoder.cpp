#include <algorithm>
#include <deque>

#include "ratesynth/core/errors.hpp"
#include "ratesynth/parquet/plugin.hpp"
#include "store/formats/parquet/format.hpp"

namespace ratesynth::store {
namespace {

/// Cuts batches and row groups between users, so that the bytes do not depend on the blocks.
class ParquetSink {
 public:
  ParquetSink(const std::filesystem::path& path, const ShardFiles& shard)
      : plan_(shard.plan),
        names_(shard.item_names),
        file_(parquet::plugin().create_shard_file(path, parquet_layout(plan_))),
        name_(names_.longest()) {}

  /// `Rows` is `Interactions` or `Events`.
  template <class Rows>
  void add(int64_t first_user, const Rows& rows, const int64_t* times) {
    for (int64_t user = 0; user < rows.users(); ++user) {
      const Range entries{rows.offsets[user], rows.offsets[user + 1]};
      if (entries.empty()) continue;
      if (rows_in_group_ + entries.size() > plan_.row_group_rows) end_row_group();
      rows_in_group_ += entries.size();
      std::ranges::fill(grow(batch_.users, entries), first_user + user);
      std::copy_n(&rows.items[entries.begin], entries.size(), grow(batch_.items, entries).data());
      if (plan_.has_ratings) {
        std::copy_n(&rows.ratings()[entries.begin], entries.size(),
                    grow(batch_.ratings, entries).data());
      }
      if (plan_.timeline.times) {
        std::copy_n(times + entries.begin, entries.size(),
                    grow(batch_.milliseconds, entries).data());
      }
      if (batch_.size() >= rows_in_a_batch) write_batch();
    }
  }

  int64_t finish() {
    write_batch();
    return file_->close();
  }

 private:
  static constexpr int64_t rows_in_a_batch = 4096;

  template <class T>
  static std::span<T> grow(Buffer<T>& column, Range entries) {
    column.resize(column.size() + entries.size());
    return std::span(column).last(entries.size());
  }

  void end_row_group() {
    write_batch();
    file_->end_row_group();
    rows_in_group_ = 0;
  }

  void write_batch() {
    if (batch_.size() == 0) return;
    for (int64_t& time : batch_.milliseconds) {
      require(!__builtin_mul_overflow(time, milliseconds_in_a_second, &time),
              "a time is too far from 1970 for Parquet");
    }
    if (plan_.item_ids) {
      for (const int32_t item : batch_.items) {
        batch_.item_ids.push_back({name_.data(), names_.put(item, name_.data())});
      }
    }
    file_->write(batch_);
    batch_.clear();
  }

  const DatasetPlan& plan_;
  const ItemNames& names_;
  std::unique_ptr<parquet::ShardFileWriter> file_;
  std::vector<char> name_;
  parquet::ShardRows batch_;
  int64_t rows_in_group_ = 0;
};

class ParquetEncoder final : public ShardEncoder {
 public:
  explicit ParquetEncoder(const ShardFiles& shard) : has_order_(shard.plan.timeline.order) {
    for (const auto& path : shard.paths) sinks_.emplace_back(path, shard);
  }

  void append(const UserBlock& block) override {
    if (has_order_) {
      sinks_.front().add(block.first_user, block.events, block.events.times().data());
      sinks_.back().add(block.first_user, block.held_out_events,
                        block.held_out_events.times().data());
    } else {
      sinks_.front().add(block.first_user, block.rows, nullptr);
      sinks_.back().add(block.first_user, block.held_out, nullptr);
    }
  }

  int64_t finish() override {
    int64_t bytes = 0;
    for (ParquetSink& sink : sinks_) bytes += sink.finish();
    return bytes;
  }

 private:
  bool has_order_;
  std::deque<ParquetSink> sinks_;
};

}  // namespace

std::unique_ptr<ShardEncoder> make_parquet_encoder(const ShardFiles& shard) {
  return std::make_unique<ParquetEncoder>(shard);
}

}  // namespace ratesynth::store
