#include <deque>

#include "ratesynth/core/errors.hpp"
#include "ratesynth/parquet/plugin.hpp"
#include "store/formats/parquet/format.hpp"

namespace ratesynth::store {
namespace {

class ParquetScanner {
 public:
  ParquetScanner(const std::filesystem::path& path, const ShardFiles& shard)
      : plan_(shard.plan),
        names_(shard.item_names),
        file_(parquet::plugin().open_shard_file(path, parquet_layout(plan_))),
        users_left_(shard.users) {}

  /// In the order of the file.
  void read(Range users, Events& entries) {
    entries.clear();
    for (int64_t user = users.begin; user < users.end; ++user) {
      while (has_row(user) && batch_.users[next_] <= user) {
        const Range rows = next_run();
        if (batch_.users[rows.begin] == user) take(rows, entries);
      }
      entries.offsets.push_back(std::ssize(entries.items));
    }
  }

 private:
  bool has_row(int64_t first_user) {
    if (next_ == batch_.size()) {
      file_->read(first_user, batch_);
      next_ = 0;
    }
    return batch_.size() > 0;
  }

  /// Passes over the batch's rows of one user.
  Range next_run() {
    const int64_t first = next_;
    const int64_t user = batch_.users[first];
    require(users_left_.contains(user), "its users are out of order");
    users_left_.begin = user;
    while (next_ < batch_.size() && batch_.users[next_] == user) ++next_;
    return {first, next_};
  }

  void take(Range rows, Events& entries) const {
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      entries.items.push_back(plan_.item_ids ? names_.item_named(batch_.item_ids[row])
                                             : batch_.items[row]);
      if (plan_.has_ratings) entries.ratings().push_back(batch_.ratings[row]);
      if (plan_.timeline.times)
        entries.times().push_back(batch_.milliseconds[row] / milliseconds_in_a_second);
    }
  }

  const DatasetPlan& plan_;
  const ItemNames& names_;
  std::unique_ptr<parquet::ShardFileReader> file_;
  Range users_left_;
  parquet::ShardRows batch_;
  int64_t next_ = 0;
};

class ParquetDecoder final : public ShardDecoder {
 public:
  explicit ParquetDecoder(const ShardFiles& shard) : plan_(shard.plan) {
    for (const auto& path : shard.paths) scanners_.emplace_back(path, shard);
  }

  void read(Range users, UserBlock& block) override {
    scanners_.front().read(users, block.events);
    if (scanners_.size() > 1) scanners_.back().read(users, block.held_out_events);
    rows_from_entries(plan_, block);
  }

 private:
  const DatasetPlan& plan_;
  std::deque<ParquetScanner> scanners_;
};

}  // namespace

std::unique_ptr<ShardDecoder> make_parquet_decoder(const ShardFiles& shard) {
  return std::make_unique<ParquetDecoder>(shard);
}

}  // namespace ratesynth::store
