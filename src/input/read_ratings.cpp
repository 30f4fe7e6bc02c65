#include "ratesynth/input/read_ratings.hpp"

#include <fmt/format.h>

#include <array>

#include "input/encoding.hpp"
#include "input/file_shares.hpp"
#include "input/numbers.hpp"
#include "input/user_rows.hpp"
#include "ratesynth/core/errors.hpp"

namespace ratesynth::input {
namespace {

void check_options(const ReadOptions& options) {
  const size_t columns = options.columns.size();
  const std::string choice = option("columns");
  const std::string matrix = option("layout", "matrix");
  const std::string adjacency = option("layout", "adjacency");
  if (options.layout == Layout::triples && (columns == 1 || columns > 3)) {
    throw UsageError(choice + " takes USER,ITEM or USER,ITEM,RATING, as names or positions from 1");
  }
  if (options.layout == Layout::matrix && columns > 1) {
    throw UsageError(fmt::format("with {}, {} takes only the column of user ids", matrix, choice));
  }
  if (options.layout != Layout::matrix && options.skip_columns) {
    throw UsageError(option("skip_columns") + " needs " + matrix + "; otherwise choose with " +
                     choice);
  }
  if (options.layout == Layout::adjacency && columns > 0) {
    throw UsageError(adjacency + " has no columns to choose with " + choice);
  }
  if (options.layout == Layout::adjacency && (options.needs_ratings() || options.missing)) {
    throw UsageError(fmt::format("{} has no ratings for {}, {} or {}", adjacency,
                                 option("threshold"), option("keep_ratings"), option("missing")));
  }
  if (options.separator.find_first_of("\"\r\n0123456789") != std::string::npos) {
    throw UsageError(option("separator") + " cannot hold a quote, a digit or a line end");
  }
  if (!options.encoding.empty()) check_encoding_name(options.encoding);
}

/// Collective. Renumbers the items without those that no rank's rows hold.
Vocabulary drop_unused_items(Collective& ranks, Interactions& rows, const Vocabulary& ids) {
  std::vector<uint8_t> is_used_here(ids.size());
  for (const int32_t item : rows.items) is_used_here[item] = 1;
  std::vector<int64_t> is_used(is_used_here.begin(), is_used_here.end());
  ranks.allreduce(is_used, Reduction::max);
  Vocabulary used;
  std::vector<int32_t> numbers(ids.size());
  for (int64_t item = 0; item < ids.size(); ++item) {
    numbers[item] = static_cast<int32_t>(used.size());
    if (is_used[item] != 0) used.push_back(ids[item]);
  }
  if (used.size() < ids.size()) {
    for (int32_t& item : rows.items) item = numbers[item];
  }
  return used;
}

/// Collective. `name` is what errors call the input.
ReadResult build_reference(Collective& ranks, ParsedRows& parsed, const ReadOptions& options,
                           const std::string& name) {
  ReadSummary summary;
  summary.unrated = parsed.unrated;
  summary.histogram = parsed.tally.histogram(ranks);
  auto [rows, item_ids] = gather_user_rows(ranks, parsed, options.keep_ratings, summary);

  const std::array counts{&summary.rows, &summary.unrated, &summary.repeats, &summary.dropped_pairs,
                          &summary.dropped_users};
  std::array<int64_t, counts.size()> totals{};
  for (size_t at = 0; at < counts.size(); ++at) totals[at] = *counts[at];
  ranks.allreduce(totals, Reduction::sum);
  for (size_t at = 0; at < counts.size(); ++at) *counts[at] = totals[at];

  if (summary.rows == 0) throw Error(fmt::format("{}: there are no interactions to read", name));
  if (summary.rows == summary.repeats + summary.dropped_pairs) {
    throw Error(fmt::format(
        "{}: no rating is above the threshold of {}, as the highest is {}; lower {}", name,
        options.threshold.value_or(0), summary.histogram.back().highest, option("threshold")));
  }
  if (summary.dropped_pairs > 0) {
    const int64_t read_items = item_ids.size();
    item_ids = drop_unused_items(ranks, rows, item_ids);
    summary.dropped_items = read_items - item_ids.size();
  }
  ReadResult result{make_reference(ranks, std::move(rows), std::move(item_ids)), summary};
  result.reference.threshold = options.threshold;
  return result;
}

}  // namespace

ReadResult read_ratings(Collective& ranks, const std::vector<std::filesystem::path>& files,
                        const ReadOptions& options, Log& log) {
  if (files.empty()) throw UsageError("name the ratings file to read");
  check_options(options);
  ParsedShare share = parse_share(ranks, files, options, log);
  const std::string others =
      files.size() > 1 ? fmt::format(" and {} more", files.size() - 1) : std::string();
  ReadResult result = build_reference(ranks, share.rows, options, files[0].string() + others);
  result.summary.form = share.form;
  if (files.size() > 1) result.summary.form += fmt::format(" (first of {} files)", files.size());
  return result;
}

ReadResult adopt_rows(Collective& ranks, const NumberedRows& source, const ReadOptions& options) {
  // These ratings are floats already, so the threshold must be rounded as they were.
  ReadOptions rounded = options;
  if (options.threshold) rounded.threshold = static_cast<float>(*options.threshold);
  ParsedRows parsed(rounded);
  agree(ranks, [&] {
    constexpr uint32_t unseen = ~0U;
    std::vector<uint32_t> item_codes;
    int64_t user_number = source.first_user;
    source.read([&](const Interactions& rows) {
      for (int64_t user = 0; user < rows.users(); ++user) {
        const uint32_t user_code = parsed.users.code_of(std::to_string(user_number++));
        for (int64_t at = rows.offsets[user]; at < rows.offsets[user + 1]; ++at) {
          const auto item = static_cast<size_t>(rows.items[at]);
          if (item >= item_codes.size()) item_codes.resize(item + 1, unseen);
          uint32_t& code = item_codes[item];
          if (code == unseen) code = parsed.items.code_of(source.item_id(rows.items[at]));
          if (rows.values.empty()) {
            parsed.add(user_code, code);
          } else {
            parsed.add(user_code, code, rows.values[at]);
          }
        }
      }
    });
  });
  ReadResult result = build_reference(ranks, parsed, options, source.name);
  result.summary.form = source.name + ": a generated dataset";
  return result;
}

}  // namespace ratesynth::input
