// A libFuzzer harness for the parser; fuzz.sh builds and runs it. The first two bytes of an input
// choose the options. Besides crashes it looks for any difference between reading the text at
// once and reading it through a tiny window, which takes most rows off the fast path.

#include <algorithm>
#include <cstdlib>

#include "input/sources/sources.hpp"

namespace ratesynth::input {
namespace {

class MemorySource final : public ByteSource {
 public:
  explicit MemorySource(std::string_view text) : rest_(text) {}
  size_t read(std::span<char> bytes) override {
    const size_t count = rest_.copy(bytes.data(), bytes.size());
    rest_.remove_prefix(count);
    return count;
  }

 private:
  std::string_view rest_;
};

ReadOptions options_from(uint8_t first, uint8_t second) {
  ReadOptions options;
  options.layout = static_cast<Layout>(first % 4);
  const bool is_adjacency = options.layout == Layout::adjacency;
  options.keep_ratings = (first & 4) != 0 && !is_adjacency;
  if ((first & 8) != 0 && !is_adjacency) options.threshold = 3;
  if ((first & 16) != 0) options.header = (first & 32) != 0;
  if ((first & 64) != 0) options.missing = (first & 128) != 0 ? "NA" : "0";
  if ((second & 1) != 0 && options.layout == Layout::triples) options.columns = {"2", "user", "3"};
  if ((second & 1) != 0 && options.layout == Layout::matrix) options.columns = {"2"};
  if ((second & 2) != 0) options.skip_columns = 1;
  options.skip_missing_ids = options.skip_missing_times = (second & 24) == 16;
  if ((second & 4) != 0) options.decimal_mark = ',';
  if ((second & 8) != 0) options.separator = (second & 16) != 0 ? "::" : "<->";
  if ((second & 32) != 0) options.encoding = (second & 64) != 0 ? "utf-16le" : "cp1252";
  if ((second & 128) != 0) options.timeline = {true, options.layout == Layout::triples, true};
  return options;
}

bool has_large_numeral(std::string_view text) {
  for (size_t at = 0; at < text.size(); ++at) {
    const size_t digits = std::min(text.find_first_not_of("0123456789", at), text.size()) - at;
    if (digits >= 5 && digits <= 7) return true;
    at += digits;
  }
  return false;
}

struct Outcome {
  std::string error;
  int64_t line = 0;
  Interactions rows;
  Events events;
  Vocabulary item_ids;
  ReadSummary summary;

  bool operator==(const Outcome&) const = default;
};

Outcome outcome_of(std::string_view text, const ReadOptions& options) {
  Outcome outcome;
  try {
    ParsedRows parsed(options);
    FilePart part;
    read_text_part(std::make_unique<MemorySource>(text), part, options, parsed);
    outcome.line = part.stop_line;
    outcome.summary = parsed.summary;
    outcome.summary.first_file = describe("text", part.dialect, options.layout);
    // Tables indexed by large numerals would take most of the fuzzer's time.
    if (has_large_numeral(text)) return outcome;
    SingleRank rank;
    ReadResult result = build_reference(rank, parsed, options, "text");
    outcome.rows = std::move(result.reference.rows);
    outcome.events = std::move(result.reference.events);
    outcome.item_ids = std::move(result.reference.item_ids);
    outcome.summary.histogram = result.summary.histogram;
  } catch (const LineError& error) {
    outcome.error = error.what();
    outcome.line = error.line;
  } catch (const Error& error) {
    outcome.error = error.what();
  }
  return outcome;
}

}  // namespace
}  // namespace ratesynth::input

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace ratesynth::input;
  if (size < 2) return 0;
  const std::string_view text(reinterpret_cast<const char*>(data) + 2, size - 2);
  ReadOptions options = options_from(data[0], data[1]);
  options.grain_bytes = 2048;
  const Outcome at_once = outcome_of(text, options);
  options.grain_bytes = 1;
  if (outcome_of(text, options) != at_once) std::abort();
  return 0;
}
