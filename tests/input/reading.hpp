#pragma once

#include <archive.h>
#include <archive_entry.h>
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <fstream>
#include <string>
#include <vector>

#include <algorithm>
#include <set>
#include "ratesynth/core/errors.hpp"
#include "ratesynth/input/read_ratings.hpp"
#include "support/fixtures.hpp"
#include "support/thread_ranks.hpp"

namespace ratesynth::input {

using testing::AllOf;
using testing::HasSubstr;
using Paths = std::vector<std::filesystem::path>;

/// All that a job read, gathered from its ranks.
struct Reading {
  /// Each user's items in order, as in "21=4 22=5 | 21=3", or else the error. With a timeline they
  /// are the events, as in "22=5@100 21=4@160".
  std::string users;
  ReadSummary summary;

  bool operator==(const Reading&) const = default;
};

inline void expect_rows_to_be_the_sets_of_events(const Reference& reference) {
  ASSERT_EQ(reference.events.users(), reference.rows.users());
  for (int64_t user = 0; user < reference.rows.users(); ++user) {
    const auto items = reference.events.items_of(user);
    EXPECT_TRUE(std::ranges::equal(std::set(items.begin(), items.end()), reference.rows.row(user)));
  }
}

inline std::string spelled_out(const Reference& reference) {
  std::string text;
  const auto spell = [&](const auto& rows) {
    for (int64_t user = 0; user < rows.users(); ++user) {
      if (reference.first_user + user > 0) text += " |";
      for (int64_t at = rows.offsets[user]; at < rows.offsets[user + 1]; ++at) {
        text += fmt::format(" {}", reference.item_ids[rows.items[at]]);
        if (reference.schema.has(rating_column)) text += fmt::format("={}", rows.ratings()[at]);
        if (reference.schema.has(time_column))
          text += fmt::format("@{}", reference.events.times()[at]);
      }
    }
  };
  if (reference.schema.order) {
    expect_rows_to_be_the_sets_of_events(reference);
    spell(reference.events);
  } else {
    spell(reference.rows);
  }
  return text;
}

inline Reading read_on_ranks(int rank_count, const Paths& files, const ReadOptions& options) {
  return test::result_on_ranks(rank_count, [&](Collective& ranks) -> Reading {
    try {
      Log silent;
      const ReadResult result = read_ratings(ranks, files, options, silent);
      const auto text = gather_all(ranks, spelled_out(result.reference)).values;
      return {{text.begin() + 1, text.end()}, result.summary};
    } catch (const Error& error) {
      return {spell_options(error.what(), as_flag), {}};
    }
  });
}

/// Reads on one rank, and expects the same of several ranks that get a few bytes each.
inline Reading read_files(const Paths& files, ReadOptions options = {}) {
  Reading alone = read_on_ranks(1, files, options);
  options.grain_bytes = 3;
  for (const int rank_count : {2, 5}) {
    const Reading shared = read_on_ranks(rank_count, files, options);
    EXPECT_EQ(shared.users, alone.users) << rank_count << " ranks";
    EXPECT_EQ(shared.summary, alone.summary) << rank_count << " ranks";
  }
  return alone;
}

inline std::filesystem::path written(const std::filesystem::path& path, std::string_view bytes) {
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

using Members = std::vector<std::pair<std::string, std::string>>;

inline std::filesystem::path packed(const std::filesystem::path& path, int format, int filter,
                                    const Members& members) {
  archive* writer = archive_write_new();
  archive_write_set_format(writer, format);
  archive_write_add_filter(writer, filter);
  archive_write_open_filename(writer, path.c_str());
  for (const auto& [name, bytes] : members) {
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, name.c_str());
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_size(entry, std::ssize(bytes));
    archive_write_header(writer, entry);
    archive_write_data(writer, bytes.data(), bytes.size());
    archive_entry_free(entry);
  }
  archive_write_free(writer);
  return path;
}

inline Reading read_text(std::string_view text, const ReadOptions& options = {}) {
  const test::ScratchFolder folder;
  return read_files({written(folder / "ratings.txt", text)}, options);
}

/// `Reading::users`, with ratings.
inline std::string rated(std::string_view text, ReadOptions options = {}) {
  options.keep_ratings = true;
  return read_text(text, options).users;
}

/// `Reading::users`, without ratings.
inline std::string paired(std::string_view text, const ReadOptions& options = {}) {
  return read_text(text, options).users;
}

}  // namespace ratesynth::input
