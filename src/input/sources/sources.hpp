#pragma once

#include "input/columns/converter.hpp"

namespace ratesynth::input {

/// The size given to a pipe. Only rank 0 is sure to have it open.
constexpr int64_t pipe_bytes = 0;
constexpr int64_t unset = -1;

int64_t bytes_of(const std::vector<InputFile>& files);
/// The columns that the folders above a part give it.
std::vector<Constant> partitions_of(const InputFile& file);

/// One rank's part of one file, and what reading it has shown so far, even if that throws.
///
/// In a plain file it is the rows that start within `bytes`. A file that must be read from its
/// start is read by each rank that has a part of it; they take turns at its blocks, in proportion
/// to `bytes`. A typed table's row groups are spread over the file's bytes by their rows.
struct FilePart {
  uint32_t file_index = 0;
  int64_t file_bytes = 1;
  Range bytes = {0, 1};
  /// Where a part inside a plain file starts; its lines count from 0 there. Unless that is set
  /// beforehand it is taken to be the first line, which is wrong only inside a quoted field.
  int64_t start = unset;
  /// The offset and line of the first row after the part, once all of it is read.
  int64_t stop = unset;
  int64_t stop_line = 0;
  Dialect dialect = {};
  /// Takes the part's bytes done.
  std::function<void(int64_t)> on_progress = [](int64_t) {};
};

// The sources. Each works out the part's dialect, and offers its rows to a `Converter`.
void read_text_part(std::unique_ptr<ByteSource> source, FilePart& part, const ReadOptions& options,
                    ParsedRows& rows);
/// A `LineError` counts rows.
void read_table_part(ColumnTable& table, FilePart& part, const ReadOptions& options,
                     ParsedRows& rows);

/// Collective. Lays the files end to end and reads an even share of their bytes on each rank.
ParsedRows read_share(Collective& ranks, const std::vector<InputFile>& files,
                      const ReadOptions& options, Log& log);

/// The fast path for text: rows of ASCII with the usual number of fields and no padding, as
/// batches. It reports no fault, and stops at any row that it or the converter is unsure of.
///
/// Vector code lists a block's stops: its separators, quotes and line ends. Rows with the same
/// sequence of stops form a batch.
class SimpleRows {
 public:
  SimpleRows(const Dialect& dialect, Converter& converter);
  /// Consumes rows that end before the offset `end`, and returns their number.
  int64_t read(TextWindow& window, int64_t end);

 private:
  /// Reads whole rows of a block, and says whether it left only for want of more text.
  bool read_block(TextWindow& window, size_t size, int64_t& rows);
  /// Takes the shape of the row whose first stop is `stops[0]`, if that row is simple.
  bool learn_shape(const char* text, const uint32_t* stops);
  /// How many rows, from the first, have that shape and are no comment or header.
  size_t match_shape(const char* text, const uint32_t* stops, size_t count) const;

  const Dialect& dialect_;
  Converter& converter_;
  std::vector<size_t> columns_;
  std::vector<Cells> batch_;
  Buffer<uint32_t> stops_;
  /// After an attempt in vain, as every one is in a padded file.
  int rows_to_pass_ = 0;
  // The shape: a row's stops, those that must follow the one before at once, as LF follows CR, and
  // the one that ends each field.
  std::vector<char> letters_;
  std::vector<size_t> glued_;
  std::vector<size_t> field_ends_;
};

}  // namespace ratesynth::input
