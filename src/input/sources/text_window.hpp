#pragma once

#include <filesystem>
#include <span>

#include "ratesynth/core/buffer.hpp"

namespace ratesynth::input {

/// The bytes of one file.
class ByteSource {
 public:
  virtual ~ByteSource() = default;
  /// Fills the start of `bytes` and returns how much of it: 0 only at the end.
  virtual size_t read(std::span<char> bytes) = 0;
  virtual bool can_seek() const { return false; }
  virtual void seek(int64_t /*offset*/) {}
  /// The file that is being read out of an archive, if any.
  virtual std::string member() const { return {}; }
};

/// The contents of a plain, compressed or archived file, or of a pipe.
std::unique_ptr<ByteSource> open_bytes(const std::filesystem::path& path,
                                       const std::string& member);

/// `source` as UTF-8. Bytes that are not of `encoding` come out as invalid UTF-8.
std::unique_ptr<ByteSource> decoded(std::unique_ptr<ByteSource> source,
                                    const std::string& encoding);
bool is_utf8(std::string_view text);
/// Throws a `LineError` unless `text`, which starts at `line`, is UTF-8 with no zero byte.
void check_text(std::string_view text, int64_t line, const std::string& encoding);

/// The unread text of a source, a cache-sized piece at a time.
class TextWindow {
 public:
  /// `text()` is followed by this many zero bytes, so that scans need no bounds check.
  static constexpr size_t padding = 80;

  /// Reads `step_bytes` or more at a time.
  TextWindow(std::unique_ptr<ByteSource> source, size_t step_bytes)
      : source_(std::move(source)), step_bytes_(step_bytes) {}

  std::string_view text() const { return {bytes_.data() + begin_, end_ - begin_}; }
  /// Whether `text()` reaches the end of the source.
  bool is_last() const { return is_last_; }
  bool at_end() const { return is_last_ && begin_ == end_; }
  /// Where `text()` starts in the source.
  int64_t offset() const { return offset_; }

  void consume(size_t count) {
    begin_ += count;
    offset_ += static_cast<int64_t>(count);
  }

  /// Makes `text()` at least twice as long, or the last. Earlier views of it become invalid.
  void extend() {
    end_ -= begin_;
    std::char_traits<char>::move(bytes_.data(), bytes_.data() + std::exchange(begin_, 0), end_);
    // Room for a decoder to finish a character.
    constexpr size_t spare = 16;
    const size_t wanted = end_ + std::max(end_, step_bytes_);
    bytes_.resize(std::max(bytes_.size(), wanted + spare + padding));
    while (end_ < wanted && !is_last_) {
      const size_t count = source_->read({bytes_.data() + end_, wanted + spare - end_});
      end_ += count;
      is_last_ = count == 0;
    }
    std::fill_n(bytes_.data() + end_, padding, 0);
  }

  /// Only for a source that can seek.
  void seek(int64_t offset) {
    source_->seek(offset);
    offset_ = offset;
    begin_ = end_ = 0;
    is_last_ = false;
    extend();
  }

 private:
  std::unique_ptr<ByteSource> source_;
  size_t step_bytes_;
  Buffer<char> bytes_ = Buffer<char>(padding, 0);
  size_t begin_ = 0;
  size_t end_ = 0;
  int64_t offset_ = 0;
  bool is_last_ = false;
};

/// `find_stops` reads up to this many bytes past its text, and writes as many spare positions.
constexpr size_t stop_overrun = 64;
/// Lists the positions of the bytes that can end a field or need a closer look: `separator`,
/// quotes, control characters and all but ASCII. Returns their number, with any in the overrun.
size_t find_stops(const char* text, size_t size, char separator, uint32_t* positions);

}  // namespace ratesynth::input
