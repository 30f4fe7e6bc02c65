#include <fmt/format.h>
#include <zlib.h>

#include <cerrno>
#include <charconv>
#include <cstring>
#include <deque>

#include <algorithm>
#include "ratesynth/core/errors.hpp"
#include "store/formats/text/format.hpp"

namespace ratesynth::store {
namespace {

/// Reads exactly what the encoder writes, a number at a time. Anything else is damage.
class TextScanner {
 public:
  TextScanner(const std::filesystem::path& path, const ShardFiles& shard, const TextStyle& style)
      : stream_(gzopen(path.c_str(), "rb"), gzclose),
        names_(shard.plan.item_ids ? &shard.item_names : nullptr),
        longest_cell_(longest_number + shard.item_names.longest()),
        form_(style.line),
        has_ratings_(shard.plan.has_ratings),
        has_times_(shard.plan.timeline.times),
        separator_(style.separator),
        users_left_(shard.users) {
    if (!stream_) throw Error(std::strerror(errno));
    refill();
    const std::string header = style.header(shard.plan);
    expect(std::string_view(next_, end_).starts_with(header));
    next_ += header.size();
    line_ += header.empty() ? 0 : 1;
    start_line();
  }

  /// In the order of the file.
  void read(Range users, Events& rows) {
    rows.clear();
    while (users_left_.begin < users.begin) read_line(rows), rows.clear();
    for (int64_t user = users.begin; user < users.end; ++user) {
      while (users_left_.begin == user) read_line(rows);
      rows.offsets.push_back(std::ssize(rows.items));
    }
  }

 private:
  static constexpr int64_t longest_number = 80;

  void expect(bool condition) const {
    if (!condition) throw Error(fmt::format("line {} is malformed or out of order", line_));
  }

  void refill() {
    if (end_ - next_ > longest_cell_) return;
    char* free = std::copy(next_, end_, buffer_.data());
    const int count = gzread(stream_.get(), free, buffer_.size() - longest_cell_);
    int status = Z_OK;
    gzerror(stream_.get(), &status);
    if (status != Z_OK) throw Error(status == Z_ERRNO ? std::strerror(errno) : "it is corrupt");
    next_ = buffer_.data();
    end_ = free + count;
  }

  /// Reads a number and the character after it, and returns the latter.
  template <class Number>
  char read_number(Number& number) {
    refill();
    const auto [after, failure] = std::from_chars(next_, end_, number);
    expect(failure == std::errc() && after != end_);
    next_ = after + 1;
    return *after;
  }

  /// Likewise an item's number or name.
  char read_item(int32_t& item) {
    if (names_ == nullptr) return read_number(item);
    refill();
    bool is_in_quotes = false;
    const char* const after = std::find_if(next_, end_, [&](char letter) {
      is_in_quotes ^= letter == '"';
      return !is_in_quotes && (letter == separator_ || letter == '\n');
    });
    expect(after != end_);
    item = names_->item_named({next_, after});
    next_ = after + 1;
    return *after;
  }

  /// Makes `users_left_` begin at the next line's user, or makes it empty at the end of the file.
  void start_line() {
    refill();
    int64_t user = users_left_.end;
    if (next_ != end_) expect(read_number(user) == separator_ && users_left_.contains(user));
    users_left_.begin = user;
  }

  template <class Number>
  char read_list(Buffer<Number>& numbers) {
    refill();
    expect(next_ != end_ && *next_++ == '"');
    char after = ',';
    while (after == ',') after = read_number(numbers.emplace_back());
    expect(after == '"' && next_ != end_);
    return *next_++;
  }

  void read_line(Events& rows) {
    if (form_ == TextLine::lists) {
      expect(read_list(rows.items) == ',' && read_list(rows.ratings()) == ',' &&
             read_list(rows.times()) == '\n' && rows.ratings().size() == rows.items.size() &&
             rows.times().size() == rows.items.size());
    } else {
      char after = read_item(rows.items.emplace_back());
      while (form_ == TextLine::items && after == separator_)
        after = read_number(rows.items.emplace_back());
      const auto read_next = [&](auto& numbers) {
        expect(after == separator_);
        after = read_number(numbers.emplace_back());
      };
      if (has_ratings_) read_next(rows.ratings());
      if (has_times_) read_next(rows.times());
      expect(after == '\n');
    }
    ++line_;
    start_line();
  }

  std::unique_ptr<gzFile_s, int (*)(gzFile)> stream_;
  const ItemNames* names_;
  int64_t longest_cell_;
  TextLine form_;
  bool has_ratings_;
  bool has_times_;
  char separator_;
  Range users_left_;
  Buffer<char> buffer_ = Buffer<char>((1 << 18) + 2 * longest_cell_);
  const char* next_ = buffer_.data();
  const char* end_ = buffer_.data();
  int64_t line_ = 1;
};

class TextDecoder final : public ShardDecoder {
 public:
  TextDecoder(const ShardFiles& shard, const TextStyle& style) : plan_(shard.plan) {
    for (const auto& path : shard.paths) scanners_.emplace_back(path, shard, style);
  }

  void read(Range users, UserBlock& block) override {
    scanners_.front().read(users, block.events);
    if (scanners_.size() > 1) scanners_.back().read(users, block.held_out_events);
    if (plan_.timeline.order) {
      drop_fillers(block.held_out_events, &block.events);
      drop_fillers(block.events, nullptr);
    }
    rows_from_entries(plan_, block);
  }

 private:
  /// Those of `TextLine::lists`, which no checksum covers.
  void drop_fillers(Events& events, const Events* earlier) const {
    if (!plan_.has_ratings) {
      require(std::ranges::count(events.ratings(), 1) == std::ssize(events.ratings()),
              "it has ratings other than 1");
      events.ratings().clear();
    }
    if (plan_.timeline.times) return;
    for (int64_t user = 0; user < events.users(); ++user) {
      int64_t place = earlier != nullptr ? earlier->length(user) : 0;
      for (const int64_t time : events.times_of(user))
        require(time == place++, "its times are not the events' places");
    }
    events.times().clear();
  }

  const DatasetPlan& plan_;
  std::deque<TextScanner> scanners_;
};

}  // namespace

std::unique_ptr<ShardDecoder> make_text_decoder(const ShardFiles& shard, const TextStyle& style) {
  return std::make_unique<TextDecoder>(shard, style);
}

}  // namespace ratesynth::store
