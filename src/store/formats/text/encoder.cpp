#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include <array>
#include <bit>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstring>

#include "ratesynth/store/shard_writer.hpp"
#include "store/formats/text/format.hpp"

namespace ratesynth::store {
namespace {

/// A file through zlib, which passes the bytes on unchanged unless it is to compress. Without a
/// path it only measures, in memory that no `ulimit -f` limits.
class TextSink {
 public:
  TextSink(const std::filesystem::path& path, bool compress) : compress_(compress) {
    if (path.empty()) return;
    descriptor_ = path == standard_output ? dup(STDOUT_FILENO)
                                          : open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL, 0666);
    expect(descriptor_ >= 0);
    stream_ = gzdopen(descriptor_, compress ? "wb1" : "wbT");
    expect(stream_ != nullptr);
    gzbuffer(stream_, 1 << 16);
  }
  TextSink(const TextSink&) = delete;
  TextSink& operator=(const TextSink&) = delete;
  ~TextSink() { gzclose(stream_); }

  void write(std::string_view text) {
    if (descriptor_ < 0) {
      trial_ += text;
      return;
    }
    expect(gzfwrite(text.data(), 1, text.size(), stream_) == text.size());
  }
  void flush() { expect(gzflush(stream_, Z_SYNC_FLUSH) == Z_OK); }
  int64_t finish() {
    if (descriptor_ < 0) return compress_ ? gzipped_size(trial_) : std::ssize(trial_);
    expect(gzflush(stream_, Z_FINISH) == Z_OK);
    const int64_t bytes = lseek(descriptor_, 0, SEEK_CUR);
    expect(gzclose(std::exchange(stream_, nullptr)) == Z_OK);
    return bytes;
  }

 private:
  static void expect(bool succeeded) {
    if (!succeeded) throw Error(std::strerror(errno));
  }
  static int64_t gzipped_size(std::string_view text) {
    constexpr int64_t longer_frame = 12;
    uLongf bytes = compressBound(text.size());
    Buffer<Bytef> deflated(bytes);
    compress2(deflated.data(), &bytes, reinterpret_cast<const Bytef*>(text.data()), text.size(), 1);
    return static_cast<int64_t>(bytes) + longer_frame;
  }

  bool compress_;
  int descriptor_ = -1;
  gzFile stream_ = nullptr;
  std::string trial_;
};

/// Short text that is copied whole, which is quicker than copying its length.
template <size_t Room>
struct Snippet {
  std::array<char, Room> letters{};
  int32_t length = 0;

  void end_at(const char* end) { length = static_cast<int32_t>(end - letters.data()); }
  char* put(char* out) const {
    std::memcpy(out, letters.data(), Room);
    return out + length;
  }
};

/// "0000" to "9999", one after the other.
constexpr auto digit_groups = [] {
  std::array<char, 40'000> digits{};
  for (int number = 0; number < 10'000; ++number) {
    for (int place = 3, rest = number; place >= 0; --place, rest /= 10) {
      digits[4 * number + place] = static_cast<char>('0' + rest % 10);
    }
  }
  return digits;
}();

/// Unlike `to_chars`, it has no branch on the length of a short number. It may write 3 bytes more.
inline char* put_digits(uint64_t number, char* out) {
  const uint64_t last = number % 10'000;
  int length = 4;
  if (number < 10'000) {
    length -= (number < 10) + (number < 100) + (number < 1000);
  } else {
    out = put_digits(number / 10'000, out);
  }
  std::memcpy(out, &digit_groups[4 * last + 4 - length], 4);
  return out + length;
}

/// Ratings and prices take few values, so each is formatted once.
template <class Real, class Bits>
class RealTexts {
 public:
  const Snippet<64>& of(Real real) {
    const auto bits = std::bit_cast<Bits>(real);
    Entry& entry = entries_[bits * 0x9E3779B97F4A7C15 >> 52];
    if (entry.bits != bits) spell(real, entry);
    return entry.text;
  }

 private:
  struct Entry {
    Bits bits = 0;
    Snippet<64> text{{'0'}, 1};
  };

  [[gnu::noinline]] static void spell(Real real, Entry& entry) {
    entry.bits = std::bit_cast<Bits>(real);
    auto& letters = entry.text.letters;
    auto text = std::to_chars(letters.begin(), letters.end(), real, std::chars_format::fixed);
    if (text.ec != std::errc()) text = std::to_chars(letters.begin(), letters.end(), real);
    entry.text.end_at(std::isnan(real) ? letters.data() : text.ptr);
  }

  std::vector<Entry> entries_ = std::vector<Entry>(1 << 12);
};

class TextEncoder final : public ShardEncoder {
 public:
  TextEncoder(const ShardFile& file, const TextStyle& style)
      : file_(file), style_(style), sink_(file.path, file.plan.compress) {
    sink_.write(style.header(file));
  }

  void append(const UserBlock& block) override {
    Entries entries = block.entries(file_.part(), columns_.specs);
    const Events fillers = fillers_for(block, file_, columns_.specs);
    for (size_t place = 0; const ColumnSpec& column : columns_.specs) {
      if (fillers.columns.contains(column.name))
        entries.columns[place] = fillers.columns.view(column);
      ++place;
    }
    style_.line == TextLine::lists ? write_lists(block.first_user, entries)
                                   : write_rows(block.first_user, entries);
    // The next may not be due for a while.
    if (file_.is_by_time() && file_.path == standard_output) sink_.flush();
  }

  int64_t finish() override { return sink_.finish(); }

 private:
  static constexpr int64_t buffer_bytes = 1 << 18;

  static char* put(int32_t item, char* out) { return put_digits(item, out); }
  static char* put(int64_t whole, char* out) {
    return whole < 0 ? std::to_chars(out, out + 20, whole).ptr : put_digits(whole, out);
  }
  char* put(double number, char* out) { return numbers_.of(number).put(out); }
  char* put(float real, char* out) { return reals_.of(real).put(out); }

  // It runs slower when inlined.
  [[gnu::noinline]] void write_rows(int64_t first_user, const Entries& entries) {
    // Copies, since a write through `out` might change any member.
    char* const start = buffer_.data();
    char* out = start;
    const char separator = style_.separator;
    const bool is_adjacency = style_.line == TextLine::items;
    const bool has_users = file_.table != Table::items;
    const bool has_items = file_.table != Table::users;
    const LabelCells* const labels = columns_.labels.data();
    const ItemNames* const names = file_.plan.item_ids ? &file_.item_names : nullptr;
    const std::span<const int32_t> items = entries.items;
    const std::span<const ColumnView> columns = entries.columns;
    for (int64_t user = 0; user < entries.users(); ++user) {
      const Range own = entries.of(user);
      // LightGCN crashes on a user with no items, so they get no line.
      if (own.empty()) continue;
      // What comes before each item.
      Snippet<32> lead;
      const int64_t owner = entries.owners.empty() ? first_user + user : entries.owners[user];
      char* end = has_users ? put(owner, lead.letters.data()) : lead.letters.data();
      if (is_adjacency)
        out = std::copy(lead.letters.data(), std::exchange(end, lead.letters.data()), out);
      if (has_users && has_items) *end++ = separator;
      lead.end_at(end);
      for (int64_t entry = own.begin; entry < own.end; ++entry) {
        out = lead.put(out);
        if (has_items)
          out = names != nullptr ? names->put(items[entry], out) : put(items[entry], out);
        for (const ColumnView& column : columns) {
          *out++ = separator;
          // Not `visit`, which would be a call for each cell.
          if (const auto* reals = std::get_if<std::span<const float>>(&column)) {
            out = put((*reals)[entry], out);
          } else if (const auto* wholes = std::get_if<std::span<const int64_t>>(&column)) {
            out = put((*wholes)[entry], out);
          } else if (const auto* codes = std::get_if<std::span<const int32_t>>(&column)) {
            out = std::ranges::copy(labels[&column - columns.data()][(*codes)[entry]], out).out;
          } else {
            out = put(std::get<std::span<const double>>(column)[entry], out);
          }
        }
        if (!is_adjacency) *out++ = '\n';
        if (out - start >= buffer_bytes) sink_.write({start, std::exchange(out, start)});
      }
      if (is_adjacency) *out++ = '\n';
    }
    sink_.write({start, out});
  }

  template <class Values>
  char* put_list(Values values, Range own, char* out) {
    char* const start = buffer_.data();
    *out++ = ',';
    for (int64_t entry = own.begin; entry < own.end; ++entry) {
      *out++ = entry == own.begin ? '"' : ',';
      out = put(values[entry], out);
      if (out - start >= buffer_bytes) sink_.write({start, std::exchange(out, start)});
    }
    *out++ = '"';
    return out;
  }

  void write_lists(int64_t first_user, const Entries& entries) {
    char* out = buffer_.data();
    for (int64_t user = 0; user < entries.users(); ++user) {
      const Range own = entries.of(user);
      if (own.empty()) continue;
      out = put_list(entries.items, own, put(first_user + user, out));
      for (const ColumnView& column : entries.columns) {
        out = std::visit([&](auto values) { return put_list(values, own, out); }, column);
      }
      *out++ = '\n';
    }
    sink_.write({buffer_.data(), out});
  }

  ShardFile file_;
  const TextStyle& style_;
  TextColumns columns_{file_, style_};
  TextSink sink_;
  Buffer<char> buffer_ = Buffer<char>(buffer_bytes + columns_.longest_line);
  RealTexts<float, uint32_t> reals_;
  RealTexts<double, uint64_t> numbers_;
};

}  // namespace

std::unique_ptr<ShardEncoder> make_text_encoder(const ShardFile& file, const TextStyle& style) {
  return std::make_unique<TextEncoder>(file, style);
}

}  // namespace ratesynth::store
