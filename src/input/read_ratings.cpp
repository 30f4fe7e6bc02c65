#include "ratesynth/input/read_ratings.hpp"

#include <fmt/format.h>

#include <array>

#include <algorithm>
#include <functional>
#include <limits>
#include "input/encoding.hpp"
#include "input/file_shares.hpp"
#include "input/numbers.hpp"
#include "input/times.hpp"
#include "input/user_rows.hpp"
#include "ratesynth/core/errors.hpp"

namespace ratesynth::input {
namespace {

/// The option that asked for a timeline with order, for a message.
std::string order_option(const Timeline& timeline) {
  return option(timeline.times ? "keep_times" : timeline.repeats ? "keep_repeats" : "keep_order");
}

void check_time_options(const ReadOptions& options) {
  const Timeline& timeline = options.timeline;
  if (!timeline.times && !(options.time_column.empty() && options.time_format.empty())) {
    throw UsageError(option(options.time_column.empty() ? "time_format" : "time_column") +
                     " needs " + option("keep_times"));
  }
  if (options.layout == Layout::matrix && timeline.order) {
    throw UsageError(
        fmt::format("{} has no order for {}", option("layout", "matrix"), order_option(timeline)));
  }
  if (options.layout == Layout::adjacency && timeline.times) {
    throw UsageError(fmt::format("{} has no times for {}; {} keeps the order of each row",
                                 option("layout", "adjacency"), option("keep_times"),
                                 option("keep_order")));
  }
  if (!options.time_format.empty()) const TimeFormat trial(options.time_format);
}

void check_options(const ReadOptions& options) {
  check_time_options(options);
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
void drop_unused_items(Collective& ranks, UserRows& users) {
  auto& [rows, events, ids] = users;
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
    for (int32_t& item : events.items) item = numbers[item];
  }
  ids = std::move(used);
}

/// Collective.
void find_time_span(Collective& ranks, const Events& events, ReadSummary& summary) {
  int64_t earliest = std::numeric_limits<int64_t>::max();
  int64_t latest = std::numeric_limits<int64_t>::min();
  for (int64_t user = 0; user < events.users(); ++user) {
    earliest = std::min(earliest, events.times_of(user).front());
    latest = std::max(latest, events.times_of(user).back());
  }
  summary.earliest = reduce(ranks, earliest, Reduction::min);
  summary.latest = reduce(ranks, latest, Reduction::max);
}

/// Adds a dataset's users, block by block.
class NumberedRowAdder {
 public:
  NumberedRowAdder(const NumberedRows& source, const Timeline& timeline, ParsedRows& parsed)
      : source_(source), timeline_(timeline), parsed_(parsed), user_number_(source.first_user) {}

  /// `Block` is `Interactions` or `Events`.
  template <class Block>
  void operator()(const Block& block) {
    for (int64_t user = 0; user < block.users(); ++user) {
      const uint32_t user_code = parsed_.users.code_of(std::to_string(user_number_++));
      for (int64_t at = block.offsets[user]; at < block.offsets[user + 1]; ++at) {
        std::optional<double> rating;
        if (!block.values.empty()) rating = block.values[at];
        parsed_.add(user_code, item_code(block.items[at]), rating, time_at(block, at));
      }
    }
  }

 private:
  uint32_t item_code(int32_t item) {
    constexpr uint32_t unseen = ~0U;
    if (item >= std::ssize(item_codes_)) item_codes_.resize(size_t{1} + item, unseen);
    uint32_t& code = item_codes_[item];
    if (code == unseen) code = parsed_.items.code_of(source_.item_id(item));
    return code;
  }
  static int64_t time_at(const Interactions&, int64_t) { return 0; }
  int64_t time_at(const Events& events, int64_t at) const {
    if (!timeline_.times) return 0;
    if (events.times.empty()) {
      throw Error(fmt::format("{}: {} needs times, but this dataset has none", source_.name,
                              option("keep_times")));
    }
    const int64_t time = time_from_count(events.times[at], second_ns);
    if (time == no_time) throw Error(source_.name + ": a time lies outside the years 1678 to 2261");
    return time;
  }

  const NumberedRows& source_;
  Timeline timeline_;
  ParsedRows& parsed_;
  int64_t user_number_;
  std::vector<uint32_t> item_codes_;
};

/// Collective. `name` is what errors call the input.
ReadResult build_reference(Collective& ranks, ParsedRows& parsed, const ReadOptions& options,
                           const std::string& name) {
  ReadSummary summary;
  summary.unrated = parsed.unrated;
  summary.histogram = parsed.tally.histogram(ranks);
  UserRows users = gather_user_rows(ranks, parsed, options, summary);

  const std::array counts{&summary.rows,          &summary.unrated,       &summary.repeats,
                          &summary.dropped_pairs, &summary.dropped_users, &summary.events};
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
    const int64_t read_items = users.item_ids.size();
    drop_unused_items(ranks, users);
    summary.dropped_items = read_items - users.item_ids.size();
  }
  if (options.timeline.times) find_time_span(ranks, users.events, summary);
  ReadResult result{make_reference(ranks, std::move(users.rows), std::move(users.item_ids)),
                    summary};
  result.reference.events = std::move(users.events);
  result.reference.timeline = options.timeline;
  result.reference.threshold = options.threshold;
  return result;
}

}  // namespace

Timeline timeline_of(bool keep_times, bool keep_order, bool keep_repeats) {
  if (keep_times && keep_order) {
    throw UsageError(fmt::format("choose {} for the order of the times, or {} for that of the rows",
                                 option("keep_times"), option("keep_order")));
  }
  return {keep_times || keep_order || keep_repeats, keep_times, keep_repeats};
}

ReadResult read_ratings(Collective& ranks, const std::vector<std::filesystem::path>& files,
                        const ReadOptions& options, Log& log) {
  if (files.empty()) throw UsageError("name the ratings file to read");
  check_options(options);
  ParsedShare share = parse_share(ranks, files, options, log);
  const std::string others =
      files.size() > 1 ? fmt::format(" and {} more", files.size() - 1) : std::string();
  ReadResult result = build_reference(ranks, share.rows, options, files[0].string() + others);
  result.summary.first_file = share.first_file;
  if (files.size() > 1) {
    result.summary.first_file.form += fmt::format(" (first of {} files)", files.size());
  }
  return result;
}

ReadResult adopt_rows(Collective& ranks, const NumberedRows& source, const ReadOptions& options) {
  // These ratings are floats already, so the threshold must be rounded as they were.
  ReadOptions rounded = options;
  if (options.threshold) rounded.threshold = static_cast<float>(*options.threshold);
  ParsedRows parsed(rounded);
  agree(ranks, [&] {
    NumberedRowAdder add(source, options.timeline, parsed);
    if (!options.timeline.order) return source.read(std::ref(add));
    if (!source.read_events) {
      throw Error(fmt::format("{}: {} needs events in order, but this dataset has none",
                              source.name, order_option(options.timeline)));
    }
    source.read_events(std::ref(add));
  });
  ReadResult result = build_reference(ranks, parsed, options, source.name);
  result.summary.first_file.form = source.name + ": a generated dataset";
  return result;
}

}  // namespace ratesynth::input
