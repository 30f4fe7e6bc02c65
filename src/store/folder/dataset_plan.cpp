#include <fmt/ranges.h>

#include <charconv>

#include "store/folder/plan_json.hpp"
#include "store/formats/codec.hpp"

namespace ratesynth::store {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Disclosure, real_item_ids, min_users,
                                                min_item_users, min_support, single_user_clusters,
                                                statements)

namespace {

/// Far beyond any dataset, and low enough that sums of user numbers cannot overflow.
constexpr int64_t user_number_limit = int64_t{1} << 61;

Json options_json(const DatasetPlan& plan) {
  return {{"users", plan.users},
          {"first_user", plan.first_user},
          {"shard_users", plan.shard_users},
          {"format", plan.format->name},
          {"compress", plan.compress},
          {"sort", plan.by_time ? "time" : "user"},
          {"item_ids", plan.item_ids},
          {"row_group_rows", plan.row_group_rows},
          {"test_fraction", plan.test_fraction},
          {"leave_one_out", plan.leave_one_out},
          {"test_after", plan.test_after ? Json(*plan.test_after) : Json()},
          {"from", plan.period ? Json(plan.period->begin) : Json()},
          {"to", plan.period ? Json(plan.period->end) : Json()},
          {"catalog_scale", plan.catalog_scale},
          {"items", plan.grown_items}};
}

Json seed_and_options(const DatasetPlan& plan) {
  Json all{{"seed", plan.seed}};
  all.update(options_json(plan));
  return all;
}

std::vector<ColumnSpec> columns_from(const Json& manifest, const char* key) {
  std::vector<ColumnSpec> columns;
  for (const Json& column : manifest.value(key, Json::array())) {
    const auto kind = std::ranges::find(kind_names, column.at("kind").get<std::string>());
    require(kind != kind_names.end(), "its column " + column.dump() + " is of an unknown kind");
    columns.push_back({column.at("name"), static_cast<Kind>(kind - kind_names.begin()),
                       column.value("labels", std::vector<std::string>())});
  }
  return columns;
}

std::string ending_of(const DatasetPlan& plan, const Format& format, std::string_view ending) {
  return fmt::format(".{}{}", ending, format.is_text() && plan.compress ? ".gz" : "");
}

/// Formats 1 and 2 list no columns, and leave out the keys that are false.
Schema schema_from(const Json& manifest) {
  Schema schema{manifest.value("has_order", false), manifest.value("has_repeats", false),
                columns_from(manifest, "columns")};
  if (!manifest.contains("columns")) {
    if (manifest.at("has_ratings")) schema.columns.push_back(rating_column);
    if (manifest.value("has_times", false)) schema.columns.push_back(time_column);
  }
  schema.user_columns = columns_from(manifest, "user_columns");
  schema.item_columns = columns_from(manifest, "item_columns");
  return schema;
}

model::Guarantee guarantee_from(const Json& privacy) {
  model::Guarantee guarantee;
  guarantee.epsilon = privacy.at("epsilon");
  guarantee.delta = privacy.at("delta");
  guarantee.selection_delta = privacy.at("selection_delta");
  for (const Json& entry : privacy.at("ledger")) {
    guarantee.steps.push_back(entry.at("step").get<std::string>());
    guarantee.mus.push_back(entry.at("mu").get<float>());
  }
  return guarantee;
}

}  // namespace

std::string to_json(const model::Guarantee& guarantee) {
  Json privacy{{"epsilon", guarantee.epsilon},
               {"delta", guarantee.delta},
               {"unit", "user"},
               {"selection_delta", guarantee.selection_delta},
               {"ledger", Json::array()}};
  for (int64_t step = 0; const float mu : guarantee.mus) {
    privacy["ledger"].push_back({{"step", guarantee.steps[step++]}, {"mu", mu}});
  }
  return privacy.dump();
}

std::string to_json(const Schema& schema, const Format* format) {
  Json json{{"columns", Json::array()}};
  for (const auto& [table, key] : {std::pair(Table::training, "columns"),
                                   {Table::users, "user_columns"},
                                   {Table::items, "item_columns"}}) {
    std::vector<std::string> stored;
    if (format != nullptr) stored = format->of(table).stored_names(schema, table);
    for (size_t place = 0; const auto& [name, kind, labels] : columns_in(schema, table)) {
      Json column{{"name", name}, {"kind", kind_names[static_cast<size_t>(kind)]}};
      if (format != nullptr && is_kept(kind) && stored[place] != name)
        column["stored_as"] = stored[place];
      if (!labels.empty()) column["labels"] = labels;
      json[key].push_back(column);
      ++place;
    }
  }
  return json.dump();
}

std::vector<ColumnSpec> DatasetPlan::columns_of(BlockPart part) const {
  if (part.is_events) return schema.columns;
  return schema.has(rating_column) ? std::vector{rating_column} : std::vector<ColumnSpec>();
}

Range DatasetPlan::users_of(int64_t shard) const {
  const int64_t first = first_user + shard * shard_users;
  return overlap({first, first + shard_users}, all_users());
}

Range DatasetPlan::times_of(int64_t shard) const {
  using Limits = std::numeric_limits<int64_t>;
  return {shard == 0 ? Limits::min() : time_cuts[shard - 1],
          shard == shards() - 1 ? Limits::max() : time_cuts[shard]};
}

std::vector<std::string> DatasetPlan::files_of(int64_t shard) const {
  std::vector<std::string> names;
  for (const Table table : tables()) {
    const char* stem = table == Table::users      ? "users"
                       : table == Table::held_out ? "test"
                                                  : "shard";
    const std::string_view ending = table == Table::users ? format->users_ending : format->ending;
    names.push_back(fmt::format("{}-{:05}{}", stem, shard, ending_of(*this, *format, ending)));
  }
  return names;
}

std::vector<Table> DatasetPlan::tables() const {
  std::vector tables{Table::training};
  if (format->is_container()) return tables;
  if (splits()) tables.push_back(Table::held_out);
  if (!schema.user_columns.empty()) tables.push_back(Table::users);
  return tables;
}

std::string DatasetPlan::item_table_file() const {
  if (schema.item_columns.empty()) return {};
  return "items" + ending_of(*this, format->of(Table::items), format->items_ending);
}

bool DatasetPlan::has_file(const std::string& name) const {
  const size_t dash = name.find('-');
  if (dash == std::string::npos)
    return name == manifest_name || name == items_name ||
           (!name.empty() && name == item_table_file());
  const int64_t shard = std::strtoll(&name[dash + 1], nullptr, 10);
  return shard >= 0 && shard < shards() && std::ranges::count(files_of(shard), name) > 0;
}

Json plan_json(const DatasetPlan& plan) {
  Json json{{"format_version", plan.format_version},
            {"generator_revision", plan.generator_revision},
            {"model_hash", hash_text(plan.model_hash)},
            {"method", plan.method},
            {"seed", plan.seed},
            {"has_ratings", plan.schema.has(rating_column)},
            {"has_order", plan.schema.order},
            {"has_times", plan.schema.has(time_column)},
            {"has_repeats", plan.schema.repeats},
            {"columns", {}},
            {"items_checksum", hash_text(plan.items_checksum)},
            {"options", options_json(plan)}};
  if (plan.by_time) json["time_cuts"] = plan.time_cuts;
  if (plan.reveals) json["reveals"] = nlohmann::json(*plan.reveals);
  json.update(Json::parse(to_json(plan.schema, plan.format)));
  if (plan.guarantee) json["privacy"] = Json::parse(to_json(plan.guarantee));
  return json;
}

DatasetPlan plan_from(const Json& manifest) {
  // Formats 1 and 2 leave out some options that have their defaults.
  Json options = options_json({});
  options.update(manifest.at("options"));
  const auto format =
      std::ranges::find(formats(), options["format"].get<std::string>(), &Format::name);
  require(format != formats().end(), "its format is unknown");
  DatasetPlan plan{.format_version = manifest.at("format_version"),
                   .generator_revision = manifest.value("generator_revision", int64_t{0}),
                   .model_hash = hash_from(manifest.at("model_hash")),
                   .method = manifest.at("method"),
                   .seed = manifest.at("seed"),
                   .users = options["users"],
                   .first_user = options["first_user"],
                   .shard_users = options["shard_users"],
                   .format = *format,
                   .compress = options["compress"],
                   .by_time = options["sort"] == "time",
                   .time_cuts = manifest.value("time_cuts", std::vector<int64_t>()),
                   .item_ids = options["item_ids"],
                   .row_group_rows = options["row_group_rows"],
                   .test_fraction = options["test_fraction"],
                   .leave_one_out = options["leave_one_out"],
                   .catalog_scale = narrowed(options["catalog_scale"], "variants"),
                   .grown_items = narrowed(options["items"], "items"),
                   .items = narrowed(manifest.at("totals").at("items"), "items"),
                   .schema = schema_from(manifest),
                   .items_checksum = hash_from(manifest.at("items_checksum"))};
  if (!options["test_after"].is_null()) plan.test_after = options["test_after"].get<int64_t>();
  if (!options["from"].is_null()) plan.period = Range{options["from"], options["to"]};
  if (manifest.contains("reveals")) {
    plan.reveals = nlohmann::json(manifest["reveals"]).get<Disclosure>();
  }
  if (manifest.contains("privacy")) plan.guarantee = guarantee_from(manifest["privacy"]);
  const Range counts{1, user_number_limit};
  if (!counts.contains(plan.users) || !counts.contains(plan.shard_users) ||
      !Range{0, counts.end}.contains(plan.first_user) || plan.shards() > max_shards ||
      (plan.by_time && std::ssize(plan.time_cuts) != plan.shards() - 1) || plan.catalog_scale < 1 ||
      plan.items < 1 ||
      (plan.grown_items != 0 && (plan.grown_items != plan.items || plan.catalog_scale > 1))) {
    throw Error("its options are out of range");
  }
  return plan;
}

std::string first_difference(const DatasetPlan& found, const DatasetPlan& wanted) {
  if (found.generator_revision != wanted.generator_revision) {
    return fmt::format(
        "generator revision {}, not {}. This ratesynth draws other users, so only the release "
        "that began it can resume or repair it",
        found.generator_revision, wanted.generator_revision);
  }
  if (found.model_hash != wanted.model_hash) return "another model";
  const Json wanted_options = seed_and_options(wanted);
  const Json found_options = seed_and_options(found);
  for (const auto& [key, value] : found_options.items()) {
    if (value == wanted_options.at(key)) continue;
    return fmt::format("{}, not {}", option(key, value.dump()), wanted_options.at(key).dump());
  }
  return {};
}

std::string options_text(const DatasetPlan& plan) {
  const Json defaults = seed_and_options({.seed = ~plan.seed, .shard_users = 0});
  const Json options = seed_and_options(plan);
  std::vector<std::string> words;
  for (const auto& [key, value] : options.items()) {
    if (value == defaults.at(key)) continue;
    const std::string text = value.is_string() ? value.get<std::string>() : value.dump();
    words.push_back(option(key, value.is_boolean() ? "" : text));
  }
  return fmt::to_string(fmt::join(words, " "));
}

std::string hash_text(uint64_t hash) { return fmt::format("{:016x}", hash); }

uint64_t hash_from(const Json& text) {
  const auto& digits = text.get_ref<const std::string&>();
  uint64_t hash = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), hash, 16);
  if (hash_text(hash) != digits) throw Error(fmt::format("{} is not a checksum", text.dump()));
  return hash;
}

}  // namespace ratesynth::store
