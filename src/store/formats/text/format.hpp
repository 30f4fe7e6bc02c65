#pragma once

#include "store/formats/codec.hpp"

namespace ratesynth::store {

struct TextStyle {
  char separator;
  /// Without names there is no header, and a line holds all of a user's items.
  std::string_view user_and_item_names = {};
  std::string_view rating_name = {};

  bool has_line_for_each_user() const { return user_and_item_names.empty(); }
  /// With its line end.
  std::string header(const DatasetPlan& plan) const {
    if (has_line_for_each_user()) return "";
    std::string line(user_and_item_names);
    if (plan.has_ratings) (line += separator) += rating_name;
    return line + '\n';
  }
};

std::unique_ptr<ShardEncoder> make_text_encoder(const ShardFiles& shard, const TextStyle& style);
std::unique_ptr<ShardDecoder> make_text_decoder(const ShardFiles& shard, const TextStyle& style);

template <const TextStyle& Style>
constexpr Format text_format(std::string_view name, std::string_view ending) {
  return {.name = name,
          .ending = ending,
          .holds_ratings = !Style.rating_name.empty(),
          .is_text = true,
          .is_in_version_1 = true,
          .make_encoder = [](const ShardFiles& shard) { return make_text_encoder(shard, Style); },
          .make_decoder = [](const ShardFiles& shard) { return make_text_decoder(shard, Style); }};
}

inline constexpr TextStyle csv_style{',', "user,item", "rating"};
inline constexpr TextStyle recbole_style{'\t', "user_id:token\titem_id:token", "rating:float"};
inline constexpr TextStyle adjacency_style{' '};

inline constexpr Format csv_format = text_format<csv_style>("csv", "csv");
inline constexpr Format recbole_format = text_format<recbole_style>("recbole", "inter");
inline constexpr Format adjacency_format = text_format<adjacency_style>("adjacency", "txt");

}  // namespace ratesynth::store
