// Text in other encodings, and the check for UTF-8.

#include <iconv.h>

#include <array>
#include <numeric>

#include "input/dialects/record.hpp"
#include "input/sources/text_window.hpp"

namespace ratesynth::input {
namespace {

class Conversion {
 public:
  Conversion(const std::string& from, const char* to) : handle_(iconv_open(to, from.c_str())) {
    if (reinterpret_cast<intptr_t>(handle_) == -1) {
      throw UsageError(fmt::format("{}: unknown encoding {}; `iconv -l` lists the names",
                                   option("encoding"), shown(from)));
    }
  }
  Conversion(const Conversion&) = delete;
  Conversion& operator=(const Conversion&) = delete;
  ~Conversion() { iconv_close(handle_); }

  /// Shortens both arguments by what it used, and returns iconv's `errno` or 0.
  int convert(std::string_view& from, std::span<char>& to) {
    char* next_in = const_cast<char*>(from.data());
    char* next_out = to.data();
    size_t in_left = from.size();
    size_t out_left = to.size();
    const bool failed = iconv(handle_, &next_in, &in_left, &next_out, &out_left) == size_t(-1);
    from = {next_in, in_left};
    to = {next_out, out_left};
    return failed ? errno : 0;
  }

 private:
  iconv_t handle_;
};

class DecodedSource final : public ByteSource {
 public:
  DecodedSource(std::unique_ptr<ByteSource> source, const std::string& encoding)
      : source_(std::move(source)), conversion_(encoding, "UTF-8") {}

  size_t read(std::span<char> bytes) override {
    std::span<char> room = bytes;
    while (!stopped_) {
      const int status = conversion_.convert(pending_, room);
      if (room.size() < bytes.size()) break;
      if (status != EILSEQ && fetch()) continue;
      stopped_ = true;
      if (pending_.empty()) break;
      bytes[0] = '\xff';
      return 1;
    }
    return bytes.size() - room.size();
  }

 private:
  bool fetch() {
    const size_t kept = pending_.size();
    std::char_traits<char>::move(raw_.data(), pending_.data(), kept);
    const size_t count = source_->read(std::span(raw_).subspan(kept));
    pending_ = {raw_.data(), kept + count};
    return count > 0;
  }

  std::unique_ptr<ByteSource> source_;
  Conversion conversion_;
  std::array<char, 1 << 16> raw_{};
  std::string_view pending_{raw_.data(), 0};
  bool stopped_ = false;
};

size_t valid_utf8_bytes(std::string_view text) {
  if (std::accumulate(text.begin(), text.end(), uint8_t{0}, std::bit_or<uint8_t>()) < 0x80)
    return text.size();
  thread_local Conversion conversion("UTF-8", "UTF-32LE");
  std::array<char, 4096> discarded;
  std::string_view rest = text;
  for (int status = E2BIG; status == E2BIG;) {
    std::span<char> room = discarded;
    status = conversion.convert(rest, room);
  }
  return text.size() - rest.size();
}

}  // namespace

std::unique_ptr<ByteSource> decoded(std::unique_ptr<ByteSource> source,
                                    const std::string& encoding) {
  if (encoding.empty()) return source;
  return std::make_unique<DecodedSource>(std::move(source), encoding);
}

bool is_utf8(std::string_view text) { return valid_utf8_bytes(text) == text.size(); }

void check_text(std::string_view text, int64_t line, const std::string& encoding) {
  const size_t fault = std::min(valid_utf8_bytes(text), text.find('\0'));
  if (fault == text.size()) return;
  line += count_line_ends(text.substr(0, fault));
  if (text[fault] == '\0')
    fail_at(line, "a zero byte: the file is not text, or needs {}", option("encoding", "utf-16le"));
  if (!encoding.empty())
    fail_at(line, "bytes that are not {}; check {}", encoding, option("encoding"));
  fail_at(line,
          "byte 0x{:02x} is not UTF-8; name the file's encoding, as in "
          "{}, cp1252 or utf-16",
          static_cast<unsigned char>(text[fault]), option("encoding", "latin1"));
}

}  // namespace ratesynth::input
