#include <fcntl.h>
#include <unistd.h>
#include <zlib.h>

#include <array>
#include <bit>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <deque>

#include "ratesynth/core/errors.hpp"
#include "ratesynth/store/stream.hpp"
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

/// Ratings take few values, so each is formatted once.
class RatingTexts {
 public:
  const Snippet<64>& of(float rating) {
    Entry& entry = entries_[std::bit_cast<uint32_t>(rating) * 2654435761U >> 20];
    if (entry.text.length == 0 || entry.rating != rating) {
      entry.rating = rating;
      auto& letters = entry.text.letters;
      entry.text.end_at(
          std::to_chars(letters.begin(), letters.end(), rating, std::chars_format::fixed).ptr);
    }
    return entry.text;
  }

 private:
  struct Entry {
    float rating = 0;
    Snippet<64> text;
  };
  std::vector<Entry> entries_ = std::vector<Entry>(1 << 12);
};

class TextEncoder final : public ShardEncoder {
 public:
  TextEncoder(const ShardFiles& shard, const TextStyle& style)
      : style_(style), plan_(shard.plan), names_(shard.item_names) {
    for (const auto& path : shard.paths)
      sinks_.emplace_back(path, plan_.compress).write(style.header(plan_));
  }

  void append(const UserBlock& block) override {
    if (style_.line == TextLine::lists) {
      write_lists(block.first_user, block.events, nullptr, sinks_.front());
      write_lists(block.first_user, block.held_out_events, &block.events, sinks_.back());
    } else if (plan_.timeline.order) {
      write_rows(block.first_user, block.events, block.events.times().data(), sinks_.front());
      write_rows(block.first_user, block.held_out_events, block.held_out_events.times().data(),
                 sinks_.back());
    } else {
      write_rows(block.first_user, block.rows, nullptr, sinks_.front());
      write_rows(block.first_user, block.held_out, nullptr, sinks_.back());
    }
  }

  int64_t finish() override {
    int64_t bytes = 0;
    for (TextSink& sink : sinks_) bytes += sink.finish();
    return bytes;
  }

 private:
  static constexpr int64_t longest_line = 256;
  static constexpr int64_t buffer_bytes = 1 << 18;

  static char* put(int64_t number, char* out) { return std::to_chars(out, out + 20, number).ptr; }

  /// `Rows` is `Interactions` or `Events`.
  template <class Rows>
  void write_rows(int64_t first_user, const Rows& rows, const int64_t* times, TextSink& sink) {
    // Copies, since a write through `out` might change any member.
    char* const start = buffer_.data();
    char* out = start;
    const char separator = style_.separator;
    const bool is_adjacency = style_.line == TextLine::items;
    const bool has_names = plan_.item_ids;
    const int32_t* item = rows.items.data();
    const float* rating = plan_.has_ratings ? rows.ratings().data() : nullptr;
    const int64_t* time = plan_.timeline.times ? times : nullptr;
    for (int64_t user = 0; user < rows.users(); ++user) {
      const int32_t* const end = rows.items.data() + rows.offsets[user + 1];
      // LightGCN crashes on a user with no items, so they get no line.
      if (item == end) continue;
      Snippet<32> number;
      number.end_at(put(first_user + user, number.letters.data()));
      if (is_adjacency) out = number.put(out);
      for (; item != end; ++item) {
        if (!is_adjacency) out = number.put(out);
        *out++ = separator;
        out = has_names ? names_.put(*item, out)
                        : std::to_chars(out, out + 10, static_cast<uint32_t>(*item)).ptr;
        if (rating != nullptr) {
          *out++ = separator;
          out = ratings_.of(*rating++).put(out);
        }
        if (time != nullptr) {
          *out++ = separator;
          out = put(*time++, out);
        }
        if (!is_adjacency) *out++ = '\n';
        if (out - start >= buffer_bytes) sink.write({start, std::exchange(out, start)});
      }
      if (is_adjacency) *out++ = '\n';
    }
    sink.write({start, out});
  }

  void write_lists(int64_t first_user, const Events& events, const Events* earlier,
                   TextSink& sink) {
    char* const start = buffer_.data();
    char* out = start;
    for (int64_t user = 0; user < events.users(); ++user) {
      const Range entries{events.offsets[user], events.offsets[user + 1]};
      if (entries.empty()) continue;
      const auto put_list = [&](auto put_entry) {
        *out++ = ',';
        for (int64_t entry = entries.begin; entry < entries.end; ++entry) {
          *out++ = entry == entries.begin ? '"' : ',';
          out = put_entry(entry);
          if (out - start >= buffer_bytes) sink.write({start, std::exchange(out, start)});
        }
        *out++ = '"';
      };
      const int64_t entry_to_place =
          (earlier != nullptr ? earlier->length(user) : 0) - entries.begin;
      out = put(first_user + user, out);
      put_list([&](int64_t entry) { return put(events.items[entry], out); });
      put_list([&](int64_t entry) {
        return ratings_.of(plan_.has_ratings ? events.ratings()[entry] : 1).put(out);
      });
      put_list([&](int64_t entry) {
        return put(plan_.timeline.times ? events.times()[entry] : entry + entry_to_place, out);
      });
      *out++ = '\n';
    }
    sink.write({start, out});
  }

  const TextStyle& style_;
  const DatasetPlan& plan_;
  const ItemNames& names_;
  std::deque<TextSink> sinks_;
  Buffer<char> buffer_ = Buffer<char>(buffer_bytes + longest_line + names_.longest());
  RatingTexts ratings_;
};

}  // namespace

std::unique_ptr<ShardEncoder> make_text_encoder(const ShardFiles& shard, const TextStyle& style) {
  return std::make_unique<TextEncoder>(shard, style);
}

}  // namespace ratesynth::store
