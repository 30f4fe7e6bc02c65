#include <fmt/format.h>

#include <map>
#include <sstream>

#include "ratesynth/flags/flags.hpp"

namespace ratesynth::flags {
namespace {

std::string separator_named(const std::string& name) {
  const std::map<std::string, std::string> spellings{
      {"tab", "\t"},     {"\\t", "\t"},       {"comma", ","},  {"semicolon", ";"},
      {"pipe", "|"},     {"space", " "},      {"spaces", " "}, {"\\001", "\x01"},
      {"\\x01", "\x01"}, {"\\u0001", "\x01"}, {"^A", "\x01"}};
  const auto found = spellings.find(name);
  return found != spellings.end() ? found->second : name;
}

std::vector<std::string> column_list(std::string_view flag, const std::string& text) {
  std::vector<std::string> columns;
  std::istringstream entries(text + ",");
  for (std::string entry; std::getline(entries, entry, ',');) {
    entry.erase(entry.find_last_not_of(' ') + 1).erase(0, entry.find_first_not_of(' '));
    if (entry.empty())
      throw UsageError(fmt::format("{} '{}' has an empty entry", option(flag), text));
    columns.push_back(entry);
  }
  return columns;
}

input::KeptColumn kept_column(const std::string& entry) {
  for (const Kind kind : {Kind::category, Kind::number}) {
    const std::string ending = fmt::format(":{}", kind_names[static_cast<size_t>(kind)]);
    if (entry.size() > ending.size() && entry.ends_with(ending))
      return {entry.substr(0, entry.size() - ending.size()), kind};
  }
  return {entry};
}

input::ReadOptions read_options(const Arguments& arguments) {
  input::ReadOptions options;
  options.layout = static_cast<input::Layout>(
      arguments.choice("layout", {"triples", "adjacency", "matrix", "blocks"}).value_or(0));
  options.threshold = arguments.number("threshold");
  options.keep_ratings = arguments.has("keep-ratings");
  Timeline& timeline = options.timeline;
  timeline.times = arguments.has("keep-times");
  if (const auto text = arguments.text("keep-columns")) {
    for (const std::string& entry : column_list("keep_columns", *text))
      options.keep_columns.push_back(kept_column(entry));
  }
  timeline.repeats = arguments.has("keep-repeats") || !options.keep_columns.empty();
  timeline.order = arguments.has("keep-order") || timeline.times || timeline.repeats;
  options.time_column = arguments.text("time-column").value_or("");
  options.time_format = arguments.text("time-format").value_or("");
  options.separator = separator_named(arguments.text("separator").value_or(""));
  if (const auto answer = arguments.choice("header", {"yes", "no"})) options.header = *answer == 0;
  if (const auto text = arguments.text("columns")) options.columns = column_list("columns", *text);
  if (const auto mark = arguments.choice("decimal", {"point", "comma"})) {
    options.decimal_mark = *mark == 0 ? '.' : ',';
  }
  options.missing = arguments.text("missing");
  options.skip_missing_ids = arguments.has("skip-missing-ids");
  options.skip_missing_times = arguments.has("skip-missing-times");
  options.skip_columns = arguments.count("skip-columns", 0);
  options.encoding = arguments.text("encoding").value_or("");
  options.member = arguments.text("member").value_or("");
  return options;
}

}  // namespace

FlagGroup input_flags() {
  return {
      "Reading the ratings",
      {{"threshold", "T", "keep only ratings strictly above T (default: every row counts)"},
       {"keep-times", "", "learn the order and the times of each user's events"},
       {"keep-order", "", "learn their order alone: that of the times, or else of the rows"},
       {"keep-repeats", "", "keep a repeated pair as separate events, in order"},
       {"keep-columns", "NAME[:category|number],...",
        "learn these columns of the events too, with order and repeats"},
       {"user-table", "FILE", "learn users' attributes from a table with a row for each"},
       {"item-table", "FILE", "the same for items"},
       {"time-column", "NAME|N|none",
        "the column of times, or none for the order of the rows (default: found by its name or its "
        "look)"},
       {"time-format", "FORMAT",
        "seconds, milliseconds, microseconds, nanoseconds, days, spreadsheet (days since 1899), "
        "ticks (.NET), or a pattern such as '%d/%m/%Y %H:%M' "
        "(default: detected)"},
       {"layout", "NAME",
        "triples (default): a row for each rating; adjacency: user item item ...; matrix: a row "
        "for each user and a column for each item; blocks: a line 'item:' above a row for each of "
        "its users"},
       {"columns", "USER,ITEM[,RATING]",
        "the columns, by name or by position from 1 (default: from the header, else 1,2,3)"},
       {"separator", "TEXT",
        "tab, comma, semicolon, pipe, space, \\001 or any text (default: detected)"},
       {"header", "yes|no", "whether a row names the columns (default: detected)"},
       {"decimal", "point|comma", "the decimal mark, where 1,234 or 1.234 is ambiguous"},
       {"missing", "VALUE", "the rating that means \"not rated\", such as 0, 99 or NA"},
       {"skip-missing-ids", "", "leave out rows whose user or item is empty, NULL or the like"},
       {"skip-missing-times", "", "leave out rows that have no time, where times give the order"},
       {"skip-columns", "N", "the columns of a matrix before its first item"},
       {"encoding", "NAME", "the text encoding, such as latin1 or utf-16 (default: UTF-8)"},
       {"member", "NAME", "the file to read inside a zip or tar archive"}}};
}

pipeline::Source source_of(const Arguments& arguments) {
  if (arguments.operands.empty()) throw UsageError("RATINGS is required");
  pipeline::Source source{{arguments.operands.begin(), arguments.operands.end()},
                          read_options(arguments)};
  if (const auto path = arguments.text("user-table")) source.user_table = {*path};
  if (const auto path = arguments.text("item-table")) source.item_table = {*path};
  return source;
}

}  // namespace ratesynth::flags
