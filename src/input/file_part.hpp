#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "input/byte_source.hpp"
#include "input/dialect.hpp"
#include "input/parsed_rows.hpp"
#include "ratesynth/core/range.hpp"

namespace ratesynth::input {

/// One rank's part of one file.
///
/// In a plain file it is the rows that start within `bytes`. A file that must be read from its
/// start is read by each rank that has a part of it; they take turns at its blocks, in
/// proportion to `bytes`.
struct FilePart {
  size_t file_index = 0;
  int64_t file_bytes = 0;
  Range bytes;
  /// Where the first row starts, once the rank before has said. Until then it is taken to be the
  /// first line, which is wrong only inside a quoted field.
  std::optional<int64_t> known_start;
};

/// What is known of a part so far. It stays meaningful when reading throws.
struct PartOutcome {
  Dialect dialect;
  /// Set when reading began inside the file. Lines then count from 0 at this offset.
  std::optional<int64_t> start;
  /// The offset and line of the first row after the part; set once all of it is read.
  std::optional<int64_t> stop;
  int64_t stop_line = 0;
};

/// Adds the part's rows to `rows`, calling `on_progress` with the bytes of it done.
void read_part(std::unique_ptr<ByteSource> source, const FilePart& part, const ReadOptions& options,
               ParsedRows& rows, PartOutcome& outcome,
               const std::function<void(int64_t)>& on_progress);

}  // namespace ratesynth::input
