#include <fcntl.h>
#include <hwy/contrib/sort/vqsort.h>

#include "ratesynth/core/huge_pages.hpp"
#include "ratesynth/store/time_sort.hpp"
#include "store/sort/run_format.hpp"

namespace ratesynth::store {

int64_t count_runs(const DatasetPlan& plan) {
  // Every shard reads from every run, so many tiny shards share runs.
  return std::min(plan.shards(), std::max<int64_t>(256, plan.users / 20'000));
}

Range users_of_run(const DatasetPlan& plan, int64_t run) {
  const Range shards = even_share(plan.shards(), count_runs(plan), run);
  return {plan.users_of(shards.begin).begin, plan.users_of(shards.end - 1).end};
}

double run_bytes_for_each_shard(const DatasetPlan& plan, double events) {
  const auto bytes_of = [&](RowList list) {
    return static_cast<double>(RowLayout(plan.schema, list).words() * sizeof(uint32_t));
  };
  const double rows = events * bytes_of(training_rows) + bytes_of(user_rows) * plan.users;
  const double batches = static_cast<double>(count_runs(plan)) + rows / batch_bytes;
  return rows / static_cast<double>(plan.shards()) + batches * sizeof(IndexEntry);
}

double sorting_memory_bytes(const DatasetPlan& plan, double events) {
  const auto row =
      static_cast<double>(RowLayout(plan.schema, training_rows).words() * sizeof(uint32_t));
  const double rows = std::min(events / static_cast<double>(count_runs(plan)), batch_bytes / row);
  return rows * (row + sizeof(int64_t));
}

namespace {

class RunWriter {
 public:
  RunWriter(const DatasetPlan& plan, Range shards, const Path& path, int64_t most_bytes)
      : plan_(plan),
        shards_(shards),
        file_(path, O_WRONLY | O_CREAT),
        most_words_(most_bytes / sizeof(uint32_t)) {
    for (const RowList list : row_lists) layouts_.emplace_back(plan.schema, list);
    // With room for the block that fills it. Pages that stay untouched cost nothing.
    reserve_in_huge_pages(rows_[training_rows], most_words_ + most_words_ / 8);
    if (plan.splits()) reserve_in_huge_pages(rows_[held_out_rows], most_words_ + most_words_ / 8);
  }

  void add(const UserBlock& block) {
    size_t words = 0;
    for (const Buffer<uint32_t>& rows : rows_) words += rows.size();
    if (words >= most_words_) write_batch(false);
    owners_.resize(block.rows.users());
    std::iota(owners_.begin(), owners_.end(), block.first_user - plan_.first_user);
    layouts_[user_rows].pack(owners_, block.clusters, block.attributes, rows_[user_rows]);
    for (int64_t user = 0; user < block.rows.users(); ++user) {
      const int64_t shard = owners_[user] / plan_.shard_users;
      if (!shards_.contains(shard)) continue;
      IndexEntry& entry = index_[shard - shards_.begin];
      entry.interactions += block.rows.degree(user);
      if (plan_.splits()) entry.test_interactions += block.held_out.degree(user);
    }
    add_events(block.first_user, block.events, training_rows);
    add_events(block.first_user, block.held_out_events, held_out_rows);
  }

  void write_batch(bool is_last) {
    const int64_t batch_offset = written_;
    for (const RowList list : row_lists) write_list(list);
    for (int64_t shard = shards_.begin; IndexEntry & entry : index_) {
      entry.shard = shard++;
      entry.batch_offset = batch_offset;
      entry.is_last = is_last;
      entry.checksum = entry.true_checksum();
    }
    put(index_);
    std::ranges::fill(index_, IndexEntry());
    if (is_last) file_.close();
  }

 private:
  void add_events(int64_t first_user, const Events& events, RowList list) {
    owners_.resize(events.size());
    for (int64_t user = 0; user < events.users(); ++user) {
      std::fill_n(owners_.begin() + events.offsets[user], events.length(user), first_user + user);
    }
    layouts_[list].pack(owners_, events.items, events.columns, rows_[list]);
  }

  Range keys_of(RowList list, int64_t shard) const {
    if (list != user_rows) return plan_.times_of(shard);
    return {shard * plan_.shard_users, (shard + 1) * plan_.shard_users};
  }

  void sort_keys(RowList list) {
    const RowLayout& layout = layouts_[list];
    const int64_t count = std::ssize(rows_[list]) / layout.words();
    require(count <= place_mask, "a user has too many events to sort by time");
    const Range wanted{keys_of(list, shards_.begin).begin, keys_of(list, shards_.end - 1).end};
    keys_.clear();
    keys_.reserve(count);
    for (int64_t place = 0; place < count; ++place) {
      const int64_t key = layout.key(&rows_[list][place * layout.words()]);
      if (std::abs(key) >= key_limit - 1) throw Error("a time is too far from 1970 to sort");
      if (wanted.contains(key)) keys_.push_back(key << place_bits | place);
    }
    if (list != user_rows) sort_(keys_.data(), keys_.size(), hwy::SortAscending());
  }

  void write_list(RowList list) {
    constexpr int64_t rows_at_once = 1 << 14;
    constexpr int64_t rows_ahead = 16;
    sort_keys(list);
    const int64_t words = layouts_[list].words();
    const auto row_at = [&](int64_t rank) {
      return &rows_[list][(keys_[rank] & place_mask) * words];
    };
    int64_t rank = 0;
    for (int64_t shard = shards_.begin; IndexEntry & entry : index_) {
      const auto key_of = [](int64_t key) { return key >> place_bits; };
      const int64_t end =
          std::ranges::lower_bound(keys_, keys_of(list, shard++).end, {}, key_of) - keys_.begin();
      Piece& piece = entry.pieces[list] = {written_, end - rank};
      while (rank < end) {
        sorted_.resize(std::min(rows_at_once, end - rank) * words);
        for (auto out = sorted_.begin(); out != sorted_.end(); out += words) {
          __builtin_prefetch(row_at(std::min(rank + rows_ahead, end - 1)));
          std::copy_n(row_at(rank++), words, out);
        }
        piece.word_sum += word_sum(sorted_);
        put(sorted_);
      }
    }
    rows_[list].clear();
  }

  void put(const auto& values) {
    const size_t bytes = std::span(values).size_bytes();
    file_.write({reinterpret_cast<const char*>(values.data()), bytes});
    written_ += static_cast<int64_t>(bytes);
  }

  const DatasetPlan& plan_;
  Range shards_;
  File file_;
  size_t most_words_;
  std::vector<RowLayout> layouts_;
  std::array<Buffer<uint32_t>, row_lists.size()> rows_;
  std::vector<IndexEntry> index_ = std::vector<IndexEntry>(shards_.size());
  int64_t written_ = 0;
  Buffer<int64_t> owners_;
  Buffer<int64_t> keys_;
  Buffer<uint32_t> sorted_;
  hwy::Sorter sort_;
};

}  // namespace

void write_run(const DatasetPlan& plan, Range shards, const BlockSource& source, const Path& path,
               int64_t most_bytes) {
  RunWriter writer(plan, shards, path, most_bytes);
  source([&](const UserBlock& block) { writer.add(block); });
  writer.write_batch(true);
}

}  // namespace ratesynth::store
