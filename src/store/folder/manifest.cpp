#include "ratesynth/store/manifest.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <charconv>
#include <nlohmann/json.hpp>

#include "store/checksum.hpp"
#include "store/features.hpp"

namespace ratesynth::store {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Disclosure, real_item_ids, min_item_users, min_support,
                                   single_user_clusters, statements)

namespace {

using Json = nlohmann::ordered_json;

/// Far beyond any dataset, and low enough that sums of user numbers cannot overflow.
constexpr int64_t user_number_limit = int64_t{1} << 61;

constexpr const char* checksum_key = "manifest_checksum";

Json options_json(const DatasetPlan& plan) {
  return {{"users", plan.users},
          {"first_user", plan.first_user},
          {"shard_users", plan.shard_users},
          {"format", plan.format->name},
          {"compress", plan.compress},
          {"item_ids", plan.item_ids},
          {"row_group_rows", plan.row_group_rows},
          {"test_fraction", plan.test_fraction},
          {"leave_one_out", plan.leave_one_out},
          {"test_after", plan.test_after ? Json(*plan.test_after) : Json()},
          {"catalog_scale", plan.catalog_scale},
          {"items", plan.grown_items}};
}

Json seed_and_options(const DatasetPlan& plan) {
  Json all{{"seed", plan.seed}};
  all.update(options_json(plan));
  return all;
}

Json plan_json(const DatasetPlan& plan) {
  return {{"model_hash", hash_text(plan.model_hash)},
          {"method", plan.method},
          {"seed", plan.seed},
          {"has_ratings", plan.has_ratings},
          {"has_order", plan.timeline.order},
          {"has_times", plan.timeline.times},
          {"has_repeats", plan.timeline.repeats},
          {"items_checksum", hash_text(plan.items_checksum)},
          {"options", options_json(plan)}};
}

/// The keys of `plan_json` that came after version 1. One that has its default is left out of the
/// manifest; any other is a feature that the manifest needs.
const std::vector<Json::json_pointer> optional_keys{
    "/has_order"_json_pointer,        "/has_times"_json_pointer,
    "/has_repeats"_json_pointer,      "/options/test_after"_json_pointer,
    "/options/item_ids"_json_pointer, "/options/row_group_rows"_json_pointer,
    "/options/items"_json_pointer};

/// Removes the unused optional keys.
Features prune(const DatasetPlan& plan, Json& json) {
  Features needed;
  if (!plan.format->is_in_version_1) needed.emplace_back(plan.format->name);
  for (const Json::json_pointer& key : optional_keys) {
    if (json[key] == plan_json({})[key]) {
      json[key.parent_pointer()].erase(key.back());
    } else {
      needed.push_back(key.back());
    }
  }
  return needed;
}

void check_is_readable(const Json& json) {
  check_version(json.at("format_version"));
  Features known;
  for (const Format* format : formats()) known.emplace_back(format->name);
  for (const Json::json_pointer& key : optional_keys) known.push_back(key.back());
  check_features(json.value("features", Features()), known);
}

void add_event_counts(const DatasetPlan& plan, const ShardRecord& record, Json& json) {
  if (!plan.timeline.order) return;
  json["events"] = record.events;
  json["test_events"] = record.test_events;
}

Json totals_json(const Manifest& manifest) {
  const ShardRecord totals = manifest.totals();
  Json json{{"users", manifest.plan.users},        {"items", manifest.plan.items},
            {"interactions", totals.interactions}, {"test_interactions", totals.test_interactions},
            {"shards", manifest.plan.shards()},    {"bytes", totals.bytes}};
  add_event_counts(manifest.plan, totals, json);
  return json;
}

const char* file_checksum_key(const DatasetPlan& plan) {
  return plan.format->is_container ? "head_checksum" : "file_checksum";
}

Json shard_json(const DatasetPlan& plan, const ShardRecord& record) {
  const std::vector<std::string> files = plan.files_of(record.shard);
  Json shard{{"file", files.front()},
             {"first_user", plan.users_of(record.shard).begin},
             {"users", plan.users_of(record.shard).size()},
             {"interactions", record.interactions},
             {"test_interactions", record.test_interactions},
             {"bytes", record.bytes},
             {"checksum", hash_text(record.checksum)}};
  if (plan.format->is_container) shard["cluster_checksum"] = hash_text(record.cluster_checksum);
  if (!plan.format->is_text) shard[file_checksum_key(plan)] = hash_text(record.file_checksum);
  add_event_counts(plan, record, shard);
  if (files.size() > 1) shard["test_file"] = files.back();
  return shard;
}

uint64_t hash_from(const Json& text) {
  const auto& digits = text.get_ref<const std::string&>();
  uint64_t hash = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), hash, 16);
  if (hash_text(hash) != digits) throw Error(fmt::format("{} is not a checksum", text.dump()));
  return hash;
}

/// With sorted keys, so that saving the file in another layout changes no checksum.
void add_value(const Json& value, Checksum& checksum) {
  checksum.add(nlohmann::json(value).dump());
}

void check_checksum(const Json& json) {
  Checksum checksum;
  for (const Json& shard : json.at("shards")) add_value(shard, checksum);
  Json head;
  for (const auto& [key, value] : json.items()) {
    if (key != "shards" && key != checksum_key) head[key] = value;
  }
  add_value(head, checksum);
  if (json.at(checksum_key) == hash_text(checksum.value())) return;
  throw Error("it was altered, and no longer matches its checksum", ErrorKind::altered);
}

DatasetPlan plan_from(const Json& json) {
  const Json& options = json.at("options");
  const auto format =
      std::ranges::find(formats(), options.at("format").get<std::string>(), &Format::name);
  require(format != formats().end(), "its format is unknown");
  DatasetPlan plan{.model_hash = hash_from(json.at("model_hash")),
                   .method = json.at("method"),
                   .seed = json.at("seed"),
                   .users = options.at("users"),
                   .first_user = options.at("first_user"),
                   .shard_users = options.at("shard_users"),
                   .format = *format,
                   .compress = options.at("compress"),
                   .item_ids = options.at("item_ids"),
                   .row_group_rows = options.at("row_group_rows"),
                   .test_fraction = options.at("test_fraction"),
                   .leave_one_out = options.at("leave_one_out"),
                   .catalog_scale = narrowed(options.at("catalog_scale"), "variants"),
                   .grown_items = narrowed(options.at("items"), "items"),
                   .items = narrowed(json.at("totals").at("items"), "items"),
                   .has_ratings = json.at("has_ratings"),
                   .timeline = {json.at("has_order"), json.at("has_times"), json.at("has_repeats")},
                   .items_checksum = hash_from(json.at("items_checksum"))};
  if (const Json& moment = options.at("test_after"); !moment.is_null())
    plan.test_after = moment.get<int64_t>();
  if (json.contains("reveals")) plan.reveals = nlohmann::json(json["reveals"]).get<Disclosure>();
  const Range counts{1, user_number_limit};
  if (!counts.contains(plan.users) || !counts.contains(plan.shard_users) ||
      !Range{0, counts.end}.contains(plan.first_user) || plan.shards() > max_shards ||
      plan.catalog_scale < 1 || plan.items < 1 ||
      (plan.grown_items != 0 && (plan.grown_items != plan.items || plan.catalog_scale > 1))) {
    throw Error("its options are out of range");
  }
  return plan;
}

Manifest manifest_from(Json json) {
  check_is_readable(json);
  const bool has_checksum = json.contains(checksum_key);
  if (has_checksum) check_checksum(json);
  for (const Json::json_pointer& key : optional_keys) {
    if (!json.contains(key)) json[key] = plan_json({})[key];
  }
  Manifest manifest{plan_from(json), {}, hash_from(json.at("items_file_checksum")), has_checksum};
  const DatasetPlan& plan = manifest.plan;
  const bool is_container = plan.format->is_container;
  for (const Json& shard : json.at("shards")) {
    const int64_t first_user = shard.at("first_user");
    const Range possible{
        manifest.shards.empty() ? plan.first_user : plan.users_of(manifest.shards.back().shard).end,
        plan.all_users().end};
    if (!possible.contains(first_user)) throw Error("its shards overlap or are out of order");
    const ShardRecord record{
        .shard = (first_user - plan.first_user) / plan.shard_users,
        .interactions = shard.at("interactions"),
        .test_interactions = shard.at("test_interactions"),
        .bytes = shard.at("bytes"),
        .checksum = hash_from(shard.at("checksum")),
        .cluster_checksum = is_container ? hash_from(shard.at("cluster_checksum")) : 0,
        .file_checksum = plan.format->is_text ? 0 : hash_from(shard.at(file_checksum_key(plan))),
        .events = shard.value("events", int64_t{0}),
        .test_events = shard.value("test_events", int64_t{0})};
    const Range users = plan.users_of(record.shard);
    if (first_user != users.begin || shard.at("users") != users.size() ||
        shard.at("file") != plan.files_of(record.shard).front()) {
      throw Error(fmt::format("its entry for {} does not follow from its options",
                              shard.at("file").dump()));
    }
    manifest.shards.push_back(record);
  }
  const Json totals = totals_json(manifest);
  for (const auto& [key, value] : totals.items()) {
    if (json.at("totals").at(key) != value) throw Error("its totals do not match its shards");
  }
  return manifest;
}

}  // namespace

Range DatasetPlan::users_of(int64_t shard) const {
  const int64_t first = first_user + shard * shard_users;
  return overlap({first, first + shard_users}, all_users());
}

std::vector<std::string> DatasetPlan::files_of(int64_t shard) const {
  const std::string rest =
      fmt::format("-{:05}.{}{}", shard, format->ending, format->is_text && compress ? ".gz" : "");
  if (splits() && !format->is_container) return {"shard" + rest, "test" + rest};
  return {"shard" + rest};
}

int64_t DatasetPlan::format_version() const {
  Json json = plan_json(*this);
  return version_for(prune(*this, json));
}

ShardRecord Manifest::totals() const {
  ShardRecord sum;
  for (const ShardRecord& record : shards) {
    sum.interactions += record.interactions;
    sum.test_interactions += record.test_interactions;
    sum.bytes += record.bytes;
    sum.events += record.events;
    sum.test_events += record.test_events;
  }
  return sum;
}

std::string to_json(const Manifest& manifest) {
  const DatasetPlan& plan = manifest.plan;
  Json head{{"format_version", plan.format_version()}};
  head.update(plan_json(plan));
  if (const Features needed = prune(plan, head); !needed.empty()) head["features"] = needed;
  if (plan.reveals) head["reveals"] = nlohmann::json(*plan.reveals);
  head["items_file_checksum"] = hash_text(manifest.items_file_checksum);
  head["totals"] = totals_json(manifest);
  // One line for each shard keeps a long list quick to write and easy to search.
  std::string lines;
  Checksum checksum;
  for (const ShardRecord& record : manifest.shards) {
    const Json shard = shard_json(plan, record);
    add_value(shard, checksum);
    lines += lines.empty() ? "\n    " : ",\n    ";
    lines += shard.dump();
  }
  add_value(head, checksum);
  if (manifest.has_checksum) head[checksum_key] = hash_text(checksum.value());
  std::string text = head.dump(2);
  text.replace(text.size() - 2, 2, ",\n  \"shards\": [");
  return text + lines + "\n  ]\n}\n";
}

Manifest manifest_from_json(std::string_view text) {
  try {
    return manifest_from(Json::parse(text));
  } catch (const Json::exception& cause) {
    throw Error(fmt::format("it is not a ratesynth manifest: {}", cause.what()));
  }
}

std::string first_difference(const DatasetPlan& found, const DatasetPlan& wanted) {
  if (found.model_hash != wanted.model_hash) return "another model";
  const Json wanted_options = seed_and_options(wanted);
  const Json found_options = seed_and_options(found);
  for (const auto& [key, value] : found_options.items()) {
    if (value == wanted_options.at(key)) continue;
    return fmt::format("{}, not {}", option(key, value.dump()), wanted_options.at(key).dump());
  }
  if (plan_json(found) == plan_json(wanted) && found.items == wanted.items) return {};
  return "this model, but its manifest was altered";
}

std::string options_text(const DatasetPlan& plan) {
  const Json defaults = seed_and_options({.method = "", .seed = ~plan.seed, .shard_users = 0});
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

}  // namespace ratesynth::store
