#include <numeric>

#include "ratesynth/parquet/plugin.hpp"
#include "store/formats/parquet/format.hpp"

namespace ratesynth::store {
namespace {

class ParquetDecoder final : public ShardDecoder {
 public:
  explicit ParquetDecoder(const ShardFile& file)
      : file_(file), reader_(parquet::plugin().open_shard_file(file.path, batch_)) {}

  void read(Range users, UserBlock& block) override {
    Events& entries = file_.is_held_out() ? block.held_out_events : block.events;
    entries.clear();
    while (has_row(users.begin) && owners_[next_] < users.end) {
      const auto row_of = [&](int64_t user) {
        return std::lower_bound(owners_.begin() + next_, owners_.end(), user) - owners_.begin();
      };
      const Range rows{row_of(users.begin), row_of(users.end)};
      for (next_ = rows.begin; next_ < rows.end; ++next_) {
        while (users.begin + entries.users() < owners_[next_]) {
          entries.offsets.push_back(std::ssize(entries.items) + next_ - rows.begin);
        }
      }
      copy(rows, entries);
    }
    entries.offsets.resize(users.size() + 1, std::ssize(entries.items));
  }

 private:
  bool has_row(int64_t first_user) {
    if (next_ < std::ssize(owners_)) return true;
    const int64_t least = owners_.empty() ? file_.rows().begin : owners_.back();
    reader_->read(file_.is_by_time() ? 0 : first_user, batch_);
    next_ = 0;
    if (file_.table != Table::users) take_items(batch_.columns[file_.has_attributes() ? 0 : 1]);
    if (batch_.has_users()) {
      owners_.swap(std::get<Buffer<int64_t>>(batch_.columns[0].values));
      items_.resize(owners_.size(), 0);
    } else {
      owners_.assign(items_.begin(), items_.end());
    }
    if (file_.is_by_time()) {
      users_ = owners_;
      std::iota(owners_.begin(), owners_.end(),
                std::exchange(events_read_, events_read_ + std::ssize(users_)));
    }
    if (owners_.empty()) return false;
    require(owners_.front() >= least && owners_.back() < file_.rows().end &&
                std::ranges::is_sorted(owners_),
            "its users are out of order");
    for (parquet::ShardColumn& column : batch_.columns) {
      if (!column.is_time) continue;
      for (int64_t& time : std::get<Buffer<int64_t>>(column.values))
        time /= milliseconds_in_a_second;
    }
    return true;
  }

  void take_items(parquet::ShardColumn& column) {
    if (auto* numbers = std::get_if<Buffer<int32_t>>(&column.values)) return items_.swap(*numbers);
    const Vocabulary& ids = std::get<Vocabulary>(column.values);
    items_.resize(ids.size());
    for (int64_t row = 0; row < ids.size(); ++row)
      items_[row] = file_.item_names.item_named(ids[row]);
  }

  void copy(Range rows, Events& entries) const {
    const auto copy_from = [&](const auto& all, auto& values) {
      append(values, std::span(all).subspan(rows.begin, rows.size()));
    };
    copy_from(items_, entries.items);
    if (file_.is_by_time()) copy_from(users_, entries.owners);
    for (size_t place = file_.has_attributes() ? 1 : 2;
         const ColumnSpec& column : file_.columns()) {
      std::visit(
          [&]<class Values>(Values& values) {
            copy_from(std::get<Values>(batch_.columns[place++].values), values);
          },
          entries.column(column));
    }
  }

  ShardFile file_;
  parquet::ShardRows batch_ = parquet_layout(file_);
  /// Of the batch's rows.
  Buffer<int64_t> owners_;
  Buffer<int32_t> items_;
  /// In time order, where `owners_` counts the events instead.
  Buffer<int64_t> users_;
  int64_t events_read_ = 0;
  std::unique_ptr<parquet::ShardFileReader> reader_;
  /// In the batch.
  int64_t next_ = 0;
};

}  // namespace

std::unique_ptr<ShardDecoder> make_parquet_decoder(const ShardFile& file) {
  return std::make_unique<ParquetDecoder>(file);
}

}  // namespace ratesynth::store
