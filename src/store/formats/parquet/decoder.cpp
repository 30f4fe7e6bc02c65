#include "ratesynth/parquet/plugin.hpp"
#include "store/formats/parquet/format.hpp"

namespace ratesynth::store {
namespace {

class ParquetDecoder final : public ShardDecoder {
 public:
  explicit ParquetDecoder(const ShardFile& file)
      : file_(file), reader_(parquet::plugin().open_shard_file(file.path, batch_)) {}

  void read(Range users, UserBlock& block) override {
    Events& entries = file_.is_held_out ? block.held_out_events : block.events;
    entries.clear();
    const Buffer<int64_t>& owners = batch_.users();
    while (has_row(users.begin) && owners[next_] < users.end) {
      const auto row_of = [&](int64_t user) {
        return std::lower_bound(owners.begin() + next_, owners.end(), user) - owners.begin();
      };
      const Range rows{row_of(users.begin), row_of(users.end)};
      for (next_ = rows.begin; next_ < rows.end; ++next_) {
        while (users.begin + entries.users() < owners[next_]) {
          entries.offsets.push_back(std::ssize(entries.items) + next_ - rows.begin);
        }
      }
      copy(rows, entries);
    }
    entries.offsets.resize(users.size() + 1, std::ssize(entries.items));
  }

 private:
  bool has_row(int64_t first_user) {
    const Buffer<int64_t>& owners = batch_.users();
    if (next_ < std::ssize(owners)) return true;
    const int64_t least = owners.empty() ? file_.users.begin : owners.back();
    reader_->read(first_user, batch_);
    next_ = 0;
    if (owners.empty()) return false;
    require(owners.front() >= least && owners.back() < file_.users.end &&
                std::ranges::is_sorted(owners),
            "its users are out of order");
    for (parquet::ShardColumn& column : batch_.columns) {
      if (!column.is_time) continue;
      for (int64_t& time : std::get<Buffer<int64_t>>(column.values))
        time /= milliseconds_in_a_second;
    }
    return true;
  }

  void copy(Range rows, Events& entries) const {
    const auto copy_from = [&]<class T>(const parquet::ShardColumn& column, Buffer<T>& values) {
      append(values,
             std::span(std::get<Buffer<T>>(column.values)).subspan(rows.begin, rows.size()));
    };
    if (const auto* ids = std::get_if<Vocabulary>(&batch_.columns[1].values)) {
      for (int64_t row = rows.begin; row < rows.end; ++row) {
        entries.items.push_back(file_.item_names.item_named((*ids)[row]));
      }
    } else {
      copy_from(batch_.columns[1], entries.items);
    }
    for (size_t place = 2; const ColumnSpec& column : file_.plan.schema.columns) {
      std::visit([&](auto& values) { copy_from(batch_.columns[place++], values); },
                 entries.column(column));
    }
  }

  ShardFile file_;
  parquet::ShardRows batch_ = parquet_layout(file_.plan);
  std::unique_ptr<parquet::ShardFileReader> reader_;
  /// In the batch.
  int64_t next_ = 0;
};

}  // namespace

std::unique_ptr<ShardDecoder> make_parquet_decoder(const ShardFile& file) {
  return std::make_unique<ParquetDecoder>(file);
}

}  // namespace ratesynth::store
