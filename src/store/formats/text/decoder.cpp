#include <fmt/format.h>
#include <zlib.h>

#include <cerrno>
#include <charconv>
#include <cstring>
#include <deque>

#include "ratesynth/core/errors.hpp"
#include "store/formats/text/format.hpp"

namespace ratesynth::store {
namespace {

/// Reads exactly what the encoder writes, a number at a time. Anything else is damage.
class TextScanner {
 public:
  TextScanner(const std::filesystem::path& path, const ShardFiles& shard, const TextStyle& style)
      : stream_(gzopen(path.c_str(), "rb"), gzclose),
        is_adjacency_(style.has_line_for_each_user()),
        has_ratings_(shard.plan.has_ratings),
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

  void read(Range users, Interactions& rows) {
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
    if (end_ - next_ > longest_number) return;
    char* free = std::copy(next_, end_, buffer_.data());
    const int count = gzread(stream_.get(), free, buffer_.size() - longest_number);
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

  /// Makes `users_left_` begin at the next line's user, or makes it empty at the end of the file.
  void start_line() {
    refill();
    int64_t user = users_left_.end;
    if (next_ != end_) expect(read_number(user) == separator_ && users_left_.contains(user));
    users_left_.begin = user;
  }

  void read_line(Interactions& rows) {
    char after = read_number(rows.items.emplace_back());
    while (is_adjacency_ && after == separator_) after = read_number(rows.items.emplace_back());
    if (has_ratings_) {
      expect(after == separator_);
      after = read_number(rows.values.emplace_back());
    }
    expect(after == '\n');
    ++line_;
    start_line();
  }

  std::unique_ptr<gzFile_s, int (*)(gzFile)> stream_;
  bool is_adjacency_;
  bool has_ratings_;
  char separator_;
  Range users_left_;
  Buffer<char> buffer_ = Buffer<char>(1 << 18);
  const char* next_ = buffer_.data();
  const char* end_ = buffer_.data();
  int64_t line_ = 1;
};

class TextDecoder final : public ShardDecoder {
 public:
  TextDecoder(const ShardFiles& shard, const TextStyle& style) {
    for (const auto& path : shard.paths) scanners_.emplace_back(path, shard, style);
  }

  void read(Range users, UserBlock& block) override {
    scanners_.front().read(users, block.rows);
    if (scanners_.size() > 1) scanners_.back().read(users, block.held_out);
  }

 private:
  std::deque<TextScanner> scanners_;
};

}  // namespace

std::unique_ptr<ShardDecoder> make_text_decoder(const ShardFiles& shard, const TextStyle& style) {
  return std::make_unique<TextDecoder>(shard, style);
}

}  // namespace ratesynth::store
