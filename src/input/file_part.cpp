#include "input/file_part.hpp"

#include <algorithm>
#include <bitset>

#include "input/encoding.hpp"
#include "input/row_parser.hpp"

namespace ratesynth::input {
namespace {

/// Also the most ranks that unpack one file.
constexpr int64_t turns_in_round = 64;

std::bitset<turns_in_round> turns_of(const FilePart& part) {
  // Neighbouring turns go to distant parts, so that a short file is shared evenly too.
  constexpr int64_t stride = 39;
  std::bitset<turns_in_round> turns;
  for (int64_t turn = 0; turn < turns_in_round; ++turn) {
    const Range place = even_share(part.file_bytes, turns_in_round, turn * stride % turns_in_round);
    turns[turn] = part.bytes.contains(place.begin);
  }
  return turns;
}

/// Moves to the first line that starts at or after `offset`. Gives up after more than a line's
/// limit, which the rank before will report.
void seek_line(TextWindow& window, int64_t offset) {
  window.seek(offset - 1);
  while (true) {
    const bool gives_up = std::ssize(window.text()) > 2 * max_line_bytes;
    const size_t start = next_line_start(window.text(), window.is_last() || gives_up, 0);
    if (start != std::string_view::npos) return window.consume(start);
    window.extend();
  }
}

}  // namespace

void read_part(std::unique_ptr<ByteSource> source, const FilePart& part, const ReadOptions& options,
               ParsedRows& rows, PartOutcome& outcome,
               const std::function<void(int64_t)>& on_progress) {
  TextWindow window(decoded(std::move(source), options.encoding), 2 * options.grain_bytes);
  // The middle of a block does not show its item.
  const bool can_seek = window.source().can_seek() && options.layout != Layout::blocks;
  const auto turns = turns_of(part);
  if (!can_seek && turns.none()) return;
  outcome.dialect = detect_dialect(window, options);

  int64_t line = outcome.dialect.data_line;
  if (can_seek && part.bytes.begin > outcome.dialect.data_offset) {
    if (part.known_start) {
      window.seek(*part.known_start);
    } else {
      seek_line(window, part.bytes.begin);
    }
    outcome.start = window.offset();
    line = 0;
  }

  RowParser parser(window, line, outcome.dialect, options, rows);
  rows.place = {static_cast<uint32_t>(part.file_index), 0};
  if (can_seek) {
    while (window.offset() < part.bytes.end && !parser.at_end()) {
      parser.read_until(std::min(part.bytes.end, window.offset() + 64 * options.grain_bytes));
      on_progress(std::min(window.offset(), part.bytes.end) - part.bytes.begin);
    }
  } else {
    for (int64_t block = 0; !parser.at_end(); ++block) {
      const int64_t end = (block + 1) * options.grain_bytes;
      if (turns[block % turns_in_round]) {
        rows.place.block = static_cast<uint32_t>(block);
        parser.read_until(end);
      } else {
        parser.skip_until(end);
      }
    }
    on_progress(part.bytes.size());
  }
  outcome.stop = window.offset();
  outcome.stop_line = parser.line();
}

}  // namespace ratesynth::input
