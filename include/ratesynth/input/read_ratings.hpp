#pragma once

#include <array>
#include <filesystem>

#include "ratesynth/core/column_table.hpp"
#include "ratesynth/core/log.hpp"
#include "ratesynth/core/options.hpp"
#include "ratesynth/core/reference.hpp"

namespace ratesynth::input {

constexpr int64_t max_line_bytes = 16'000'000;
constexpr int64_t max_id_bytes = 1000;

enum class Layout { triples, adjacency, matrix, blocks };

/// What a file's rows are about.
enum class Subject { log, item_list, user_table, item_table };

/// A column of categories, numbers or sets. Without a kind, its cells decide.
struct KeptColumn {
  /// In options it may be a position from 1.
  std::string name;
  std::optional<Kind> kind = {};
};

/// Whatever is left unset is worked out from the start of each file.
struct ReadOptions {
  Layout layout = Layout::triples;
  /// Keeps only ratings strictly above this.
  std::optional<double> threshold = {};
  bool keep_ratings = false;
  /// The order is that of the times, kept or not, and else that of the rows.
  Timeline timeline = {};
  /// These need order. Of a table, all columns are kept.
  std::vector<KeptColumn> keep_columns = {};

  /// A single space stands for any run of spaces and tabs.
  std::string separator = {};
  std::optional<bool> header = {};
  /// The user, item and perhaps rating columns, each a name or a position from 1. For a matrix,
  /// the user column alone.
  std::vector<std::string> columns = {};
  /// A name, a position from 1, or "none" for the order of the rows.
  std::string time_column = {};
  /// A unit such as "milliseconds", or a pattern such as "%d/%m/%Y".
  std::string time_format = {};
  /// '.' or ','. The other one then groups thousands.
  std::optional<char> decimal_mark = {};
  /// The rating that means "not rated".
  std::optional<std::string> missing = {};
  /// These leave out a row where such a cell is empty, NULL or the like, which would be an error.
  bool skip_missing_ids = false;
  bool skip_missing_times = false;
  /// The columns of a matrix before its first item.
  std::optional<int64_t> skip_columns = {};
  /// An iconv name; empty for UTF-8.
  std::string encoding = {};
  /// The file to read in each archive.
  std::string member = {};

  Subject subject = Subject::log;
  /// What the log calls a table's ids.
  std::string id_name = {};
  /// The least text worth giving to a rank. It never changes the result.
  int64_t grain_bytes = 1 << 16;

  bool is_table() const { return subject >= Subject::user_table; }
  bool needs_ratings() const { return threshold || keep_ratings; }
  // The options that ask for ratings and for order, for a message.
  std::string rating_option() const { return option(threshold ? "threshold" : "keep_ratings"); }
  std::string order_option() const {
    if (!timeline.times && !keep_columns.empty()) return option("keep_columns");
    return option(timeline.times ? "keep_times" : timeline.repeats ? "keep_repeats" : "keep_order");
  }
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
  /// The other columns that are not kept.
  std::string unused_columns = {};
  std::string user_name = {};
  std::string item_name = {};

  bool operator==(const Description&) const = default;
};

/// Why a line, a row, or an entry of a list or a matrix was not used.
enum class Skipped { unrated, missing_id, missing_time, empty_list, title, comment, blank, header };

/// What was understood. The same on every rank and at any rank count.
struct ReadSummary {
  Description first_file;
  /// Pairs of a user and an item, repeats included.
  int64_t rows = 0;
  /// By `Skipped`.
  std::array<int64_t, 8> skipped = {};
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
  /// Of a table's cells.
  std::vector<std::string> warnings;

  int64_t count_of(Skipped reason) const { return skipped[static_cast<int>(reason)]; }
  bool operator==(const ReadSummary&) const = default;
};

struct ReadResult {
  Reference reference;
  ReadSummary summary;
  /// Of this rank's users.
  Vocabulary user_ids;
};

/// Collective. Reads files, and folders of part files, as one reference with about as many rows on
/// each rank. Every rank throws the same `Error`, "file:line: cause", for the first fault in them.
ReadResult read_ratings(Collective& ranks, const std::vector<std::filesystem::path>& paths,
                        const ReadOptions& options, Log& log);

struct InputFile {
  std::string path;
  int64_t bytes = 0;
  /// For one of a folder's parts, any of which may hold no rows, the length of the folder's path.
  int64_t folder_length = 0;
  uint64_t hash = 0;
};
/// Collective. The files that `paths` name, with each folder's parts in its place. Throws unless
/// all ranks see the same, as far as their sizes and samples of their bytes show.
std::vector<InputFile> list_files(Collective& ranks,
                                  const std::vector<std::filesystem::path>& paths);

struct NamedColumn {
  std::string name;
  Column column;
};

/// Collective. What `read_ratings` would make of a file with the rows of each rank's `table` in
/// turn. Errors read "name:row: cause", with each rank's rows counted from 1.
ReadResult read_table(Collective& ranks, const std::string& name, ColumnTable& table,
                      const ReadOptions& options);
/// The same for columns in memory, such as a data frame's. Only rank 0's are read.
ReadResult read_columns(Collective& ranks, const std::string& name,
                        const std::vector<NamedColumn>& columns, const ReadOptions& options);

/// A file or a folder of parts with a row for each user, or for each item.
struct AttributeTable {
  std::filesystem::path path;
  /// If set, rank 0's columns take the place of the file, and the path only names them.
  const std::vector<NamedColumn>* columns = nullptr;
};
/// Collective. Gives its attributes to the users or the items of a log that was read with
/// `options`. Those that it lacks have missing ones.
void read_attributes(Collective& ranks, const AttributeTable& table, Subject subject,
                     const ReadOptions& options, ReadResult& result, Log& log);

/// Collective. The distinct ids in a file with one on each line, or in a table's column of items:
/// the one named so, or `id`, or else the first.
Vocabulary read_ids(Collective& ranks, const std::filesystem::path& path);

/// Tells the user what was understood, and warns of what looks like a mistake.
void report(const ReadResult& result, const ReadOptions& options, Log& log);

}  // namespace ratesynth::input
