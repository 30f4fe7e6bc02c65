#include <fmt/format.h>

#include <cctype>
#include <charconv>
#include "ratesynth/flags/flags.hpp"

namespace ratesynth::flags {
namespace {

/// The positive number that starts `text`, and what follows it in lower case. 0 if there is none.
std::pair<double, std::string> number_and_unit(const std::string& text) {
  const size_t end = std::min(text.find_first_not_of("0123456789."), text.size());
  std::string unit;
  for (const unsigned char letter : text.substr(end)) {
    if (letter != ' ') unit += static_cast<char>(std::tolower(letter));
  }
  double number = 0;
  const bool is_whole =
      std::from_chars(text.data(), text.data() + end, number).ptr == text.data() + end;
  return {is_whole ? number : 0, unit};
}

double parse_bytes(const std::string& text) {
  const auto [number, unit] = number_and_unit(text);
  if (number > 0 && unit.empty()) return number;
  double decimal = number;
  double binary = number;
  for (const std::string prefix : {"k", "m", "g", "t", "p"}) {
    decimal *= 1000;
    binary *= 1024;
    if (number > 0 && (unit == prefix || unit == prefix + "b")) return decimal;
    if (number > 0 && unit == prefix + "ib") return binary;
  }
  throw UsageError(
      fmt::format("{} takes bytes such as 500MB, 2TB or 64GiB, not '{}'", option("size"), text));
}

void set_size(const Arguments& arguments, pipeline::DatasetRequest& request) {
  if (arguments.has("users") && arguments.has("size")) {
    throw UsageError(fmt::format("give {} or {}, not both", option("users"), option("size")));
  }
  store::DatasetPlan& plan = request.target.plan;
  if (const auto size = arguments.text("size")) {
    request.bytes = parse_bytes(*size);
  } else if (const auto users = arguments.text("users"); !users) {
    throw UsageError(fmt::format("{} is required, or else {}", option("users"), option("size")));
  } else if (const auto [factor, unit] = number_and_unit(*users); factor > 0 && unit == "x") {
    request.users_factor = factor;
  } else {
    plan.users = parse_count("users", *users, 1, pipeline::most_users);
  }
  request.has_implied_items = arguments.text("items") == "auto";
  if (request.has_implied_items) return;
  plan.grown_items = static_cast<int32_t>(arguments.count("items", 1, int32_limit).value_or(0));
}

}  // namespace

FlagGroup dataset_flags() {
  std::string formats;
  for (const store::Format* format : store::formats()) {
    formats += formats.empty() ? fmt::format("{} (the default)", format->name)
                               : fmt::format(", {}", format->name);
  }
  return {
      "Dataset",
      {{"users", "N",
        "how many users to make; takes K, M, B and T, as in 250M; 10x is ten for each real user"},
       {"size", "BYTES", "make as many users as fill this much, such as 2TB"},
       {"items", "N|auto", "add rare new items, up to N in all or as the reference implies"},
       {"out", "DIR",
        "the dataset's folder; the same command resumes an unfinished one. With -, stream text "
        "(csv by default) to standard output"},
       seed_flag(),
       {"format", "NAME", formats},
       {"from", "TIME",
        "the start of the events' period, a date or Unix seconds; weekdays stay in place"},
       {"to", "TIME",
        "its end, which is left out; a period longer than the log's gets further items"},
       {"sort", "user|time", "the order of the rows; with time, each shard is a stretch of time"},
       {"pace", "X", "stream the events in time order, at X times real time"},
       {"compress", "", "compress the shards; smaller, and slower to write"},
       {"item-ids", "",
        "in tables, write the items' ids in place of numbers from 0, as RecBole's always do"},
       {"row-group-rows", "N",
        "the most rows in a Parquet row group (default 1M); users stay whole"},
       {"test-fraction", "F",
        "hold out this share of each user's items, never all; with order, their latest events"},
       {"leave-one-out", "",
        "hold out one item of each user who has two or more; with order, the latest"},
       {"test-after", "TIME", "hold out every event later than TIME, a date or Unix seconds"},
       {"catalog-scale", "M", "give each real item M variants, for M times the items"},
       {"shard-users", "N",
        "users in each shard; by default it follows from " + option("users") + " and the model"},
       {"first-user", "N", "the number of the first user (default 0), to extend another dataset"},
       {"part", "I/N", "write only part I of N, I from 0; the last to finish writes the manifest"},
       {"overwrite", "", "replace a different dataset or model"},
       {"dry-run", "",
        "print the size, items used, event rates, time, memory and free space, and write nothing"},
       {"json", "", "with " + option("dry_run") + ", print JSON"}}};
}

std::optional<store::Part> part_of(const Arguments& arguments) {
  if (!arguments.has("part")) return std::nullopt;
  const std::string text = arguments.required_text("part");
  const size_t slash = text.find('/');
  if (slash == std::string::npos) throw UsageError(option("part") + " takes I/N, such as 0/8");
  const store::Part part{parse_count("part", text.substr(0, slash), 0, int32_limit),
                         parse_count("part", text.substr(slash + 1), 0, int32_limit)};
  if (part.index >= part.count) {
    throw UsageError(option("part", text) + ": I counts from 0, so it must be less than N");
  }
  return part;
}

pipeline::DatasetRequest dataset_request(const Arguments& arguments) {
  using pipeline::most_users;
  pipeline::DatasetRequest request;
  store::DatasetPlan& plan = request.target.plan;
  set_size(arguments, request);
  plan.first_user = arguments.count("first-user", 0, most_users).value_or(0);
  plan.seed = seed_of(arguments);
  plan.format = chosen(arguments, "format", store::formats());
  request.pace = arguments.number("pace");
  plan.by_time = arguments.choice("sort", {"user", "time"}).value_or(request.pace ? 1 : 0) == 1;
  plan.compress = arguments.has("compress");
  plan.item_ids = arguments.has("item-ids") || plan.format->item_ids == store::ItemIds::always;
  plan.test_fraction = arguments.number("test-fraction").value_or(0);
  plan.leave_one_out = arguments.has("leave-one-out");
  plan.catalog_scale =
      static_cast<int32_t>(arguments.count("catalog-scale", 1, int32_limit).value_or(1));

  request.target.folder = arguments.text("out").value_or("");
  request.target.part = part_of(arguments).value_or(store::Part());
  request.target.overwrite = arguments.has("overwrite");
  request.test_after = arguments.text("test-after");
  request.from = arguments.text("from");
  request.to = arguments.text("to");
  plan.row_group_rows =
      arguments.count("row-group-rows", 1, int32_limit).value_or(plan.row_group_rows);
  request.shard_users = arguments.count("shard-users", 1, most_users);
  if (arguments.has("json") && !arguments.has("dry-run")) {
    throw UsageError(option("json") + " goes with " + option("dry_run"));
  }
  pipeline::check(request);
  return request;
}

}  // namespace ratesynth::flags
