#include <fmt/format.h>
#include <zlib.h>

#include <cerrno>
#include <charconv>
#include <cstring>

#include "store/formats/text/format.hpp"

namespace ratesynth::store {
namespace {

/// Reads exactly what the encoder writes, a number at a time. Anything else is damage.
class TextDecoder final : public ShardDecoder {
 public:
  TextDecoder(const ShardFile& file, const TextStyle& style)
      : file_(file), style_(style), stream_(gzopen(file.path.c_str(), "rb"), gzclose) {
    if (!stream_) throw Error(std::strerror(errno));
    refill();
    const std::string header = style.header(file.plan);
    expect(std::string_view(next_, end_).starts_with(header));
    next_ += header.size();
    line_ += header.empty() ? 0 : 1;
    start_line();
  }

  void read(Range users, UserBlock& block) override {
    Events& rows = file_.is_held_out ? block.held_out_events : block.events;
    rows.clear();
    columns_.clear();
    const std::vector<ColumnSpec> specs = style_.columns(file_.plan);
    for (const ColumnSpec& column : specs) columns_.push_back(&rows.column(column));
    while (users_left_.begin < users.begin) read_line(rows), rows.clear();
    for (int64_t user = users.begin; user < users.end; ++user) {
      while (users_left_.begin == user) read_line(rows);
      rows.offsets.push_back(std::ssize(rows.items));
    }
    // No checksum covers these.
    for (const auto& [name, values] : fillers_for(block, file_, specs).columns) {
      require(rows.columns.extract(name).mapped() == values, "its " + name + "s are not fillers");
    }
  }

 private:
  static constexpr int64_t longest_number = 80;

  [[noreturn]] void fail() const {
    throw Error(fmt::format("line {} is malformed or out of order", line_));
  }
  void expect(bool condition) const {
    if (!condition) fail();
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
    if (!file_.plan.item_ids) return read_number(item);
    refill();
    bool is_in_quotes = false;
    const char* const after = std::find_if(next_, end_, [&](char letter) {
      is_in_quotes ^= letter == '"';
      return !is_in_quotes && (letter == style_.separator || letter == '\n');
    });
    expect(after != end_);
    item = file_.item_names.item_named({next_, after});
    next_ = after + 1;
    return *after;
  }

  /// Makes `users_left_` begin at the next line's user, or makes it empty at the end of the file.
  void start_line() {
    refill();
    int64_t user = users_left_.end;
    if (next_ != end_) expect(read_number(user) == style_.separator && users_left_.contains(user));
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
    const bool has_lists = style_.line == TextLine::lists;
    char after = has_lists ? read_list(rows.items) : read_item(rows.items.emplace_back());
    while (style_.line == TextLine::items && after == style_.separator) {
      after = read_number(rows.items.emplace_back());
    }
    const auto read_cell = [&](auto& values) {
      expect(after == style_.separator);
      after = has_lists ? read_list(values) : read_number(values.emplace_back());
      expect(!has_lists || values.size() == rows.items.size());
    };
    for (ColumnValues* column : columns_) std::visit(read_cell, *column);
    expect(after == '\n');
    ++line_;
    start_line();
  }

  ShardFile file_;
  TextStyle style_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> stream_;
  int64_t longest_cell_ = longest_number + file_.item_names.longest();
  Range users_left_ = file_.users;
  /// Of the events that are being read.
  std::vector<ColumnValues*> columns_;
  Buffer<char> buffer_ = Buffer<char>((1 << 18) + 2 * longest_cell_);
  const char* next_ = buffer_.data();
  const char* end_ = buffer_.data();
  int64_t line_ = 1;
};

}  // namespace

std::unique_ptr<ShardDecoder> make_text_decoder(const ShardFile& file, const TextStyle& style) {
  return std::make_unique<TextDecoder>(file, style);
}

}  // namespace ratesynth::store
