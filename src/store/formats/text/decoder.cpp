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
    const std::string header = style.header(file);
    expect(std::string_view(next_, end_).starts_with(header));
    next_ += header.size();
    line_ += header.empty() ? 0 : 1;
    start_line();
  }

  void read(Range users, UserBlock& block) override {
    Events& rows = file_.is_held_out() ? block.held_out_events : block.events;
    rows.clear();
    values_.clear();
    for (const ColumnSpec& column : columns_.specs) values_.push_back(&rows.column(column));
    while (users_left_.begin < users.begin) read_line(rows), rows.clear();
    for (int64_t user = users.begin; user < users.end; ++user) {
      while (users_left_.begin == user) read_line(rows);
      rows.offsets.push_back(std::ssize(rows.items));
    }
    // No checksum covers these.
    for (const auto& [name, values] : fillers_for(block, file_, columns_.specs).columns) {
      require(rows.columns.extract(name).mapped() == values, "its " + name + "s are not fillers");
    }
  }

 private:
  [[noreturn]] void fail() const {
    throw Error(fmt::format("line {} is malformed or out of order", line_));
  }
  void expect(bool condition) const {
    if (!condition) fail();
  }

  void refill() {
    if (end_ - next_ > columns_.longest_line) return;
    char* free = std::copy(next_, end_, buffer_.data());
    const int count = gzread(stream_.get(), free, buffer_.size() - columns_.longest_line);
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
    if constexpr (std::is_same_v<Number, double>) {
      if (after == next_) number = missing_number;
    }
    expect((failure == std::errc() || (std::is_same_v<Number, double> && after == next_)) &&
           after != end_);
    next_ = after + 1;
    return *after;
  }

  /// Likewise a cell of text, which `decode` turns into a number.
  char read_text(int32_t& number, const auto& decode) {
    refill();
    bool is_in_quotes = false;
    const char* const after = std::find_if(next_, end_, [&](char letter) {
      is_in_quotes ^= letter == '"';
      return !is_in_quotes && (letter == style_.separator || letter == '\n');
    });
    expect(after != end_);
    number = decode(std::string_view(next_, after));
    next_ = after + 1;
    return *after;
  }

  char read_item(int32_t& item) {
    if (!file_.plan.item_ids) return read_number(item);
    return read_text(item, [&](auto name) { return file_.item_names.item_named(name); });
  }

  /// Makes `users_left_` begin at the next line's user, or makes it empty at the end of the file.
  void start_line() {
    refill();
    int64_t user = users_left_.end;
    if (int32_t item = 0; next_ != end_) {
      expect((file_.table == Table::items ? read_item(item) : read_number(user)) ==
             style_.separator);
      if (file_.table == Table::items) user = item;
      if (file_.is_by_time()) owner_ = std::exchange(user, events_begun_++);
      expect(users_left_.contains(user));
    }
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
    char after = style_.separator;
    if (file_.is_by_time()) rows.owners.push_back(owner_);
    if (file_.has_attributes()) {
      rows.items.push_back(0);
    } else {
      after = has_lists ? read_list(rows.items) : read_item(rows.items.emplace_back());
    }
    while (style_.line == TextLine::items && after == style_.separator) {
      after = read_number(rows.items.emplace_back());
    }
    const auto read_cell = [&](auto& values) {
      after = has_lists ? read_list(values) : read_number(values.emplace_back());
      expect(!has_lists || values.size() == rows.items.size());
    };
    for (size_t place = 0; place < values_.size(); ++place) {
      expect(after == style_.separator);
      if (auto* codes = std::get_if<Buffer<int32_t>>(values_[place])) {
        after = read_text(codes->emplace_back(), [&](auto cell) {
          return columns_.labels[place].code_of(std::string(cell));
        });
      } else {
        std::visit(read_cell, *values_[place]);
      }
    }
    expect(after == '\n');
    ++line_;
    start_line();
  }

  ShardFile file_;
  TextStyle style_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> stream_;
  TextColumns columns_{file_, style_};
  Range users_left_ = file_.rows();
  // In time order: the next line's user, and how many lines have been started.
  int64_t owner_ = 0;
  int64_t events_begun_ = 0;
  /// Of the events that are being read.
  std::vector<ColumnValues*> values_;
  Buffer<char> buffer_ = Buffer<char>((1 << 18) + 2 * columns_.longest_line);
  const char* next_ = buffer_.data();
  const char* end_ = buffer_.data();
  int64_t line_ = 1;
};

}  // namespace

std::unique_ptr<ShardDecoder> make_text_decoder(const ShardFile& file, const TextStyle& style) {
  return std::make_unique<TextDecoder>(file, style);
}

}  // namespace ratesynth::store
