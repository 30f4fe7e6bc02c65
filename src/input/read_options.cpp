#include <fmt/format.h>

#include "input/encoding.hpp"
#include "input/reading_steps.hpp"
#include "input/times.hpp"
#include "ratesynth/core/errors.hpp"

namespace ratesynth::input {
namespace {

void check_time_options(const ReadOptions& options) {
  const Timeline& timeline = options.timeline;
  if (!timeline.order && !(options.time_column.empty() && options.time_format.empty())) {
    throw UsageError(option(options.time_column.empty() ? "time_format" : "time_column") +
                     " needs " + option("keep_times") + " or " + option("keep_order"));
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

}  // namespace

std::string order_option(const Timeline& timeline) {
  return option(timeline.times ? "keep_times" : timeline.repeats ? "keep_repeats" : "keep_order");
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
  if (columns > 0 && (options.layout == Layout::adjacency || options.layout == Layout::blocks)) {
    throw UsageError(fmt::format(
        "{} has no columns to choose with {}",
        options.layout == Layout::blocks ? option("layout", "blocks") : adjacency, choice));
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

}  // namespace ratesynth::input
