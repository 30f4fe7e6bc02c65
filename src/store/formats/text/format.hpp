#pragma once

#include "store/formats/codec.hpp"

namespace ratesynth::store {

enum class TextLine {
  /// One interaction or event.
  entry,
  /// A user and all their items.
  items,
  /// A user, and quoted lists of their items, ratings and times. Readers need all three, so a
  /// missing rating is 1 and a missing time is the event's place, from 0.
  lists
};

struct TextStyle {
  TextLine line;
  char separator;
  std::string_view user_and_item_names = {};
  std::string_view rating_name = {};
  std::string_view time_name = {};

  /// With its line end.
  std::string header(const DatasetPlan& plan) const {
    if (line == TextLine::items) return "";
    std::string names(user_and_item_names);
    if (plan.has_ratings || line == TextLine::lists) (names += separator) += rating_name;
    if (plan.timeline.times || line == TextLine::lists) (names += separator) += time_name;
    return names + '\n';
  }
};

std::unique_ptr<ShardEncoder> make_text_encoder(const ShardFiles& shard, const TextStyle& style);
std::unique_ptr<ShardDecoder> make_text_decoder(const ShardFiles& shard, const TextStyle& style);

template <const TextStyle& Style>
constexpr Format text_format(std::string_view name, std::string_view ending,
                             std::string_view reader) {
  return {.name = name,
          .ending = ending,
          .holds_ratings = !Style.rating_name.empty(),
          .holds_times = !Style.time_name.empty(),
          .holds_item_ids = Style.line == TextLine::entry,
          .needs_order = Style.line == TextLine::lists,
          .is_text = true,
          .is_in_version_1 = Style.line != TextLine::lists,
          .reader = reader,
          .make_encoder = [](const ShardFiles& shard) { return make_text_encoder(shard, Style); },
          .make_decoder = [](const ShardFiles& shard) { return make_text_decoder(shard, Style); }};
}

inline constexpr TextStyle csv_style{TextLine::entry, ',', "user,item", "rating", "timestamp"};
inline constexpr TextStyle recbole_style{TextLine::entry, '\t', "user_id:token\titem_id:token",
                                         "rating:float", "timestamp:float"};
inline constexpr TextStyle adjacency_style{TextLine::items, ' '};
inline constexpr TextStyle sequences_style{TextLine::lists, ',', "user_id,sequence_item_ids",
                                           "sequence_ratings", "sequence_timestamps"};

constexpr std::string_view csv_reader =
    "import pandas; rows = pandas.concat(pandas.read_csv(file{}) for file in files)";
constexpr std::string_view recbole_reader =
    "import pandas; rows = pandas.concat(pandas.read_table(file{}) for file in files)";
constexpr std::string_view adjacency_reader =
    "import fileinput as f; rows = [list(map(int, line.split())) for line in f.input(files, "
    "openhook=f.hook_compressed)]";

inline constexpr Format csv_format = text_format<csv_style>("csv", "csv", csv_reader);
inline constexpr Format recbole_format =
    text_format<recbole_style>("recbole", "inter", recbole_reader);
inline constexpr Format adjacency_format =
    text_format<adjacency_style>("adjacency", "txt", adjacency_reader);
inline constexpr Format sequences_format =
    text_format<sequences_style>("sequences", "csv", csv_reader);

}  // namespace ratesynth::store
