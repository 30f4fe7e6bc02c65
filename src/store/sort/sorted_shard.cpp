#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <bit>

#include "ratesynth/store/time_sort.hpp"
#include "store/sort/run_format.hpp"

namespace ratesynth::store {

struct PieceReader {
  const std::string* run;
  /// What is still on disk.
  Piece unread;
  Buffer<uint32_t> rows = {};
  size_t next_word = 0;
};

namespace {

void expect_sound(bool is_sound, const std::string& run) {
  if (is_sound) return;
  unlink(run.c_str());
  throw Error(fmt::format("the scratch file {} was damaged or lost; run the command again", run));
}

template <class T>
void read_run(const std::string& run, int64_t offset, std::span<T> values) {
  expect_sound(offset >= 0, run);
  const ssize_t bytes =
      pread(File(run, O_RDONLY).descriptor(), values.data(), values.size_bytes(), offset);
  if (bytes < 0) throw_file_error("read", run);
  expect_sound(static_cast<size_t>(bytes) == values.size_bytes(), run);
}

/// Merges by a tournament, in which the earlier piece wins a tie.
class Merger {
 public:
  Merger(const RowLayout& layout, std::vector<PieceReader> pieces)
      : layout_(layout), pieces_(std::move(pieces)) {
    for (size_t piece = 0; piece < pieces_.size(); ++piece) enter(piece);
  }

  bool operator()(Events& events) {
    constexpr int64_t rows_in_a_block = 1 << 13;
    const int64_t words = layout_.words();
    merged_.resize(rows_in_a_block * words);
    auto out = merged_.begin();
    for (; out != merged_.end() && winners_[1] != ended; out += words) {
      const size_t winner = winners_[1] & place_mask;
      PieceReader& piece = pieces_[winner];
      std::copy_n(&piece.rows[piece.next_word], words, out);
      piece.next_word += words;
      enter(winner);
    }
    layout_.unpack({merged_.begin(), out}, events);
    return events.size() > 0;
  }

 private:
  static constexpr int64_t ended = std::numeric_limits<int64_t>::max();

  /// Plays the piece's next row up to the root.
  void enter(size_t place) {
    constexpr size_t words_ahead = 32;
    PieceReader& piece = pieces_[place];
    if (piece.next_word == piece.rows.size()) refill(piece);
    int64_t key = ended;
    if (!piece.rows.empty()) {
      key = layout_.key(&piece.rows[piece.next_word]) << place_bits | static_cast<int64_t>(place);
      __builtin_prefetch(
          &piece.rows[std::min(piece.next_word + words_ahead, piece.rows.size() - 1)]);
    }
    int64_t* const winners = winners_.data();
    for (size_t node = winners_.size() / 2 + place; node > 0; node /= 2) {
      winners[node] = key;
      key = std::min(key, winners[node ^ 1]);
    }
  }

  void refill(PieceReader& piece) const {
    const int64_t bytes = std::min<int64_t>(1 << 18, batch_bytes / 2 / std::ssize(pieces_));
    const int64_t row_bytes = layout_.words() * int64_t{sizeof(uint32_t)};
    const int64_t count = std::min(piece.unread.rows, divide_up(bytes, row_bytes));
    piece.rows.resize(count * layout_.words());
    piece.next_word = 0;
    if (count == 0) return;
    read_run(*piece.run, piece.unread.offset, std::span(piece.rows));
    piece.unread.offset += count * row_bytes;
    piece.unread.rows -= count;
    piece.unread.word_sum -= word_sum(piece.rows);
    expect_sound(piece.unread.rows > 0 || piece.unread.word_sum == 0, *piece.run);
  }

  RowLayout layout_;
  std::vector<PieceReader> pieces_;
  /// A binary tree with its root at 1, and the pieces as its leaves.
  std::vector<int64_t> winners_ = std::vector(2 * std::bit_ceil(pieces_.size()), ended);
  Buffer<uint32_t> merged_;
};

}  // namespace

SortedShard::SortedShard(const DatasetPlan& plan, std::span<const std::string> runs, Range shards,
                         int64_t shard)
    : plan_(plan), shard_(shard) {
  // Backwards, since a batch ends with its index.
  for (size_t left = runs.size(); left-- > 0;) {
    const std::string& run = runs[left];
    const int64_t size = size_of_file(run);
    IndexEntry entry{.batch_offset = size};
    do {
      const int64_t end = entry.batch_offset;
      read_run(run, end - (shards.end - shard) * int64_t{sizeof(entry)}, std::span(&entry, 1));
      expect_sound(entry.checksum == entry.true_checksum() && entry.shard == shard &&
                       entry.is_last == (end == size),
                   run);
      counts_.training += entry.interactions;
      counts_.held_out += entry.test_interactions;
      counts_.training_events += entry.pieces[training_rows].rows;
      counts_.held_out_events += entry.pieces[held_out_rows].rows;
      for (const RowList list : row_lists) {
        if (entry.pieces[list].rows > 0) pieces_[list].push_back({&run, entry.pieces[list]});
      }
    } while (entry.batch_offset > 0);
  }
  for (std::vector<PieceReader>& pieces : pieces_) std::ranges::reverse(pieces);
  if (plan.schema.repeats) return;
  counts_.training = counts_.training_events;
  counts_.held_out = counts_.held_out_events;
}

SortedShard::~SortedShard() = default;

EventStream SortedShard::events(bool held_out) const {
  const RowList list = held_out ? held_out_rows : training_rows;
  return Merger({plan_.schema, list}, pieces_[list]);
}

void SortedShard::for_each_block(const TakeBlock& take) const {
  UserBlock block;
  block.first_user = plan_.users_of(shard_).begin;
  Events users;
  for (Merger next({plan_.schema, user_rows}, pieces_[user_rows]); next(users);) {
    block.clusters.swap(users.items);
    block.attributes.swap(users.columns);
    take(block);
    block.first_user += std::ssize(block.clusters);
  }
  for (const bool held_out : {false, true}) {
    block = {};
    Events& merged = held_out ? block.held_out_events : block.events;
    for (const EventStream next = events(held_out); next(merged);) take(block);
  }
}

}  // namespace ratesynth::store
