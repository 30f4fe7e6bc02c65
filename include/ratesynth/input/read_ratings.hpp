#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ratesynth/core/collective.hpp"
#include "ratesynth/core/column_table.hpp"
#include "ratesynth/core/log.hpp"
#include "ratesynth/core/options.hpp"
#include "ratesynth/core/reference.hpp"

namespace ratesynth::input {

constexpr int64_t max_line_bytes = 16'000'000;
constexpr int64_t max_id_bytes = 1000;

enum class Layout { triples, adjacency, matrix, blocks };

/// Whatever is left unset is worked out from the start of each file.
struct ReadOptions {
  Layout layout = Layout::triples;
  /// Keeps only ratings strictly above this.
  std::optional<double> threshold = {};
  bool keep_ratings = false;
  /// The order is that of the times, kept or not, and else that of the rows.
  Timeline timeline = {};

  /// A single space stands for any run of spaces and tabs.
  std::string separator = {};
  std::optional<bool> header = {};
  /// The user, item and perhaps rating columns, each a name or a position from 1. For a matrix,
  /// the user column alone.
  std::vector<std::string> columns = {};
  /// A name, a position from 1, or "none" for the order of the rows.
  std::string time_column = {};
  /// "seconds", "milliseconds", "microseconds", "nanoseconds", "spreadsheet" (days since 1899), or
  /// a pattern such as "%d/%m/%Y".
  std::string time_format = {};
  /// '.' or ','. The other one then groups thousands.
  std::optional<char> decimal_mark = {};
  /// The rating that means "not rated".
  std::optional<std::string> missing = {};
  /// Leaves out a row whose user or item is empty, NULL or the like, where it would be an error.
  bool skip_missing_ids = false;
  /// The columns of a matrix before its first item.
  std::optional<int64_t> skip_columns = {};
  /// An iconv name; empty for UTF-8.
  std::string encoding = {};
  /// The file to read in each archive.
  std::string member = {};

  /// The least text worth giving to a rank. It never changes the result.
  int64_t grain_bytes = 1 << 16;

  bool needs_ratings() const { return threshold || keep_ratings; }
  /// The option that does, for a message.
  std::string rating_option() const { return option(threshold ? "threshold" : "keep_ratings"); }
};

struct RatingBin {
  float lowest = 0;
  float highest = 0;
  int64_t count = 0;

  bool operator==(const RatingBin&) const = default;
};

/// How a file was understood, in words.
struct Description {
  /// Its separator, header and columns.
  std::string form;
  /// Its first user, item, rating and time.
  std::string example;
  /// A column of times that are not kept, if there is one. They may still give the order.
  std::string unused_times;

  bool operator==(const Description&) const = default;
};

/// What was understood. The same on every rank and at any rank count.
struct ReadSummary {
  Description first_file;
  /// Pairs of a user and an item, repeats included.
  int64_t rows = 0;
  /// Rows or cells passed over because they hold no rating.
  int64_t unrated = 0;
  /// Rows or list entries passed over because an id is missing.
  int64_t missing_ids = 0;
  /// Ids such as NULL that were kept, as the ids around them are words too.
  int64_t null_like_ids = 0;
  /// Rows beyond the first of their pair.
  int64_t repeats = 0;
  /// Distinct pairs that the threshold removed, and the users and items left with none.
  int64_t dropped_pairs = 0;
  int64_t dropped_users = 0;
  int64_t dropped_items = 0;
  /// With order, the events kept; with times, the first and last of them in Unix seconds.
  int64_t events = 0;
  int64_t earliest = 0;
  int64_t latest = 0;
  /// The ratings of all `rows` in a few rising bins; empty without a rating column.
  std::vector<RatingBin> histogram;

  bool operator==(const ReadSummary&) const = default;
};

struct ReadResult {
  Reference reference;
  ReadSummary summary;
};

/// Collective. Reads files, and folders of part files, as one reference with about as many rows on
/// each rank. Every rank throws the same `Error`, "file:line: cause", for the first fault in them.
ReadResult read_ratings(Collective& ranks, const std::vector<std::filesystem::path>& paths,
                        const ReadOptions& options, Log& log);

/// Collective. Throws unless all ranks see the same files under these names, as far as their sizes
/// and samples of their bytes show. `read_ratings` does this itself.
void check_same_files(Collective& ranks, const std::vector<std::filesystem::path>& paths);

struct NamedColumn {
  std::string name;
  Column column;
};

/// Collective. What `read_ratings` would make of the same table in a file, such as a data frame's
/// columns. Only rank 0's are read. Errors read "name:row: cause", with rows counted from 1.
ReadResult read_columns(Collective& ranks, const std::string& name,
                        const std::vector<NamedColumn>& columns, const ReadOptions& options);

/// One rank's share of a dataset whose users and items are already numbered.
struct NumberedRows {
  /// What messages call the dataset.
  std::string name;
  int64_t first_user = 0;
  /// Passes the share's users to its argument, in order, a block at a time.
  std::function<void(const std::function<void(const Interactions&)>&)> read;
  std::function<std::string(int32_t)> item_id;
  /// Like `read`, and used in its place for a timeline with order. Unset if there are no events.
  std::function<void(const std::function<void(const Events&)>&)> read_events = {};
};

/// Collective. What `read_ratings` would make of the same rows as text. Of the options, only
/// `threshold`, `keep_ratings` and `timeline` apply. The first two need rows with ratings.
ReadResult adopt_rows(Collective& ranks, const NumberedRows& source, const ReadOptions& options);

/// Tells the user what was understood, and warns of what looks like a mistake.
void report(const ReadResult& result, const ReadOptions& options, Log& log);

}  // namespace ratesynth::input
